/* What counts of a value, which is never its padding or an address. Descriptors must be sound. */
#ifndef WF_FIELDS_H
#define WF_FIELDS_H

#include <string.h>
#include <weft/type.h>

/* The bytes in one element of a field; a string is one element. 0 if the field does not say.
 * Inline, since the JSON library sees no function that the core hides. */
static inline size_t wf_element_size(const weft_field *field) {
    switch (field->kind) {
    case WEFT_KIND_BOOL:
    case WEFT_KIND_I8:
    case WEFT_KIND_U8:
        return 1;
    case WEFT_KIND_I16:
    case WEFT_KIND_U16:
        return 2;
    case WEFT_KIND_I32:
    case WEFT_KIND_U32:
    case WEFT_KIND_F32:
        return 4;
    case WEFT_KIND_I64:
    case WEFT_KIND_U64:
    case WEFT_KIND_F64:
    case WEFT_KIND_ENTITY:
        return 8;
    case WEFT_KIND_STRING:
        return field->size;
    case WEFT_KIND_STRUCT:
        return field->type ? field->type->size : 0;
    }
    return 0;
}

static inline bool wf_has_fields(const weft_type *type) {
    return type->fields && type->fields->name;
}

/* One of the type's own, or NULL. */
static inline const weft_field *wf_field_named(const weft_type *type, const char *name) {
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (strcmp(field->name, name) == 0) return field;
    return NULL;
}

/* Such a type has `destroy` for that field's sake, and need own nothing else. */
static inline bool wf_has_owning_field(const weft_type *type) {
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type && field->type->destroy) return true;
    return false;
}

/* Mixes a whole value into `hash`. */
uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value);
/* The same for one field of it. */
uint64_t wf_hash_field(uint64_t hash, const weft_field *field, const void *value);

/* By the rule of hashes: the type's `hash`, or else its fields, or else its bytes. Floats count by
 * their bits, and two values of a type that has only `destroy` are always equal. */
bool wf_values_equal(const weft_type *type, const void *a, const void *b);
/* `a` and `b` are whole values of the type in which `field` was found. */
bool wf_field_equal(const weft_field *field, const void *a, const void *b);

/* weft_field_find without its checks. */
bool wf_field_find(const weft_type *type, const char *path, weft_field *out);

#endif
