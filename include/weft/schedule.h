/*
 * A schedule is an ordered set of systems on one world. These functions follow the world's rule:
 * one thread at a time, and during a run only from an exclusive system.
 */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include <weft/pairs.h>
#include <weft/pool.h>
#include <weft/query.h>

WEFT_BEGIN_

typedef struct weft_schedule weft_schedule;

typedef struct weft_schedule_desc {
    const char *name WEFT_ZERO_; /**< For messages. Copied. */
    weft_pool *pool WEFT_ZERO_;  /**< NULL: the caller alone. The schedule keeps it alive. */
} weft_schedule_desc;

/** The schedule copies the descriptor and its strings. */
typedef struct weft_system_desc {
    const char *name WEFT_ZERO_;   /**< Required, and unique in its schedule. */
    weft_view_fn *each WEFT_ZERO_; /**< Called for each chunk, on any thread. */
    weft_view_fn *run WEFT_ZERO_;  /**< Or: called once a frame, with no rows. */
    /** The query and all other access. With `run`, a column term counts as its `_OTHERS` form. */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
    /** Those that it gives to weft_view_each. Their access counts as its own, on other entities. */
    weft_query *queries[WEFT_MAX_QUERIES] WEFT_ZERO_;
    /** `serial`, `main_thread` and `run` systems with the same context never overlap. */
    void *context WEFT_ZERO_;
    bool defers WEFT_ZERO_; /**< It queues commands. Without this, one is WEFT_ERR_ACCESS. */
    /** "pre_begin", "begin", "basic" (the default), "end" or "post_end". */
    const char *layer WEFT_ZERO_;
    int order WEFT_ZERO_; /**< Within the layer. Ties keep the order of registration. */
    /** It starts when these have finished, and their commands are applied. */
    const char *after[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    /** These start when it has finished, and its commands are applied. */
    const char *before[WEFT_MAX_CONSTRAINTS] WEFT_ZERO_;
    bool serial WEFT_ZERO_;        /**< One chunk at a time, in order. */
    bool main_thread WEFT_ZERO_;   /**< On the run's caller, in order with others that are. */
    bool exclusive WEFT_ZERO_;     /**< With `run`: alone, on the caller, with `view->world`. */
    size_t grain WEFT_ZERO_;       /**< At most this many rows to a call: for few, costly rows. */
    weft_pairing pairs WEFT_ZERO_; /**< With `each`: it is called for pairs of chunks. */
} weft_system_desc;

/** What a schedule knows of a system. Only the library makes one. */
typedef struct weft_system_info {
    const char *name;
    bool enabled;
    /** Why its chunks run one at a time, as in "writes the resource Score". NULL if they do not. */
    const char *serial_reason;
    uint64_t commands_queued;  /**< In all runs so far. */
    uint64_t commands_dropped; /**< Of those, the ones that named a dead or dying entity. */
} weft_system_info;

/** Returns NULL on failure. The schedule lasts until it or its world is destroyed. */
WEFT_API_ weft_schedule *weft_schedule_create(weft_world *world, const weft_schedule_desc *desc);

/** NULL does nothing. Refused while the schedule runs. */
WEFT_API_ void weft_schedule_destroy(weft_schedule *schedule);

/**
 * Runs one frame, and returns its first error. A cycle, an unknown name in a constraint, or a
 * constraint against the layers gives WEFT_ERR_ORDER before any system starts. An error in a
 * callback does not shorten the run; a sync point that cannot get memory ends it. A second run
 * on the same world meanwhile, from any thread, gets WEFT_ERR_BUSY.
 */
WEFT_API_ weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args);

/** A system added during a run of its schedule takes part from the next one. */
WEFT_API_ weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc);

/** Takes effect at once. An unknown name is WEFT_ERR_INVALID. */
WEFT_API_ weft_status weft_system_remove(weft_schedule *schedule, const char *name);

/** Takes effect at once. A disabled system keeps its place, its constraints and sync points. */
WEFT_API_ weft_status weft_system_enable(weft_schedule *schedule, const char *name, bool enabled);

/** NULL if there is no such system. The result stays current until the system is removed. */
WEFT_API_ const weft_system_info *weft_system_find(const weft_schedule *schedule, const char *name);

WEFT_END_

#endif
