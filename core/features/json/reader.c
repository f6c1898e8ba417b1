/* Updates a value from JSON, by its fields, its kind or its `from_json`. */
/* NOLINTBEGIN(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */
#include "core/features/json/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    wf_document document;
    wf_failure *failure;
} reader;

/* A node of the document, and where it goes. */
typedef struct item {
    json_t *node;
    char *place;
    const wf_field_path *path;
} item;

enum { PHRASE_SIZE = 96 };

static wf_text string_of(const json_t *node) {
    return (wf_text){json_string_value(node), json_string_length(node)};
}

static void describe(const reader *reader, const json_t *node, char phrase[PHRASE_SIZE]) {
    if (json_is_integer(node))
        (void)snprintf(phrase, PHRASE_SIZE, "%s",
                       wf_excerpt_of(wf_document_number(&reader->document, node)).text);
    else if (json_is_string(node))
        (void)snprintf(phrase, PHRASE_SIZE, "the string \"%s\"",
                       wf_excerpt_of(string_of(node)).text);
    else if (json_is_array(node))
        (void)snprintf(phrase, PHRASE_SIZE, "an array of %zu", json_array_size(node));
    else
        (void)snprintf(phrase, PHRASE_SIZE, "%s",
                       json_is_object(node) ? "an object"
                       : json_is_null(node) ? "null"
                       : json_is_true(node) ? "true"
                                            : "false");
}

static bool refuse(const reader *reader, item item, const char *needed) {
    char found[PHRASE_SIZE];
    describe(reader, item.node, found);
    return wf_json_reject(reader->failure, WEFT_ERR_FORMAT, item.path,
                          "needs %s, but the JSON has %s; correct it", needed, found);
}

static bool read_bool(const reader *reader, item item) {
    if (!json_is_boolean(item.node)) return refuse(reader, item, "true or false");
    wf_bits_store(item.place, 1, json_is_true(item.node));
    return true;
}

/* A 64-bit integer may be in a string, which protects it from parsers that have only doubles. */
static bool find_integer(const reader *reader, const json_t *node, size_t size,
                         wf_integer *integer) {
    if (json_is_integer(node))
        return wf_integer_parse(wf_document_number(&reader->document, node), integer);
    return size == sizeof(uint64_t) && json_is_string(node) &&
           wf_integer_parse(string_of(node), integer);
}

static bool read_integer(const reader *reader, item item, weft_kind kind) {
    const size_t size = wf_kind_width(kind);
    wf_integer found;
    uint64_t bits;
    if (find_integer(reader, item.node, size, &found) && wf_integer_to(found, kind, &bits)) {
        wf_bits_store(item.place, size, bits);
        return true;
    }
    const uint64_t most_below = wf_greatest_magnitude(kind, true);
    char needed[PHRASE_SIZE];
    (void)snprintf(needed, sizeof needed, "a whole number from %s%" PRIu64 " to %" PRIu64,
                   most_below ? "-" : "", most_below, wf_greatest_magnitude(kind, false));
    return refuse(reader, item, needed);
}

static bool read_entity(const reader *reader, item item) {
    wf_integer id = {WEFT_NO_ENTITY, false};
    if (!json_is_null(item.node) &&
        (!find_integer(reader, item.node, sizeof(weft_entity), &id) || id.negative))
        return refuse(reader, item, "an entity's id, such as \"42\", or null");
    wf_bits_store(item.place, sizeof(weft_entity), id.magnitude);
    return true;
}

static bool read_float(const reader *reader, item item, size_t size) {
    uint64_t bits;
    if (json_is_integer(item.node)) {
        if (!wf_float_parse(wf_document_number(&reader->document, item.node), size, &bits))
            return refuse(reader, item,
                          size == sizeof(float) ? "a number within the range of a float"
                                                : "a number within the range of a double");
    } else if (!json_is_string(item.node) ||
               !wf_float_parse_name(string_of(item.node), size, &bits)) {
        return refuse(reader, item, "a number, \"NaN\", \"Infinity\" or \"-Infinity\"");
    }
    wf_bits_store(item.place, size, bits);
    return true;
}

static bool read_string(const reader *reader, item item, size_t size) {
    if (!json_is_string(item.node)) return refuse(reader, item, "a string");
    const wf_text text = string_of(item.node);
    if (strlen(text.start) != text.length) return refuse(reader, item, "a string without \\u0000");
    if (text.length >= size)
        return wf_json_reject(
            reader->failure, WEFT_ERR_FORMAT, item.path,
            "has room for %zu bytes, but the JSON has a string of %zu; shorten it", size - 1,
            text.length);
    memcpy(item.place, text.start, text.length);
    memset(item.place + text.length, 0, size - text.length);
    return true;
}

