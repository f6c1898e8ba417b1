/*
 * Background jobs lie in no crew, so a thread that waits for a crew cannot come upon one. They are
 * run by the last workers, which narrow work leaves out, and only when no crew has a job for them.
 */
#include "scheduler/pool/background.h"

#include "scheduler/pool/idle.h"
#include "scheduler/pool/lifetime.h"
#include "scheduler/pool/nesting.h"
#include "scheduler/pool/report.h"

static void count_end(wf_background *background) {
    atomic_fetch_sub(&background->unended, 1);
    wf_bell_ring(&background->ended);
}

static void run_started(weft_pool *pool, weft_job job) {
    wf_background *background = &pool->background;
    wf_job_record *record = wf_backlog_record(&background->backlog, job);
    const wf_fp_mode own_mode = wf_fp_mode_get();
    wf_fp_mode_set(&record->call.fp_mode);
    atomic_store(&record->runner, wf_self());
    record->call.run(pool, job, record->call.context);
    atomic_store(&record->runner, 0);
    wf_fp_mode_set(&own_mode);
    wf_backlog_end(&background->backlog, job);
    count_end(background);
}

static bool run_next(weft_pool *pool) {
    const weft_job job = wf_backlog_start_next(&pool->background.backlog);
    if (job != WEFT_NO_JOB) run_started(pool, job);
    return job != WEFT_NO_JOB;
}

/* It owes no wakes here: it found no job in any crew, and each of these has a wake of its own. */
bool wf_background_help(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    if (!wf_has_background_job_for(pool, worker->seat)) return false;
    wf_shake(&worker->shaker);
    return run_next(pool);
}

/* The host gets one of these for each job. Each runs the oldest, whatever the host's order. */
static void run_for_host(void *pool) {
    run_next(pool);
}

static bool has_pool(const weft_pool *pool, const char *function) {
    if (!pool)
        wf_pool_report(NULL, WEFT_ERR_INVALID,
                       "%s: the pool is NULL; background jobs need one, if only of one thread",
                       function);
    return pool;
}

static bool is_known(const weft_pool *pool, weft_job job, const char *function) {
    if (!has_pool(pool, function)) return false;
    const wf_job_phase phase = wf_backlog_phase(&pool->background.backlog, job);
    if (phase != WF_JOB_UNKNOWN && phase != WF_JOB_LOST) return true;
    wf_pool_report(
        pool, WEFT_ERR_INVALID, "%s: %s", function,
        phase == WF_JOB_LOST
            ? "the job had not ended at the fork, and goes on only in the parent; wait "
              "for it before the fork, or submit it again"
            : "the pool has no such job; pass what weft_job_submit returned for this pool");
    return false;
}

static bool has_ended(const weft_pool *pool, weft_job job) {
    return wf_backlog_phase(&pool->background.backlog, job) == WF_JOB_ENDED;
}

static weft_job refuse(weft_pool *pool, weft_status status, const char *reason) {
    count_end(&pool->background);
    wf_pool_report(pool, status, "weft_job_submit: %s", reason);
    return WEFT_NO_JOB;
}

/* The job may end before the host has been given its task. The pool's end must not come between. */
static weft_job add_for_host(weft_pool *pool, const wf_job_call *call) {
    wf_background *background = &pool->background;
    atomic_fetch_add(&background->unended, 1);
    const weft_job job = wf_backlog_add(&background->backlog, call);
    if (job != WEFT_NO_JOB)
        pool->host.enqueue(WEFT_HOST_BACKGROUND_GROUP, run_for_host, pool, pool->host.context);
    /* If the host ran a job there that forked, the child has counted afresh. */
    if (!wf_forks(pool)) count_end(background);
    return job;
}

static weft_job add_for_workers(weft_pool *pool, const wf_job_call *call) {
    const weft_job job = wf_backlog_add(&pool->background.backlog, call);
    if (job != WEFT_NO_JOB) wf_wake_for_background(pool);
    return job;
}

