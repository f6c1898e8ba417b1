/*
 * Reports of a profile: the four formats, and the text and JSON output that they share. Nothing
 * here allocates, and a failed write shows in ferror.
 */
#ifndef WF_REPORT_REPORT_H
#define WF_REPORT_REPORT_H

#include <weft/profile.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The formats. */

typedef void wf_format_fn(const weft_profile *profile, FILE *file);

wf_format_fn wf_write_table, wf_write_trace, wf_write_dot, wf_write_html;

/* For a label. Tables keep the name that the code and the advice use. */
static inline const char *wf_shown_name(const weft_system_profile *system) {
    return system->meta && system->meta->name ? system->meta->name : system->name;
}

/* page.html with its styles and scripts inlined, which the build generates: the text before the
 * profile's JSON, and the text after it. Each ends with a zero. */
extern const unsigned char wf_page_head[], wf_page_tail[];

/* Names and numbers as text, whatever bytes a name holds and whatever the locale (text.c). */

/* Writes one character, escaped as some format needs. */
typedef void wf_put_fn(FILE *file, uint32_t character);

void wf_put_utf8(FILE *file, uint32_t character);

/* Passes each character to `put`. Bytes that are not UTF-8 become U+FFFD. */
void wf_put_exact(FILE *file, const char *text, wf_put_fn *put);

/* The same for display, with control characters spelled out as in C. Stops at the first character
 * that begins `size` bytes in or later, and returns that place. */
const char *wf_put_visible_part(FILE *file, const char *text, size_t size, wf_put_fn *put);
void wf_put_visible(FILE *file, const char *text, wf_put_fn *put);

/* The terminal columns that wf_put_visible_part fills. */
size_t wf_visible_width(const char *text, size_t size);

typedef struct wf_decimal {
    char text[32];
} wf_decimal;

/* Formats a number with a decimal point and up to 6 decimals. A negative number or NaN gives 0. */
wf_decimal wf_fixed(double value, int decimals);

/* A streaming JSON writer, whose output is also safe inside a <script> element (text.c). */

typedef struct wf_json {
    FILE *file;
    bool for_display; /* Strings show control characters as escapes, as wf_put_visible does. */
    bool needs_comma;
} wf_json;

/* In all of these, `key` is a plain word, or NULL outside an object. */

/* Begins a value that the caller writes to the file. */
void wf_json_begin(wf_json *json, const char *key);

/* `bracket` is that of an object or of an array. */
void wf_json_open(wf_json *json, const char *key, char bracket);
void wf_json_close(wf_json *json, char bracket);

/* NULL gives null. */
void wf_json_text(wf_json *json, const char *key, const char *text);
void wf_json_number(wf_json *json, const char *key, double value, int decimals);
void wf_json_count(wf_json *json, const char *key, uint64_t count);
void wf_json_bool(wf_json *json, const char *key, bool value);

#endif
