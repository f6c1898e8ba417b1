/*
 * A task starts when the last task that it waits for ends. The thread that ends a task continues
 * with the first follower that becomes ready, which is the next system on the same block. It offers
 * the other ready followers to the pool.
 *
 * A job below the number of followers is an index into that array, and tells one task that one of
 * its waits is over. So a task with very many followers can share even that work, as a range of
 * jobs. Any other job is a ready task.
 */
#include "scheduler/run/dispatch.h"

#include "core/base/clock.h"
#include "scheduler/plan/cost_model.h"
#include "scheduler/pool/jobs.h"

#define NO_TASK UINT32_MAX

/* The ready tasks that one thread has kept for itself. */
typedef struct ready_tasks {
    wf_plan *plan;
    wf_worker *worker;
    uint32_t empty; /* Those without steps. They go first, since others may wait for them. */
    uint32_t with_steps;
} ready_tasks;

static void push_ready(ready_tasks *ready, uint32_t *list, uint32_t index) {
    wf_task *task = &ready->plan->tasks.items[index];
    /* A store that changes nothing would still evict the line from every other core's cache. */
    if (task->next != *list) task->next = *list;
    *list = index;
}

static void end_one_wait(ready_tasks *ready, uint32_t index) {
    wf_task *task = &ready->plan->tasks.items[index];
    if (task->waits > 1) {
        /* Release publishes this thread's writes. Acquire lets the last thread see the others'. */
        if (atomic_fetch_sub_explicit(&task->unmet, 1, memory_order_acq_rel) > 1) return;
        /* Relaxed: it is next read in another frame, which the pool orders after this one. */
        atomic_store_explicit(&task->unmet, task->waits, memory_order_relaxed);
    }
    const uint32_t job = (uint32_t)ready->plan->followers.count + index;
    if (task->main_thread)
        wf_submit_to_caller(ready->worker, job);
    else if (!task->step_count)
        push_ready(ready, &ready->empty, index);
    else if (ready->with_steps == NO_TASK || !wf_submit(ready->worker, job, 1))
        push_ready(ready, &ready->with_steps, index);
}

static void notify_followers(ready_tasks *ready, const wf_task *task) {
    uint32_t submitted = 0;
    if (wf_shares_followers(task))
        submitted = wf_submit(ready->worker, task->first_follower, task->follower_count);
    for (; submitted < task->follower_count; submitted++)
        end_one_wait(ready, ready->plan->followers.items[task->first_follower + submitted]);
}

static void run_task(const wf_dispatch *dispatch, wf_task *task, unsigned worker_index,
                     bool stolen) {
    const bool timed = dispatch->sampling && task->step_count;
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    wf_steps_run(dispatch, worker_index, stolen, task->first_step, task->step_count);
    if (timed) wf_task_add_sample(task, wf_now_ns() - start_ns);
}

static void run_job(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    const wf_dispatch *dispatch = context;
    wf_plan *plan = dispatch->plan;
    ready_tasks ready = {plan, worker, NO_TASK, NO_TASK};
    const uint32_t first_tasks = plan->tasks.items[WF_START_TASK].follower_count;
    if (dispatch->backwards && job < first_tasks)
        job = wf_mirror_of(job, first_tasks, dispatch->width);
    if (job < plan->followers.count)
        end_one_wait(&ready, plan->followers.items[job]);
    else
        push_ready(&ready, &ready.with_steps, job - (uint32_t)plan->followers.count);

    bool stolen = dispatch->recorder && wf_job_was_stolen(worker);
    while (ready.empty != NO_TASK || ready.with_steps != NO_TASK) {
        uint32_t *list = ready.empty != NO_TASK ? &ready.empty : &ready.with_steps;
        wf_task *task = &plan->tasks.items[*list];
        *list = task->next;
        run_task(dispatch, task, worker_index, stolen);
        if (task->step_count) stolen = false;
        notify_followers(&ready, task);
    }
}

void wf_dispatch_run(wf_dispatch *dispatch, weft_pool *pool) {
    const wf_plan *plan = dispatch->plan;
    const unsigned width = dispatch->width = wf_stage_threads(dispatch->world, dispatch->width);
    WF_ASSERT(wf_phase_of(dispatch->world) == WF_SHARED && (pool || width == 1));
    const wf_task *start = &plan->tasks.items[WF_START_TASK];
    const wf_work work = {run_job, dispatch, start->first_follower, start->follower_count, width};
    if (width == 1 || !plan->steps.count || !wf_pool_run(pool, &work))
        wf_steps_run(dispatch, 0, false, 0, plan->steps.count);
}
