/** @file
 * A schedule is an ordered set of systems on one world.
 *
 * A frame gives the same result on any number of threads as on one, provided that each system
 * accesses only what it declares. A schedule reports its errors to its world.
 */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include <weft/meta.h>
#include <weft/pairs.h>
#include <weft/pool.h>
#include <weft/query.h>

WEFT_BEGIN_

#define WEFT_MAX_LAYERS 256 /**< Layers in one schedule, including the five built-in ones. */

/** Systems, their order and their clock. */
typedef struct weft_schedule weft_schedule;

/** Options for weft_schedule_create. */
typedef struct weft_schedule_desc {
    /** Used in messages, and to match the schedule when a file is loaded. Copied. */
    const char *name WEFT_ZERO_;
    /** NULL: only the calling thread. The schedule keeps the pool alive. */
    weft_pool *pool WEFT_ZERO_;
    /**
     * A fixed time step, in seconds. A run executes all the systems once for each step that is due.
     */
    float step WEFT_ZERO_;
    /** The most steps in one run. 0: as many as fit in a quarter of a second, but at least 8. */
    unsigned max_ticks WEFT_ZERO_;
    /**
     * Marks a schedule that only displays the world, such as rendering. It may write only transient
     * values and provided resources. A restore does not roll it back, and its change filters see
     * restored data as changed.
     */
    bool presentation WEFT_ZERO_;
} weft_schedule_desc;

/**
 * Describes a layer, which is a named phase of a frame. Set either `after` or `before` to an
 * existing layer.
 */
typedef struct weft_layer_desc {
    const char *name WEFT_ZERO_;   /**< Required, and unique in its schedule. Copied. */
    const char *after WEFT_ZERO_;  /**< The new layer comes after this one. */
    const char *before WEFT_ZERO_; /**< Or: the new layer comes before this one. */
} weft_layer_desc;

