/** @file
 * Background jobs: work that may take longer than a frame, such as pathfinding or loading a file.
 *
 * Systems and jobs may call these functions too. Errors go to the pool's `on_error`, on the calling
 * thread. A handle that did not come from the pool is WEFT_ERR_INVALID. So, in the child of a
 * `fork`, is the handle of a job that had not finished.
 *
 * A job's finishing time and the bits of its handle depend on timing, so a deterministic frame must
 * not depend on either.
 */
#ifndef WEFT_BACKGROUND_H
#define WEFT_BACKGROUND_H

#include <weft/pool.h>

WEFT_BEGIN_

/** A handle to a job in a pool. It need not be released, and stays valid after the job ends. */
typedef uint64_t weft_job;
/** The null job. It behaves as a job that has ended. */
#define WEFT_NO_JOB UINT64_C(0)

/** The most unfinished jobs in one pool. Exceeding it gives WEFT_ERR_LIMIT. */
#define WEFT_MAX_JOBS (1U << 17)

/**
 * A job's function. It runs in the floating-point mode of the thread that submitted it, and must
 * not access a world that is in use.
 */
typedef void weft_job_fn(weft_pool *pool, weft_job job, void *context);

/**
 * Queues a job and returns its handle, or WEFT_NO_JOB on failure. Jobs start in the order of
 * submission. `run` is called exactly once, unless this call fails or weft_job_cancel returns true.
 * `context` must stay valid until the job has ended.
 * Where: any thread.
 */
WEFT_API_ weft_job weft_job_submit(weft_pool *pool, weft_job_fn *run, void *context);

/**
 * Returns whether the job has ended, without blocking; also returns true on failure. Once the job
 * has ended, all its writes are visible to this thread.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_ended(const weft_pool *pool, weft_job job);

/**
 * Blocks until the job has ended. If the job has not started, this thread runs it; it runs no other
 * job. A job that waits for itself gets WEFT_ERR_INVALID.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_job_wait(weft_pool *pool, weft_job job);

/**
 * Cancels a job, without blocking. Returns true if the job had not started: it will never run, and
 * the caller may free its context. Otherwise returns false and, if the job is running, asks it to
 * stop.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_cancel(weft_pool *pool, weft_job job);

/**
 * Returns whether the job is running and has been asked to stop, by weft_job_cancel or
 * weft_pool_destroy.
 * Where: any thread.
 */
WEFT_API_ bool weft_job_should_stop(const weft_pool *pool, weft_job job);

WEFT_END_

#endif
