/*
 * What the files of libweft-json share. It is a separate library, so of libweft it can use only the
 * public functions, those in core/change/private.h, and what is inline in a header.
 */
#ifndef WF_JSON_INTERNAL_H
#define WF_JSON_INTERNAL_H

#include "core/types/failure.h"
#include "core/types/fields.h"

#include <weft/json.h>

#include <fenv.h>
#include <jansson.h>
#include <locale.h>
#include <string.h>

/* text.c: UTF-8, and the output buffer. */

/* A slice of text, which need not end with a NUL. */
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
size_t wf_utf8_length(wf_text text);

/* An output buffer. It counts all that it is given, and stores it as long as that fits with a
 * NUL. */
typedef struct wf_sink {
    char *text;
    size_t capacity;
    size_t length;
} wf_sink;

void wf_sink_put(wf_sink *sink, wf_text text);
/* Writes a JSON string, with quotes and escapes. False if the text is not UTF-8. */
bool wf_sink_quote(wf_sink *sink, wf_text text);
/* Adds the NUL. Half a value is of no use, so a text that did not fit becomes empty. */
void wf_sink_close(wf_sink *sink);

/* numbers.c: numbers to and from text, exactly. */

/* The C library's conversions depend on the thread's locale and floating-point mode. A guard sets
 * both to their defaults, and keeps the caller's. */
typedef struct wf_locale_guard {
    locale_t c_locale;
    locale_t saved_locale;
    fenv_t saved_mode;
} wf_locale_guard;

/* False if there is no memory. */
bool wf_locale_guard_begin(wf_locale_guard *guard);
void wf_locale_guard_end(const wf_locale_guard *guard);

/* Whether `text` is a number by JSON's grammar. */
bool wf_is_number(wf_text text);

/* False unless `text` is a number that is whole, however it is spelt, and less than 2^64 from 0. */
bool wf_integer_parse(wf_text text, wf_integer *integer);

/* Floats are passed as the bits of one of 4 or 8 bytes, since a conversion may alter a NaN. These
 * functions need a locale guard. */

/* `number` must be a JSON number that no digit follows. False if it is too large. */
bool wf_float_parse(wf_text number, size_t size, uint64_t *bits);
/* Parses the strings that wf_float_write gives for infinities and NaNs. A NUL must follow
 * `name`. */
bool wf_float_parse_name(wf_text name, size_t size, uint64_t *bits);
/* A short number that reads back as the same bits, or a string if the value is not finite. */
void wf_float_write(wf_sink *sink, size_t size, uint64_t bits);

/* errors.c: the failures that reading and writing share. */

/* These record a failure as wf_reject does, and return false. The message names the type or the
 * field at `path`; for memory and size, only the type. */
__attribute__((cold, format(printf, 4, 5))) bool wf_json_reject(wf_failure *failure,
                                                                weft_status status,
                                                                const wf_field_path *path,
                                                                const char *format, ...);
bool wf_json_reject_memory(wf_failure *failure, const wf_field_path *path);
bool wf_json_reject_size(wf_failure *failure, const wf_field_path *path);
bool wf_json_reject_depth(wf_failure *failure, const wf_field_path *path);

/* For a type that lacks `callback`: refuses it unless it can be converted by its fields or kind. */
bool wf_json_check_convertible(const weft_type *type, const char *callback,
                               const wf_field_path *path, wf_failure *failure);

/* The start of a user's text, cleaned for use in a message. */
typedef struct wf_excerpt {
    char text[48];
} wf_excerpt;

wf_excerpt wf_excerpt_of(wf_text text);

/* document.c: tokens, and a parsed text. */

typedef enum wf_token_kind {
    WF_TOKEN_END,
    WF_TOKEN_PUNCTUATION, /* One of {}[],: */
    WF_TOKEN_STRING,
    WF_TOKEN_NUMBER,
    WF_TOKEN_KEYWORD,
    WF_TOKEN_INVALID, /* A word that JSON does not have. */
} wf_token_kind;

typedef struct wf_token {
    wf_token_kind kind;
    wf_text text;
} wf_token;

/* Returns the token at `*cursor`, or after the white space there, and moves past it. */
wf_token wf_token_next(const char **cursor);

typedef struct wf_document {
    const char *text; /* Borrowed; it starts after any byte-order mark. */
    json_t *root;
} wf_document;

/* `base` is the path to the place that the text is for. After a failure there is nothing to
 * close. */
bool wf_document_open(wf_document *document, const char *text, const wf_field_path *base,
                      wf_failure *failure);
void wf_document_close(wf_document *document);

/* The text of a node for which json_is_integer holds. */
wf_text wf_document_number(const wf_document *document, const json_t *node);

/* A node's text, with no white space and its keys sorted, for `free`. NULL if memory ran out. */
char *wf_document_extract(const wf_document *document, const json_t *node);

/* reader.c and writer.c: the walks through a value. The descriptor must be valid. */

/* On failure, `value` may be half updated. */
bool wf_json_read_value(const weft_type *type, void *value, const char *text, wf_failure *failure);
/* Leaves the sink open. */
bool wf_json_write_value(const weft_type *type, const void *value, wf_sink *sink,
                         wf_failure *failure);

#endif
