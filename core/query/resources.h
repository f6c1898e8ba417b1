/*
 * The resource store, as the rest of the library sees it. A resource hangs on its type, and the
 * world lists those types in the order in which their values came.
 */
#ifndef WF_QUERY_RESOURCES_H
#define WF_QUERY_RESOURCES_H

#include "core/types/compare.h"
#include "core/types/types.h"

/* Whether a world's resource is a part of its state, as snapshots and files have it. */
static inline bool wf_has_saved_resource(const wf_type *type) {
    return type->resource && !type->borrowed && !type->own.type.transient;
}

/* Room for a resource that a world owns. NULL if there is no memory. */
void *wf_resource_alloc(const weft_allocator *allocator, const wf_type *type);
void wf_resource_free(const weft_allocator *allocator, const wf_type *type, void *storage);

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

/* 0 for a provided object, which is the program's: no snapshot or file holds it. */
uint64_t wf_hash_resource(wf_hasher *hasher, const wf_type *resource);

#endif
