/* The life cycle of values: checking those that a user passes, and initializing, copying, replacing
 * and destroying them. */
#ifndef WF_TYPES_VALUES_H
#define WF_TYPES_VALUES_H

#include "core/types/types.h"

/* Checks the pointer and the count of an array that has one item for each type, but not the items.
 * `what` names them in the message. */
static inline weft_status wf_check_type_list(const weft_world *world, const char *function,
                                             const char *what, const void *items, size_t count) {
    if (!items && count)
        return WF_FAIL(world, WEFT_ERR_INVALID, "%s: the array of %s is NULL; pass a valid one",
                       function, what);
    if (count <= WEFT_MAX_TYPES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the count of %s passes the limit of %d types; correct the count", function,
                   what, WEFT_MAX_TYPES);
}

static inline weft_status wf_check_values(const weft_world *world, const char *function,
                                          const weft_value *values, size_t count) {
    return wf_check_type_list(world, function, "values", values, count);
}

/* A byte copy of a value that owns something would be destroyed twice. */
static inline bool wf_is_copyable(const weft_type *type) {
    return !type->destroy || type->copy;
}

static inline weft_status wf_check_copyable(const weft_world *world, const char *function,
                                            const weft_type *type) {
    if (wf_is_copyable(type)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has .destroy but no .copy; give it one", function,
                   type->name);
}

static inline weft_status wf_report_copy_failure(const weft_world *world, const char *function,
                                                 const weft_type *type) {
    return WF_FAIL(world, WEFT_ERR_NO_MEMORY,
                   "%s: the .copy of the type \"%s\" failed; free some memory and try again",
                   function, type->name);
}

/* `world` may be NULL. The world is sealed while `init` or `destroy` runs. */
void wf_value_init(weft_world *world, const weft_type *type, void *zeroed);
void wf_value_destroy(weft_world *world, const weft_type *type, void *value);
/* The same for `count` adjacent ones. */
void wf_values_destroy(weft_world *world, const weft_type *type, void *values, size_t count);

static inline bool wf_copies_deeply(const weft_type *type) {
    return type->copy != NULL;
}

/* Through the type's `copy`, with the world sealed, or else by bytes. False, with nothing reported
 * and nothing to destroy, if that fails. */
bool wf_value_copy(const weft_world *world, const weft_type *type, void *to, const void *from);

/* The descriptor whose callbacks count: the world's, once it has registered the type. `world` may
 * be NULL. */
const weft_type *wf_effective_descriptor(const weft_world *world, const weft_type *type);

/* Whether discarding a value of `type`, which may be invalid or NULL, does anything. */
bool wf_is_owning(const weft_world *world, const weft_type *type);

/* A count past the limit is a mistake, and cannot be trusted as the length of the array. */
static inline bool wf_is_value_array(const weft_value *values, size_t count) {
    return values && count <= WEFT_MAX_TYPES;
}

/* Destroys values that were given to the library and will not be stored. Their descriptors may be
 * invalid. */
void wf_values_discard(weft_world *world, const weft_value *values, size_t count);

/* Overwrites a stored value with `data`, which may be NULL, the value itself, or owned by it. */
void wf_value_replace(weft_world *world, const wf_type *type, void *value, const void *data);

weft_status wf_refuse_duplicate_type(const weft_world *world, const char *function,
                                     const weft_type *type);

/* Checks pointers and counts, but not yet the types, and adds up the rows. */
weft_status wf_check_lots(const weft_world *world, const char *function, const weft_lot *lots,
                          size_t lot_count, size_t *rows);

/* As wf_values_discard, for lots. `world` may be NULL. */
void wf_lots_discard(weft_world *world, const weft_lot *lots, size_t lot_count);

static inline const void *wf_array_value(weft_array array, size_t row) {
    return array.data ? (const char *)array.data + row * array.type->size : NULL;
}

#endif
