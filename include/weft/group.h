/** @file
 * A group is a set of live entities that the program maintains.
 *
 * A despawned entity leaves its groups. The order of a group depends only on the calls made on it:
 * a new member is appended, and a removed or despawned member is replaced by the last one.
 *
 * A non-exclusive system may use a group only as its `guard` allows; anything else gives
 * WEFT_ERR_ACCESS. The groups and the query passed to one call must belong to the same world.
 */
#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/type.h>

WEFT_BEGIN_

/** A set of entities. */
typedef struct weft_group weft_group;

/** Options for weft_group_create. */
typedef struct weft_group_desc {
    /**
     * A type, usually a tag, that represents the group in a system's terms. A system needs
     * WEFT_READ_RESOURCE of this type to read the group, and WEFT_WRITE_RESOURCE to change it. The
     * resource itself need not exist. With no guard, every system may read the group and none may
     * change it.
     */
    const weft_type *guard WEFT_ZERO_;
    /**
     * Unique in the world; NULL or "" for no name. A load or a restore matches a named group by its
     * name, and creates the group if the world lacks it. An unnamed group is matched by its guard
     * and its order of creation; if that is ambiguous, a load gives WEFT_ERR_INVALID.
     */
    const char *name WEFT_ZERO_;
} weft_group_desc;

/** The set operations of weft_group_combine. */
typedef enum weft_group_operation {
    WEFT_GROUP_UNION = 1,        /**< In `a` or in `b`. */
    WEFT_GROUP_INTERSECT,        /**< In both. */
    WEFT_GROUP_EXCEPT,           /**< In `a`, and not in `b`. */
    WEFT_GROUP_SYMMETRIC_EXCEPT, /**< In exactly one of the two. */
    WEFT_GROUP_INVERSE           /**< Alive, and not in `a`; `b` must be NULL. */
} weft_group_operation;

/** The set relations that weft_group_compare tests. */
typedef enum weft_group_relation {
    WEFT_GROUP_EQUAL = 1, /**< The same members, in any order. */
    WEFT_GROUP_SUBSET,    /**< All of `a` is in `b`. */
    WEFT_GROUP_OVERLAPS   /**< Some entity is in both. */
} weft_group_relation;

/**
 * Creates an empty group, valid until it or its world is destroyed. Reuses the memory of the most
 * recently destroyed group, if there is one. Returns NULL on failure.
 * Where: idle, loop or hook.
 */
WEFT_API_ weft_group *weft_group_create(weft_world *world, const weft_group_desc *desc);

/**
 * Returns the group with this name. Silently returns NULL if there is none.
 * Where: the world's thread; a system that may read the group.
 */
WEFT_API_ weft_group *weft_group_find(const weft_world *world, const char *name);

/**
 * Destroys the group. The world keeps its memory until a trim. NULL does nothing.
 * Where: idle, loop, hook, or a type's callback outside a system.
 */
WEFT_API_ void weft_group_destroy(weft_group *group);

/**
 * Adds an entity. An existing member keeps its position. An entity that is dead, or whose spawn is
 * still queued, gives WEFT_ERR_DEAD_ENTITY.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_add(weft_group *group, weft_entity entity);

/**
 * Removes an entity. Returns WEFT_OK also if it was not a member.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_remove(weft_group *group, weft_entity entity);

/** Removes every member. Where: idle, loop or hook; a system, as `guard` allows. */
WEFT_API_ weft_status weft_group_clear(weft_group *group);

/**
 * Replaces the members with all the entities that match `query`, in query order, ignoring change
 * filters. A non-exclusive system must list the query in its `.queries`.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_fill(weft_group *group, weft_query *query);

/**
 * Stores the result of a set operation in `result`, which may be `a` or `b`. Members from `a` come
 * first, then those from `b`, each in their existing order. An inverse is sorted by id.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_combine(weft_group *result, const weft_group *a,
                                         weft_group_operation operation, const weft_group *b);

/**
 * Returns whether `relation` holds between `a` and `b`.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ bool weft_group_compare(const weft_group *a, weft_group_relation relation,
                                  const weft_group *b);

/** Returns whether the entity is a member. Where: world readable; a system, as `guard` allows. */
WEFT_API_ bool weft_group_has(const weft_group *group, weft_entity entity);

/** Returns the number of members. Where: world readable; a system, as `guard` allows. */
WEFT_API_ size_t weft_group_count(const weft_group *group);

/**
 * Returns the group's internal array of members, in order; it may be NULL if the group is empty.
 * Removals and despawns reorder the array in place. Any other change to the group, or a trim,
 * invalidates the pointer. To iterate, use WEFT_FOR_GROUP.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ const weft_entity *weft_group_entities(const weft_group *group);

/** An iterator over a group. It must not be copied or moved until it has ended. */
typedef struct weft_group_iter {
    uint64_t private_[8]; /**< Internal. */
} weft_group_iter;

/**
 * Begins iterating over the current members, in their current order. Each is visited once, if it is
 * still a member when the iterator reaches it. Until weft_group_iter_end, entities may be
 * despawned, removed or added, and the group may be destroyed, but weft_world_destroy gives
 * WEFT_ERR_BUSY. On failure, `iter` yields no members and need not be ended.
 * Where: world readable; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_group_iter_begin(weft_group_iter *iter, const weft_group *group);

/**
 * Returns the next member, or WEFT_NO_ENTITY at the end.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_entity weft_group_iter_next(weft_group_iter *iter);

/**
 * Ends an iterator, at any point. Iterators may end in any order. Does nothing for NULL or an
 * iterator that has already ended.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ void weft_group_iter_end(weft_group_iter *iter);

WEFT_END_

/**
 * `WEFT_FOR_GROUP(entity, group) statement` runs the statement for each member of the group, as
 * `weft_entity entity`. It wraps weft_group_iter_begin, weft_group_iter_next and
 * weft_group_iter_end. `break`, `return`, `goto` and C++ exceptions end the iterator; `longjmp`
 * does not.
 */
#define WEFT_FOR_GROUP(entity, group)                                                              \
    for (weft_group_iter weft_iter_of_##entity __attribute__((__cleanup__(weft_group_iter_end))),  \
         *weft_open_##entity =                                                                     \
             weft_group_iter_begin(&weft_iter_of_##entity, group) ? NULL : &weft_iter_of_##entity; \
         weft_open_##entity; weft_open_##entity = NULL)                                            \
        for (weft_entity entity; ((entity) = weft_group_iter_next(weft_open_##entity));)

#endif
