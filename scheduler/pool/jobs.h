/*
 * How the rest of the library gives work to a pool. The pool knows nothing of the ECS: a job is a
 * number, which the work's function interprets.
 */
#ifndef WF_POOL_JOBS_H
#define WF_POOL_JOBS_H

#include <weft/pool.h>

/* One thread's state within one piece of work. It is valid during the job that it is passed to. */
typedef struct wf_worker wf_worker;

/* `worker_index` is below the work's width and the pool's thread count, and no two threads use the
 * same one in one piece of work at once. Index 0 is the thread that called wf_pool_run. */
typedef void wf_job_fn(void *context, uint32_t job, wf_worker *worker, unsigned worker_index);

typedef struct wf_work {
    wf_job_fn *run;
    void *context;
    uint32_t first; /* `count` jobs from `first` on are ready at the start. */
    uint32_t count;
    unsigned width; /* The most threads that may take part, the caller included. */
} wf_work;

/*
 * Runs the jobs, and all that they submit, in the caller's floating-point mode. No job waits while
 * a thread within the width is idle. Job numbers are below UINT32_MAX.
 *
 * The caller runs jobs too, but only of this work. A job may itself call wf_pool_run: the nested
 * work is then part of the job's, so the callers of all enclosing work help with it.
 *
 * Returns false, having run nothing, if the pool has no workers or no room for more work at once.
 * NULL is a pool with no workers.
 */
bool wf_pool_run(weft_pool *pool, const wf_work *work);

/* Queues `count` jobs from `first` on, and returns how many of them, from the front, were accepted.
 * The rest met a full queue, and the submitter must run them itself. */
uint32_t wf_submit(wf_worker *worker, uint32_t first, uint32_t count);

/* Queues a job that only the work's caller may run. The previous such job must have started, as it
 * has if this call comes from that job or from one that depends on it. */
void wf_submit_to_caller(wf_worker *worker, uint32_t job);

/* Whether the running job was taken from another worker's queue. */
bool wf_job_was_stolen(const wf_worker *worker);

/* How many of the pool's threads the machine can run at once. */
unsigned wf_pool_cpus(const weft_pool *pool);

/* The bytes of the machine's outermost cache, or SIZE_MAX if they are not known. */
size_t wf_pool_cache_size(const weft_pool *pool);

/* The width to use for short jobs: wf_pool_cpus, or all the threads of a shaken pool. */
unsigned wf_pool_full_width(const weft_pool *pool);

/* Whether the pool runs on a host's job system. Each piece of work then has its own helper tasks.
 */
bool wf_pool_is_hosted(const weft_pool *pool);

/* The seed of a shaken pool, or 0. */
uint64_t wf_pool_shake(const weft_pool *pool);

/* Add and drop a reference. The pool is freed with the last one. */
void wf_pool_retain(weft_pool *pool);
void wf_pool_release(weft_pool *pool);

/*
 * A range of `count` jobs is cut into one slice for each of the first `width` workers, in the same
 * way each time, so that a job tends to stay with its thread. Each worker runs its slice from the
 * front. Offsets count from the start of the range.
 */

typedef struct wf_slice {
    unsigned worker_index;
    unsigned slices; /* How many the whole range has. */
    uint32_t first;
    uint32_t end;
} wf_slice;

static inline uint32_t wf_slice_start(uint32_t count, unsigned worker_index, unsigned slices) {
    return (uint32_t)((uint64_t)count * worker_index / slices);
}

static inline wf_slice wf_slice_around(uint32_t offset, uint32_t count, unsigned width) {
    const unsigned slices = count < width ? count : width;
    const unsigned index = (unsigned)((((uint64_t)offset + 1) * slices - 1) / count);
    return (wf_slice){index, slices, wf_slice_start(count, index, slices),
                      wf_slice_start(count, index + 1, slices)};
}

/* How many jobs start before the one at `offset`, if the workers take one each in turn. */
static inline uint64_t wf_turn_of(uint32_t offset, uint32_t count, unsigned width) {
    const wf_slice slice = wf_slice_around(offset, count, width);
    return (uint64_t)(offset - slice.first) * slice.slices + slice.worker_index;
}

/* The offset that is as far from the end of its slice as `offset` is from the start. */
static inline uint32_t wf_mirror_of(uint32_t offset, uint32_t count, unsigned width) {
    const wf_slice slice = wf_slice_around(offset, count, width);
    return slice.end - 1 - (offset - slice.first);
}

#endif
