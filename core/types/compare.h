/*
 * Hashing and comparing values. Padding never counts. The descriptors must be valid, and must be
 * the library's copies, since only those record their padding.
 */
#ifndef WF_TYPES_COMPARE_H
#define WF_TYPES_COMPARE_H

#include "core/types/fields.h"

/* What hashes and comparisons of a type's values go by. */
typedef enum wf_compare_mode {
    WF_COMPARE_BY_HASH,
    WF_COMPARE_BY_SAVE,
    WF_COMPARE_BY_FIELDS,
    WF_COMPARE_BY_KIND,
    WF_COMPARE_BY_BYTES, /* Without padding. */
    WF_INCOMPARABLE      /* It owns something, or may have unknown padding. */
} wf_compare_mode;

wf_compare_mode wf_compare_mode_of(const weft_type *type);

/* Whether hashes and comparisons of its values can be trusted. If not, a value that owns something
 * equals any other, and other values are compared by all their bytes. */
bool wf_is_comparable(const weft_type *type);
/* Reports a type that is not comparable, with the fix. */
weft_status wf_check_comparable(const weft_world *world, const char *function,
                                const weft_type *type);

/* Mixes a whole value into `hash`. */
uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value);
/* The same, and it sets `*failed` to a type whose `save` fails. */
uint64_t wf_hash_value_checked(uint64_t hash, const weft_type *type, const void *value,
                               const weft_type **failed);
/* As wf_hash_value, for one field of it. */
uint64_t wf_hash_field(uint64_t hash, const weft_type *type, const weft_field *field,
                       const void *value);

/* Some values or members, `stride` bytes apart, each with a hash of its own. */
typedef struct wf_hash_batch {
    uint64_t *hashes;
    size_t count;
    const unsigned char *bytes;
    size_t stride;
} wf_hash_batch;

/* As wf_hash_value_checked for each value, but several times as fast. */
void wf_hash_values(wf_hash_batch batch, const weft_type *type, const weft_type **failed);
/* The same for one field. The batch holds the members, not the whole values. */
void wf_hash_members(wf_hash_batch batch, const weft_type *type, const weft_field *field,
                     const weft_type **failed);
/* Whether hashing a value calls a `hash` or a `save`, of the type or of a nested one. */
bool wf_hash_calls_user(const weft_type *type);

/* Compares what a hash covers, so floats by their bits. A value whose `save` fails equals no
 * other. */
bool wf_values_equal(const weft_type *type, const void *a, const void *b);
/* `a` and `b` are whole values of `type`, in which `field` was found. */
bool wf_field_equal(const weft_type *type, const weft_field *field, const void *a, const void *b);

typedef struct wf_value_difference {
    char path[WEFT_MAX_NAME + 1]; /* "" if the difference is in no single field. */
    char how[128];                /* As in "is 3 in the first and 4 in the second". */
} wf_value_difference;

/* Describes the first difference between two values that are not wf_values_equal. */
wf_value_difference wf_first_difference(const weft_type *type, const void *a, const void *b);

/* The world's hash while it is being computed. Each term is a sum, so that it does not depend on
 * the order in which things were created. */
typedef struct wf_hasher {
    uint64_t entities; /* Their rows, and what modules keep for each. */
    uint64_t resources;
    /* Types that make the hash wrong, or NULL. */
    const weft_type *incomparable;
    const weft_type *unsaved; /* Its `save` failed. */
} wf_hasher;

/* Whether the values of a type count in the hash. Notes the first incomparable type. */
static inline bool wf_hasher_counts(wf_hasher *hasher, const weft_type *type) {
    if (type->transient) return false;
    if (!hasher->incomparable && !wf_is_comparable(type)) hasher->incomparable = type;
    return true;
}

#endif
