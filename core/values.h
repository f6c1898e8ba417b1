/* Values that calls are given: checking them, storing them, and ending them. */
#ifndef WF_VALUES_H
#define WF_VALUES_H

#include "core/types.h"

/* Checks the array of values for a spawn, but not yet the values in it. */
static inline weft_status wf_check_values(const weft_world *world, const char *call,
                                          const weft_value *values, size_t count) {
    if (!values && count) return WF_FAIL_NULL(world, call, "array of values");
    if (count <= WEFT_MAX_TYPES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the count of values passes the limit of %d types; correct the count", call,
                   WEFT_MAX_TYPES);
}

/* `world` may be NULL. The world is sealed while `init` or `destroy` runs. */
void wf_value_init(weft_world *world, const weft_type *type, void *zeroed);
void wf_value_destroy(weft_world *world, const weft_type *type, void *value);
/* Destroys values that were given to the library and will not be stored. They may be unsound. */
void wf_values_discard(weft_world *world, const weft_value *values, size_t count);
/* Whether an owning value is the entity's own, or for WEFT_NO_ENTITY the resource. To set it there
 * does nothing, so it must be neither queued nor, if the call is refused, discarded. */
bool wf_value_is_stored(const weft_world *world, weft_entity entity, weft_value value);
/* Overwrites a stored value with `data`, which may be NULL, the value itself, or owned by it. */
void wf_value_replace(weft_world *world, const wf_type *type, void *value, const void *data);

#endif
