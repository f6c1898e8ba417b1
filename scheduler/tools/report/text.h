/* Names and numbers as text, whatever bytes a name holds and whatever the locale. */
#ifndef WF_REPORT_TEXT_H
#define WF_REPORT_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* Writes one character in the way of some format. */
typedef void wf_put_fn(FILE *file, uint32_t character);

void wf_put_utf8(FILE *file, uint32_t character);

/* Passes each character to `put`. Bytes that are not UTF-8 become U+FFFD. */
void wf_put_exact(FILE *file, const char *text, wf_put_fn *put);

/* Likewise for a reader, with control characters spelled out as in C. Stops at the first character
 * that begins `size` bytes in or later, and returns that place. */
const char *wf_put_visible_part(FILE *file, const char *text, size_t size, wf_put_fn *put);
void wf_put_visible(FILE *file, const char *text, wf_put_fn *put);

/* The terminal columns that wf_put_visible_part fills. */
size_t wf_visible_width(const char *text, size_t size);

typedef struct wf_decimal {
    char text[32];
} wf_decimal;

/* With a point, and up to 6 decimals. What is negative or not a number gives 0. */
wf_decimal wf_fixed(double value, int decimals);

#endif
