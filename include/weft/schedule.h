/** @file
 * A schedule is an ordered set of systems on one world.
 *
 * A frame on any number of threads gives the result that one thread would, if each system touches
 * only what it declares. A schedule's errors go to its world.
 */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include <weft/meta.h>
#include <weft/pairs.h>
#include <weft/pool.h>
#include <weft/query.h>

WEFT_BEGIN_

#define WEFT_MAX_LAYERS 256 /**< In one schedule, with the five that are built in. */

/** Systems, their order and their clock. */
typedef struct weft_schedule weft_schedule;

/** For weft_schedule_create. */
typedef struct weft_schedule_desc {
    const char *name WEFT_ZERO_; /**< For messages; files match schedules by it. Copied. */
    weft_pool *pool WEFT_ZERO_;  /**< NULL: the caller alone. The schedule keeps it alive. */
    /** A fixed step, in seconds: a run goes through all systems once for each that is due. */
    float step WEFT_ZERO_;
    /** The most steps in one run; 0: a quarter of a second's, or 8 if that is more. */
    unsigned max_ticks WEFT_ZERO_;
    /**
     * It only shows the world, and may write only transient and provided values. A restore leaves
     * it alone, and it sees restored data as changed.
     */
    bool presentation WEFT_ZERO_;
} weft_schedule_desc;

/** For weft_layer_add. Set one of `after` and `before`, to a layer that exists. */
typedef struct weft_layer_desc {
    const char *name WEFT_ZERO_;   /**< Required, and unique in its schedule. Copied. */
    const char *after WEFT_ZERO_;  /**< The layer that it follows. */
    const char *before WEFT_ZERO_; /**< Or: the layer that follows it. */
} weft_layer_desc;

