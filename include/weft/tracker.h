/** @file
 * A tracker keeps a copy of every value of one component type, and reports what has changed since
 * the last poll.
 *
 * A tracker with a callback is a watcher, which the world polls at each sync point.
 *
 * Values are compared as in weft_world_hash, so writing an equal value reports nothing, and a type
 * that cannot be hashed cannot be tracked. A poll skips blocks that no writer has accessed, unless
 * the type has `copy`. A type may have any number of trackers.
 */
#ifndef WEFT_TRACKER_H
#define WEFT_TRACKER_H

#include <weft/type.h>

WEFT_BEGIN_

#define WEFT_MAX_TRACKED_FIELDS 32 /**< Entries in one tracker's `fields`. */

/** A tracker or a watcher. */
typedef struct weft_tracker weft_tracker;

/** How a component has changed since the last poll. */
typedef enum weft_change_kind {
    WEFT_CHANGE_ADDED = 1, /**< The entity has gained the component. */
    WEFT_CHANGE_CHANGED,   /**< Its value differs. */
    WEFT_CHANGE_REMOVED    /**< The component was removed, or the entity despawned. */
} weft_change_kind;

/**
 * A change to one entity's component. The tracker owns the values, which are whole even for a
 * `split` type, and NULL for a tag.
 */
typedef struct weft_change {
    weft_entity entity;    /**< The entity, which may be dead by now. */
    weft_change_kind kind; /**< Determines which of `before` and `after` are set. */
    uint32_t fields; /**< For a changed value, bit i is set if the tracker's `fields[i]` changed. */
    const void *before; /**< The value at the previous poll. NULL if it was added. */
    const void *after;  /**< The value at this poll. NULL if it was removed. */
} weft_change;

/**
 * A watcher's callback, which follows the rules for hooks. `change` and its values are valid during
 * the call.
 */
typedef void weft_change_fn(weft_world *world, const weft_change *change, void *context);

/** Describes a tracker or a watcher. */
typedef struct weft_tracker_desc {
    /** Used in messages and profiles. Copied. Default: the type's name. */
    const char *name WEFT_ZERO_;
    /** Required: the type to track. If it has `destroy`, it must also have `copy`. */
    const weft_type *type WEFT_ZERO_;
    /**
     * Field paths, as in weft_field_find. If any are set, only changes to those fields are
     * reported.
     */
    const char *fields[WEFT_MAX_TRACKED_FIELDS] WEFT_ZERO_;
    /**
     * Makes the tracker a watcher. Called for each change, at every sync point and weft_flush, on
     * the thread that started the run or flush. Watchers are polled in order of creation.
     */
    weft_change_fn *on_change WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to `on_change`. It must last as long as the tracker. */
    /**
     * A type, usually a tag, that represents the tracker in a system's terms. A non-exclusive
     * system may poll the tracker if it declares WEFT_WRITE_RESOURCE of this type and
     * WEFT_READ_OTHERS of the tracked type. The resource itself need not exist.
     */
    const weft_type *guard WEFT_ZERO_;
} weft_tracker_desc;

/**
 * Creates a tracker, valid until it or its world is destroyed. Its first poll reports every value
 * as added. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_tracker *weft_tracker_create(weft_world *world, const weft_tracker_desc *desc);

/**
 * Replaces the tracker's descriptor, for example after reloading a plugin. The tracker keeps its
 * copies and its position in the polling order, so the type must be the same, and a watcher must
 * remain a watcher. On failure the tracker is unchanged.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_tracker_replace(weft_tracker *tracker, const weft_tracker_desc *desc);

/**
 * Destroys the tracker and its copies. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_tracker_destroy(weft_tracker *tracker);

/**
 * Sets `*changes` and `*count` to the changes since the last successful poll, sorted by entity id.
 * The tracker owns the changes and their values. They are valid until the next poll or a trim,
 * whatever else happens to the world.
 *
 * On failure, `*count` is 0 and no change is lost; a failed `copy` gives WEFT_ERR_NO_MEMORY.
 * Polling a watcher is WEFT_ERR_INVALID.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_tracker_poll(weft_tracker *tracker, const weft_change **changes,
                                        size_t *count);

WEFT_END_

#endif
