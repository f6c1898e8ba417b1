/*
 * How the rest of the library gives work to a pool. The pool knows nothing of the ECS: a job is
 * a number, and means what the function of its work makes of it.
 */
#ifndef WF_JOBS_H
#define WF_JOBS_H

#include <weft/pool.h>

/* One thread's part in one piece of work. It lasts for the job that it is passed to. */
typedef struct wf_worker wf_worker;

/* `seat` is below the work's width and the pool's thread count, and no two jobs of one piece of
 * work hold the same one at once. Seat 0 is the thread that called wf_pool_run. */
typedef void wf_job_fn(void *context, uint32_t job, wf_worker *worker, unsigned seat);

typedef struct wf_work {
    wf_job_fn *run;
    void *context;
    uint32_t first; /* The jobs that are ready at the start. */
    uint32_t count;
    unsigned width; /* The most threads that may take part, the caller included. */
} wf_work;

/* Runs the jobs, and all that they submit, in the caller's floating-point mode. The caller works
 * too, on this work alone. A job may itself call this: the nested work is then part of the job's,
 * so the callers of all enclosing work help with it. Returns false, having run nothing, if the
 * pool has no workers or no room for more work at once. Job numbers are below UINT32_MAX.
 * No job waits while a thread within the width is idle. NULL is a pool with no workers. */
bool wf_pool_run(weft_pool *pool, const wf_work *work);

/* Offers `count` jobs from `first` on, and returns how many of them, from the front, were taken.
 * The rest met a full ring, and are the submitter's to run in place. A range is cut among the
 * seats in the same way each time, so that a job tends to stay with its thread. */
uint32_t wf_submit(wf_worker *worker, uint32_t first, uint32_t count);

/* Hands a job to seat 0. The last one handed over must have started, as it has if this call comes
 * from that job or from one that follows it. */
void wf_submit_to_caller(wf_worker *worker, uint32_t job);

/* Whether the running job was taken from another seat. */
bool wf_job_was_stolen(const wf_worker *worker);

/* Calls `run` once for each index below `count`, and returns when all have ended. Where
 * wf_pool_run would refuse, the caller makes all the calls, in order. */
void wf_pool_for(weft_pool *pool, uint32_t count, unsigned width,
                 void (*run)(void *context, uint32_t index), void *context);

/* How many of the pool's threads the machine can run at once. */
unsigned wf_pool_cpus(const weft_pool *pool);
/* The bytes of the machine's outermost cache, or SIZE_MAX if they are not known. */
size_t wf_pool_cache_size(const weft_pool *pool);
/* The width for short jobs: that many, or all the threads of a shaken pool. */
unsigned wf_pool_full_width(const weft_pool *pool);

/* Whether a host runs it. Each piece of work then has helpers of its own. */
bool wf_pool_is_hosted(const weft_pool *pool);

/* The seed of a shaken pool, or 0. */
uint64_t wf_pool_shake(const weft_pool *pool);

/* Takes a further hold, and lets go of one. The pool ends with the last. */
void wf_pool_retain(weft_pool *pool);
void wf_pool_release(weft_pool *pool);

#endif
