/*
 * The state that a pool's threads share, and the functions that the pool's files call in each
 * other. The rest of the library uses jobs.h.
 *
 * Each call of wf_pool_run claims a job group, which has one queue for each worker index. The
 * caller has index 0, and worker i has index i in every group, except in nested work (job_group.c)
 * and on a host's job system (host.c). Groups last as long as the pool, so any thread may read the
 * atomics of any group at any time.
 *
 * In this folder, an atomic operation that names no ordering is sequentially consistent, as
 * sleeping and waking need (idle.c). A load that only feeds a compare-and-swap is relaxed. Members
 * are grouped into cache lines by who writes them, and how often.
 */
#ifndef WF_POOL_POOL_H
#define WF_POOL_POOL_H

#include "scheduler/pool/background_queue.h"
#include "scheduler/pool/event_count.h"
#include "scheduler/pool/fp_mode.h"
#include "scheduler/pool/hints.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/pool/queue.h"
#include "scheduler/pool/shake.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
    WF_JOB_GROUPS = 16,
    WF_ALL_JOB_GROUPS = (1 << WF_JOB_GROUPS) - 1,
    WF_WORKERS_PER_WORD = 64,
};
_Static_assert(WEFT_MAX_THREADS <= UINT8_MAX + 1, "steal orders hold worker indices in bytes");

typedef struct wf_job_group {
    /* Only a thread that holds a job may read these three: the job keeps the group from reuse. */
    alignas(WF_CACHE_LINE) wf_job_fn *run;
    void *context;
    wf_fp_mode fp_mode;

    weft_pool *pool;
    wf_queue *queues;              /* By worker index. */
    uint32_t bit;                  /* The group's bit in masks of groups. */
    uint32_t times_opened;         /* Gives each caller of a shaken pool its own random stream. */
    atomic_uint width;             /* Workers with a lower index may run jobs. */
    atomic_uint queues_in_use;     /* Queues with a lower index may hold jobs. At least `width`. */
    atomic_uint caller_root_index; /* See job_group.c. */
    _Atomic uint32_t enclosing;    /* The mask of the groups that this one is nested in. */

    alignas(WF_CACHE_LINE) _Atomic uint32_t mailbox; /* A job for the caller, or WF_NO_JOB. */
    atomic_bool caller_asleep;
    wf_event_count caller_wakeup;
    atomic_uint helpers; /* The helper tasks that were requested from the host and have not left. */

    /* The jobs that have not ended, plus the credit of every thread. The work ends at 0. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t pending;

    wf_hints hints; /* Kept only if `uses_hints`. */
} wf_job_group;

typedef struct wf_thread {
    alignas(WF_CACHE_LINE) wf_event_count wakeup;
    weft_pool *pool;
    pthread_t handle;
} wf_thread;

typedef struct wf_background {
    alignas(WF_CACHE_LINE) _Atomic uint32_t unfinished; /* Jobs, and submits in progress. */
    atomic_bool closed;                                 /* Set by weft_pool_destroy. */
    wf_event_count ended; /* Signalled each time `unfinished` falls. */
    wf_background_queue queue;
} wf_background;

/* What a pool takes from the operating system. Tests replace it to make it fail on demand. */
typedef struct wf_platform {
    void *(*allocate)(size_t alignment, size_t size); /* As aligned_alloc. */
    int (*start_thread)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    const char *root; /* As for wf_cpu_quota. */
} wf_platform;

struct weft_pool {
    unsigned thread_count; /* The caller included. */
    unsigned cpus;
    size_t cache_size;
    bool spins;
    bool uses_hints;
    bool never_freed;  /* See fork.c. */
    atomic_uint forks; /* How many lie between the process that made the pool and this one. */
    uint64_t shake;
    wf_thread *threads;    /* By worker index; the first is unused. */
    wf_queue *queues;      /* Those of all the groups. */
    uint8_t *steal_orders; /* For each worker index, the row that wf_topology_steal_order gives. */
    atomic_bool stopping;
    unsigned first_background_worker; /* Workers from this index on run background jobs. */
    atomic_uint workers;              /* How many have been started. */
    pthread_mutex_t starting;         /* Guards the late start of a worker in wf_ensure_worker. */
    wf_platform platform;
    weft_host host;
    weft_error_fn *on_error;
    void *error_context;
    weft_pool *next; /* In fork.c's list, under its lock. */

    /* The mask of the groups that have a caller. It is separate from `open`, so that idle workers
     * stay out of a group while its caller sets it up. */
    alignas(WF_CACHE_LINE) _Atomic uint32_t claimed;
    atomic_size_t references;

    /* The mask of the groups whose jobs may be run. */
    alignas(WF_CACHE_LINE) _Atomic uint32_t open;

