/*
 * The records of a pool's background jobs, and the queue of those that have yet to start.
 *
 * Records last as long as the pool, and each counts its uses, so a handle can be checked at any
 * time. One atomic word holds that count and the record's state. Adding a job, and every change of
 * state, waits for no lock. Only the threads that come for a job to run share one.
 */
#ifndef WF_POOL_BACKLOG_H
#define WF_POOL_BACKLOG_H

#include "scheduler/pool/fp_mode.h"

#include <weft/background.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    WF_RECORDS_PER_PAGE = 256,
    /* Twice the limit, since up to half may stand for jobs that left the queue out of turn. */
    WF_MOST_RECORDS = 2 * WEFT_MAX_JOBS,
};

typedef struct wf_job_call {
    weft_job_fn *run;
    void *context;
    wf_fp_mode fp_mode;
} wf_job_call;

typedef struct wf_job_record {
    _Atomic uint64_t state;
    _Atomic uintptr_t runner; /* The thread that is running the job, or 0. */
    _Atomic uint32_t next;    /* In whichever list holds the record. */
    wf_job_call call;         /* For the thread that starts the job. */
} wf_job_record;

/* Records are numbered from 1, and 0 ends a list. */
typedef struct wf_backlog {
    void *(*allocate)(size_t alignment, size_t size);
    _Atomic(wf_job_record *) pages[WF_MOST_RECORDS / WF_RECORDS_PER_PAGE];
    uint64_t first_use; /* Records count their uses from here, which differs from pool to pool. */
    _Atomic uint32_t made;
    _Atomic uint64_t spare; /* A stack. The high half counts its changes, against ABA. */

    _Atomic uint32_t arrivals; /* The back of the queue, newest first. */
    pthread_mutex_t lock;      /* Guards `front`, and the links from it. */
    uint32_t front;            /* Oldest first. */
    /* These follow the queue by a moment, and so may dip below 0. */
    _Atomic int32_t queued;
    _Atomic int32_t husks; /* Still queued, though their jobs were cancelled or run by a waiter. */
} wf_backlog;

typedef enum wf_job_phase {
    WF_JOB_UNKNOWN, /* No job of this backlog ever had the handle. */
    WF_JOB_WAITING,
    WF_JOB_RUNNING,
    WF_JOB_STOPPING, /* Running, and asked to stop. */
    WF_JOB_ENDED,
    WF_JOB_LOST, /* It had not ended when the process forked, and this is the child. */
} wf_job_phase;

/* `backlog` is all zero. */
void wf_backlog_init(wf_backlog *backlog, void *(*allocate)(size_t alignment, size_t size));
void wf_backlog_free(wf_backlog *backlog);

/* Returns WEFT_NO_JOB if there is no memory. */
weft_job wf_backlog_add(wf_backlog *backlog, const wf_job_call *call);

/* Sequentially consistent with wf_backlog_add. It may count jobs that need no running. */
static inline bool wf_backlog_has_queue(const wf_backlog *backlog) {
    return atomic_load(&backlog->queued) > 0;
}

wf_job_phase wf_backlog_phase(const wf_backlog *backlog, weft_job job);

/* The rest take only handles that are known, and not WEFT_NO_JOB. */
wf_job_record *wf_backlog_record(const wf_backlog *backlog, weft_job job);

/* These two make a waiting job this thread's to run: the oldest, if any, or the one named. */
weft_job wf_backlog_start_next(wf_backlog *backlog);
bool wf_backlog_start(wf_backlog *backlog, weft_job job);
void wf_backlog_end(wf_backlog *backlog, weft_job job);

/* Ends a waiting job and returns true, or marks a running one. */
bool wf_backlog_cancel(wf_backlog *backlog, weft_job job);

/* For the child of a fork, whose only thread is `thread`. Every job that has not ended is lost, but
 * for those that this thread is running. Returns how many those are. */
uint32_t wf_backlog_after_fork(wf_backlog *backlog, uintptr_t thread);

/* Whether `thread` is the runner of any record. */
bool wf_backlog_has_runner(const wf_backlog *backlog, uintptr_t thread);

#endif
