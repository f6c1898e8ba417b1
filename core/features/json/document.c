#include "core/features/json/document.h"

#include "core/features/json/tokens.h"

#include <stdlib.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Hides the numbers in `copy`, and keeps every token in its place. A stray word becomes one that
 * jansson refuses at once, since it would otherwise convert the "1.5" of "1.5f" first. */
static bool mask(const char *text, char *copy, const wf_path *base, wf_problem *problem) {
    wf_trail trail;
    wf_trail_begin(&trail, base);
    const char *cursor = text;
    for (wf_token token; (token = wf_token_take(&cursor)).kind != WF_TOKEN_END;) {
        if (!wf_trail_follow(&trail, token))
            return wf_complain_of_depth(problem, wf_trail_path(&trail));
        if (token.kind != WF_TOKEN_NUMBER && token.kind != WF_TOKEN_STRAY) continue;
        char *word = memset(copy + (token.text.start - text), ' ', token.text.length);
        word[0] = token.kind == WF_TOKEN_NUMBER ? '0' : '?';
    }
    return true;
}

/* Returns the last token that starts before `end`, and leaves the trail at it. */
static wf_token follow_up_to(wf_trail *trail, const char *text, const char *end) {
    wf_token last = {WF_TOKEN_END, {text, 0}};
    for (wf_token token;
         (token = wf_token_take(&text)).kind != WF_TOKEN_END && token.text.start < end;
         last = token)
        (void)wf_trail_follow(trail, token);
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
    if (token.kind == WF_TOKEN_STRAY)
        return wf_text_of("JSON has no comments, its numbers look like -1.5e3, and its keys and "
                          "strings, \"NaN\" and \"Infinity\" too, need double quotes");
    /* What jansson quotes after this is from the masked text. */
    const char *quotation = strstr(error->text, " near ");
    return (wf_text){error->text,
                     quotation ? (size_t)(quotation - error->text) : strlen(error->text)};
}

static bool explain(const char *text, const json_error_t *error, const wf_path *base,
                    wf_problem *problem) {
    const enum json_error_code code = json_error_code(error);
    /* Most of jansson's failed allocations leave no text. */
    if (!error->text[0] || code == json_error_out_of_memory) return wf_complain_of_memory(problem);
    wf_trail trail;
    wf_trail_begin(&trail, base);
    /* A byte that cannot be decoded is not counted as read. */
    const char *end = text + error->position + (code == json_error_invalid_utf8);
    const wf_token token = follow_up_to(&trail, text, end);
    const wf_path *path = wf_trail_path(&trail);
    if (token.kind == WF_TOKEN_END)
        return wf_complain(problem, WEFT_ERR_FORMAT, path,
                           "has JSON that is empty; write {} to change nothing");
    const position at = position_of(text, token.text.start);
    if (code == json_error_duplicate_key)
        return wf_complain(problem, WEFT_ERR_FORMAT, path,
                           "is a duplicate key, at line %zu, column %zu; remove one of the two",
                           at.line, at.column);
    if (code == json_error_premature_end_of_input)
        return wf_complain(problem, WEFT_ERR_FORMAT, path,
                           "has JSON that ends too soon, after line %zu, column %zu; close each "
                           "quote and bracket",
                           at.line, at.column);
    const wf_text reason = reason_for(error, token);
    return wf_complain(problem, WEFT_ERR_FORMAT, path,
                       "has malformed JSON at line %zu, column %zu, near '%s' (%.*s); correct it",
                       at.line, at.column, wf_excerpt_of(token.text).text, (int)reason.length,
                       reason.start);
}

/* Since 2.8 jansson keeps an object's members in the order of the text. */
/* NOLINTNEXTLINE(misc-no-recursion): `mask` has bounded the depth. */
static void locate_numbers(json_t *node, const char *text, const char **cursor) {
    if (json_is_integer(node)) {
        wf_token token;
        do
            token = wf_token_take(cursor);
        while (token.kind != WF_TOKEN_NUMBER && token.kind != WF_TOKEN_END);
        json_integer_set(node, token.text.start - text);
    }
    for (size_t i = 0; i < json_array_size(node); i++)
        locate_numbers(json_array_get(node, i), text, cursor);
    for (void *member = json_object_iter(node); member;
         member = json_object_iter_next(node, member))
        locate_numbers(json_object_iter_value(member), text, cursor);
}

static json_t *parse(const char *text, const wf_path *base, wf_problem *problem) {
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL;
    char *copy = strdup(text);
    json_t *root = NULL;
    json_error_t error = {0};
    if (!copy)
        (void)wf_complain_of_memory(problem);
    else if (mask(text, copy, base, problem) && !(root = json_loads(copy, flags, &error)))
        (void)explain(text, &error, base, problem);
    free(copy);
    return root;
}

bool wf_document_open(wf_document *document, const char *text, const wf_path *base,
                      wf_problem *problem) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strnlen(text, WEFT_MAX_JSON_SIZE + 1) > WEFT_MAX_JSON_SIZE)
        return wf_complain_of_size(problem);
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
        return wf_complain(problem, WEFT_ERR_FORMAT, base, "has JSON in UTF-16; save it as UTF-8");
    if (starts_with(text, byte_order_mark)) text += strlen(byte_order_mark);
    *document = (wf_document){text, parse(text, base, problem)};
    if (!document->root) return false;
    locate_numbers(document->root, document->text, &text);
    return true;
}

void wf_document_close(wf_document *document) {
    json_decref(document->root);
}

static wf_text number_at(const wf_document *document, json_int_t offset) {
    const char *cursor = document->text + offset;
    return wf_token_take(&cursor).text;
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
    for (wf_token token; (token = wf_token_take(&dumped)).kind != WF_TOKEN_END;)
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
