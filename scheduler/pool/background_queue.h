/* The records of a pool's background jobs, and the queue of those that have yet to start. */
#ifndef WF_POOL_BACKGROUND_QUEUE_H
#define WF_POOL_BACKGROUND_QUEUE_H

#include "scheduler/pool/fp_mode.h"

#include <weft/background.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    WF_RECORDS_PER_PAGE = 256,
    /* Twice the limit on jobs, since up to half the records may be withdrawn but queued. */
    WF_MAX_RECORDS = 2 * WEFT_MAX_JOBS,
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
    wf_job_call call;         /* Only the thread that starts the job reads it. */
} wf_job_record;

/* Records are numbered from 1, and 0 ends a list. */
typedef struct wf_background_queue {
    void *(*allocate)(size_t alignment, size_t size);
    _Atomic(wf_job_record *) pages[WF_MAX_RECORDS / WF_RECORDS_PER_PAGE];
    uint64_t first_generation; /* Each record's first. It differs from pool to pool. */
    _Atomic uint32_t record_count;
    _Atomic uint64_t free_list; /* A stack. The high half counts its changes, against ABA. */

    _Atomic uint32_t incoming; /* The back of the queue, newest first. */
    pthread_mutex_t lock;      /* Guards `front`, and the links from it. */
    uint32_t front;            /* Oldest first. */
    /* These counts lag behind the queue, and so may briefly be negative. */
    _Atomic int32_t queued;
    _Atomic int32_t withdrawn; /* Still queued, but cancelled or started by a waiter. */
} wf_background_queue;

typedef enum wf_job_phase {
    WF_JOB_UNKNOWN, /* No job of this queue ever had the handle. */
    WF_JOB_WAITING,
    WF_JOB_RUNNING,
    WF_JOB_STOPPING, /* Running, and asked to stop. */
    WF_JOB_ENDED,
    WF_JOB_LOST, /* It had not ended when the process forked, and this is the child. */
} wf_job_phase;

/* `queue` must be all zero. */
void wf_background_queue_init(wf_background_queue *queue,
                              void *(*allocate)(size_t alignment, size_t size));
void wf_background_queue_free(wf_background_queue *queue);

/* Returns WEFT_NO_JOB if there is no memory. */
weft_job wf_background_queue_add(wf_background_queue *queue, const wf_job_call *call);

/* Sequentially consistent with wf_background_queue_add, for idle.c. Withdrawn jobs count too. */
static inline bool wf_background_queue_has_jobs(const wf_background_queue *queue) {
    return atomic_load(&queue->queued) > 0;
}

wf_job_phase wf_background_queue_phase(const wf_background_queue *queue, weft_job job);

/* This and the following functions take only known handles, and not WEFT_NO_JOB. */
wf_job_record *wf_background_queue_record(const wf_background_queue *queue, weft_job job);

/* These two start a waiting job, which this thread must then run and end: the oldest, if there is
 * one, or the one named. */
weft_job wf_background_queue_start_next(wf_background_queue *queue);
bool wf_background_queue_start(wf_background_queue *queue, weft_job job);
void wf_background_queue_end(wf_background_queue *queue, weft_job job);

/* Ends a waiting job and returns true, or asks a running one to stop. */
bool wf_background_queue_cancel(wf_background_queue *queue, weft_job job);

/* For the child of a fork, whose only thread is `thread`. Every job that has not ended is lost,
 * except those that this thread is running. Returns how many those are. */
uint32_t wf_background_queue_after_fork(wf_background_queue *queue, uintptr_t thread);

/* Whether `thread` is the runner of any record. */
bool wf_background_queue_has_runner(const wf_background_queue *queue, uintptr_t thread);

#endif
