/* Numbers to and from text, exactly. */
#ifndef WF_JSON_NUMBERS_H
#define WF_JSON_NUMBERS_H

#include "core/json/text.h"

#include <fenv.h>
#include <locale.h>
#include <stdint.h>

/* By JSON's grammar. */
bool wf_is_number(wf_text text);

typedef struct wf_integer {
    uint64_t magnitude;
    bool negative;
} wf_integer;

/* False unless `text` is a number that is whole, however it is spelt, and less than 2^64 from 0. */
bool wf_integer_parse(wf_text text, wf_integer *integer);

/* An integer member of 1, 2, 4 or 8 bytes, which need not be aligned. */
uint64_t wf_bits_load(const void *member, size_t size);
void wf_bits_store(void *member, size_t size, uint64_t bits);

/* The caller's locale and floating-point mode, while the thread has the defaults. The C library's
 * conversions heed both, so the functions on floats below must run between these two. */
typedef struct wf_habits {
    locale_t neutral;
    locale_t locale;
    fenv_t mode;
} wf_habits;

/* False if there is no memory for it. */
bool wf_habits_suspend(wf_habits *habits);
void wf_habits_resume(const wf_habits *habits);

/* Floats are passed as the bits of one of 4 or 8 bytes, since a conversion may alter a NaN. */

/* `number` is one, and no digit follows it. False if it is too large. */
bool wf_float_parse(wf_text number, size_t size, uint64_t *bits);
/* Takes what wf_float_write puts in quotes. `name` has a NUL after it. */
bool wf_float_parse_name(wf_text name, size_t size, uint64_t *bits);
/* A short number that reads back as the same bits, or a string if the value is not finite. */
void wf_float_write(wf_sink *sink, size_t size, uint64_t bits);

#endif
