/** @file
 * A world holds types, entities, resources and queries.
 *
 * One thread at a time uses a world, and worlds share nothing. A system that is not exclusive goes
 * through its view, whose `world` is NULL. If it reaches the world in another way, it gets
 * WEFT_ERR_BUSY.
 */
#ifndef WEFT_WORLD_H
#define WEFT_WORLD_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * A world's source of memory. Set both functions or neither. Any worker may call them, and several
 * at once.
 */
typedef struct weft_allocator {
    /** Returns NULL on failure. `size` is never 0, and `align` is a power of two. */
    void *(*alloc)(size_t size, size_t align, void *context)WEFT_ZERO_;
    /** `size` is what `alloc` was asked for. `memory` is never NULL. */
    void (*free)(void *memory, size_t size, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to both. It must outlast the world and its snapshots. */
} weft_allocator;

/**
 * Lets the user pick the ids of entities. The callbacks may read `world`, which is NULL where
 * nothing may: in a system's command, and in a type's callback.
 */
typedef struct weft_id_provider {
    /**
     * Returns any id that is not in use, or WEFT_NO_ENTITY to fail the spawn with WEFT_ERR_LIMIT.
     * `suggested` is the one that the world would give: unique, and the same at any thread count.
     * An id that is given again brings the handles of its earlier entity back to life.
     */
    weft_entity (*create)(const weft_world *world, weft_entity suggested, void *context) WEFT_ZERO_;
    /** Optional. An entity has ended. */
    void (*remove)(const weft_world *world, weft_entity entity, void *context) WEFT_ZERO_;
    /** Optional. A clear has restarted the numbering. */
    void (*reset)(const weft_world *world, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to each. It must last as long as the world. */
    /**
     * `create` depends on `suggested` alone, and any threads may call it at once. Without this,
     * systems that defer run one chunk at a time, so that it is asked in serial order.
     */
    bool concurrent WEFT_ZERO_;
} weft_id_provider;

/** What weft_world_clear takes away. Combine them with `|`. */
typedef enum weft_clear_flag {
    WEFT_CLEAR_ENTITIES = 1,  /**< With all queued commands. Their handles stay dead. */
    WEFT_CLEAR_SYSTEMS = 2,   /**< Those of every schedule. */
    WEFT_CLEAR_RESOURCES = 4, /**< The latest first. Provided objects are let go. */
    WEFT_CLEAR_ALL = 7,       /**< The three above. */
    WEFT_CLEAR_NUMBERING = 8  /**< With the entities: ids start again, so drop the old handles. */
} weft_clear_flag;

/** For weft_world_create. */
typedef struct weft_world_desc {
    /** Serves the world, and all that is made on it. By default the C library's. */
    weft_allocator allocator WEFT_ZERO_;
    /**
     * By default a message goes to stderr before the failed call returns. A handler gets those of a
     * run or a loop on the calling thread, at the next sync point or the loop's end; in a `checked`
     * world it too gets them at once. It may read the world; its own errors are not reported.
     */
    weft_error_fn *on_error WEFT_ZERO_;
    void *error_context WEFT_ZERO_; /**< Handed to `on_error`. */
    /**
     * Also catches a write through a const column or resource, a write past a chunk's last row,
     * and a view or its commands used after the callback. So that the blame is exact, systems
     * then run on the caller alone. Results are the same.
     */
    bool checked WEFT_ZERO_;
    /** A hint: the table of ids starts with room for this many entities. */
    size_t capacity WEFT_ZERO_;
    weft_id_provider id_provider WEFT_ZERO_; /**< By default ids count up from 1. */
} weft_world_desc;

/**
 * Makes an empty world, which the caller owns. On failure it returns NULL, and tells the
 * descriptor's `on_error` why.
 * Where: any thread.
 */
WEFT_API_ weft_world *weft_world_create(const weft_world_desc *desc);

/**
 * Disposes of the systems, and ends the entities as a clear does. Then it destroys the values in
 * trackers, buffers and builders, then the resources, and last all else that was made on the world,
 * snapshots aside. NULL does nothing.
 * Where: between runs.
 */
WEFT_API_ void weft_world_destroy(weft_world *world);

/**
 * Takes away the systems, then the entities, then the resources, as the weft_clear_flag bits in
 * `what` say; none is WEFT_ERR_INVALID. Their `dispose`, `on_remove` and `destroy` callbacks run.
 * Types, queries and hooks stay. It needs no memory, and gives none back before a trim.
 * Where: idle.
 */
WEFT_API_ weft_status weft_world_clear(weft_world *world, unsigned what);

/** How many clears there have been. Where: world readable. */
WEFT_API_ uint64_t weft_world_clear_count(const weft_world *world);

/** How many different sets of types the living entities have. Where: world readable. */
WEFT_API_ size_t weft_archetype_count(const weft_world *world);

/**
 * Checks every invariant. WEFT_ERR_CORRUPT means a stray write, or a fault in Weft.
 * Where: world readable.
 */
WEFT_API_ weft_status weft_world_validate(const weft_world *world);

/**
 * Gives unused memory back. Pointers to components do not survive it. Shrinking takes memory: on
 * WEFT_ERR_NO_MEMORY it has freed what it could.
 * Where: idle.
 */
WEFT_API_ weft_status weft_world_trim(weft_world *world);

/**
 * A hash of the entities, their order, values and parents, the resources and the next id; not of
 * clocks, events, groups, transient types or provided objects. Padding never counts.
 * It is 0 only on failure, so check for that before comparing two. It refuses a type that has no
 * `hash`, `save` or `fields` if it has `destroy`, or is a struct whose padding the compiler does
 * not show. gcc shows padding, but not pointers or a union's unused bytes, which then count.
 * Where: world readable.
 */
WEFT_API_ uint64_t weft_world_hash(const weft_world *world);

/**
 * A hash of one type: who has it with what value, and its resource. Other types and the order of
 * rows do not count. It is 0 only on failure.
 * Where: world readable.
 */
WEFT_API_ uint64_t weft_type_hash(const weft_world *world, const weft_type *type);

/**
 * The latest error's message, or "". After a run it is the message of the error that the run
 * returned. The text is the world's, and the next error overwrites it.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const char *weft_last_error(const weft_world *world);

/**
 * Reports an error of the caller's own, as Weft does its: for code that builds on the library. It
 * copies `message`, and returns `status`; WEFT_OK is not reported. `world` may be NULL, and then
 * any thread may call it.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_report_error(const weft_world *world, weft_status status,
                                        const char *message);

WEFT_END_

#endif
