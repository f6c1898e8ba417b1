/*
 * A group is a set of living entities that the program fills. A despawned entity is no member.
 *
 * Its order follows from the calls made on it: a new member goes last, and the last one takes the
 * place of one that is removed or despawned.
 *
 * Wherever the world may be read, and in hooks, a group may be read and changed. For systems that
 * are not exclusive, see `guard`. A type's callbacks may not use groups. A call that fails changes
 * nothing, and returns false, 0 or NULL where it has no status.
 */
#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/type.h>

WEFT_BEGIN_

typedef struct weft_group weft_group;

typedef struct weft_group_desc {
    /**
     * The type, usually a tag, that stands for the group in a system's terms: reading the group
     * then takes WEFT_READ_RESOURCE of it, and changing the group WEFT_WRITE_RESOURCE. No such
     * resource need be set. With no guard, every system may read the group and none may change it.
     */
    const weft_type *guard WEFT_ZERO_;
} weft_group_desc;

typedef enum weft_group_operation {
    WEFT_GROUP_UNION = 1,        /**< In `a` or in `b`. */
    WEFT_GROUP_INTERSECT,        /**< In both. */
    WEFT_GROUP_EXCEPT,           /**< In `a`, and not in `b`. */
    WEFT_GROUP_SYMMETRIC_EXCEPT, /**< In just one. */
    WEFT_GROUP_INVERSE           /**< Alive, and not in `a`; `b` must be NULL. */
} weft_group_operation;

typedef enum weft_group_relation {
    WEFT_GROUP_EQUAL = 1, /**< The same members, in any order. */
    WEFT_GROUP_SUBSET,    /**< All of `a` is in `b`. */
    WEFT_GROUP_OVERLAPS   /**< Some entity is in both. */
} weft_group_relation;

/**
 * Makes an empty group, in the memory of the one destroyed last if there is any. Returns NULL on
 * failure. It lasts until it or its world is destroyed. Of systems, exclusive ones only.
 */
WEFT_API_ weft_group *weft_group_create(weft_world *world, const weft_group_desc *desc);

/** The world keeps its memory until a trim. NULL does nothing. Of systems, exclusive ones only. */
WEFT_API_ void weft_group_destroy(weft_group *group);

/** A member stays where it is. An entity that is dead, or not yet alive, is an error. */
WEFT_API_ weft_status weft_group_add(weft_group *group, weft_entity entity);

/** WEFT_OK if it was no member. */
WEFT_API_ weft_status weft_group_remove(weft_group *group, weft_entity entity);

WEFT_API_ weft_status weft_group_clear(weft_group *group);

/**
 * Replaces the members with all the entities that match `query`, in its order, changed or not. A
 * system that is not exclusive must list the query in its `.queries`.
 */
WEFT_API_ weft_status weft_group_fill(weft_group *group, weft_query *query);

/**
 * Replaces the members of `result`, which may be `a` or `b` itself. Those from `a` come first, then
 * those from `b`, each in their order. An inverse is in the order of ids.
 */
WEFT_API_ weft_status weft_group_combine(weft_group *result, const weft_group *a,
                                         weft_group_operation operation, const weft_group *b);

/** Whether `a` stands in this relation to `b`. */
WEFT_API_ bool weft_group_compare(const weft_group *a, weft_group_relation relation,
                                  const weft_group *b);

WEFT_API_ bool weft_group_has(const weft_group *group, weft_entity entity);

WEFT_API_ size_t weft_group_count(const weft_group *group);

/**
 * The members, in order; perhaps NULL if there are none. Removals and despawns change the array in
 * place, so a loop from the end may drop each entity that it visits. Any other change to the group
 * ends the pointer, and so does a trim.
 */
WEFT_API_ const weft_entity *weft_group_entities(const weft_group *group);

WEFT_END_

#endif
