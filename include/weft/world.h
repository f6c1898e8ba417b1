/** @file
 * A world holds types, entities, resources and queries.
 *
 * Only one thread at a time may use a world. Worlds share no state. A non-exclusive system must
 * access the world through its view, whose `world` is NULL; using a world pointer from elsewhere
 * gives WEFT_ERR_BUSY.
 */
#ifndef WEFT_WORLD_H
#define WEFT_WORLD_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * A custom allocator for a world. Set both functions or neither. They must be thread-safe: several
 * workers may call them at once.
 */
typedef struct weft_allocator {
    /** Returns NULL on failure. `size` is never 0, and `align` is a power of two. */
    void *(*alloc)(size_t size, size_t align, void *context)WEFT_ZERO_;
    /** `size` is the size that was passed to `alloc`. `memory` is never NULL. */
    void (*free)(void *memory, size_t size, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to both. It must outlive the world and its snapshots. */
} weft_allocator;

/**
 * Callbacks that choose entity ids. They may read `world`, which is NULL where reading is not
 * allowed: when a system queues a command, and inside a type's callback.
 */
typedef struct weft_id_provider {
    /**
     * Returns any id that is not in use, or WEFT_NO_ENTITY to fail the spawn with WEFT_ERR_LIMIT.
     * `suggested` is the id that the world would assign: unique, and the same at any thread count.
     * If an id is reused, old copies of it refer to the new entity.
     */
    weft_entity (*create)(const weft_world *world, weft_entity suggested, void *context) WEFT_ZERO_;
    /** Optional. Called when an entity has been despawned. */
    void (*remove)(const weft_world *world, weft_entity entity, void *context) WEFT_ZERO_;
    /** Optional. Called when a clear has restarted the id numbering. */
    void (*reset)(const weft_world *world, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to each callback. It must last as long as the world. */
    /**
     * Set this if `create` is thread-safe and its result depends only on `suggested`. Otherwise
     * systems that defer run one chunk at a time, so that `create` is called in serial order.
     */
    bool concurrent WEFT_ZERO_;
} weft_id_provider;

/** What weft_world_clear removes. Combine the flags with `|`. */
typedef enum weft_clear_flag {
    WEFT_CLEAR_ENTITIES = 1, /**< All entities and queued commands. Old ids stay dead. */
    WEFT_CLEAR_SYSTEMS = 2,  /**< The systems of every schedule. */
    /** All resources, newest first. Provided objects are released, not destroyed. */
    WEFT_CLEAR_RESOURCES = 4,
    WEFT_CLEAR_ALL = 7, /**< The three above. */
    /** Together with WEFT_CLEAR_ENTITIES: restarts the ids, so discard any old ones. */
    WEFT_CLEAR_NUMBERING = 8
} weft_clear_flag;

/** Options for weft_world_create. */
typedef struct weft_world_desc {
    /** Used by the world and every object created on it. Default: the C library's allocator. */
    weft_allocator allocator WEFT_ZERO_;
    /**
     * The error handler. Without one, each message goes to stderr before the failed call returns.
     * Errors inside a run or a loop reach the handler on the calling thread, at the next sync point
     * or the end of the loop; in a `checked` world they reach it immediately. The handler may read
     * the world. Errors that it causes are not reported.
     */
    weft_error_fn *on_error WEFT_ZERO_;
    void *error_context WEFT_ZERO_; /**< Passed to `on_error`. */
    /**
     * Enables extra checks: for writes through a const column or resource, writes past a chunk's
     * last row, and use of a view or its commands after the callback has returned. Systems then run
     * only on the calling thread, so that an error names the right one. Results are the same.
     */
    bool checked WEFT_ZERO_;
    /** A hint: the entity table starts with room for this many entities. */
    size_t capacity WEFT_ZERO_;
    weft_id_provider id_provider WEFT_ZERO_; /**< By default ids count up from 1. */
} weft_world_desc;

/**
 * Creates an empty world, which the caller owns. On failure, reports the error to the descriptor's
 * `on_error` and returns NULL.
 * Where: any thread.
 */
WEFT_API_ weft_world *weft_world_create(const weft_world_desc *desc);

/**
 * Destroys a world. In order, it disposes of the systems; despawns the entities, as a clear does;
 * destroys the values in trackers, command buffers and builders; destroys the resources; and frees
 * every other object created on the world, except snapshots. NULL does nothing.
 * Where: between runs.
 */
WEFT_API_ void weft_world_destroy(weft_world *world);

/**
 * Removes the systems, then the entities, then the resources, as selected by the weft_clear_flag
 * bits in `what`; 0 is WEFT_ERR_INVALID. Their `dispose`, `on_remove` and `destroy` callbacks run.
 * Types, queries and hooks remain. A clear allocates nothing, and its memory is kept for reuse
 * until weft_world_trim.
 * Where: idle.
 */
WEFT_API_ weft_status weft_world_clear(weft_world *world, unsigned what);

/** Returns how many times the world has been cleared. Where: world readable. */
WEFT_API_ uint64_t weft_world_clear_count(const weft_world *world);

/**
 * Returns the number of archetypes (distinct sets of component types) that have live entities.
 * Where: world readable.
 */
WEFT_API_ size_t weft_archetype_count(const weft_world *world);

/**
 * Checks the world's internal invariants. WEFT_ERR_CORRUPT means a stray write or a bug in Weft.
 * Where: world readable.
 */
WEFT_API_ weft_status weft_world_validate(const weft_world *world);

/**
 * Frees all unused memory at once, which invalidates pointers to components. Without a trim, only
 * what has long been unused is freed. Shrinking an array needs an
 * allocation: on WEFT_ERR_NO_MEMORY the call has freed what it could.
 * Where: idle.
 */
WEFT_API_ weft_status weft_world_trim(weft_world *world);

/**
 * Returns a hash of the world's state: the entities with their order, values and parents, the
 * resources and the next id. Clocks, events, groups, transient types, provided objects and padding
 * are not hashed. A large world is hashed on the largest pool among its schedules, with the same
 * result; a type's `hash` and `save` are called on the calling thread.
 *
 * Returns 0 only on failure, so check for 0 before comparing two hashes. It fails for a type with
 * no `hash`, `save` or `fields` that either has `destroy` or is a struct whose padding the compiler
 * cannot report. gcc can report padding, but not pointers or a union's unused bytes, so those are
 * hashed as data.
 * Where: world readable.
 */
WEFT_API_ uint64_t weft_world_hash(const weft_world *world);

/**
 * Returns a hash of one type: which entities have it, their values, and its resource. Other types
 * and the order of rows do not affect it. Returns 0 only on failure.
 * Where: world readable.
 */
WEFT_API_ uint64_t weft_type_hash(const weft_world *world, const weft_type *type);

/**
 * Returns the message of the latest error, or "". After a run, it is the message of the error that
 * the run returned. The world owns the text, and the next error overwrites it.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const char *weft_last_error(const weft_world *world);

/**
 * Reports your own error through the same path as Weft's errors, for code built on the library.
 * Copies `message` and returns `status`. WEFT_OK is not reported. If `world` is NULL, any thread
 * may call this.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_report_error(const weft_world *world, weft_status status,
                                        const char *message);

WEFT_END_

#endif
