/* What counts of a value, which is never its padding. Descriptors must be sound. */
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

/* All zero for a descriptor that was filled in by hand, or copied and given another size. */
static inline weft_type_traits wf_traits_of(const weft_type *type) {
    return type->traits.size == type->size ? type->traits : (weft_type_traits){0};
}

/* Stated or deduced. 0 for a type that has fields, or is no number. */
static inline weft_kind wf_kind_of(const weft_type *type) {
    if (wf_has_fields(type)) return 0;
    return type->kind ? type->kind : wf_traits_of(type).kind;
}

/* The whole of a value that has a kind, as one field with no name. */
static inline weft_field wf_sole_field(const weft_type *type) {
    return (weft_field){.name = "", .size = type->size, .kind = wf_kind_of(type)};
}

/* The fix for a struct that Weft cannot see into. It takes wf_base_name_length and the name. */
#define WF_DECLARE_FIELDS                                                                          \
    "give it .fields = WEFT_FIELDS(WEFT_MEMBERS(%.*s, ...)), or .plain_bytes = true if its bytes " \
    "are its whole content"

/* The length of the type's name without a variant's label. */
static inline int wf_base_name_length(const weft_type *type) {
    return (int)strcspn(type->name, "<");
}

/* One of a type's `fields` or `left_out`, or NULL. */
static inline const weft_field *wf_field_among(const weft_field *list, const char *name) {
    for (const weft_field *field = list; field && field->name; field++)
        if (strcmp(field->name, name) == 0) return field;
    return NULL;
}

static inline const weft_field *wf_field_named(const weft_type *type, const char *name) {
    return wf_field_among(type->fields, name);
}

/* By its name or its former one. `name` may be NULL. */
static inline bool wf_field_is_known_as(const weft_field *field, const char *name) {
    return name && (strcmp(field->name, name) == 0 ||
                    (field->former_name && strcmp(field->former_name, name) == 0));
}

/* Such a type has `destroy` for that field's sake, and need own nothing else. */
static inline bool wf_has_owning_field(const weft_type *type) {
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type && field->type->destroy) return true;
    return false;
}

/* What stands for a value in hashes and comparisons. */
typedef enum wf_basis {
    WF_BY_HASH,
    WF_BY_SAVE,
    WF_BY_FIELDS,
    WF_BY_KIND,
    WF_BY_BYTES,  /* Without padding. */
    WF_BY_NOTHING /* It owns something, or may have padding that nothing shows. */
} wf_basis;

/* From here on the descriptors are the library's copies, since only those show their padding. */

wf_basis wf_basis_of(const weft_type *type);

/* Whether hashes and comparisons of its values are right. Without that, a value that owns something
 * counts as equal to any other, and other values count by all their bytes. */
bool wf_is_comparable(const weft_type *type);
/* Refuses a type that is not, with the fix. */
weft_status wf_check_comparable(const weft_world *world, const char *call, const weft_type *type);

/* Mixes a whole value into `hash`. */
uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value);
/* The same, and it sets `*failed` to a type whose `save` fails. */
uint64_t wf_hash_value_checked(uint64_t hash, const weft_type *type, const void *value,
                               const weft_type **failed);
/* As wf_hash_value, for one field of it. */
uint64_t wf_hash_field(uint64_t hash, const weft_type *type, const weft_field *field,
                       const void *value);

/* By the rule of hashes. Floats count by their bits. A value whose `save` fails equals no other. */
bool wf_values_equal(const weft_type *type, const void *a, const void *b);
/* `a` and `b` are whole values of `type`, in which `field` was found. */
bool wf_field_equal(const weft_type *type, const weft_field *field, const void *a, const void *b);

/* weft_field_find without its checks. */
bool wf_field_find(const weft_type *type, const char *path, weft_field *out);

#endif
