/* Numbers to and from text, exactly. */
#ifndef WF_JSON_NUMBERS_H
#define WF_JSON_NUMBERS_H

#include "core/features/json/text.h"
#include "core/types/fields.h"

/* By JSON's grammar. */
bool wf_is_number(wf_text text);

/* False unless `text` is a number that is whole, however it is spelt, and less than 2^64 from 0. */
bool wf_integer_parse(wf_text text, wf_integer *integer);

/* Floats are passed as the bits of one of 4 or 8 bytes, since a conversion may alter a NaN.
 * The thread's habits must be suspended. */

/* `number` is one, and no digit follows it. False if it is too large. */
bool wf_float_parse(wf_text number, size_t size, uint64_t *bits);
/* Takes what wf_float_write puts in quotes. `name` has a NUL after it. */
bool wf_float_parse_name(wf_text name, size_t size, uint64_t *bits);
/* A short number that reads back as the same bits, or a string if the value is not finite. */
void wf_float_write(wf_sink *sink, size_t size, uint64_t bits);

#endif
