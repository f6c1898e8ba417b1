/*
 * Parses a text with jansson, except for its numbers.
 *
 * jansson would refuse an integer from 2^63 up and a real past DBL_MAX without naming the field,
 * round 9007199254740993.0, drop the sign of -0, and call localeconv, which is not thread-safe.
 * So it is given a 0 in place of each number, and in the tree each number is an integer: the offset
 * of its text. Only the field that takes a number knows how to read it.
 *
 * The tokenizer supplies what jansson does not: where each token lies. It accepts any text, and
 * leaves the grammar to jansson.
 */
#include "core/features/json/internal.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define PUNCTUATION "{}[],:"

static size_t string_length(const char *start) {
    size_t length = 1;
    while (start[length] && start[length] != '"')
        length += start[length] == '\\' && start[length + 1] ? 2 : 1;
    return start[length] ? length + 1 : length;
}

static wf_token token_at(const char *start) {
    if (!*start) return (wf_token){WF_TOKEN_END, {start, 0}};
    if (*start == '"') return (wf_token){WF_TOKEN_STRING, {start, string_length(start)}};
    if (strchr(PUNCTUATION, *start)) return (wf_token){WF_TOKEN_PUNCTUATION, {start, 1}};
    const wf_text word = {start, strcspn(start, SPACES PUNCTUATION "\"")};
    if (wf_is_number(word)) return (wf_token){WF_TOKEN_NUMBER, word};
    const bool is_keyword =
        wf_text_is(word, "true") || wf_text_is(word, "false") || wf_text_is(word, "null");
    return (wf_token){is_keyword ? WF_TOKEN_KEYWORD : WF_TOKEN_INVALID, word};
}

wf_token wf_token_next(const char **cursor) {
    const wf_token token = token_at(*cursor + strspn(*cursor, SPACES));
    *cursor = token.text.start + token.text.length;
    return token;
}

/* Follows the tokens of a text, and knows the path to the last one. */
typedef struct path_tracker {
    const wf_field_path *base;
    size_t max_depth; /* How many levels the text may open. */
    size_t depth;
    struct level {
        wf_field_path step;
        bool is_object;
    } levels[WEFT_MAX_JSON_DEPTH];
} path_tracker;

/* For a text that stands at `base` within a value. */
static void tracker_begin(path_tracker *tracker, const wf_field_path *base) {
    tracker->base = base;
    tracker->max_depth = WEFT_MAX_JSON_DEPTH - wf_path_depth(base);
    tracker->depth = 0;
}

/* The result is valid until the next token. */
static const wf_field_path *tracker_path(const path_tracker *tracker) {
    if (!tracker->depth) return tracker->base;
    const struct level *level = &tracker->levels[tracker->depth - 1];
    return level->is_object && !level->step.name ? level->step.outer : &level->step;
}

