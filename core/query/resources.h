/*
 * The storage of resources, and aliases: several types that name one provided object.
 *
 * A resource belongs to its wf_type, and the world lists those types in the order in which they
 * were set. The functions that set and get resources are in exec/.
 */
#ifndef WF_QUERY_RESOURCES_H
#define WF_QUERY_RESOURCES_H

#include "core/types/compare.h"
#include "core/types/types.h"

/* Whether the type has a resource that snapshots and files hold. */
static inline bool wf_has_saved_resource(const wf_type *type) {
    return type->resource && !type->borrowed && !type->descriptor.type.transient;
}

/* Allocates a resource that the world owns. NULL if there is no memory. */
void *wf_resource_alloc(const weft_allocator *allocator, const wf_type *type);
void wf_resource_free(const weft_allocator *allocator, const wf_type *type, void *storage);

/* The type that represents all aliases of its object. */
static inline const wf_type *wf_resource_object(const wf_type *type) {
    while (type->alias_of)
        type = type->alias_of;
    return type;
}

/* Whether `terms` write the resource, under any alias. */
bool wf_terms_write_resource(wf_terms terms, const wf_type *type);
/* Whether `type`'s resource, were it at `address`, would overlap that of another type. */
bool wf_is_aliased(const weft_world *world, const wf_type *type, const void *address);
/* Whether `type`'s resource, were it at `address`, would overlap that of `other`. */
bool wf_overlaps(const wf_type *type, const void *address, const wf_type *other);
/* Recomputes which types share an object. */
void wf_aliases_regroup(weft_world *world);

/* 0 for a provided object, which is the program's: no snapshot or file holds it. */
uint64_t wf_hash_resource(wf_hasher *hasher, const wf_type *resource);

#endif
