/** @file
 * Snapshots, for rollback and for finding where two worlds differ.
 *
 * A snapshot is tied to the world that it was last created or updated from: only one thread at a
 * time may use the two. It may outlive the world, but not the world's allocator or the callbacks of
 * the types in it.
 *
 * Creating, updating or restoring a snapshot gives WEFT_ERR_BUSY while any of the world's buffers
 * holds commands. A type's `copy` and `destroy` run on the calling thread, and commands that they
 * queue are dropped. Creating or updating a snapshot first polls the watchers. A restore calls the
 * watchers and the hooks that set `on_restore`, and discards their changes to the game's state.
 */
#ifndef WEFT_SNAPSHOT_H
#define WEFT_SNAPSHOT_H

#include <weft/world.h>

WEFT_BEGIN_

/** A copy of all the state that can affect a world's later frames. */
typedef struct weft_snapshot weft_snapshot;

/** The differences that weft_snapshot_diff can find, in the order in which it checks them. */
typedef enum weft_difference_kind {
    WEFT_DIFFERENCE_NONE,      /**< The snapshots are equal. */
    WEFT_DIFFERENCE_ENTITY,    /**< `entity` is alive in only one snapshot. */
    WEFT_DIFFERENCE_COMPONENT, /**< `entity` has `type` in only one, or its values differ. */
    WEFT_DIFFERENCE_RESOURCE,  /**< The resource `type` is in only one, or its values differ. */
    WEFT_DIFFERENCE_EVENTS,    /**< The queued events of `type` differ. */
    WEFT_DIFFERENCE_HIERARCHY, /**< `entity` has a different parent or next sibling. */
    WEFT_DIFFERENCE_ORDER,     /**< `entity` is in a different row. */
    WEFT_DIFFERENCE_NEXT_ID,   /**< The next spawn would get a different id. */
    /** The group `name` has `entity` in only one, or at different positions. */
    WEFT_DIFFERENCE_GROUP,
    WEFT_DIFFERENCE_CLOCK, /**< The clock of the schedule `name` differs in `field`. */
    /** The state of the system `name` differs, such as "enabled" or its own clock. */
    WEFT_DIFFERENCE_SYSTEM,
    /**
     * The change filter of the system `name`, or of a query, sees the `type` of `entity` as changed
     * in only one snapshot.
     */
    WEFT_DIFFERENCE_CHANGES
} weft_difference_kind;

/** The first difference between two snapshots. It holds no pointers, so it may outlive them. */
typedef struct weft_difference {
    weft_difference_kind kind WEFT_ZERO_;    /**< Determines which other members are set. */
    weft_entity entity WEFT_ZERO_;           /**< The entity, or WEFT_NO_ENTITY. */
    char type[WEFT_MAX_NAME + 1] WEFT_ZERO_; /**< The type's name, or "". */
    /** The differing field's path, such as "hull.plates[2].armour", truncated to fit; or "". */
    char field[WEFT_MAX_NAME + 1] WEFT_ZERO_;
    /** The difference as a sentence, with both values if they are numbers. */
    char message[1024] WEFT_ZERO_;
    char name[WEFT_MAX_NAME + 1] WEFT_ZERO_; /**< The name of a group, schedule or system, or "". */
} weft_difference;

/**
 * Creates a snapshot of the world, which the caller owns. Returns NULL on failure. A value whose
 * type has `destroy` but no `copy` is WEFT_ERR_INVALID, unless the type is `transient`.
 * Where: between runs.
 */
WEFT_API_ weft_snapshot *weft_snapshot_create(weft_world *world);

/**
 * Updates the snapshot to the world's current state, reusing its memory and copying only the rows
 * that may have changed. From a different world, it copies everything. On failure the snapshot is
 * unchanged.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_snapshot_update(weft_snapshot *snapshot, weft_world *world);

/**
 * Restores the world to the snapshot's state, so that later frames continue from there. The
 * snapshot is unchanged, may be restored any number of times, and may come from another world. On
 * failure the world is unchanged. Either way, the call invalidates pointers to components and
 * resources.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_snapshot_restore(weft_world *world, const weft_snapshot *snapshot);

/**
 * Destroys the snapshot and the values in it. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system; any thread once its world is destroyed.
 */
WEFT_API_ void weft_snapshot_destroy(weft_snapshot *snapshot);

/**
 * Finds the first difference between two snapshots, and stores it in `out`. A difference is not an
 * error. "First" means the lowest entity id, then the first type by name, then the first field
 * declared. Values are compared as in weft_world_hash, and those that it cannot hash give
 * WEFT_ERR_INVALID.
 * Where: idle or loop; any thread once their worlds are destroyed.
 */
WEFT_API_ weft_status weft_snapshot_diff(const weft_snapshot *a, const weft_snapshot *b,
                                         weft_difference *out);

WEFT_END_

#endif
