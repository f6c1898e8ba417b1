/*
 * What the threads of a pool share. Each call of wf_pool_run has a crew to itself, with one seat
 * for each thread: the caller has seat 0, and worker i has seat i of every crew (nesting.h and
 * host.h have the exceptions). Crews last as long as the pool, so any thread may look into any
 * of them at any time.
 *
 * An atomic operation that names no ordering is sequentially consistent, as the protocol of
 * sleeping and waking needs (idle.c). A load that only feeds a compare-and-swap is relaxed.
 *
 * Fields are grouped into cache lines by who writes them, and how often.
 */
#ifndef WF_POOL_STATE_H
#define WF_POOL_STATE_H

#include "scheduler/pool/backlog.h"
#include "scheduler/pool/bell.h"
#include "scheduler/pool/fp_mode.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/pool/lifetime.h"
#include "scheduler/pool/queue.h"
#include "scheduler/pool/shake.h"

#include <pthread.h>

enum {
    WF_CREWS = 16,
    WF_ALL_CREWS = (1 << WF_CREWS) - 1,
    WF_SEATS_PER_WORD = 64,
};
_Static_assert(WEFT_MAX_THREADS <= UINT8_MAX + 1, "steal orders hold seats in bytes");

typedef struct wf_crew {
    /* Only a thread that holds a job may read these three: that keeps the crew as it is. */
    alignas(WF_CACHE_LINE) wf_job_fn *run;
    void *context;
    wf_fp_mode fp_mode;

    weft_pool *pool;
    wf_queue *queues;  /* One for each seat. */
    uint32_t bit;      /* The crew's place in the pool's masks. */
    uint32_t uses;     /* Gives each caller of a shaken pool a stream of its own. */
    atomic_uint width; /* The seats that may run jobs. */
    atomic_uint reach; /* The seats whose queues may hold jobs; at least `width`. */
    atomic_uint home;  /* Its caller's: see nesting.h. */
    /* The bits of the crews that this one is nested in. */
    _Atomic uint32_t enclosing;

    alignas(WF_CACHE_LINE) _Atomic uint32_t mailbox; /* A job for seat 0, or WF_NO_JOB. */
    atomic_bool caller_asleep;
    wf_bell caller_bell;
    atomic_uint helpers; /* The host's tasks that have been asked for, and have not left. */

    /* The jobs that have not ended, plus the credit of every thread. 0 ends the work. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t pending;
} wf_crew;

typedef struct wf_thread {
    alignas(WF_CACHE_LINE) wf_bell bell;
    weft_pool *pool;
    pthread_t handle;
} wf_thread;

typedef struct wf_background {
    alignas(WF_CACHE_LINE) _Atomic uint32_t unended;
    atomic_bool closed;
    wf_bell ended; /* Rings at the end of each job. */
    wf_backlog backlog;
} wf_background;

struct weft_pool {
    unsigned seats;
    unsigned cpus;
    size_t cache_size;
    bool spins;
    bool never_freed;  /* See fork.c. */
    atomic_uint forks; /* Those between the process that made the pool and this one. */
    uint64_t shake;
    wf_thread *threads;    /* By seat; the first is unused. */
    wf_queue *queues;      /* Those of all the crews. */
    uint8_t *steal_orders; /* For each seat, all seats from the nearest, itself, to the farthest. */
    atomic_bool stopping;
    unsigned first_background_seat; /* The workers from here on run background jobs. */
    atomic_uint workers;            /* Those that have been started. */
    pthread_mutex_t starting;       /* For the worker that a pool of one thread starts late. */
    wf_platform platform;
    weft_host host;
    weft_error_fn *on_error;
    void *error_context;
    weft_pool *next; /* In fork.c's list, under its lock. */

    /* Apart from `open`, so that idle workers stay out of a crew while its caller writes to it. */
    alignas(WF_CACHE_LINE) _Atomic uint32_t claimed;
    atomic_size_t holds;

    alignas(WF_CACHE_LINE) _Atomic uint32_t open;

    /* A bit for each worker that sleeps, or is about to, and that nobody has set out to wake. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t asleep[WEFT_MAX_THREADS / WF_SEATS_PER_WORD];

    wf_crew crews[WF_CREWS];
    wf_background background;
};

/* Private to one thread, on its stack. */
struct wf_worker {
    weft_pool *pool;
    wf_crew *crew;
    unsigned seat;
    /* For a thread that visits crews: its home, and the bit of the crew that must enclose them. */
    unsigned home;
    uint32_t scope;
    /* This thread's part of the crew's `pending` that stands for no job. It grows as jobs end, pays
     * for those that the thread submits, and is settled when the thread runs dry. */
    uint64_t credit;
    /* Others may be asleep because this thread was counted on to look for jobs. */
    bool owes_wakes;
    bool stole; /* Its latest job. */
    wf_shaker shaker;
};

/* Relaxed: it changes only while the process has one thread. */
static inline unsigned wf_forks(const weft_pool *pool) {
    return atomic_load_explicit(&pool->forks, memory_order_relaxed);
}

static inline bool wf_is_hosted(const weft_pool *pool) {
    return pool->host.enqueue;
}

static inline bool wf_has_background_job_for(const weft_pool *pool, unsigned seat) {
    return seat >= pool->first_background_seat && wf_backlog_has_queue(&pool->background.backlog);
}

static inline unsigned wf_at_most(unsigned value, unsigned limit) {
    return value < limit ? value : limit;
}

/* Removes the first crew from a mask that is not empty, and returns it. */
static inline wf_crew *wf_next_crew(weft_pool *pool, uint32_t *mask) {
    wf_crew *crew = &pool->crews[__builtin_ctz(*mask)];
    *mask &= *mask - 1;
    return crew;
}

#endif
