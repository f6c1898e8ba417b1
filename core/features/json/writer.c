/* Whatever this writes, reader.c takes back: what it would refuse is refused here already.
 * The recursion ends, since a sound descriptor nests no deeper than WEFT_MAX_DEPTH. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "core/features/json/document.h"
#include "core/features/json/habits.h"
#include "core/features/json/numbers.h"
#include "core/features/json/tokens.h"
#include "core/features/json/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct writer {
    wf_sink *sink;
    wf_problem *problem;
} writer;

/* A part of the value, and the way to it. */
typedef struct item {
    const char *place;
    const wf_path *path;
} item;

/* Readers that have only doubles, as JavaScript's, would round a greater one. */
static const uint64_t greatest_safe_integer = (UINT64_C(1) << 53) - 1;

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
                    kind == WEFT_KIND_ENTITY || integer.magnitude > greatest_safe_integer);
    }
}

static bool write_string(const writer *writer, item item, size_t size) {
    const wf_text text = {item.place, strnlen(item.place, size)};
    if (text.length == size)
        return wf_complain(writer->problem, WEFT_ERR_INVALID, item.path,
                           "is a string with no NUL in its %zu bytes; shorten it", size);
    return wf_sink_quote(writer->sink, text) ||
           wf_complain(writer->problem, WEFT_ERR_INVALID, item.path,
                       "is a string that is not UTF-8; convert it, or declare it as WEFT_KIND_U8");
}

static bool write_value(const writer *writer, item item, const weft_type *type);

static bool write_element(const writer *writer, item item, const weft_field *field) {
    const size_t size = wf_element_size(field);
    if (writer->sink->length > WEFT_MAX_JSON_SIZE) return wf_complain_of_size(writer->problem);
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
        const wf_path path = {whole.path, .index = i};
        put(writer, i ? "," : "[");
        if (!write_element(writer, (item){whole.place + i * size, &path}, field)) return false;
    }
    put(writer, "]");
    return true;
}

static bool write_members(const writer *writer, item whole, const weft_type *type) {
    put(writer, "{");
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const wf_path path = {whole.path, .key = wf_text_of(field->name)};
        if (field != type->fields) put(writer, ",");
        if (!wf_sink_quote(writer->sink, path.key))
            return wf_complain(writer->problem, WEFT_ERR_INVALID, &path,
                               "has a name that is not UTF-8; rename it");
        put(writer, ":");
        if (!write_field(writer, (item){whole.place + field->offset, &path}, field)) return false;
    }
    put(writer, "}");
    return true;
}

/* The fault is the program's, and not that of any input. */
static bool blame_callback(wf_problem *problem) {
    if (problem->status != WEFT_ERR_FORMAT) return false;
    const size_t length = strlen(problem->text);
    (void)snprintf(problem->text + length, sizeof problem->text - length, " in .to_json");
    problem->status = WEFT_ERR_INVALID;
    return false;
}

static bool write_checked(const writer *writer, const char *text, const wf_path *path) {
    wf_document document;
    if (!wf_document_open(&document, text, path, writer->problem))
        return blame_callback(writer->problem);
    const char *cursor = document.text;
    for (wf_token token; (token = wf_token_take(&cursor)).kind != WF_TOKEN_END;)
        wf_sink_put(writer->sink, token.text);
    wf_document_close(&document);
    return true;
}

/* `length` is what the callback returned for this buffer. */
static bool write_answer(const writer *writer, item item, char *text, size_t capacity,
                         size_t length) {
    if (!length)
        return wf_complain(writer->problem, WEFT_ERR_INVALID, item.path,
                           "has a .to_json that failed; give it a value that it can write");
    if (length >= capacity || strnlen(text, length) != length)
        return wf_complain(
            writer->problem, WEFT_ERR_INVALID, item.path,
            "has a .to_json that returned a wrong length; return what snprintf would");
    text[length] = '\0';
    return write_checked(writer, text, item.path);
}

static bool write_by_callback(const writer *writer, item item, const weft_type *type) {
    char usual[256] = "";
    const size_t length = type->to_json(item.place, usual, sizeof usual, type->context);
    if (length < sizeof usual) return write_answer(writer, item, usual, sizeof usual, length);
    if (length > WEFT_MAX_JSON_SIZE) return wf_complain_of_size(writer->problem);
    char *text = calloc(length + 1, 1);
    if (!text) return wf_complain_of_memory(writer->problem);
    const bool done = write_answer(writer, item, text, length + 1,
                                   type->to_json(item.place, text, length + 1, type->context));
    free(text);
    return done;
}

static bool write_value(const writer *writer, item item, const weft_type *type) {
    if (type->to_json) return write_by_callback(writer, item, type);
    if (!wf_goes_by_fields(type, "to_json", item.path, writer->problem)) return false;
    const weft_field whole = wf_sole_field(type);
    return whole.kind ? write_field(writer, item, &whole) : write_members(writer, item, type);
}

bool wf_walk_write(const weft_type *type, const void *value, wf_sink *sink, wf_problem *problem) {
    wf_habits habits;
    if (!wf_habits_suspend(&habits)) return wf_complain_of_memory(problem);
    const bool done = write_value(&(writer){sink, problem}, (item){value, NULL}, type);
    wf_habits_resume(&habits);
    return done && (sink->length <= WEFT_MAX_JSON_SIZE || wf_complain_of_size(problem));
}
/* NOLINTEND(misc-no-recursion) */
