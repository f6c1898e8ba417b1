/** @file
 * Worker threads.
 *
 * Any number of schedules, worlds and calling threads may share one pool. In the child of a `fork`
 * it is a pool of one thread, and the jobs that had not ended are the parent's alone.
 */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <weft/base.h>

WEFT_BEGIN_

/** A piece of Weft's work, for the host to call once with its `data`. */
typedef void weft_host_task_fn(void *data);

/** How many groups of tasks a host must keep apart. They are numbered from 0. */
#define WEFT_HOST_GROUPS 17
/** The host's group that holds background jobs. The others hold frames' work. */
#define WEFT_HOST_BACKGROUND_GROUP (WEFT_HOST_GROUPS - 1)

/**
 * The host's job system. Set both functions or neither. Weft calls them from any thread, several at
 * once, and from within its tasks, but never both at once for one group. See docs/pools.md.
 */
typedef struct weft_host {
    /** Has `task` run once: on any thread, in any order, and at once or as late as in `finish`. */
    void (*enqueue)(unsigned group, weft_host_task_fn *task, void *data, void *context) WEFT_ZERO_;
    /** Returns, on the same thread, when all the tasks of the group have returned. */
    void (*finish)(unsigned group, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to both. It must last until the pool ends. */
} weft_host;

/** For weft_pool_create. */
typedef struct weft_pool_desc {
    /** The caller included. 0: the physical cores that the process may use, within its quota. */
    unsigned threads WEFT_ZERO_;
    /** Binds each worker to a core that the process may use. The caller is left as it is. */
    bool pin WEFT_ZERO_;
    /** Idle threads sleep at once, where they would first spin for a tenth of a millisecond. */
    bool no_spin WEFT_ZERO_;
    /**
     * For tests. A seed other than 0 perturbs the order of jobs, stealing and delays, and has even
     * the smallest frame shared out, so that a few cores meet the interleavings of many.
     */
    uint64_t shake WEFT_ZERO_;
    /** How many workers may run background jobs. 0: half of `threads`, and at least one. */
    unsigned background_threads WEFT_ZERO_;
    /**
     * If set, Weft starts no thread, and `threads` is the most that work on one frame. `pin` and
     * `background_threads` are then the host's business, and are refused.
     */
    weft_host host WEFT_ZERO_;
    /**
     * Told why the pool could not be made, or why a call on it failed, on the thread that made the
     * call. By default that goes to stderr.
     */
    weft_error_fn *on_error WEFT_ZERO_;
    void *error_context WEFT_ZERO_; /**< Handed to `on_error`. */
} weft_pool_desc;

/**
 * Starts the workers of a pool, which the caller owns. On failure it returns NULL, leaves no thread
 * behind, and tells the descriptor's `on_error` why.
 * Where: any thread.
 */
WEFT_API_ weft_pool *weft_pool_create(const weft_pool_desc *desc);

/**
 * How many threads work on a frame, the caller included. It is 1 for NULL, which is the caller
 * alone, and in the child of a `fork` for a pool that the parent made.
 * Where: any thread.
 */
WEFT_API_ unsigned weft_pool_threads(const weft_pool *pool);

/**
 * Asks every background job to stop, and waits until all have run. Then lets go of the pool, which
 * ends when its schedules have gone too. NULL does nothing.
 * Where: any thread, but not in one of its jobs.
 */
WEFT_API_ void weft_pool_destroy(weft_pool *pool);

WEFT_END_

#endif
