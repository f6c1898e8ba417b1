/* Writes JSON as it goes. The result is also safe inside a <script> element. */
#ifndef WF_REPORT_JSON_H
#define WF_REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct wf_json {
    FILE *file;
    bool for_display; /* Spell out control characters in strings, and do not keep them. */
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
