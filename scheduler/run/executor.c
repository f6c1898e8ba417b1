
#include "core/base/clock.h"
#include "core/exec/loops.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/run/schedule.h"

enum {
    JOBS_PER_THREAD = 16,
    PS_PER_NS = 1000,
    COPIED_ROWS_PER_JOB = 2048,
    SHAKEN_ROWS_PER_JOB = 8
};

typedef struct shared_loop {
    const wf_parallel_loop *loop;
    weft_pool *pool;
    size_t ranges_per_job;
    /* Lower thread contexts belong to a stage. A thread that has none borrows one from this index
     * on. */
    unsigned first_free_context;
    /* While profiling, one of these two has its `recorder` set. */
    wf_fork fork;
    wf_stopwatch flush_watch;
    bool timed;
    _Atomic uint64_t spent_ns;
} shared_loop;

static void run_ranges(shared_loop *work, wf_thread_context *thread, unsigned worker, bool stolen,
                       size_t first, size_t end) {
    const uint64_t start_ns = work->timed ? wf_now_ns() : 0;
    for (size_t range = first; range < end; range++) {
        if (work->fork.recorder)
            wf_record_range(&work->fork, work->loop, thread, worker, range);
        else if (work->flush_watch.recorder)
            wf_record_flush_range(work->flush_watch, work->loop, worker, stolen, range);
        else
            wf_range_run(work->loop, thread, range);
    }
    /* Relaxed: the sum is read only after the pool has reported that all jobs have ended. */
    if (work->timed)
        atomic_fetch_add_explicit(&work->spent_ns, wf_now_ns() - start_ns, memory_order_relaxed);
}

static void run_job(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    shared_loop *work = context;
    const wf_parallel_loop *loop = work->loop;
    bool borrowed = false;
    wf_thread_context *thread =
        loop->caller
            ? wf_thread_acquire(loop->caller->call.world, work->first_free_context, &borrowed)
            : NULL;
    /* Each of Weft's own threads keeps one worker index throughout a frame. A host's threads do
     * not. */
    if (thread && (thread->index < work->first_free_context || wf_pool_is_hosted(work->pool)))
        worker_index = thread->index;
    const size_t first = job * work->ranges_per_job;
    const size_t count = wf_min(work->ranges_per_job, wf_range_count(loop) - first);
    run_ranges(work, thread, worker_index, work->flush_watch.recorder && wf_job_was_stolen(worker),
               first, first + count);
    wf_thread_release(thread, borrowed);
}

static void share(shared_loop *work, unsigned width) {
    const size_t ranges = wf_range_count(work->loop);
    const wf_work jobs = {.run = run_job,
                          .context = work,
                          .count = (uint32_t)wf_divide_up(ranges, work->ranges_per_job),
                          .width = width};
    if (width == 1 || ranges == 1 || !wf_pool_run(work->pool, &jobs))
        run_ranges(work, work->loop->caller, 0, false, 0, ranges);
}

/* Copying for snapshots, and loops in batches: one job for each range, on all CPUs. */

static void run_on_all(const wf_executor *executor, const wf_parallel_loop *loop) {
    shared_loop work = {
        .loop = loop, .pool = executor->context, .ranges_per_job = 1, .first_free_context = 1};
    share(&work, wf_pool_full_width(work.pool));
}

weft_status weft_query_each_on(weft_query *query, weft_pool *pool, size_t grain, weft_view_fn *each,
                               void *context) {
    const wf_executor executor = {
        .run = run_on_all, .context = pool, .threads = wf_pool_full_width(pool)};
    return wf_query_each_batch(query, __func__, &executor, grain, each, context);
}

/* Flushes. */

static bool is_shaken(const weft_schedule *schedule) {
    return schedule->threads > 1 && wf_pool_shake(schedule->pool);
}

/* Measured time decides who runs the ranges. It must not decide their number, because a profile
 * takes memory for each. */
static void run_flush_loop(const wf_executor *executor, const wf_parallel_loop *loop) {
    const weft_schedule *schedule = executor->context;
    const wf_cost_model *cost_model = ((const wf_flush_executor *)executor)->cost_model;
    const size_t ranges = wf_range_count(loop);
    const bool shares =
        schedule->threads > 1 &&
        (is_shaken(schedule) ||
         wf_cost_model_shares_flush(cost_model, schedule->world->round->changes.count));
    shared_loop work = {.loop = loop, .pool = schedule->pool, .ranges_per_job = 1};
    if (schedule->recorder) work.flush_watch = wf_record_flush_fork(schedule->recorder, ranges);
    share(&work, shares ? wf_pool_full_width(schedule->pool) : 1);
    if (schedule->recorder) wf_record_serial_begin(schedule->recorder, WEFT_TASK_FLUSH, NULL);
}