    /* A bit for each worker that sleeps, or is about to, and that no thread has begun to wake. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t asleep[WEFT_MAX_THREADS / WF_WORKERS_PER_WORD];

    wf_job_group groups[WF_JOB_GROUPS];
    wf_background background;
};

/* Private to one thread, on its stack. The thread may be a worker, a caller or a host's helper. */
struct wf_worker {
    weft_pool *pool;
    wf_job_group *group;
    unsigned index; /* Its worker index in `group`. */
    /* These two are for helping with nested work. See job_group.c. */
    unsigned root_index;
    uint32_t scope; /* The bit of the group that the work must be nested in. */
    /* This thread's part of the group's `pending` that stands for no job. It grows as jobs end,
     * shrinks as the thread submits others, and is subtracted when the thread finds no more. */
    uint64_t credit;
    /* Other threads may be asleep only because this one was expected to wake them. See idle.c. */
    bool owes_wakes;
    bool stole;          /* Its latest job came from another worker's queue. */
    bool about_to_sleep; /* So it must check every queue, whatever the hints say. */
    wf_shaker shaker;
};

static inline uintptr_t wf_this_thread(void) {
    return (uintptr_t)pthread_self();
}

static inline unsigned wf_at_most(unsigned value, unsigned limit) {
    return value < limit ? value : limit;
}

/* Relaxed: the count changes only while the process has one thread. */
static inline unsigned wf_pool_forks(const weft_pool *pool) {
    return atomic_load_explicit(&pool->forks, memory_order_relaxed);
}

static inline bool wf_is_hosted(const weft_pool *pool) {
    return pool->host.enqueue;
}

static inline bool wf_has_background_job_for(const weft_pool *pool, unsigned index) {
    return index >= pool->first_background_worker &&
           wf_background_queue_has_jobs(&pool->background.queue);
}

/* Removes the lowest bit from a mask, and returns its group. */
static inline wf_job_group *wf_next_group(weft_pool *pool, uint32_t *mask) {
    WF_ASSERT(*mask);
    wf_job_group *group = &pool->groups[__builtin_ctz(*mask)];
    *mask &= *mask - 1;
    return group;
}

/* Maps a root index to the worker index in `group`. The map is a swap, so it is its own inverse. */
static inline unsigned wf_index_in(const wf_job_group *group, unsigned root_index) {
    /* Relaxed: `open` and `pending` publish it. See `nest` in job_group.c. */
    const unsigned caller_root_index =
        atomic_load_explicit(&group->caller_root_index, memory_order_relaxed);
    if (root_index == caller_root_index) return 0;
    return root_index == 0 ? caller_root_index : root_index;
}

static inline uint32_t wf_enclosing_groups(const wf_job_group *group) {
    /* Relaxed: `open` and `pending` publish it too. */
    return atomic_load_explicit(&group->enclosing, memory_order_relaxed);
}

static inline bool wf_in_scope(const wf_job_group *group, uint32_t scope) {
    return wf_enclosing_groups(group) & scope;
}

/* pool.c */

weft_pool *wf_pool_create_on(const wf_platform *platform, const weft_pool_desc *desc);

/* Starts a worker for a background job if the pool has none and no host. False if that fails. */
bool wf_ensure_worker(weft_pool *pool);

/* Passes an error to the pool's `on_error`, or to stderr if that or `pool` is NULL. */
__attribute__((cold, format(printf, 3, 4))) void
wf_pool_report(const weft_pool *pool, weft_status status, const char *format, ...);

/* job_group.c */

/* Claims a group, queues the first jobs and lets workers in. NULL if all groups are in use. */
wf_job_group *wf_job_group_open(weft_pool *pool, const wf_work *work);

/* Runs the group's jobs until there are none to take, and returns whether it took any. It never
 * waits. The group may have closed, or opened again for other work. */
bool wf_job_group_help(wf_worker *worker, wf_job_group *group);

/* The same for the first group that is nested in `outer->scope` and has a job for this thread. */
bool wf_help_nested_groups(wf_worker *outer);

/* Whether this thread is the caller of any group, or is running a job of one. */
bool wf_in_any_job_group(weft_pool *pool);

/* idle.c */

/* These return when there may be a job for the thread, or its work or its pool has ended. */
void wf_idle_worker(wf_worker *worker);
void wf_idle_caller(wf_worker *caller);

/* Only spins. Returns whether there may be a job for the helper, or its work has ended. */
bool wf_idle_helper(wf_worker *helper);

/* Counts the jobs in the group's queues, and stops once it has found `enough`. */
uint64_t wf_waiting_jobs(const wf_job_group *group, uint64_t enough);

/* Whether the group is nested in `outer->scope`, and has a job and an index for this thread. */
bool wf_has_nested_job(const wf_job_group *group, const wf_worker *outer);

/* Must follow the queueing of `jobs` jobs in the waker's group. */
void wf_wake_for(wf_worker *waker, uint64_t jobs);

/* Must follow the queueing of a background job. */
void wf_wake_for_background(weft_pool *pool);

/* Returns whether the caller was asleep. */
bool wf_wake_caller(wf_job_group *group);

/* Wakes threads for the jobs that wait in any group or in the background. Clears `owes_wakes`. */
void wf_pass_on_wakes(wf_worker *waker);

/* Makes every worker leave its loop. */
void wf_stop_workers(weft_pool *pool);

/* host.c */

/* Asks the host for one helper for each of `jobs` jobs, within the group's width. This thread must
 * be the group's caller or hold a job or a credit in it, so that wf_host_finish comes later. */
void wf_host_request_helpers(weft_pool *pool, wf_job_group *group, uint64_t jobs);

/* For the caller, once nothing is pending. Returns when the last helper has left. */
void wf_host_finish(weft_pool *pool, const wf_job_group *group);

/* A thread other than the caller claims any free worker index. The first two return 0 for none. */
unsigned wf_host_free_index(const wf_job_group *group);
unsigned wf_host_claim_index(wf_job_group *group);
void wf_host_release_index(wf_job_group *group, unsigned index);

/* background.c */

/* Runs one background job, for a worker that found no other job. Returns whether there was one. */
bool wf_background_help(wf_worker *worker);

/* Refuses further jobs, asks all to stop, and returns when they have ended. If this thread is
 * running one, it reports an error and returns false instead. */
bool wf_background_close(weft_pool *pool);

/* fork.c */

/* 0, or the errno value with which registering the fork handlers failed. */
int wf_fork_setup_error(void);

/* A pool is listed from when it is complete until it is freed. Removing another does nothing. */
void wf_fork_list_add(weft_pool *pool);
void wf_fork_list_remove(const weft_pool *pool);

#endif
