/** @file
 * Where a schedule's time goes.
 *
 * Times are in milliseconds. Only the library makes the structs that weft_profile_read leads to.
 * Every pointer in them is borrowed, and lasts as long as that result. A frame is one
 * weft_schedule_run, with all its fixed steps.
 */
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include <weft/schedule.h>

WEFT_BEGIN_

/** What a weft_task was spent on. */
typedef enum weft_task_kind {
    WEFT_TASK_SYSTEM, /**< One chunk of a system, or each stretch around its weft_parallel_for. */
    WEFT_TASK_FLUSH,  /**< A stretch of a flush that the caller does alone. */
    WEFT_TASK_FLUSH_JOB, /**< A part of a flush that any thread may take. */
    WEFT_TASK_PLAN,      /**< Grouping a stage's chunks into jobs, after its rows have changed. */
    WEFT_TASK_OPENING,   /**< Before a system's first call: collecting its events. */
    WEFT_TASK_CLOSING,   /**< After its last: merging its partial results. */
    WEFT_TASK_UPKEEP, /**< The caller's work on a stage's events and reductions, before or after. */
    WEFT_TASK_RANGE   /**< One call of a system's weft_parallel_for. */
} weft_task_kind;

/** Something that one thread did without a break. */
typedef struct weft_task {
    weft_task_kind kind; /**< What it was. */
    const char *name;    /**< The system's, or "flush", "plan" or "upkeep". */
    /**
     * Into the profile's `systems` for a system's call, opening, closing or range. Otherwise into
     * its `syncs`: a plan and upkeep have the sync point before their stage.
     */
    size_t index;
    unsigned worker; /**< Into the profile's `workers`. 0 is the thread that called the run. */
    /**
     * A chunk's rows or a range's items, and otherwise 0. Of the stretches around a
     * weft_parallel_for, a profile gives the rows to the last, and a callback to each.
     */
    size_t rows;
    /* The rest is zero in a callback. */
    double start_ms;    /**< Since weft_profile_start. */
    double duration_ms; /**< From its start to its end. */
    bool critical;      /**< On its frame's critical path. */
} weft_task;

/**
 * Runs on the task's thread, and so on several at once. It must not call Weft. `task` and its name
 * last for the call, and it has no times yet.
 */
typedef void weft_task_fn(const weft_task *task, void *context);

/** For weft_profile_start. */
typedef struct weft_profile_desc {
    size_t frames WEFT_ZERO_;     /**< How many of the latest frames to keep; 0: 128. */
    size_t size_limit WEFT_ZERO_; /**< Bytes to keep them in, taken at the start; 0: 32 MiB. */
    /** Called before each task, for another profiler. */
    weft_task_fn *begin WEFT_ZERO_;
    weft_task_fn *end WEFT_ZERO_; /**< Called after each, in the same way. */
    void *context WEFT_ZERO_;     /**< Handed to both. It must last until the recording ends. */
} weft_profile_desc;

/** A time in each frame, over the kept frames. */
typedef struct weft_times {
    double p50_ms;  /**< The median. */
    double p99_ms;  /**< The 99th percentile. */
    double max_ms;  /**< The longest. */
    double mean_ms; /**< The mean. */
} weft_times;

/** One system. Counts are means per frame. */
typedef struct weft_system_profile {
    const char *name;          /**< As it was added. */
    const char *layer;         /**< Its layer's name. */
    const char *serial_reason; /**< As in weft_system_info. */
    bool has_rows;             /**< False for a `run` system. */
    bool exclusive;            /**< As in its descriptor. */
    size_t stage;              /**< It runs between the sync points `stage` and `stage + 1`. */
    weft_times time;           /**< Of all its tasks together, on any threads. */
    double longest_call_ms;    /**< The median of each frame's longest WEFT_TASK_SYSTEM. */
    double critical_share;     /**< Its part of the critical path, from 0 to 1. */
    double rows;               /**< That it visited. On pairs, each tile counts its rows anew. */
    double chunks;             /**< That those came in: on pairs, tiles; with `run`, its calls. */
    double commands_queued;    /**< As in weft_system_info. */
    double commands_dropped;   /**< As in weft_system_info. */
    const weft_meta *meta;     /**< As in weft_system_info. */
} weft_system_profile;

/** The hooks and watchers of one name. Their time is also that of the task that calls them. */
typedef struct weft_hook_profile {
    const char *name; /**< As in their descriptors; a watcher with none has its type's. */
    weft_times time;  /**< Of all their calls together. */
    double calls;     /**< The mean per frame. All that a watcher is told at once is one. */
} weft_hook_profile;

/** One sync point. */
typedef struct weft_sync_profile {
    const char *reason;    /**< Why it is there, as in "end of the layer basic". */
    weft_times time;       /**< Of its flushes, each from start to end. */
    double critical_share; /**< Its part of the critical path, from 0 to 1. */
} weft_sync_profile;

/** One thread. The figures are means per frame. */
typedef struct weft_worker_profile {
    double busy_ms; /**< In tasks. */
    double idle_ms; /**< The rest of the frame. */
    double steals;  /**< Jobs that it took from other threads. */
} weft_worker_profile;

/** The memory of the entities that have one set of types. */
typedef struct weft_archetype_profile {
    /** Their names, from metadata where it has one, with ", " between; "" for no components. */
    const char *types;
    size_t rows;           /**< How many entities. */
    size_t used_bytes;     /**< By those rows, with their ids. */
    size_t reserved_bytes; /**< With the room for more. */
} weft_archetype_profile;

/**
 * Why one system waits for another in its stage. Edges that follow from others may be left out.
 * An index from `system_count` on is a junction, through which each of several systems waits for
 * each of several others.
 */
