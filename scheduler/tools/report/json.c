#include "scheduler/tools/report/json.h"

#include "scheduler/tools/report/text.h"

#include <inttypes.h>
#include <stdio.h>

void wf_json_begin(wf_json *json, const char *key) {
    if (json->needs_comma) putc(',', json->file);
    json->needs_comma = true;
    if (key) fprintf(json->file, "\"%s\":", key);
}

void wf_json_open(wf_json *json, const char *key, char bracket) {
    wf_json_begin(json, key);
    putc(bracket, json->file);
    json->needs_comma = false;
}

void wf_json_close(wf_json *json, char bracket) {
    putc(bracket, json->file);
    json->needs_comma = true;
}

/* Without a '<', no text can end a script element or begin a comment in it. */
static void put_in_string(FILE *file, uint32_t character) {
    if (character == '"' || character == '\\')
        fprintf(file, "\\%c", (int)character);
    else if (character < ' ' || character == '<')
        fprintf(file, "\\u%04" PRIx32, character);
    else
        wf_put_utf8(file, character);
}

void wf_json_text(wf_json *json, const char *key, const char *text) {
    wf_json_begin(json, key);
    if (!text) {
        fputs("null", json->file);
        return;
    }
    putc('"', json->file);
    (json->for_display ? wf_put_visible : wf_put_exact)(json->file, text, put_in_string);
    putc('"', json->file);
}

void wf_json_number(wf_json *json, const char *key, double value, int decimals) {
    wf_json_begin(json, key);
    fputs(wf_fixed(value, decimals).text, json->file);
}

void wf_json_count(wf_json *json, const char *key, uint64_t count) {
    wf_json_begin(json, key);
    fprintf(json->file, "%" PRIu64, count);
}

void wf_json_bool(wf_json *json, const char *key, bool value) {
    wf_json_begin(json, key);
    fputs(value ? "true" : "false", json->file);
}