static bool read_value(const reader *reader, item item, const weft_type *type);

static bool read_element(const reader *reader, item item, const weft_field *field) {
    const size_t size = wf_element_size(field);
    switch (field->kind) {
    case WEFT_KIND_BOOL:
        return read_bool(reader, item);
    case WEFT_KIND_F32:
    case WEFT_KIND_F64:
        return read_float(reader, item, size);
    case WEFT_KIND_ENTITY:
        return read_entity(reader, item);
    case WEFT_KIND_STRING:
        return read_string(reader, item, size);
    case WEFT_KIND_STRUCT:
        return read_value(reader, item, field->type);
    default:
        return read_integer(reader, item, field->kind);
    }
}

static bool read_field(const reader *reader, item whole, const weft_field *field) {
    const size_t size = wf_element_size(field);
    const size_t count = wf_element_count(field);
    if (count == 1) return read_element(reader, whole, field);
    if (json_array_size(whole.node) != count) {
        char needed[PHRASE_SIZE];
        (void)snprintf(needed, sizeof needed, "an array of %zu", count);
        return refuse(reader, whole, needed);
    }
    for (size_t i = 0; i < count; i++) {
        const wf_field_path path = wf_path_element(whole.path, i);
        const item element = {json_array_get(whole.node, i), whole.place + i * size, &path};
        if (!read_element(reader, element, field)) return false;
    }
    return true;
}

static bool refuse_key(const reader *reader, const wf_field_path *path, const weft_type *type) {
    char names[320] = "";
    size_t length = 0;
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const bool fits = length + strlen(field->name) + sizeof ", , ..." <= sizeof names;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                   length ? ", " : "", fits ? field->name : "...");
        if (!fits) break;
    }
    return wf_json_reject(reader->failure, WEFT_ERR_FORMAT, path,
                          "is an unknown key; remove it%s%s", length ? ", or use one of: " : "",
                          names);
}

/* Release 1.0 wrote the address in such a member, if it was a field then. */
static bool is_left_out_pointer(const weft_type *type, const char *name) {
    const weft_field *member = wf_field_named(type->left_out, name);
    return member && member->is_pointer;
}

static bool read_members(const reader *reader, item whole, const weft_type *type) {
    if (!json_is_object(whole.node)) return refuse(reader, whole, "an object");
    for (void *member = json_object_iter(whole.node); member;
         member = json_object_iter_next(whole.node, member)) {
        const char *key = json_object_iter_key(member);
        const wf_field_path path = wf_path_field(whole.path, key);
        const weft_field *field = wf_field_named(type->fields, key);
        if (!field && is_left_out_pointer(type, key)) continue;
        if (!field) return refuse_key(reader, &path, type);
        const item part = {json_object_iter_value(member), whole.place + field->offset, &path};
        if (!read_field(reader, part, field)) return false;
    }
    return true;
}

static bool read_by_callback(const reader *reader, item item, const weft_type *type) {
    char *text = wf_document_extract(&reader->document, item.node);
    if (!text) return wf_json_reject_memory(reader->failure, item.path);
    const char *reason = type->from_json(item.place, text, type->context);
    if (reason)
        (void)wf_json_reject(reader->failure, WEFT_ERR_FORMAT, item.path,
                             "has the JSON %s, which its .from_json refuses: %s",
                             wf_excerpt_of(wf_text_of(text)).text, reason);
    free(text);
    return !reason;
}

static bool read_value(const reader *reader, item item, const weft_type *type) {
    if (type->from_json) return read_by_callback(reader, item, type);
    if (!wf_json_check_convertible(type, "from_json", item.path, reader->failure)) return false;
    const weft_field whole = wf_whole_field(type);
    return whole.kind ? read_field(reader, item, &whole) : read_members(reader, item, type);
}

bool wf_json_read_value(const weft_type *type, void *value, const char *text, wf_failure *failure) {
    const wf_field_path root = wf_path_root(type->name);
    reader reader = {.failure = failure};
    if (!wf_document_open(&reader.document, text, &root, failure)) return false;
    wf_locale_guard guard;
    bool done = false;
    if (wf_locale_guard_begin(&guard)) {
        done = read_value(&reader, (item){reader.document.root, value, &root}, type);
        wf_locale_guard_end(&guard);
    } else {
        (void)wf_json_reject_memory(failure, &root);
    }
    wf_document_close(&reader.document);
    return done;
}
/* NOLINTEND(misc-no-recursion) */