typedef struct weft_edge {
    size_t from;    /**< The earlier one: an index into the profile's `systems`, or a junction. */
    size_t to;      /**< The one that waits, in the same way. */
    bool per_block; /**< Each block waits for itself alone, and not for the whole system. */
    const char *reason; /**< As in "rows of Position", "the resource Score" or "after". */
} weft_edge;

/** One kept frame. */
typedef struct weft_frame_profile {
    uint64_t number;    /**< From 0, since weft_profile_start. */
    double start_ms;    /**< Since weft_profile_start. */
    double duration_ms; /**< From its start to its end. */
    double work_ms;     /**< The sum of its tasks. */
    double span_ms; /**< Its critical path: the least that it could take with threads for all. */
    /** In serial order; then, in none, the ranges and the stretches before them. */
    const weft_task *tasks;
    size_t task_count;     /**< The length of `tasks`. */
    const double *hook_ms; /**< The time of each of the profile's `hooks`. */
} weft_frame_profile;

/**
 * A frame on other hardware, from a replay of the recorded tasks. It knows nothing of memory
 * bandwidth or caches.
 */
typedef struct weft_prediction {
    unsigned cores;  /**< How many it supposes. */
    double frame_ms; /**< The mean that a frame's tasks would take, over up to 16 kept frames. */
    double speedup;  /**< Over one core. */
} weft_prediction;

/** What holds a frame up. */
typedef enum weft_advice_kind {
    WEFT_ADVICE_SERIAL,     /**< A system runs on one thread, and holds the frame up. */
    WEFT_ADVICE_GRAIN,      /**< One chunk takes too long. */
    WEFT_ADVICE_CONSTRAINT, /**< An `after` or `before` forces more than the access needs. */
    WEFT_ADVICE_FLUSH       /**< A flush holds the frame up. `system` queues the most for it. */
} weft_advice_kind;

/** A change that would shorten the frame. */
typedef struct weft_advice {
    weft_advice_kind kind; /**< The cause. */
    size_t system;         /**< The one to change: an index into the profile's `systems`. */
    const char *message;   /**< The cause and the mend. */
} weft_advice;

/** All that the profiler knows. Unless it says otherwise, a figure covers the kept frames. */
typedef struct weft_profile {
    const char *name;    /**< The schedule's, or "". */
    uint64_t frames_run; /**< Since weft_profile_start. */
    /** Of those, the ones that were not recorded, or were given up early, for lack of memory. */
    uint64_t frames_dropped;
    /** The mean sum of a frame's tasks, over every frame that was recorded, kept or not. */
    double work_ms;
    double span_ms;        /**< The mean critical path, over the same frames. */
    weft_times frame_time; /**< Of a whole frame. */

    const weft_frame_profile *frames;   /**< The oldest first. */
    size_t frame_count;                 /**< The length of `frames`. */
    const weft_system_profile *systems; /**< In serial order. */
    size_t system_count;                /**< The length of `systems`. */
    const weft_sync_profile *syncs;     /**< One more than there are stages. */
    size_t sync_count;                  /**< The length of `syncs`. */
    const weft_edge *edges;             /**< The graph of the systems. */
    size_t edge_count;                  /**< The length of `edges`. */
    size_t junction_count;              /**< How many junctions the edges name. */
    const weft_worker_profile *workers; /**< The caller first. */
    /**
     * The length of `workers`: on a host's job system, with room for those that help with ranges.
     */
    size_t worker_count;
    /** The world's as of now, empty ones too; by `reserved_bytes`, the most first. */
    const weft_archetype_profile *archetypes;
    size_t archetype_count;             /**< The length of `archetypes`. */
    const weft_prediction *predictions; /**< For 2, 4, 8, 16 and 64 cores, if a frame is kept. */
    size_t prediction_count;            /**< The length of `predictions`. */
    const weft_advice *advice;          /**< The weightiest first; at most 16. */
    size_t advice_count;                /**< The length of `advice`. */
    /** All that a frame has called, in order of first call, if a frame is kept. */
    const weft_hook_profile *hooks;
    size_t hook_count; /**< The length of `hooks`. */
} weft_profile;

/** For weft_profile_write. */
typedef enum weft_profile_format {
    WEFT_PROFILE_TABLE, /**< Text for a terminal. */
    WEFT_PROFILE_TRACE, /**< Chrome's trace events, which Perfetto opens. */
    WEFT_PROFILE_DOT,   /**< The schedule, for Graphviz. */
    WEFT_PROFILE_HTML   /**< One page that needs no other file. */
} weft_profile_format;

/**
 * Records the schedule's frames from the next one on, in place of any earlier ones. The kept
 * frames are emptied at the next run after a system is added or removed, or after a change in which
 * provided resources overlap.
 * Where: idle or loop, but not while the schedule runs.
 */
WEFT_API_ weft_status weft_profile_start(weft_schedule *schedule, const weft_profile_desc *desc);

/**
 * Ends the recording, if there is one, and keeps what it has.
 * Where: idle or loop, but not while the schedule runs.
 */
WEFT_API_ weft_status weft_profile_stop(weft_schedule *schedule);

/**
 * Analyses the kept frames, in time that grows with their tasks. With none, it still gives the
 * systems, the graph and the archetypes, unless the systems cannot be ordered. Returns NULL on
 * failure. The result and all that it points to are the schedule's. They do not change, and last
 * through runs, until the next call from this header on it, or its end.
 * Where: idle or loop.
 */
WEFT_API_ const weft_profile *weft_profile_read(weft_schedule *schedule);

/**
 * Reads the profile, which ends the last result of weft_profile_read, and writes it to `path`, or
 * for NULL to stdout. A file that cannot be written gives WEFT_ERR_OS.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_profile_write(weft_schedule *schedule, weft_profile_format format,
                                         const char *path);

WEFT_END_

#endif