/* False if the token would pass the limit on nesting. */
static bool tracker_follow(path_tracker *tracker, wf_token token) {
    const char first = token.text.start[0];
    if (first == '{' || first == '[') {
        if (tracker->depth == tracker->max_depth) return false;
        tracker->levels[tracker->depth] =
            (struct level){wf_path_element(tracker_path(tracker), 0), .is_object = first == '{'};
        tracker->depth++;
        return true;
    }
    if (!tracker->depth) return true;
    struct level *level = &tracker->levels[tracker->depth - 1];
    if (first == '}' || first == ']')
        tracker->depth--;
    else if (first == ',')
        level->step = wf_path_element(level->step.outer, level->step.index + 1);
    else if (first == '"' && level->is_object && !level->step.name && token.text.length > 1)
        level->step = (wf_field_path){.outer = level->step.outer,
                                      .name = token.text.start + 1,
                                      .name_end = token.text.start + token.text.length - 1};
    return true;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Replaces each number in `copy` with 0, and keeps every token in its place. An invalid word
 * becomes one that jansson refuses at once, since it would otherwise convert the "1.5" of "1.5f"
 * first. */
static bool mask_numbers(const char *text, char *copy, const wf_field_path *base,
                         wf_failure *failure) {
    path_tracker tracker;
    tracker_begin(&tracker, base);
    const char *cursor = text;
    for (wf_token token; (token = wf_token_next(&cursor)).kind != WF_TOKEN_END;) {
        if (!tracker_follow(&tracker, token))
            return wf_json_reject_depth(failure, tracker_path(&tracker));
        if (token.kind != WF_TOKEN_NUMBER && token.kind != WF_TOKEN_INVALID) continue;
        char *word = memset(copy + (token.text.start - text), ' ', token.text.length);
        word[0] = token.kind == WF_TOKEN_NUMBER ? '0' : '?';
    }
    return true;
}

/* Returns the last token that starts before `end`, and leaves the tracker at it. */
static wf_token follow_up_to(path_tracker *tracker, const char *text, const char *end) {
    wf_token last = {WF_TOKEN_END, {text, 0}};
    for (wf_token token;
         (token = wf_token_next(&text)).kind != WF_TOKEN_END && token.text.start < end;
         last = token)
        (void)tracker_follow(tracker, token);
    return last;
}

typedef struct position {
    size_t line, column;
} position;

static position position_of(const char *text, const char *place) {
    position found = {1, 1};
    for (; text < place; text++) {
        if (*text == '\n' || (*text == '\r' && text[1] != '\n'))
            found = (position){found.line + 1, 1};
        else if ((*text & 0xC0) != 0x80)
            found.column++;
    }
    return found;
}

static wf_text reason_for(const json_error_t *error, wf_token token) {
    if (json_error_code(error) == json_error_invalid_utf8) return wf_text_of("it is not UTF-8");
    if (token.kind == WF_TOKEN_INVALID)
        return wf_text_of("JSON has no comments, its numbers look like -1.5e3, and its keys and "
                          "strings, \"NaN\" and \"Infinity\" too, need double quotes");
    /* What jansson quotes after this is from the masked text. */
    const char *quotation = strstr(error->text, " near ");
    return (wf_text){error->text,
                     quotation ? (size_t)(quotation - error->text) : strlen(error->text)};
}

static bool explain(const char *text, const json_error_t *error, const wf_field_path *base,
                    wf_failure *failure) {
    const enum json_error_code code = json_error_code(error);
    /* Most of jansson's failed allocations leave no text. */
    if (!error->text[0] || code == json_error_out_of_memory)
        return wf_json_reject_memory(failure, base);
    path_tracker tracker;
    tracker_begin(&tracker, base);
    /* A byte that cannot be decoded is not counted as read. */
    const char *end = text + error->position + (code == json_error_invalid_utf8);
    const wf_token token = follow_up_to(&tracker, text, end);
    const wf_field_path *path = tracker_path(&tracker);
    if (token.kind == WF_TOKEN_END)
        return wf_json_reject(failure, WEFT_ERR_FORMAT, path,
                              "has JSON that is empty; write {} to change nothing");
    const position at = position_of(text, token.text.start);
    if (code == json_error_duplicate_key)
        return wf_json_reject(failure, WEFT_ERR_FORMAT, path,
                              "is a duplicate key, at line %zu, column %zu; remove one of the two",
                              at.line, at.column);
    if (code == json_error_premature_end_of_input)
        return wf_json_reject(failure, WEFT_ERR_FORMAT, path,
                              "has JSON that ends too soon, after line %zu, column %zu; close each "
                              "quote and bracket",
                              at.line, at.column);
    const wf_text reason = reason_for(error, token);
    return wf_json_reject(
        failure, WEFT_ERR_FORMAT, path,
        "has malformed JSON at line %zu, column %zu, near '%s' (%.*s); correct it", at.line,
        at.column, wf_excerpt_of(token.text).text, (int)reason.length, reason.start);
}

/* Since 2.8 jansson keeps an object's members in the order of the text. */
/* NOLINTNEXTLINE(misc-no-recursion): mask_numbers has bounded the depth. */
static void locate_numbers(json_t *node, const char *text, const char **cursor) {
    if (json_is_integer(node)) {
        wf_token token;
        do
            token = wf_token_next(cursor);
        while (token.kind != WF_TOKEN_NUMBER && token.kind != WF_TOKEN_END);
        json_integer_set(node, token.text.start - text);
    }
    for (size_t i = 0; i < json_array_size(node); i++)
        locate_numbers(json_array_get(node, i), text, cursor);
    for (void *member = json_object_iter(node); member;
         member = json_object_iter_next(node, member))
        locate_numbers(json_object_iter_value(member), text, cursor);
}

static json_t *parse(const char *text, const wf_field_path *base, wf_failure *failure) {
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL;
    char *copy = strdup(text);
    json_t *root = NULL;
    json_error_t error = {0};
    if (!copy)
        (void)wf_json_reject_memory(failure, base);
    else if (mask_numbers(text, copy, base, failure) && !(root = json_loads(copy, flags, &error)))
        (void)explain(text, &error, base, failure);
    free(copy);
    return root;
}

bool wf_document_open(wf_document *document, const char *text, const wf_field_path *base,
                      wf_failure *failure) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strnlen(text, WEFT_MAX_JSON_SIZE + 1) > WEFT_MAX_JSON_SIZE)
        return wf_json_reject_size(failure, base);
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
        return wf_json_reject(failure, WEFT_ERR_FORMAT, base,
                              "has JSON in UTF-16; save it as UTF-8");
    if (starts_with(text, byte_order_mark)) text += strlen(byte_order_mark);
    *document = (wf_document){text, parse(text, base, failure)};
    if (!document->root) return false;
    locate_numbers(document->root, document->text, &text);
    return true;
}

void wf_document_close(wf_document *document) {
    json_decref(document->root);
}

static wf_text number_at(const wf_document *document, json_int_t offset) {
    const char *cursor = document->text + offset;
    return wf_token_next(&cursor).text;
}

wf_text wf_document_number(const wf_document *document, const json_t *node) {
    return number_at(document, json_integer_value(node));
}

/* json_dumps would allocate with a function that the program may have replaced. */
static char *dump(const json_t *node) {
    const size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY;
    const size_t length = json_dumpb(node, NULL, 0, flags);
    char *text = length ? calloc(length + 1, 1) : NULL;
    if (text && json_dumpb(node, text, length, flags) == length) return text;
    free(text);
    return NULL;
}

static void put_with_numbers(wf_sink *sink, const wf_document *document, const char *dumped) {
    for (wf_token token; (token = wf_token_next(&dumped)).kind != WF_TOKEN_END;)
        wf_sink_put(sink, token.kind == WF_TOKEN_NUMBER
                              ? number_at(document, strtoll(token.text.start, NULL, 10))
                              : token.text);
    wf_sink_close(sink);
}

char *wf_document_extract(const wf_document *document, const json_t *node) {
    char *dumped = dump(node);
    if (!dumped) return NULL;
    wf_sink measure = {0};
    put_with_numbers(&measure, document, dumped);
    wf_sink sink = {.text = malloc(measure.length + 1), .capacity = measure.length + 1};
    if (sink.text) put_with_numbers(&sink, document, dumped);
    free(dumped);
    return sink.text;
}
