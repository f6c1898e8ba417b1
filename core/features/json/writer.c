/*
 * Writes a value as JSON, by its fields, its kind or its `to_json`. Whatever the reader would
 * refuse is refused here, so that every text can be read back.
 */
/* NOLINTBEGIN(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */
#include "core/features/json/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct writer {
    wf_sink *sink;
    wf_failure *failure;
} writer;

/* A part of the value, and its path. */
typedef struct item {
    const char *place;
    const wf_field_path *path;
} item;

/* Parsers that have only doubles, such as JavaScript's, would round a greater integer. */
static const uint64_t max_safe_integer = (UINT64_C(1) << 53) - 1;

static void put(const writer *writer, const char *text) {
    wf_sink_put(writer->sink, wf_text_of(text));
}

static void put_integer(const writer *writer, wf_integer integer, bool quoted) {
    const char *quote = quoted ? "\"" : "";
    char text[sizeof "\"-18446744073709551615\""];
    (void)snprintf(text, sizeof text, "%s%s%" PRIu64 "%s", quote, integer.negative ? "-" : "",
                   integer.magnitude, quote);
    put(writer, text);
}

static void put_scalar(const writer *writer, weft_kind kind, size_t size, uint64_t bits) {
    if (kind == WEFT_KIND_BOOL) {
        put(writer, bits ? "true" : "false");
    } else if (kind == WEFT_KIND_F32 || kind == WEFT_KIND_F64) {
        wf_float_write(writer->sink, size, bits);
    } else if (kind == WEFT_KIND_ENTITY && bits == WEFT_NO_ENTITY) {
        put(writer, "null");
    } else {
        const wf_integer integer = wf_integer_from(kind, bits);
        put_integer(writer, integer,
                    kind == WEFT_KIND_ENTITY || integer.magnitude > max_safe_integer);
    }
}

static bool write_string(const writer *writer, item item, size_t size) {
    const wf_text text = {item.place, strnlen(item.place, size)};
    if (text.length == size)
        return wf_json_reject(writer->failure, WEFT_ERR_INVALID, item.path,
                              "is a string with no NUL in its %zu bytes; shorten it", size);
    return wf_sink_quote(writer->sink, text) ||
           wf_json_reject(
               writer->failure, WEFT_ERR_INVALID, item.path,
               "is a string that is not UTF-8; convert it, or declare it as WEFT_KIND_U8");
}

static bool write_value(const writer *writer, item item, const weft_type *type);

static bool write_element(const writer *writer, item item, const weft_field *field) {
    const size_t size = wf_element_size(field);
    if (writer->sink->length > WEFT_MAX_JSON_SIZE)
        return wf_json_reject_size(writer->failure, item.path);
    if (field->kind == WEFT_KIND_STRUCT) return write_value(writer, item, field->type);
    if (field->kind == WEFT_KIND_STRING) return write_string(writer, item, size);
    put_scalar(writer, field->kind, size, wf_bits_load(item.place, size));
    return true;
}

static bool write_field(const writer *writer, item whole, const weft_field *field) {
    const size_t size = wf_element_size(field);
    const size_t count = wf_element_count(field);
    if (count == 1) return write_element(writer, whole, field);
    for (size_t i = 0; i < count; i++) {
        const wf_field_path path = wf_path_element(whole.path, i);
        put(writer, i ? "," : "[");
        if (!write_element(writer, (item){whole.place + i * size, &path}, field)) return false;
    }
    put(writer, "]");
    return true;
}

static bool write_members(const writer *writer, item whole, const weft_type *type) {
    put(writer, "{");
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const wf_field_path path = wf_path_field(whole.path, field->name);
        if (field != type->fields) put(writer, ",");
        if (!wf_sink_quote(writer->sink, wf_text_of(field->name)))
            return wf_json_reject(writer->failure, WEFT_ERR_INVALID, &path,
                                  "has a name that is not UTF-8; rename it");
        put(writer, ":");
        if (!write_field(writer, (item){whole.place + field->offset, &path}, field)) return false;
    }
    put(writer, "}");
    return true;
}

/* Malformed JSON from `to_json` is a mistake in the program, and not in its input. */
static bool attribute_to_callback(wf_failure *failure) {
    if (failure->status != WEFT_ERR_FORMAT) return false;
    const size_t length = strlen(failure->text);
    (void)snprintf(failure->text + length, sizeof failure->text - length, " in .to_json");
    failure->status = WEFT_ERR_INVALID;
    return false;
}

static bool write_checked(const writer *writer, const char *text, const wf_field_path *path) {
    wf_document document;
    if (!wf_document_open(&document, text, path, writer->failure))
        return attribute_to_callback(writer->failure);
    const char *cursor = document.text;
    for (wf_token token; (token = wf_token_next(&cursor)).kind != WF_TOKEN_END;)
        wf_sink_put(writer->sink, token.text);
    wf_document_close(&document);
    return true;
}

/* `length` is what the callback returned for this buffer. */
static bool write_callback_result(const writer *writer, item item, char *text, size_t capacity,
                                  size_t length) {
    if (!length)
        return wf_json_reject(writer->failure, WEFT_ERR_INVALID, item.path,
                              "has a .to_json that failed; give it a value that it can write");
    if (length >= capacity || strnlen(text, length) != length)
        return wf_json_reject(
            writer->failure, WEFT_ERR_INVALID, item.path,
            "has a .to_json that returned a wrong length; return what snprintf would");
    text[length] = '\0';
    return write_checked(writer, text, item.path);
}

static bool write_by_callback(const writer *writer, item item, const weft_type *type) {
    char small[256] = "";
    const size_t length = type->to_json(item.place, small, sizeof small, type->context);
    if (length < sizeof small)
        return write_callback_result(writer, item, small, sizeof small, length);
    if (length > WEFT_MAX_JSON_SIZE) return wf_json_reject_size(writer->failure, item.path);
    char *text = calloc(length + 1, 1);
    if (!text) return wf_json_reject_memory(writer->failure, item.path);
    const bool done = write_callback_result(
        writer, item, text, length + 1, type->to_json(item.place, text, length + 1, type->context));
    free(text);
    return done;
}

static bool write_value(const writer *writer, item item, const weft_type *type) {
    if (type->to_json) return write_by_callback(writer, item, type);
    if (!wf_json_check_convertible(type, "to_json", item.path, writer->failure)) return false;
    const weft_field whole = wf_whole_field(type);
    return whole.kind ? write_field(writer, item, &whole) : write_members(writer, item, type);
}

bool wf_json_write_value(const weft_type *type, const void *value, wf_sink *sink,
                         wf_failure *failure) {
    const wf_field_path root = wf_path_root(type->name);
    wf_locale_guard guard;
    if (!wf_locale_guard_begin(&guard)) return wf_json_reject_memory(failure, &root);
    const bool done = write_value(&(writer){sink, failure}, (item){value, &root}, type);
    wf_locale_guard_end(&guard);
    return done && (sink->length <= WEFT_MAX_JSON_SIZE || wf_json_reject_size(failure, &root));
}
/* NOLINTEND(misc-no-recursion) */
