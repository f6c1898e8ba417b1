/* Pieces of text, and a buffer to write them to. */
#ifndef WF_JSON_TEXT_H
#define WF_JSON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Bytes that need not end with a NUL. */
typedef struct wf_text {
    const char *start;
    size_t length;
} wf_text;

static inline wf_text wf_text_of(const char *string) {
    return (wf_text){string, strlen(string)};
}

static inline bool wf_text_is(wf_text text, const char *string) {
    return strlen(string) == text.length && memcmp(text.start, string, text.length) == 0;
}

/* The bytes in the first character of a text that is not empty; 0 if they are not UTF-8. */
size_t wf_character_length(wf_text text);

/* Counts all that it is given, and keeps it for as long as that fits with a NUL. */
typedef struct wf_sink {
    char *text;
    size_t capacity;
    size_t length;
} wf_sink;

void wf_sink_put(wf_sink *sink, wf_text text);
/* In quotes and with escapes. False if the text is not UTF-8. */
bool wf_sink_quote(wf_sink *sink, wf_text text);
/* Adds the NUL. Half a value is of no use, so a text that did not fit becomes empty. */
void wf_sink_close(wf_sink *sink);

#endif
