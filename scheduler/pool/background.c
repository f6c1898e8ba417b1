/*
 * Background jobs: the calls of weft/background.h.
 *
 * These jobs are in no job group, so a thread that waits for a group never runs one. The last
 * workers, which narrow work leaves out, run them, and only when no group has a job for them.
 *
 * A waiter reads the event count `ended` before it checks its condition, and each end of a job
 * changes the state before it signals, so no wake-up is lost. A submit increments `unfinished`
 * before it reads `closed`, and the closer sets `closed` before it reads `unfinished`. All four are
 * sequentially consistent, so the submit is refused or the closer waits for it.
 */
#include "scheduler/pool/pool.h"

static void count_end(wf_background *background) {
    /* Releases the job's writes to the closer, and comes before the signal. */
    atomic_fetch_sub(&background->unfinished, 1);
    wf_event_count_signal(&background->ended);
}

static void run_started(weft_pool *pool, weft_job job) {
    wf_background *background = &pool->background;
    wf_job_record *record = wf_background_queue_record(&background->queue, job);
    const wf_fp_mode own_mode = wf_fp_mode_get();
    wf_fp_mode_set(&record->call.fp_mode);
    /* Orders nothing: a thread compares `runner` only with its own id. */
    atomic_store(&record->runner, wf_this_thread());
    record->call.run(pool, job, record->call.context);
    atomic_store(&record->runner, 0);
    wf_fp_mode_set(&own_mode);
    wf_background_queue_end(&background->queue, job);
    count_end(background);
}

static bool run_next(weft_pool *pool) {
    const weft_job job = wf_background_queue_start_next(&pool->background.queue);
    if (job != WEFT_NO_JOB) run_started(pool, job);
    return job != WEFT_NO_JOB;
}

/* The worker need not pass on wakes here: it found no job in any group, and each background job
 * comes with a wake of its own. */
bool wf_background_help(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    if (!wf_has_background_job_for(pool, worker->index)) return false;
    wf_shake(&worker->shaker);
    return run_next(pool);
}

/* The host gets one such task for each job. Each runs the oldest job, whatever the host's order. */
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
    const wf_job_phase phase = wf_background_queue_phase(&pool->background.queue, job);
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
    return wf_background_queue_phase(&pool->background.queue, job) == WF_JOB_ENDED;
}

static weft_job refuse(weft_pool *pool, weft_status status, const char *reason) {
    count_end(&pool->background);
    wf_pool_report(pool, status, "weft_job_submit: %s", reason);
    return WEFT_NO_JOB;
}

/* The job may end before the host has been given its task. An extra count in `unfinished` keeps the
 * pool from closing in between. */
static weft_job add_for_host(weft_pool *pool, const wf_job_call *call) {
    wf_background *background = &pool->background;
    atomic_fetch_add(&background->unfinished, 1);
    const weft_job job = wf_background_queue_add(&background->queue, call);
    if (job != WEFT_NO_JOB)
        pool->host.enqueue(WEFT_HOST_BACKGROUND_GROUP, run_for_host, pool, pool->host.context);
    /* If the host ran a job inside `enqueue` and the job forked, the child has reset the count. */
    if (!wf_pool_forks(pool)) count_end(background);
    return job;
}

static weft_job add_for_workers(weft_pool *pool, const wf_job_call *call) {
    const weft_job job = wf_background_queue_add(&pool->background.queue, call);
    if (job != WEFT_NO_JOB) wf_wake_for_background(pool);
    return job;
}

/* Returns why this child of a fork has no thread for a job, or NULL if it can have one. */
static const char *obstacle_after_fork(const weft_pool *pool) {
    if (!wf_pool_forks(pool)) return NULL;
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
    const uint32_t others = atomic_fetch_add(&background->unfinished, 1);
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

/* An unknown handle counts as ended, so that a loop that polls it stops. */
bool weft_job_ended(const weft_pool *pool, weft_job job) {
    return !is_known(pool, job, __func__) || has_ended(pool, job);
}

weft_status weft_job_wait(weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__)) return WEFT_ERR_INVALID;
    wf_background *background = &pool->background;
    if (has_ended(pool, job)) return WEFT_OK;
    if (wf_background_queue_start(&background->queue, job)) run_started(pool, job);
    for (;;) {
        const uint32_t key = wf_event_count_read(&background->ended);
        if (has_ended(pool, job)) return WEFT_OK;
        if (atomic_load(&wf_background_queue_record(&background->queue, job)->runner) ==
            wf_this_thread())
            break;
        wf_event_count_wait(&background->ended, key);
    }
    wf_pool_report(pool, WEFT_ERR_INVALID,
                   "weft_job_wait: this thread is running the job, which would wait for itself; "
                   "wait from outside it");
    return WEFT_ERR_INVALID;
}

bool weft_job_cancel(weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__) || has_ended(pool, job)) return false;
    if (!wf_background_queue_cancel(&pool->background.queue, job)) return false;
    count_end(&pool->background);
    return true;
}

bool weft_job_should_stop(const weft_pool *pool, weft_job job) {
    if (!is_known(pool, job, __func__)) return false;
    const wf_job_phase phase = wf_background_queue_phase(&pool->background.queue, job);
    return phase == WF_JOB_STOPPING ||
           (phase == WF_JOB_RUNNING && atomic_load(&pool->background.closed));
}

bool wf_background_close(weft_pool *pool) {
    wf_background *background = &pool->background;
    if (wf_background_queue_has_runner(&background->queue, wf_this_thread())) {
        wf_pool_report(pool, WEFT_ERR_INVALID,
                       "weft_pool_destroy: this thread is running one of the pool's jobs, which "
                       "would wait for itself; destroy the pool from outside its jobs");
        return false;
    }
    /* Comes before the read of `unfinished`: see weft_job_submit. */
    atomic_store(&background->closed, true);
    for (;;) {
        const uint32_t key = wf_event_count_read(&background->ended);
        if (run_next(pool)) continue;
        if (atomic_load(&background->unfinished) == 0) break;
        wf_event_count_wait(&background->ended, key);
    }
    /* This comes last, when no job is left that could submit another. */
    if (wf_is_hosted(pool)) pool->host.finish(WEFT_HOST_BACKGROUND_GROUP, pool->host.context);
    return true;
}
