/** @file
 * The profiler, which shows where a schedule's time goes.
 *
 * Times are in milliseconds. A frame is one weft_schedule_run, with all its fixed steps. Only Weft
 * creates the structs in the result of weft_profile_read. Every pointer in them is borrowed, and is
 * valid as long as that result.
 */
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include <weft/schedule.h>

WEFT_BEGIN_

/** The kind of work in a weft_task. */
typedef enum weft_task_kind {
    /** One chunk of a system, or each part of it before and after a weft_parallel_for. */
    WEFT_TASK_SYSTEM,
    WEFT_TASK_FLUSH,     /**< A serial part of a flush, on the calling thread. */
    WEFT_TASK_FLUSH_JOB, /**< A parallel part of a flush, on any thread. */
    WEFT_TASK_PLAN,      /**< Grouping a stage's chunks into jobs, after its rows have changed. */
    WEFT_TASK_OPENING,   /**< Collecting a system's events, before its first call. */
    WEFT_TASK_CLOSING,   /**< Merging a system's partial results, after its last call. */
    /** The calling thread's work on events and reductions, before or after a stage. */
    WEFT_TASK_UPKEEP,
    WEFT_TASK_RANGE /**< One range of a system's weft_parallel_for. */
} weft_task_kind;

/** One uninterrupted piece of work on one thread. */
typedef struct weft_task {
    weft_task_kind kind; /**< The kind of work. */
    const char *name;    /**< The system's name, or "flush", "plan" or "upkeep". */
    /**
     * For a system's call, opening, closing or range: an index into the profile's `systems`.
     * Otherwise an index into its `syncs`; plan and upkeep tasks use the sync point before their
     * stage.
     */
    size_t index;
    /** An index into the profile's `workers`. 0 is the thread that started the run. */
    unsigned worker;
    /**
     * The number of rows in a chunk or items in a range; otherwise 0. When weft_parallel_for splits
     * a chunk into several tasks, a profile counts the rows only in the last, but a weft_task_fn
     * sees them in each.
     */
    size_t rows;
    /* The remaining members are zero in a weft_task_fn. */
    double start_ms;    /**< The start time, since weft_profile_start. */
    double duration_ms; /**< The task's duration. */
    bool critical;      /**< True if the task is on its frame's critical path. */
} weft_task;

/**
 * Called at the start or end of a task, on the task's thread, so several calls may run at once. It
 * must not call Weft. `task` and its name are valid during the call, and its times are not set.
 */
typedef void weft_task_fn(const weft_task *task, void *context);

/** Options for weft_profile_start. */
typedef struct weft_profile_desc {
    size_t frames WEFT_ZERO_; /**< How many of the latest frames to keep; 0: 128. */
    /** The bytes of storage for those frames, allocated at the start; 0: 32 MiB. */
    size_t size_limit WEFT_ZERO_;
    /** Called before each task, to feed an external profiler. */
    weft_task_fn *begin WEFT_ZERO_;
    weft_task_fn *end WEFT_ZERO_; /**< Called after each task. */
    void *context WEFT_ZERO_;     /**< Passed to both. It must last until the recording ends. */
} weft_profile_desc;

/** Statistics of a per-frame time, over the kept frames. */
typedef struct weft_times {
    double p50_ms;  /**< The median. */
    double p99_ms;  /**< The 99th percentile. */
    double max_ms;  /**< The longest. */
    double mean_ms; /**< The mean. */
} weft_times;

/** The profile of one system. Counts are means per frame. */
typedef struct weft_system_profile {
    const char *name;          /**< The system's name. */
    const char *layer;         /**< Its layer's name. */
    const char *serial_reason; /**< As in weft_system_info. */
    bool has_rows;             /**< False for a `run` system. */
    bool exclusive;            /**< As in its descriptor. */
    size_t stage;              /**< It runs between the sync points `stage` and `stage + 1`. */
    weft_times time;           /**< The total of its tasks, on all threads. */
    double longest_call_ms;    /**< The median of each frame's longest WEFT_TASK_SYSTEM. */
    double critical_share;     /**< Its fraction of the critical path, from 0 to 1. */
    double rows; /**< Rows visited. A system on pairs counts a row again in each tile. */
    /** Chunks processed: tiles for a system on pairs, and calls for a `run` system. */
    double chunks;
    double commands_queued;  /**< As in weft_system_info. */
    double commands_dropped; /**< As in weft_system_info. */
    const weft_meta *meta;   /**< As in weft_system_info. */
} weft_system_profile;

