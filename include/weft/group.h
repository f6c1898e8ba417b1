/** @file
 * A group is a set of living entities that the program fills.
 *
 * A despawned entity is no member. A group's order follows from the calls made on it: a new member
 * goes last, and the last one takes the place of one that is removed or despawned.
 *
 * What a system that is not exclusive may do with a group depends on its `guard`; anything more is
 * WEFT_ERR_ACCESS. The groups and the query of one call must be of one world.
 */
#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/type.h>

WEFT_BEGIN_

/** A set of entities. */
typedef struct weft_group weft_group;

/** For weft_group_create. */
typedef struct weft_group_desc {
    /**
     * The type, usually a tag, that stands for the group in a system's terms: reading the group
     * then takes WEFT_READ_RESOURCE of it, and changing the group WEFT_WRITE_RESOURCE. No such
     * resource need be set. With no guard, every system may read the group and none may change it.
     */
    const weft_type *guard WEFT_ZERO_;
    /**
     * Unique in the world; NULL or "" for none. A load or a restore gives a named group its own
     * members, and makes it if the world lacks it. One with no name is known only by its guard and
     * by when it was made, and a load that cannot tell which group is meant is WEFT_ERR_INVALID.
     */
    const char *name WEFT_ZERO_;
} weft_group_desc;

/** For weft_group_combine. */
typedef enum weft_group_operation {
    WEFT_GROUP_UNION = 1,        /**< In `a` or in `b`. */
    WEFT_GROUP_INTERSECT,        /**< In both. */
    WEFT_GROUP_EXCEPT,           /**< In `a`, and not in `b`. */
    WEFT_GROUP_SYMMETRIC_EXCEPT, /**< In just one. */
    WEFT_GROUP_INVERSE           /**< Alive, and not in `a`; `b` must be NULL. */
} weft_group_operation;

/** For weft_group_compare. */
typedef enum weft_group_relation {
    WEFT_GROUP_EQUAL = 1, /**< The same members, in any order. */
    WEFT_GROUP_SUBSET,    /**< All of `a` is in `b`. */
    WEFT_GROUP_OVERLAPS   /**< Some entity is in both. */
} weft_group_relation;

/**
 * Makes an empty group, in the memory of the one destroyed last if there is any. It lasts until it
 * or its world is destroyed. Returns NULL on failure.
 * Where: idle, loop or hook.
 */
WEFT_API_ weft_group *weft_group_create(weft_world *world, const weft_group_desc *desc);

/**
 * The group with this name, or silently NULL.
 * Where: the world's thread; a system that may read the group.
 */
WEFT_API_ weft_group *weft_group_find(const weft_world *world, const char *name);

/**
 * Ends the group. The world keeps its memory until a trim. NULL does nothing.
 * Where: idle, loop, hook, or a type's callback outside a system.
 */
WEFT_API_ void weft_group_destroy(weft_group *group);

/**
 * Adds an entity; a member stays where it is. One that is dead, or not yet alive, is
 * WEFT_ERR_DEAD_ENTITY.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_add(weft_group *group, weft_entity entity);

/**
 * Removes an entity. WEFT_OK if it was no member.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_remove(weft_group *group, weft_entity entity);

/** Removes every member. Where: idle, loop or hook; a system, as `guard` allows. */
WEFT_API_ weft_status weft_group_clear(weft_group *group);

/**
 * Replaces the members with all the entities that match `query`, in its order, changed or not. A
 * system that is not exclusive must list the query in its `.queries`.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_fill(weft_group *group, weft_query *query);

/**
 * Replaces the members of `result`, which may be `a` or `b` itself. Those from `a` come first, then
 * those from `b`, each in their order. An inverse is in the order of ids.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_combine(weft_group *result, const weft_group *a,
                                         weft_group_operation operation, const weft_group *b);

/**
 * Whether `a` stands in this relation to `b`.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ bool weft_group_compare(const weft_group *a, weft_group_relation relation,
                                  const weft_group *b);

/** Whether the entity is a member. Where: world readable; a system, as `guard` allows. */
WEFT_API_ bool weft_group_has(const weft_group *group, weft_entity entity);

/** How many members there are. Where: world readable; a system, as `guard` allows. */
WEFT_API_ size_t weft_group_count(const weft_group *group);

/**
 * The group's own array of its members, in order; perhaps NULL if there are none. Removals and
 * despawns reorder it in place. Any other change to the group ends the pointer, and so does a trim.
 * To visit the members, use WEFT_FOR_GROUP.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ const weft_entity *weft_group_entities(const weft_group *group);

/** Room for a loop over a group. It must not be copied or moved until it has ended. */
typedef struct weft_group_iter {
    uint64_t private_[8]; /**< The library's. */
} weft_group_iter;

/**
 * Begins a loop over the present members, in their present order. Each is visited once, if it is
 * still a member at its turn. Until weft_group_iter_end, anything may be despawned, removed or
 * added, and the group may be destroyed; weft_world_destroy is WEFT_ERR_BUSY. If it fails, `iter`
 * gives no members and needs no end.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_iter_begin(weft_group_iter *iter, const weft_group *group);

/**
 * The next member, or WEFT_NO_ENTITY when there is none.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_entity weft_group_iter_next(weft_group_iter *iter);

/**
 * Ends a loop at any point. Loops may end in any order. NULL or a second end does nothing.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ void weft_group_iter_end(weft_group_iter *iter);

WEFT_END_

/**
 * `WEFT_FOR_GROUP(entity, group) statement` runs the statement with each `weft_entity entity` of
 * the group, through weft_group_iter_begin, weft_group_iter_next and weft_group_iter_end. `break`,
 * `return`, `goto` and C++ exceptions end the loop; `longjmp` does not.
 */
#define WEFT_FOR_GROUP(entity, group)                                                              \
    for (weft_group_iter weft_iter_of_##entity __attribute__((__cleanup__(weft_group_iter_end))),  \
         *weft_open_##entity =                                                                     \
             weft_group_iter_begin(&weft_iter_of_##entity, group) ? NULL : &weft_iter_of_##entity; \
         weft_open_##entity; weft_open_##entity = NULL)                                            \
        for (weft_entity entity; ((entity) = weft_group_iter_next(weft_open_##entity));)

#endif
