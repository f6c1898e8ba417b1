/** @file
 * Thread pools.
 *
 * Any number of schedules, worlds and calling threads may share a pool. In the child of a `fork`, a
 * pool has one thread, and its unfinished jobs run only in the parent.
 */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <weft/base.h>

WEFT_BEGIN_

/** A task for the host's job system, which must call it once with its `data`. */
typedef void weft_host_task_fn(void *data);

/** The number of task groups that the host must track separately. They are numbered from 0. */
#define WEFT_HOST_GROUPS 17
/** The task group for background jobs. The other groups are for frames. */
#define WEFT_HOST_BACKGROUND_GROUP (WEFT_HOST_GROUPS - 1)

/**
 * Connects Weft to the job system of the host application. Set both functions or neither. Weft
 * calls them from any thread, concurrently, and from inside its own tasks, but never calls both at
 * once for the same group. See docs/parallel.md.
 */
typedef struct weft_host {
    /**
     * Schedules `task` to run once, on any thread and in any order. It may run immediately, or as
     * late as in `finish`.
     */
    void (*enqueue)(unsigned group, weft_host_task_fn *task, void *data, void *context) WEFT_ZERO_;
    /**
     * Waits until all the group's tasks have returned. It must return on the thread that called it.
     */
    void (*finish)(unsigned group, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to both. It must last as long as the pool. */
} weft_host;

/** Options for weft_pool_create. */
typedef struct weft_pool_desc {
    /**
     * The number of threads, including the calling thread. 0: the number of physical cores that the
     * process may use, within its CPU quota.
     */
    unsigned threads WEFT_ZERO_;
    /** Pins each worker to a core that the process may use. The calling thread is not pinned. */
    bool pin WEFT_ZERO_;
    /** Makes idle threads sleep immediately. By default they first spin for 0.1 ms. */
    bool no_spin WEFT_ZERO_;
    /**
     * For tests. A nonzero seed randomizes job order, work stealing and delays, and spreads even
     * the smallest frame across threads, so that a few cores produce the interleavings of many.
     */
    uint64_t shake WEFT_ZERO_;
    /** How many workers may run background jobs. 0: half of `threads`, and at least one. */
    unsigned background_threads WEFT_ZERO_;
    /**
     * If set, Weft uses this job system and starts no threads; `threads` is then the most that work
     * on one frame. Setting `pin` or `background_threads` as well is an error, since the host
     * controls those.
     */
    weft_host host WEFT_ZERO_;
    /**
     * Receives errors from creating the pool and from calls on it, on the thread that made the
     * call. Default: print to stderr.
     */
    weft_error_fn *on_error WEFT_ZERO_;
    void *error_context WEFT_ZERO_; /**< Passed to `on_error`. */
} weft_pool_desc;

/**
 * Creates a pool, which the caller owns, and starts its workers. On failure, reports the error to
 * the descriptor's `on_error`, leaves no thread running and returns NULL.
 * Where: any thread.
 */
WEFT_API_ weft_pool *weft_pool_create(const weft_pool_desc *desc);

/**
 * Returns how many threads work on a frame, including the calling thread. Returns 1 for NULL, which
 * means only the calling thread, and in the child of a `fork` for a pool that the parent created.
 * Where: any thread.
 */
WEFT_API_ unsigned weft_pool_threads(const weft_pool *pool);

/**
 * Asks every background job to stop, waits until all have run, and releases the pool. The pool is
 * freed once the schedules that use it are destroyed too. NULL does nothing.
 * Where: any thread, but not in one of its jobs.
 */
WEFT_API_ void weft_pool_destroy(weft_pool *pool);

WEFT_END_

#endif
