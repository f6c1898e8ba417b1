/* Going to sleep and waking, such that no job waits while a thread that could run it sleeps. */
#ifndef WF_POOL_IDLE_H
#define WF_POOL_IDLE_H

#include "scheduler/pool/state.h"

/* These return when there may be a job for the thread, or its work or its pool has ended. */
void wf_idle_worker(wf_worker *worker);
void wf_idle_caller(wf_worker *caller);

/* Spins only. Returns whether there may be a job for the helper, or its work has ended. */
bool wf_idle_helper(wf_worker *helper);

/* Stops counting once there are `enough`. */
uint64_t wf_waiting_jobs(const wf_crew *crew, uint64_t enough);

/* Whether a job waits in the crew, and the visitor's scope and seat let it run it. */
bool wf_has_job_for_visitor(const wf_crew *crew, const wf_worker *visitor);

/* To follow the queueing of `jobs` jobs in the waker's crew. */
void wf_wake_for(wf_worker *waker, uint64_t jobs);

/* To follow the queueing of a background job. */
void wf_wake_for_background(weft_pool *pool);

/* Returns whether the caller was asleep. */
bool wf_wake_caller(wf_crew *crew);

/* Wakes threads for the jobs that wait in any crew: the debt of `owes_wakes`. */
void wf_pass_on_wakes(wf_worker *waker);

/* Makes every worker leave its loop. */
void wf_stop_workers(weft_pool *pool);

#endif
