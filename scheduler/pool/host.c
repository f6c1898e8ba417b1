/*
 * Job groups on a host's job system, where helpers take the place of workers.
 *
 * A helper is a task of the host's that works for one group. It never sleeps: when jobs run out it
 * spins for a moment and returns, and whoever queues more requests another. The caller can run
 * every job itself, so the work ends whenever and wherever the host runs the helpers.
 *
 * A helper that leaves releases its worker index, decrements `helpers`, and then checks for jobs
 * once more. A thread that queues a job reads `helpers` afterwards. All of that is sequentially
 * consistent, so the helper sees the job, or the other thread sees room for a new helper.
 */
#include "scheduler/pool/pool.h"

_Static_assert(WF_JOB_GROUPS == WEFT_HOST_BACKGROUND_GROUP,
               "each job group is one of the host's groups");

unsigned wf_host_free_index(const wf_job_group *group) {
    const unsigned width = atomic_load(&group->width);
    for (unsigned index = 1; index < width; index++)
        if (!atomic_load(&group->queues[index].index_claimed)) return index;
    return 0;
}

/* The exchange acquires what the store in wf_host_release_index releases: the index's ring, and all
 * that jobs keep by worker index, pass from one thread to the next. */
unsigned wf_host_claim_index(wf_job_group *group) {
    unsigned index = wf_host_free_index(group);
    while (index && atomic_exchange(&group->queues[index].index_claimed, true))
        index = wf_host_free_index(group);
    return index;
}

void wf_host_release_index(wf_job_group *group, unsigned index) {
    atomic_store(&group->queues[index].index_claimed, false);
}

/* Counts one more helper, if the width has room for it. */
static bool reserve_helper(wf_job_group *group) {
    const unsigned most = atomic_load(&group->width) - 1;
    unsigned helpers = atomic_load(&group->helpers);
    while (helpers < most)
        if (atomic_compare_exchange_weak(&group->helpers, &helpers, helpers + 1)) return true;
    return false;
}

static void run_jobs_as_helper(wf_job_group *group) {
    weft_pool *pool = group->pool;
    const unsigned index = wf_host_claim_index(group);
    if (!index) return;
    wf_worker helper = {
        .pool = pool,
        .index = index,
        .scope = group->bit,
        .shaker = wf_shaker_make(pool->shake,
                                 (uint64_t)group->times_opened << 32 | group->bit << 8 | index),
    };
    const wf_fp_mode own_mode = wf_fp_mode_get();
    while (atomic_load(&group->pending) != 0)
        if (!wf_job_group_help(&helper, group) && !wf_help_nested_groups(&helper) &&
            !wf_idle_helper(&helper))
            break;
    wf_fp_mode_set(&own_mode);
    wf_shake(&helper.shaker);
    wf_host_release_index(group, index);
}

/* A host may run a task inside `enqueue`, or on a thread that waits in `finish`. If that thread is
 * already in a group, the helper's jobs would run in the middle of another job, so it does nothing.
 */
static void helper_task(void *data) {
    wf_job_group *group = data;
    const bool may_help = !wf_in_any_job_group(group->pool);
    do {
        if (may_help) run_jobs_as_helper(group);
        /* Comes before the last check for jobs, below. */
        atomic_fetch_sub(&group->helpers, 1);
    } while (may_help && wf_waiting_jobs(group, 1) && wf_host_free_index(group) &&
             reserve_helper(group));
}

static unsigned host_group_of(const weft_pool *pool, const wf_job_group *group) {
    return (unsigned)(group - pool->groups);
}

void wf_host_request_helpers(weft_pool *pool, wf_job_group *group, uint64_t jobs) {
    WF_ASSERT(wf_is_hosted(pool));
    /* Helpers that leave at once make room for more, so the width must bound the loop too. */
    const unsigned most = atomic_load(&group->width) - 1;
    for (unsigned requested = 0; requested < jobs && requested < most && reserve_helper(group);
         requested++)
        pool->host.enqueue(host_group_of(pool, group), helper_task, group, pool->host.context);
}

void wf_host_finish(weft_pool *pool, const wf_job_group *group) {
    pool->host.finish(host_group_of(pool, group), pool->host.context);
}
