/** @file
 * A hook (an observer) is called when an entity starts or stops matching a query.
 *
 * A hook with one column term observes that component. With no terms it observes every spawn and
 * despawn, and with several it observes that combination of components.
 *
 * Hooks run on the thread that made the change or started the run. They may read the world, loop
 * over queries, write what their terms declare, queue commands, send events and use groups. Any
 * other change gives WEFT_ERR_BUSY. An error in a hook is reported, and does not undo the change.
 *
 * A load calls `on_remove` for every old entity and `on_add` for every new one. During a load, only
 * a hook's writes to transient types are kept, whether direct or by a command. Its other writes and
 * commands, and the events that it sends, are discarded.
 */
#ifndef WEFT_HOOK_H
#define WEFT_HOOK_H

#include <weft/query.h>

WEFT_BEGIN_

/** Why a hook or a watcher is called. */
typedef enum weft_cause {
    WEFT_CAUSE_CHANGE, /**< An instant change, or a flush. */
    WEFT_CAUSE_CLEAR,  /**< weft_world_clear. */
    WEFT_CAUSE_END,    /**< weft_world_destroy. */
    WEFT_CAUSE_LOAD,   /**< A load. */
    WEFT_CAUSE_RESTORE /**< weft_snapshot_restore. */
} weft_cause;

/** A query with `on_add` and `on_remove` callbacks. */
typedef struct weft_hook weft_hook;

/**
 * Describes a hook. Each callback gets a view of one row. Replacing the value of a column that the
 * terms require calls `on_remove` with the old value, then `on_add` with the new one.
 */
typedef struct weft_hook_desc {
    const char *name WEFT_ZERO_; /**< Required. Used in messages and profiles. Copied. */
    /** The query to observe, and all the data that the callbacks may access. */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
    weft_view_fn *on_add WEFT_ZERO_; /**< Called after an entity starts matching. */
    /** Called before an entity stops matching, including in a clear and in weft_world_destroy. */
    weft_view_fn *on_remove WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Becomes `view->context`. It must last as long as the hook. */
    /** If set, a snapshot restore calls the hook as a load does. Otherwise a restore skips it. */
    bool on_restore WEFT_ZERO_;
} weft_hook_desc;

/**
 * Creates a hook, valid until it or its world is destroyed. Entities that already match get no
 * `on_add`, but do get `on_remove` when they stop matching. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_hook *weft_hook_create(weft_world *world, const weft_hook_desc *desc);

/**
 * Replaces the hook's descriptor, for example after reloading a plugin. The hook keeps its position
 * in the calling order, and neither callback is called. On failure the hook is unchanged.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_hook_replace(weft_hook *hook, const weft_hook_desc *desc);

/**
 * Returns why the running hook or watcher was called. Outside one, returns WEFT_CAUSE_CHANGE.
 * Where: world readable.
 */
WEFT_API_ weft_cause weft_hook_cause(const weft_world *world);

/**
 * Destroys the hook, without calling either callback. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_hook_destroy(weft_hook *hook);

WEFT_END_

#endif