/** For weft_system_add and weft_system_run, which copy it with its strings and terms. */
typedef struct weft_system_desc {
    const char *name WEFT_ZERO_;   /**< Required, and unique in its schedule. */
    weft_view_fn *each WEFT_ZERO_; /**< Called for each chunk, on any thread. */
    weft_view_fn *run WEFT_ZERO_;  /**< Or: called once a frame, with no rows. */
    /**
     * The query and all other access. With `run`, a column term counts as its `_OTHERS` form, and
     * one that only filters is refused outside an aspect.
     */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
    /** Those that it loops over itself. Their access counts as its own, on other entities. */
    weft_query *queries[WEFT_MAX_QUERIES] WEFT_ZERO_;
    /**
     * The views' `context`, which must last until the system is disposed. `serial`, `main_thread`
     * and `run` systems with the same one never overlap.
     */
    void *context WEFT_ZERO_;
    bool defers WEFT_ZERO_; /**< It queues commands. Without this, one is WEFT_ERR_ACCESS. */
    /** "pre_begin", "begin", "basic" (the default), "end", "post_end", or one that was added. */
    const char *layer WEFT_ZERO_;
    int order WEFT_ZERO_; /**< Within the layer. Ties keep the order of registration. */
    /** It starts when these have finished, and their commands are applied. */
    const char *after[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    /** These start when it has finished, and its commands are applied. */
    const char *before[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    bool serial WEFT_ZERO_;        /**< One chunk at a time, in order. */
    bool main_thread WEFT_ZERO_;   /**< On the run's caller, in order with others that are. */
    bool exclusive WEFT_ZERO_;     /**< With `run`: alone, on the caller, with `view->world`. */
    size_t grain WEFT_ZERO_;       /**< With `each`: the most rows to a call, for costly ones. */
    weft_pairing pairs WEFT_ZERO_; /**< With `each`: it is called for pairs of chunks. */
    /**
     * Called once by weft_system_add, after injection, with a view like an exclusive system's. If
     * it reports an error, the add fails with that, and the system is disposed.
     */
    weft_view_fn *init WEFT_ZERO_;
    /**
     * Called once in the same way, when the system is removed or cleared, or its schedule or world
     * ends: the latest system first, and never within another callback of its own.
     */
    weft_view_fn *dispose WEFT_ZERO_;
    /** A fixed step, in seconds: it runs once for each that is due, between sync points. */
    float step WEFT_ZERO_;
    unsigned max_ticks WEFT_ZERO_; /**< As a schedule's. */
    weft_meta meta WEFT_ZERO_;     /**< For tools, such as the profiler. */
    /** With `each`: adding it fails, with the reason, if its chunks would run one at a time. */
    bool require_parallel WEFT_ZERO_;
} weft_system_desc;

/** What a schedule knows of a system. Only the library makes one. */
typedef struct weft_system_info {
    const char *name; /**< As it was added. */
    bool enabled;     /**< See weft_system_enable. */
    /** Why its chunks run one at a time, as in "writes the resource Score". NULL if they do not. */
    const char *serial_reason;
    uint64_t commands_queued;  /**< Those that have reached a flush, in all runs so far. */
    uint64_t commands_dropped; /**< Of those, the ones that named a dead or dying entity. */
    void *context;             /**< The descriptor's. */
    const weft_meta *meta;     /**< Resolved, as by weft_type_meta. NULL if it has none. */
    const weft_clock *clock;   /**< Its own if it has a `step`, or else its schedule's. */
    uint64_t events_lost; /**< Those that it lagged too far behind to get, in all runs so far. */
} weft_system_info;

/**
 * Makes a schedule with no systems, which lasts until it or its world is destroyed. Returns NULL on
 * failure.
 * Where: idle or loop, but not while the world is being destroyed.
 */
WEFT_API_ weft_schedule *weft_schedule_create(weft_world *world, const weft_schedule_desc *desc);

/**
 * Disposes of its systems, and lets go of its pool. NULL does nothing.
 * Where: idle or loop, but not from its own systems; a type's callback outside a system.
 */
WEFT_API_ void weft_schedule_destroy(weft_schedule *schedule);

/**
 * Runs one frame, and returns its first error. The views get `dt` and `args`, which stays the
 * caller's. A cycle, an unknown name in a constraint, or a constraint against the layers gives
 * WEFT_ERR_ORDER before any system starts. An error in a callback does not shorten the run; a sync
 * point that cannot get memory ends it. A second run on the same world meanwhile, from any thread,
 * gets WEFT_ERR_BUSY. Fixed steps need a `dt` that is finite and not negative.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args);

/**
 * The schedule's clock, which lasts and stays current as long as the schedule. Between runs it
 * counts all frames and ticks so far.
 * Where: the world's thread, or any system.
 */
WEFT_API_ const weft_clock *weft_schedule_clock(const weft_schedule *schedule);

/**
 * Puts a layer next to another. Those put on one side of a layer keep their order of adding.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_layer_add(weft_schedule *schedule, const weft_layer_desc *desc);

/**
 * Adds a system, and calls its `init`. One added during a run of its schedule takes part from the
 * next. A name in use is WEFT_ERR_INVALID, and a resource to inject that is absent WEFT_ERR_ABSENT.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc);

/**
 * Runs a system once, as the one frame of a schedule of its own, with its `init` before and its
 * `dispose` after. It keeps nothing, and takes no place or step. `pool` may be NULL.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_system_run(weft_world *world, weft_pool *pool,
                                      const weft_system_desc *desc, float dt, void *args);

/**
 * Removes a system at once, even if its `dispose` gives an error. An unknown name is
 * WEFT_ERR_INVALID.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ weft_status weft_system_remove(weft_schedule *schedule, const char *name);

/**
 * Gives the system that `desc` names this descriptor, as after a plugin's reload. It keeps its
 * place in the order of registration, its waiting events, its clock, its counts, whether it is
 * enabled, and what an unchanged filter has seen. No `init` or `dispose` is called. An unknown name
 * is WEFT_ERR_INVALID. On failure the system is as it was.
 * Where: idle or loop, but not while this schedule runs.
 */
WEFT_API_ weft_status weft_system_replace(weft_schedule *schedule, const weft_system_desc *desc);

/**
 * Switches a system on or off at once. A disabled one keeps its place, its constraints and sync
 * points. An unknown name is WEFT_ERR_INVALID.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_system_enable(weft_schedule *schedule, const char *name, bool enabled);

/**
 * NULL, silently, if there is no such system. The result is the schedule's, and lasts and stays
 * current until the system is removed.
 * Where: world readable.
 */
WEFT_API_ const weft_system_info *weft_system_find(const weft_schedule *schedule, const char *name);

WEFT_END_

#endif