wf_flush_executor wf_flush_executor_of(weft_schedule *schedule, const wf_cost_model *cost_model) {
    const size_t grain = is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : WF_COMMANDS_PER_RANGE;
    return (wf_flush_executor){{run_flush_loop, schedule, schedule->threads, grain}, cost_model};
}

/* Loops within a system: each gets as many threads as it was worth the last time. */

/* Relaxed here and below: calls that race over a cost can only make the estimate worse. */
static wf_loop_cost *find_cost(wf_loop_executor *own, uintptr_t identity) {
    for (size_t i = 0; i < WF_LOOPS_TIMED; i++)
        if (atomic_load_explicit(&own->costs[i].identity, memory_order_relaxed) == identity)
            return &own->costs[i];
    return NULL;
}

/* Like a system's cost, the estimate rises at once and decays slowly. */
static void learn(wf_loop_executor *own, wf_loop_cost *cost, const shared_loop *work) {
    const uint64_t spent_ns = atomic_load_explicit(&work->spent_ns, memory_order_relaxed);
    uint64_t item_ps = spent_ns * PS_PER_NS / work->loop->count;
    if (cost) {
        const uint64_t decayed = atomic_load_explicit(&cost->item_ps, memory_order_relaxed) / 4 * 3;
        if (item_ps < decayed) item_ps = decayed;
    } else {
        const unsigned turn = atomic_fetch_add_explicit(&own->replaced, 1, memory_order_relaxed);
        cost = &own->costs[turn % WF_LOOPS_TIMED];
        atomic_store_explicit(&cost->identity, work->loop->identity, memory_order_relaxed);
    }
    atomic_store_explicit(&cost->item_ps, item_ps, memory_order_relaxed);
}

static unsigned threads_worth(const weft_schedule *schedule, const wf_parallel_loop *loop,
                              const wf_loop_cost *cost) {
    if (!cost || wf_pool_shake(schedule->pool)) return schedule->threads;
    const double item_ps = (double)atomic_load_explicit(&cost->item_ps, memory_order_relaxed);
    const double worth = 1 + item_ps / PS_PER_NS * (double)loop->count / 2 / WF_SHARING_NS;
    return worth < schedule->threads ? (unsigned)worth : schedule->threads;
}

static void share_by_cost(wf_loop_executor *own, shared_loop *work) {
    const weft_schedule *schedule = own->executor.context;
    wf_loop_cost *cost = find_cost(own, work->loop->identity);
    const size_t ranges = wf_range_count(work->loop);
    /* Every thread that takes a job must find a context, or it would wait for those that wait for
     * it. Each of the stage's threads may have begun such a loop, and any thread a nested one. They
     * are reserved even if the loop stays on this thread, so that no later frame allocates. */
    const size_t loops =
        work->loop->caller->open_ranges ? schedule->threads : work->first_free_context;
    const size_t helpers = wf_min(schedule->threads - 1, ranges * loops);
    const bool has_contexts =
        ranges > 1 &&
        wf_threads_reserve_shared(schedule->world, work->first_free_context + (unsigned)helpers);
    const unsigned worth = has_contexts ? threads_worth(schedule, work->loop, cost) : 1;
    /* A short loop is limited by its number of jobs, not by its width, because the stage may keep
     * the first threads busy. */
    const size_t max_jobs = worth < schedule->threads ? worth : (size_t)worth * JOBS_PER_THREAD;
    if (ranges > 1) work->ranges_per_job = wf_divide_up(ranges, max_jobs);
    work->timed = true;
    share(work, worth == 1 ? 1 : schedule->threads);
    learn(own, cost, work);
}

static void run_system_loop(const wf_executor *executor, const wf_parallel_loop *loop) {
    const weft_schedule *schedule = executor->context;
    shared_loop work = {.loop = loop,
                        .pool = schedule->pool,
                        .ranges_per_job = 1,
                        .first_free_context = wf_stage_threads(schedule->world, schedule->threads)};
    if (schedule->recorder) work.fork = wf_record_fork(schedule->recorder, loop->caller);
    /* The executor is the first member of its system's wf_loop_executor, which is not const. */
    if (schedule->threads > 1)
        share_by_cost((wf_loop_executor *)executor, &work);
    else
        share(&work, 1);
    if (work.fork.recorder) wf_record_join(&work.fork, loop->caller);
}

void wf_executors_init(weft_schedule *schedule) {
    const size_t grain = is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : COPIED_ROWS_PER_JOB;
    schedule->copy_executor = (wf_executor){run_on_all, schedule->pool, schedule->threads, grain};
    schedule->owner.loop_executor = (wf_executor){run_system_loop, schedule, schedule->threads, 0};
}
