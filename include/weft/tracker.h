/** @file
 * A tracker keeps a copy of every value of one type, and tells how the world differs from that.
 *
 * With a callback it is a watcher, which the world polls at each sync point.
 *
 * Values are compared as weft_world_hash counts them, so writing an equal one reports nothing.
 * A type whose values a hash would refuse cannot be tracked.
 * Blocks that no writer has accessed are skipped, unless the type has `copy`. A type may have any
 * number of trackers.
 */
#ifndef WEFT_TRACKER_H
#define WEFT_TRACKER_H

#include <weft/type.h>

WEFT_BEGIN_

#define WEFT_MAX_TRACKED_FIELDS 32 /**< In one tracker. */

/** A tracker or a watcher. */
typedef struct weft_tracker weft_tracker;

/** What has become of a component since the last poll. */
typedef enum weft_change_kind {
    WEFT_CHANGE_ADDED = 1, /**< The entity has it now, and did not then. */
    WEFT_CHANGE_CHANGED,   /**< Its value differs. */
    WEFT_CHANGE_REMOVED    /**< The component was removed, or the entity despawned. */
} weft_change_kind;

/**
 * One entity's change. The values are whole in either layout, belong to the tracker, and are NULL
 * for a tag.
 */
typedef struct weft_change {
    weft_entity entity;    /**< It may be dead by now. */
    weft_change_kind kind; /**< Which of `before` and `after` there are. */
    uint32_t fields;    /**< For a changed value, bit i says that the tracker's `fields[i]` did. */
    const void *before; /**< As the poll before found it. NULL if it was added. */
    const void *after;  /**< NULL if it was removed. */
} weft_change;

/**
 * A watcher's callback, which may do what a hook may. `change` and its values last for the call.
 */
typedef void weft_change_fn(weft_world *world, const weft_change *change, void *context);

/** For weft_tracker_create. */
typedef struct weft_tracker_desc {
    /** For messages and profiles; copied. By default the type's. */
    const char *name WEFT_ZERO_;
    /** Required. If it has `destroy`, it needs `copy`. */
    const weft_type *type WEFT_ZERO_;
    /** Paths as for weft_field_find. If any is given, only a change in one of these is reported. */
    const char *fields[WEFT_MAX_TRACKED_FIELDS] WEFT_ZERO_;
    /**
     * Makes it a watcher: this is called for each change, at every sync point and weft_flush, on
     * the thread that called those. Watchers take turns in the order in which they were made.
     */
    weft_change_fn *on_change WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to `on_change`. It must last as long as the tracker. */
    /**
     * Lets a system that is not exclusive poll it, given WEFT_WRITE_RESOURCE of this type, usually
     * a tag, and WEFT_READ_OTHERS of the tracked one. No such resource need be set.
     */
    const weft_type *guard WEFT_ZERO_;
} weft_tracker_desc;

/**
 * Makes a tracker, which lasts until it or its world is destroyed. Its first poll reports every
 * value as added. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_tracker *weft_tracker_create(weft_world *world, const weft_tracker_desc *desc);

/**
 * Gives it another descriptor, as after a plugin's reload. It keeps its copies and its turn, so the
 * type must be the same, and a watcher must stay one. On failure it is as it was.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_tracker_replace(weft_tracker *tracker, const weft_tracker_desc *desc);

/**
 * Destroys the tracker and its copies. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_tracker_destroy(weft_tracker *tracker);

/**
 * Gives what has changed since the last poll that succeeded, in the order of ids. The changes and
 * their values are the tracker's, and last until the next poll or a trim, whatever else is done to
 * the world. If it fails, `*count` is 0 and no change is lost; a `copy` that fails counts as
 * WEFT_ERR_NO_MEMORY. To poll a watcher is WEFT_ERR_INVALID.
 * Where: idle, loop or hook; a system, as `guard` allows.
 */
WEFT_API_ weft_status weft_tracker_poll(weft_tracker *tracker, const weft_change **changes,
                                        size_t *count);

WEFT_END_

#endif