/**
 * The profile of all hooks and watchers with one name. Their time is also counted in the task that
 * calls them.
 */
typedef struct weft_hook_profile {
    /** The name in their descriptors. An unnamed watcher uses its type's name. */
    const char *name;
    weft_times time; /**< The total of all their calls. */
    /** Mean calls per frame. All the changes from one poll of a watcher count as one call. */
    double calls;
} weft_hook_profile;

/** The profile of one sync point. */
typedef struct weft_sync_profile {
    const char *reason;    /**< Why it exists, such as "end of the layer basic". */
    weft_times time;       /**< The time of its flushes, each from start to end. */
    double critical_share; /**< Its fraction of the critical path, from 0 to 1. */
} weft_sync_profile;

/** The profile of one thread. The figures are means per frame. */
typedef struct weft_worker_profile {
    double busy_ms; /**< Time spent in tasks. */
    double idle_ms; /**< The rest of the frame. */
    double steals;  /**< Jobs stolen from other threads. */
} weft_worker_profile;

/** The memory use of one archetype. */
typedef struct weft_archetype_profile {
    /**
     * The type names, separated by ", ", or "" for no components. Uses the names in metadata, if
     * set.
     */
    const char *types;
    size_t rows;           /**< The number of entities. */
    size_t used_bytes;     /**< Bytes used by their rows, including the ids. */
    size_t reserved_bytes; /**< Bytes allocated, including spare capacity. */
} weft_archetype_profile;

/**
 * A dependency between two systems in one stage. Edges implied by other edges may be omitted. An
 * index of `system_count` or more is a junction: an extra node through which several systems all
 * wait for several others.
 */
typedef struct weft_edge {
    /** The earlier system, as an index into the profile's `systems`, or a junction. */
    size_t from;
    size_t to; /**< The system or junction that waits. */
    /** True if each block waits only for the same block, not for the whole earlier system. */
    bool per_block;
    const char *reason; /**< Such as "rows of Position", "the resource Score" or "after". */
} weft_edge;

/** One kept frame. */
typedef struct weft_frame_profile {
    uint64_t number;    /**< The frame's number, from 0 at weft_profile_start. */
    double start_ms;    /**< The start time, since weft_profile_start. */
    double duration_ms; /**< The frame's duration. */
    double work_ms;     /**< The total time of its tasks. */
    double span_ms; /**< Its critical path: the time that it would take with unlimited threads. */
    /**
     * The tasks in serial order, followed in no particular order by the ranges of weft_parallel_for
     * and the parts of chunks that came before them.
     */
    const weft_task *tasks;
    size_t task_count;     /**< The length of `tasks`. */
    const double *hook_ms; /**< The time of each of the profile's `hooks`. */
} weft_frame_profile;

/**
 * The predicted frame time on another number of cores, from a replay of the recorded tasks. It
 * ignores memory bandwidth and caches.
 */
typedef struct weft_prediction {
    unsigned cores; /**< The assumed number of cores. */
    /** The mean time that a frame's tasks would take, over up to 16 kept frames. */
    double frame_ms;
    double speedup; /**< The speedup over one core. */
} weft_prediction;

/** The kind of bottleneck in a weft_advice. */
typedef enum weft_advice_kind {
    WEFT_ADVICE_SERIAL, /**< A system that runs on one thread delays the frame. */
    WEFT_ADVICE_GRAIN,  /**< One chunk takes too long. */
    /** An `after` or `before` adds waiting that the data access does not need. */
    WEFT_ADVICE_CONSTRAINT,
    WEFT_ADVICE_FLUSH /**< A flush delays the frame. `system` queues the most commands for it. */
} weft_advice_kind;

/** A change that would shorten the frame. */
typedef struct weft_advice {
    weft_advice_kind kind; /**< The cause. */
    size_t system;         /**< The system to change, as an index into the profile's `systems`. */
    const char *message;   /**< Says what is slow and how to fix it. */
} weft_advice;

