/** @file
 * A hook is told when an entity enters or leaves a query.
 *
 * With one column term it is a component's hook, with no terms it sees every spawn and despawn, and
 * with several it follows a family.
 *
 * Hooks run on the thread that made the change or called the run. They may read the world, loop
 * over queries, write what their terms allow, queue commands, send events and use groups; any other
 * change is WEFT_ERR_BUSY. An error in one is reported, and undoes nothing.
 *
 * A load calls `on_remove` for every old entity and `on_add` for every new one. There only their
 * writes to transient types stay, by a command too; their other writes and commands, and their
 * sends, are discarded.
 */
#ifndef WEFT_HOOK_H
#define WEFT_HOOK_H

#include <weft/query.h>

WEFT_BEGIN_

/** Why a hook or a watcher is called. */
typedef enum weft_cause {
    WEFT_CAUSE_CHANGE, /**< An instant call, or a flush. */
    WEFT_CAUSE_CLEAR,  /**< weft_world_clear. */
    WEFT_CAUSE_END,    /**< weft_world_destroy. */
    WEFT_CAUSE_LOAD,   /**< A load. */
    WEFT_CAUSE_RESTORE /**< weft_snapshot_restore. */
} weft_cause;

/** A pair of callbacks on a query. */
typedef struct weft_hook weft_hook;

/**
 * For weft_hook_create. Each callback gets a view of one row. To replace the value of a column that
 * the terms require is to leave with the old value, and to enter with the new one.
 */
typedef struct weft_hook_desc {
    const char *name WEFT_ZERO_; /**< Required, for messages and the profiler. Copied. */
    /** The query, and all that the callbacks may touch. */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
    weft_view_fn *on_add WEFT_ZERO_; /**< After the change. */
    /** Before the change, and also before a clear or the world's end. */
    weft_view_fn *on_remove WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< The views' `context`. It must last as long as the hook. */
    /** A restore calls it as a load does. Without this, a restore does not call it. */
    bool on_restore WEFT_ZERO_;
} weft_hook_desc;

/**
 * Makes a hook, which lasts until it or its world is destroyed. It is not told of the entities that
 * match already, but will be when they leave. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_hook *weft_hook_create(weft_world *world, const weft_hook_desc *desc);

/**
 * Gives the hook another descriptor, as after a plugin's reload. It keeps its place among the
 * hooks, and neither callback is called. On failure it is as it was. Where: idle or loop.
 */
WEFT_API_ weft_status weft_hook_replace(weft_hook *hook, const weft_hook_desc *desc);

/**
 * Why the hook or watcher that is running was called. Elsewhere it is WEFT_CAUSE_CHANGE.
 * Where: world readable.
 */
WEFT_API_ weft_cause weft_hook_cause(const weft_world *world);

/**
 * Ends the hook, and calls neither callback. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_hook_destroy(weft_hook *hook);

WEFT_END_

#endif