/** Describes a system. weft_system_add and weft_system_run copy it, with its strings and terms. */
typedef struct weft_system_desc {
    const char *name WEFT_ZERO_;   /**< Required, and unique in its schedule. */
    weft_view_fn *each WEFT_ZERO_; /**< Called for each chunk, on any thread. */
    weft_view_fn *run
        WEFT_ZERO_; /**< Instead of `each`: called once a frame or tick, with no rows. */
    /**
     * The system's query, and all its other access. With `run`, a column term is treated as its
     * `_OTHERS` form, and a term that only filters is refused unless it is in an aspect.
     */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
    /**
     * Other queries that the system loops over. Their access counts as the system's own access to
     * other entities.
     */
    weft_query *queries[WEFT_MAX_QUERIES] WEFT_ZERO_;
    /**
     * Becomes `view->context`, and must stay valid until the system is disposed. `serial`,
     * `main_thread` and `run` systems that share a context never run at the same time.
     */
    void *context WEFT_ZERO_;
    /** Allows the system to queue commands. Without it, a command gives WEFT_ERR_ACCESS. */
    bool defers WEFT_ZERO_;
    /**
     * Its layer: "pre_begin", "begin", "basic" (the default), "end", "post_end", or one from
     * weft_layer_add.
     */
    const char *layer WEFT_ZERO_;
    /** The sort key within the layer. Ties keep the order of registration. */
    int order WEFT_ZERO_;
    /**
     * Names of systems that must finish, and have their commands applied, before this one starts.
     */
    const char *after[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    /**
     * Names of systems that start only after this one has finished and its commands are applied.
     */
    const char *before[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    bool serial WEFT_ZERO_; /**< Runs one chunk at a time, in order. */
    /** Runs on the thread that started the run, in order with other such systems. */
    bool main_thread WEFT_ZERO_;
    /** With `run`: runs alone, on the calling thread, and may use `view->world`. */
    bool exclusive WEFT_ZERO_;
    /** With `each`: the most rows in one call. Lower it for costly rows. */
    size_t grain WEFT_ZERO_;
    weft_pairing pairs WEFT_ZERO_; /**< With `each`: calls it for pairs of chunks. See pairs.h. */
    /**
     * Called once by weft_system_add, after injection, with a view like an exclusive system's. If
     * it reports an error, the system is disposed and weft_system_add returns that error.
     */
    weft_view_fn *init WEFT_ZERO_;
    /**
     * Called once, with the same kind of view as `init`, when the system is removed or cleared, or
     * its schedule or world is destroyed. Systems are disposed newest first, and never inside one
     * of their own callbacks.
     */
    weft_view_fn *dispose WEFT_ZERO_;
    /**
     * A fixed time step, in seconds. The system runs once for each step that is due, with sync
     * points before and after.
     */
    float step WEFT_ZERO_;
    unsigned max_ticks WEFT_ZERO_; /**< As in weft_schedule_desc. */
    weft_meta meta WEFT_ZERO_;     /**< For tools, such as the profiler. */
    /** With `each`: adding the system fails, and says why, if its chunks cannot run in parallel. */
    bool require_parallel WEFT_ZERO_;
} weft_system_desc;

/** The state of a system, from weft_system_find. Only Weft creates one. */
typedef struct weft_system_info {
    const char *name; /**< The system's name. */
    bool enabled;     /**< See weft_system_enable. */
    /** Why its chunks run serially, such as "writes the resource Score"; otherwise NULL. */
    const char *serial_reason;
    uint64_t commands_queued;  /**< Its commands that have reached a flush, in all runs so far. */
    uint64_t commands_dropped; /**< How many of those named a dead or dying entity. */
    void *context;             /**< The descriptor's `context`. */
    const weft_meta *meta;     /**< Resolved, as by weft_type_meta. NULL if it has none. */
    const weft_clock *clock;   /**< Its own clock if it has a `step`; otherwise its schedule's. */
    uint64_t events_lost; /**< Events that it lost by falling too far behind, in all runs so far. */
} weft_system_info;

/**
 * Creates an empty schedule, valid until it or its world is destroyed. Returns NULL on failure.
 * Where: idle or loop, but not while the world is being destroyed.
 */
WEFT_API_ weft_schedule *weft_schedule_create(weft_world *world, const weft_schedule_desc *desc);

/**
 * Destroys the schedule, disposes of its systems and releases its pool. NULL does nothing.
 * Where: idle or loop, but not from its own systems; a type's callback outside a system.
 */
WEFT_API_ void weft_schedule_destroy(weft_schedule *schedule);

/**
 * Runs one frame, and returns its first error. The views get `dt` and `args`; the caller still owns
 * `args`. With fixed steps, `dt` must be finite and not negative.
 *
 * Returns WEFT_ERR_ORDER, before any system starts, if the `after` and `before` constraints form a
 * cycle, name an unknown system or contradict the order of the layers. An error in a callback does
 * not stop the run, but running out of memory at a sync point does. Starting another run on the
 * same world meanwhile, from any thread, gives WEFT_ERR_BUSY.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args);

/**
 * Returns the schedule's clock, which stays valid and up to date as long as the schedule exists.
 * Between runs, it counts all frames and ticks so far.
 * Where: the world's thread, or any system.
 */
WEFT_API_ const weft_clock *weft_schedule_clock(const weft_schedule *schedule);

/**
 * Adds a layer before or after an existing one. Layers added on the same side of a layer keep the
 * order in which they were added.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_layer_add(weft_schedule *schedule, const weft_layer_desc *desc);

/**
 * Adds a system and calls its `init`. A system added while its schedule is running starts in the
 * next run. Returns WEFT_ERR_INVALID if the name is in use, and WEFT_ERR_ABSENT if a resource to
 * inject is absent.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc);

/**
 * Runs a system once, in a temporary schedule: `init`, one frame, then `dispose`. No state is kept
 * between calls. The descriptor must not set a layer, an order, constraints or a step. `pool` may
 * be NULL.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_system_run(weft_world *world, weft_pool *pool,
                                      const weft_system_desc *desc, float dt, void *args);

/**
 * Removes a system immediately, even if its `dispose` reports an error. An unknown name is
 * WEFT_ERR_INVALID.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ weft_status weft_system_remove(weft_schedule *schedule, const char *name);

/**
 * Replaces the descriptor of the system named `desc->name`, for example after reloading a plugin.
 * The system keeps its registration order, queued events, clock, counters and enabled state and, if
 * its change filter is the same, which changes it has seen. Neither `init` nor `dispose` is called.
 * An unknown name is WEFT_ERR_INVALID. On failure the system is unchanged.
 * Where: idle or loop, but not while this schedule runs.
 */
WEFT_API_ weft_status weft_system_replace(weft_schedule *schedule, const weft_system_desc *desc);

/**
 * Enables or disables a system immediately. A disabled system keeps its position, constraints and
 * sync points. An unknown name is WEFT_ERR_INVALID.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_system_enable(weft_schedule *schedule, const char *name, bool enabled);

/**
 * Returns the state of the system with this name, or silently NULL if there is none. The schedule
 * owns the result, which stays valid and up to date until the system is removed.
 * Where: world readable.
 */
WEFT_API_ const weft_system_info *weft_system_find(const weft_schedule *schedule, const char *name);

WEFT_END_

#endif
