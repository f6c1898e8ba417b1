/** @file
 * Jobs that outlast a frame, such as finding a path or loading a file.
 *
 * Systems and jobs may make these calls too. Errors go to the pool's `on_error`, on the thread that
 * made the call; a handle that the pool never gave is WEFT_ERR_INVALID, and so in the child of a
 * `fork` is that of a job which had not ended. When a job ends depends on
 * timing, and so do the bits of its handle: a frame that must be reproducible depends on neither.
 */
#ifndef WEFT_BACKGROUND_H
#define WEFT_BACKGROUND_H

#include <weft/pool.h>

WEFT_BEGIN_

/** Names a job within its pool. It needs no release, and stays valid after the job has ended. */
typedef uint64_t weft_job;
/** Counts as a job that has ended. */
#define WEFT_NO_JOB UINT64_C(0)

/** Jobs of one pool that have not ended. Passing it gives WEFT_ERR_LIMIT. */
#define WEFT_MAX_JOBS (1U << 17)

/**
 * A job's work. It runs in its submitter's floating-point mode, and must not touch a world that is
 * in use.
 */
typedef void weft_job_fn(weft_pool *pool, weft_job job, void *context);

/**
 * Queues a job; jobs start in the order of their submission. `run` is called exactly once, unless
 * weft_job_cancel returns true or this call fails and returns WEFT_NO_JOB. `context` must last
 * until the job has ended.
 * Where: any thread.
 */
WEFT_API_ weft_job weft_job_submit(weft_pool *pool, weft_job_fn *run, void *context);

/**
 * Whether the job has ended; true on failure too. If it has, this thread sees all that it wrote. It
 * never blocks.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_ended(const weft_pool *pool, weft_job job);

/**
 * Returns when the job has ended. If it has yet to start, this thread runs it, and no other job. A
 * job that waits for itself gets WEFT_ERR_INVALID.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_job_wait(weft_pool *pool, weft_job job);

/**
 * Ends a job that has yet to start, and returns true: it is never called, and its context is the
 * caller's again. Otherwise returns false, and asks a job that is running to stop. It never blocks.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_cancel(weft_pool *pool, weft_job job);

/**
 * Whether the job is running, and weft_job_cancel or weft_pool_destroy has asked it to stop.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_should_stop(const weft_pool *pool, weft_job job);

WEFT_END_

#endif
