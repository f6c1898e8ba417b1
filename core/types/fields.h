/*
 * The layout of a value: its fields, the numbers in them, and its padding. Descriptors must be
 * valid. What libweft-json uses is inline, since it sees no hidden function of libweft.
 */
#ifndef WF_TYPES_FIELDS_H
#define WF_TYPES_FIELDS_H

#include "core/base/memory.h"

#include <weft/type.h>

#include <string.h>

/* The bytes in one element of a field; a string is one element. 0 if the field has no kind, or is a
 * struct with no type. */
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

static inline size_t wf_element_count(const weft_field *field) {
    const size_t size = wf_element_size(field);
    return size ? field->size / size : 0;
}

static inline bool wf_has_fields(const weft_type *type) {
    return type->fields && type->fields->name;
}

/* All zero for a descriptor that was filled in by hand, or copied and given another size. */
static inline weft_type_traits wf_traits_of(const weft_type *type) {
    return type->traits.size == type->size ? type->traits : (weft_type_traits){0};
}

/* The stated kind, or else the one that the macros deduced. 0 for a type that has fields, or has
 * neither. */
static inline weft_kind wf_kind_of(const weft_type *type) {
    if (wf_has_fields(type)) return 0;
    return type->kind ? type->kind : wf_traits_of(type).kind;
}

/* A value without fields, seen as one field with an empty name. Its kind may be 0. */
static inline weft_field wf_whole_field(const weft_type *type) {
    return (weft_field){.name = "", .size = type->size, .kind = wf_kind_of(type)};
}

/* The fix for a struct whose members are unknown. It takes wf_base_name_length and the name. */
#define WF_DECLARE_FIELDS                                                                          \
    "give it .fields = WEFT_FIELDS(WEFT_MEMBERS(%.*s, ...)), or .plain_bytes = true if its bytes " \
    "are its whole content"

/* The length of the type's name without a variant's label. */
static inline int wf_base_name_length(const weft_type *type) {
    return (int)strcspn(type->name, "<");
}

/* Searches a type's `fields` or `left_out`. NULL if no field has that name. */
static inline const weft_field *wf_field_named(const weft_field *list, const char *name) {
    for (const weft_field *field = list; field && field->name; field++)
        if (strcmp(field->name, name) == 0) return field;
    return NULL;
}

/* weft_field_find without its checks. */
bool wf_field_find(const weft_type *type, const char *path, weft_field *out);

/* Whether `name`, which may be NULL, is the field's name or its former name. */
static inline bool wf_field_is_known_as(const weft_field *field, const char *name) {
    return name && (strcmp(field->name, name) == 0 ||
                    (field->former_name && strcmp(field->former_name, name) == 0));
}

/* A type with such a field has `destroy` because of it, and may own nothing else. */
static inline bool wf_has_owning_field(const weft_type *type) {
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type && field->type->destroy) return true;
    return false;
}

/* Numbers, as files and JSON read and write them. */

/* The bytes in one number or entity. Any other kind counts in bytes. */
static inline size_t wf_kind_width(weft_kind kind) {
    const size_t width = wf_element_size(&(weft_field){.kind = kind});
    return width ? width : 1;
}

/* Where the low `size` bytes of a uint64_t lie within it. */
static inline size_t wf_low_bytes_offset(size_t size) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint64_t) - size : 0;
}

/* These take a member of 1, 2, 4 or 8 bytes, which need not be aligned. */

static inline uint64_t wf_bits_load(const void *member, size_t size) {
    WF_ASSERT(size <= sizeof(uint64_t));
    uint64_t bits = 0;
    memcpy((char *)&bits + wf_low_bytes_offset(size), member, size);
    return bits;
}

static inline void wf_bits_store(void *member, size_t size, uint64_t bits) {
    WF_ASSERT(size <= sizeof bits);
    memcpy(member, (const char *)&bits + wf_low_bytes_offset(size), size);
}

/* A value of any kind that is not a float, a string or a struct. A bool is from 0 to 1. */
typedef struct wf_integer {
    uint64_t magnitude;
    bool negative;
} wf_integer;

static inline uint64_t wf_kind_mask(weft_kind kind) {
    const size_t width = wf_kind_width(kind);
    if (width == sizeof(uint64_t)) return UINT64_MAX;
    return kind == WEFT_KIND_BOOL ? 1 : (UINT64_C(1) << 8 * width) - 1;
}

/* The magnitude of the greatest value of the kind, or of its least if `negative`. */
static inline uint64_t wf_greatest_magnitude(weft_kind kind, bool negative) {
    const bool is_signed = kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
                           kind == WEFT_KIND_I64;
    if (is_signed) return wf_kind_mask(kind) / 2 + negative;
    return negative ? 0 : wf_kind_mask(kind);
}

static inline wf_integer wf_integer_from(weft_kind kind, uint64_t bits) {
    const bool negative = bits > wf_greatest_magnitude(kind, false);
    return (wf_integer){negative ? -bits & wf_kind_mask(kind) : bits, negative};
}

/* False if the kind cannot hold it. */
static inline bool wf_integer_to(wf_integer integer, weft_kind kind, uint64_t *bits) {
    *bits = integer.negative ? -integer.magnitude : integer.magnitude;
    return integer.magnitude <= wf_greatest_magnitude(kind, integer.negative);
}

/* Padding. Only the library's copy of a descriptor records which bits are padding. */

struct weft_padding {
    /* A 1 for each bit that is no padding, or NULL if the compiler's answer cannot be trusted. */
    const uint8_t *mask;
    bool must_mask; /* There is padding in a field, or anywhere if the type has none. */
};

/* How many bytes of `memory` wf_padding_copy needs: a multiple of 8. */
size_t wf_padding_size(const weft_type *type);
/* NULL if the descriptor says nothing about padding. */
const struct weft_padding *wf_padding_copy(void *memory, const weft_type *type);

static inline bool wf_padding_is_known(const weft_type *type) {
    return type->traits.padding && type->traits.padding->mask;
}

/* NULL if the bytes that are hashed and saved have no padding to clear. */
static inline const uint8_t *wf_padding_mask(const weft_type *type) {
    const struct weft_padding *padding = type->traits.padding;
    return padding && padding->must_mask ? padding->mask : NULL;
}

/* Compares `size` bytes at `offset` in two whole values, as if their padding were zero. */
bool wf_unpadded_equal(const weft_type *type, const void *a, const void *b, size_t offset,
                       size_t size);

/* Offsets in a value. `end` is exclusive. */
typedef struct wf_byte_range {
    size_t start;
    size_t end;
} wf_byte_range;

/* The first run of bytes from `from` on that is neither in a field nor left out. Empty if none. */
wf_byte_range wf_next_gap(const weft_type *type, size_t from);
/* The first such bytes that cannot be padding, by the mask or else by alignment. Empty if none. */
wf_byte_range wf_undeclared_member(const weft_type *type);

#endif
