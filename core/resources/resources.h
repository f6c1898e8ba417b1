/*
 * The resource store, as the rest of the library sees it. A resource hangs on its type, and the
 * world lists those types in the order in which their values came.
 */
#ifndef WF_RESOURCES_H
#define WF_RESOURCES_H

#include "core/query/terms.h"

/* For a caller that has the world to itself. Sets `*found` to the world's type or NULL, and makes
 * its resource if that is lazy and absent. */
weft_status wf_resource_demand(weft_world *world, const char *call, const weft_type *type,
                               wf_type **found);
/* Makes the lazy resources that `terms` name, in their order: before threads share the world. */
weft_status wf_resources_prepare(weft_world *world, const char *call, wf_terms terms);
/* Room for a resource that a world owns. NULL if there is no memory. */
void *wf_resource_alloc(const weft_allocator *allocator, const wf_type *type);
void wf_resource_free(const weft_allocator *allocator, const wf_type *type, void *storage);
/* Ends one that is present, and the keys that were provided with a part of it. */
void wf_resource_end(weft_world *world, wf_type *type);
/* The world has been run, saved or loaded. At the first such call, notes which resources are set.
 */
void wf_resources_end_start_up(weft_world *world);
/* Ends all but the first `count`, the latest first. */
void wf_resources_retract(weft_world *world, size_t count);
/* Ends them all, and frees the list. */
void wf_resources_release(weft_world *world);

/* aliases.c: one object under several keys. */

/* The key that stands for all those of its object. */
static inline const wf_type *wf_resource_object(const wf_type *type) {
    while (type->alias_of)
        type = type->alias_of;
    return type;
}

/* Whether `terms` write the resource, under any of its keys. */
bool wf_terms_write_resource(wf_terms terms, const wf_type *type);
/* Whether `type`'s resource, were it at `address`, would overlap that of another key. */
bool wf_is_aliased(const weft_world *world, const wf_type *type, const void *address);
/* Whether `type`'s resource, were it at `address`, would overlap that of `other`. */
bool wf_overlaps(const wf_type *type, const void *address, const wf_type *other);
/* Finds anew which keys share an object. */
void wf_aliases_regroup(weft_world *world);

#endif