/** The profiler's results. Figures cover the kept frames, unless stated otherwise. */
typedef struct weft_profile {
    const char *name;    /**< The schedule's name, or "". */
    uint64_t frames_run; /**< Frames run since weft_profile_start. */
    /** How many of those were not recorded, or were discarded early, for lack of memory. */
    uint64_t frames_dropped;
    /**
     * The mean total time of a frame's tasks, over all recorded frames. A frame that is no longer
     * kept may count by an estimate, from one of the ten before it that took about as long.
     */
    double work_ms;
    double span_ms;        /**< The mean critical path, over the same frames. */
    weft_times frame_time; /**< The duration of a whole frame. */

    const weft_frame_profile *frames;   /**< The kept frames, oldest first. */
    size_t frame_count;                 /**< The length of `frames`. */
    const weft_system_profile *systems; /**< The systems, in serial order. */
    size_t system_count;                /**< The length of `systems`. */
    const weft_sync_profile *syncs;     /**< The sync points: one more than there are stages. */
    size_t sync_count;                  /**< The length of `syncs`. */
    const weft_edge *edges;             /**< The dependencies between the systems. */
    size_t edge_count;                  /**< The length of `edges`. */
    size_t junction_count;              /**< The number of junctions in `edges`. */
    const weft_worker_profile *workers; /**< The threads, starting with the calling thread. */
    /**
     * The length of `workers`. On a host's job system, it includes extra entries for threads that
     * help with weft_parallel_for.
     */
    size_t worker_count;
    /** The world's current archetypes, including empty ones, by descending `reserved_bytes`. */
    const weft_archetype_profile *archetypes;
    size_t archetype_count;             /**< The length of `archetypes`. */
    const weft_prediction *predictions; /**< For 2, 4, 8, 16 and 64 cores, if a frame is kept. */
    size_t prediction_count;            /**< The length of `predictions`. */
    const weft_advice *advice;          /**< The most important first; at most 16. */
    size_t advice_count;                /**< The length of `advice`. */
    /**
     * The hooks and watchers that frames have called, in order of first call, if a frame is kept.
     */
    const weft_hook_profile *hooks;
    size_t hook_count; /**< The length of `hooks`. */
} weft_profile;

/** The output formats of weft_profile_write. */
typedef enum weft_profile_format {
    WEFT_PROFILE_TABLE, /**< Text for a terminal. */
    WEFT_PROFILE_TRACE, /**< Chrome's trace events, which Perfetto opens. */
    WEFT_PROFILE_DOT,   /**< The schedule, for Graphviz. */
    WEFT_PROFILE_HTML   /**< One self-contained HTML page. */
} weft_profile_format;

/**
 * Starts recording at the schedule's next frame, and discards any earlier recording. The kept
 * frames are also discarded at the first run after a system is added or removed, or after a change
 * in which provided resources overlap.
 * Where: idle or loop, but not while the schedule runs.
 */
WEFT_API_ weft_status weft_profile_start(weft_schedule *schedule, const weft_profile_desc *desc);

/**
 * Stops recording, if it is active, and keeps the recorded frames.
 * Where: idle or loop, but not while the schedule runs.
 */
WEFT_API_ weft_status weft_profile_stop(weft_schedule *schedule);

/**
 * Analyses the kept frames and returns the results, or NULL on failure. It takes time that grows
 * with the number of tasks. With no frames, it still reports the systems, the graph and the
 * archetypes, unless the systems cannot be ordered.
 *
 * The schedule owns the result and all that it points to. It stays valid and unchanged, across runs
 * too, until the next call from this header on the schedule, or until the schedule is destroyed.
 * Where: idle or loop.
 */
WEFT_API_ const weft_profile *weft_profile_read(weft_schedule *schedule);

/**
 * Writes the profile to `path`, or to stdout if that is NULL. Invalidates the last result of
 * weft_profile_read. Returns WEFT_ERR_OS if the file cannot be written.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_profile_write(weft_schedule *schedule, weft_profile_format format,
                                         const char *path);

WEFT_END_

#endif