/* Why the child of a fork has no thread for a job, or NULL. */
static const char *obstacle_after_fork(const weft_pool *pool) {
    if (!wf_forks(pool)) return NULL;
    if (wf_is_hosted(pool))
        return "the host's threads did not survive the fork; make a new pool in the child";
#ifdef WF_THREAD_SANITIZER
    return "ThreadSanitizer ends the child of a fork that starts a thread; submit from the parent";
#else
    return NULL;
#endif
}

weft_job weft_job_submit(weft_pool *pool, weft_job_fn *run, void *context) {
    if (!has_pool(pool, __func__)) return WEFT_NO_JOB;
    wf_background *background = &pool->background;
    /* Counted first: either this sees `closed`, or the closer sees the count. */
    const uint32_t others = atomic_fetch_add(&background->unended, 1);
    if (!run) return refuse(pool, WEFT_ERR_INVALID, "the function is NULL; pass a valid one");
    if (atomic_load(&background->closed))
        return refuse(pool, WEFT_ERR_INVALID,
                      "weft_pool_destroy has been called; destroy the pool later, or have a job "
                      "ask weft_job_should_stop before it submits");
    if (others >= WEFT_MAX_JOBS)
        return refuse(pool, WEFT_ERR_LIMIT,
                      "WEFT_MAX_JOBS jobs have yet to end; wait for some, or cancel them");
    const char *obstacle = obstacle_after_fork(pool);
    if (obstacle) return refuse(pool, WEFT_ERR_OS, obstacle);
    if (!wf_ensure_worker(pool))
        return refuse(pool, WEFT_ERR_OS,
                      "cannot start a thread; raise the limits on threads and address space");
    const wf_job_call call = {run, context, wf_fp_mode_get()};
    const weft_job job = (wf_is_hosted(pool) ? add_for_host : add_for_workers)(pool, &call);
    if (job != WEFT_NO_JOB) return job;
    return refuse(pool, WEFT_ERR_NO_MEMORY, "out of memory; free some and try again");
}

/* A handle that is not known will never end, but a loop that polls it should. */
bool weft_job_ended(const weft_pool *pool, weft_job job) {
    return !is_known(pool, job, __func__) || has_ended(pool, job);
}

weft_status weft_job_wait(weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__)) return WEFT_ERR_INVALID;
    wf_background *background = &pool->background;
    if (has_ended(pool, job)) return WEFT_OK;
    if (wf_backlog_start(&background->backlog, job)) run_started(pool, job);
    for (;;) {
        const uint32_t ticket = wf_bell_ticket(&background->ended);
        if (has_ended(pool, job)) return WEFT_OK;
        if (atomic_load(&wf_backlog_record(&background->backlog, job)->runner) == wf_self()) break;
        wf_bell_wait(&background->ended, ticket);
    }
    wf_pool_report(pool, WEFT_ERR_INVALID,
                   "weft_job_wait: this thread is running the job, which would wait for itself; "
                   "wait from outside it");
    return WEFT_ERR_INVALID;
}

bool weft_job_cancel(weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__) || has_ended(pool, job)) return false;
    if (!wf_backlog_cancel(&pool->background.backlog, job)) return false;
    count_end(&pool->background);
    return true;
}

bool weft_job_should_stop(const weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__)) return false;
    const wf_job_phase phase = wf_backlog_phase(&pool->background.backlog, job);
    return phase == WF_JOB_STOPPING ||
           (phase == WF_JOB_RUNNING && atomic_load(&pool->background.closed));
}

bool wf_background_close(weft_pool *pool) {
    wf_background *background = &pool->background;
    if (wf_backlog_has_runner(&background->backlog, wf_self())) {
        wf_pool_report(pool, WEFT_ERR_INVALID,
                       "weft_pool_destroy: this thread is running one of the pool's jobs, which "
                       "would wait for itself; destroy the pool from outside its jobs");
        return false;
    }
    atomic_store(&background->closed, true);
    for (;;) {
        const uint32_t ticket = wf_bell_ticket(&background->ended);
        if (run_next(pool)) continue;
        if (atomic_load(&background->unended) == 0) break;
        wf_bell_wait(&background->ended, ticket);
    }
    /* Only now, when no job is left to submit another. */
    if (wf_is_hosted(pool)) pool->host.finish(WEFT_HOST_BACKGROUND_GROUP, pool->host.context);
    return true;
}
