/* The recursion here ends, since a sound descriptor nests no deeper than WEFT_MAX_DEPTH. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "core/types/fields.h"

#include "core/base/mix.h"
#include "core/errors/errors.h"
#include "core/types/descriptor.h"

/* The bytes of an owning value are addresses, which differ from run to run. */
static bool counts_by_bytes(const weft_type *type) {
    return !wf_has_fields(type) && !type->destroy;
}

uint64_t wf_hash_field(uint64_t hash, const weft_field *field, const void *value) {
    const char *member = (const char *)value + field->offset;
    if (field->kind == WEFT_KIND_STRING) {
        const size_t length = strnlen(member, field->size);
        return wf_mix_bytes(wf_mix(hash, length), member, length);
    }
    if (field->kind != WEFT_KIND_STRUCT) return wf_mix_bytes(hash, member, field->size);
    for (size_t at = 0; at < field->size; at += field->type->size)
        hash = wf_hash_value(hash, field->type, member + at);
    return hash;
}

uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value) {
    if (!type->size) return hash;
    if (type->hash) return wf_mix(hash, type->hash(value, type->context));
    if (counts_by_bytes(type)) return wf_mix_bytes(hash, value, type->size);
    for (const weft_field *field = type->fields; field && field->name; field++)
        hash = wf_hash_field(hash, field, value);
    return hash;
}

bool wf_field_equal(const weft_field *field, const void *a, const void *b) {
    const char *left = (const char *)a + field->offset;
    const char *right = (const char *)b + field->offset;
    if (field->kind == WEFT_KIND_STRING) return strncmp(left, right, field->size) == 0;
    if (field->kind != WEFT_KIND_STRUCT) return memcmp(left, right, field->size) == 0;
    for (size_t at = 0; at < field->size; at += field->type->size)
        if (!wf_values_equal(field->type, left + at, right + at)) return false;
    return true;
}

bool wf_values_equal(const weft_type *type, const void *a, const void *b) {
    if (!type->size) return true;
    if (type->hash) return type->hash(a, type->context) == type->hash(b, type->context);
    if (counts_by_bytes(type)) return memcmp(a, b, type->size) == 0;
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (!wf_field_equal(field, a, b)) return false;
    return true;
}

/* Narrows `field` to the element that `path` begins with, as in "[2]", and returns the rest. */
static const char *take_index(weft_field *field, const char *path) {
    const size_t element = wf_element_size(field);
    const char *digits = ++path;
    size_t index = 0;
    while (*path >= '0' && *path <= '9' && index < field->size)
        index = 10 * index + (size_t)(*path++ - '0');
    if (path == digits || *path != ']' || field->kind == WEFT_KIND_STRING || !element ||
        index >= field->size / element)
        return NULL;
    field->offset += index * element;
    field->size = element;
    return path + 1;
}

/* `path` is what follows the field's name. */
static bool find_within(weft_field field, const char *path, weft_field *out) {
    if (*path == '[') path = take_index(&field, path);
    if (!path) return false;
    if (!*path) {
        *out = field;
        return true;
    }
    const bool is_one_struct = field.kind == WEFT_KIND_STRUCT && field.size == field.type->size;
    if (*path != '.' || !is_one_struct || !wf_field_find(field.type, path + 1, out)) return false;
    out->offset += field.offset;
    return true;
}

bool wf_field_find(const weft_type *type, const char *path, weft_field *out) {
    /* A name may hold dots itself, as WEFT_FIELD(T, at.x, kind) gives: so each one is tried. */
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const size_t length = strlen(field->name);
        if (strncmp(path, field->name, length) == 0 && find_within(*field, path + length, out))
            return true;
    }
    return false;
}

bool weft_field_find(const weft_type *type, const char *path, weft_field *out) {
    weft_status status = WEFT_OK;
    if (wf_key_of(type) == WF_UNSOUND_KEY)
        status = wf_report_unsound(NULL, __func__, type);
    else if (!path || !out)
        status = WF_FAIL_NULL(NULL, __func__, path ? "place for the field" : "path");
    return status == WEFT_OK && wf_field_find(type, path, out);
}
/* NOLINTEND(misc-no-recursion) */
