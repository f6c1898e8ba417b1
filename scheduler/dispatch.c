/*
 * A task starts when the last of those that it waits for ends. The thread that ends a task goes
 * straight on with the first follower that this makes ready, which is the same block's next
 * system, and offers the others to the pool.
 *
 * A job below the number of followers is a place in that array: it tells one task that one wait
 * is over. So a task with very many followers can share even the telling, as a range of jobs. Any
 * other job is a task that is ready.
 */
#include "scheduler/dispatch.h"

#include "core/call/run.h"
#include "scheduler/brackets.h"
#include "scheduler/jobs.h"
#include "scheduler/plan/pace.h"
#include "scheduler/plan/pair_system.h"
#include "scheduler/plan/waves.h"

enum { FOLLOWERS_WORTH_SHARING = 8 };

#define NO_TASK UINT32_MAX

/* The ready tasks that one thread has kept for itself. */
typedef struct hand {
    wf_plan *plan;
    wf_worker *worker;
    uint32_t empty; /* A list of those with no steps. They go first, as others may hang on them. */
    uint32_t working;
} hand;

/* One thread at work on some steps. */
typedef struct shift {
    const wf_plan *plan;
    wf_seat *seat;
    unsigned worker;
    wf_stopwatch watch; /* Its `recorder` is NULL unless the schedule is being profiled. */
} shift;

WF_ALWAYS_INLINE void call_chunk(wf_seat *seat, const wf_system *system, const wf_rows *rows,
                                 size_t chunk, size_t rows_before) {
    wf_call_number(&seat->call, rows_before, system->row_count);
    wf_call_system(seat, &system->actor, rows, chunk, system->first_lane + chunk);
}

/* For a step that has several chunks, or is being recorded. */
__attribute__((noinline)) static void call_chunks(shift *work, const wf_step *step) {
    const wf_system *system = step->system;
    wf_rows rows = step->rows;
    const uint32_t end = rows.first + rows.count;
    char *columns[WEFT_MAX_TERMS];
    for (size_t chunk = step->first_chunk;; chunk++) {
        rows.count = (uint32_t)wf_min(end - rows.first, system->grain);
        const weft_task task = wf_task_of_system(system, work->worker, rows.count);
        if (work->watch.recorder) wf_stopwatch_begin(&work->watch, &task);
        call_chunk(work->seat, system, &rows, chunk,
                   step->rows_before + rows.first - step->rows.first);
        if (work->watch.recorder)
            wf_stopwatch_end(&work->watch, &task, system->first_chunk + chunk);
        rows.first += rows.count;
        if (rows.first == end) return;
        rows.ids = wf_match_locate(rows.match, rows.first, columns);
        rows.columns = columns;
    }
}

__attribute__((noinline)) static void call_tile(shift *work, const wf_step *step) {
    const wf_system *system = step->system;
    const bool paired = step->kind == WF_PAIR_TILE;
    const size_t rows =
        paired ? wf_pair_tile_rows(&system->pairs->pairing, step->tile) : step->rows.count;
    const weft_task task = wf_task_of_system(system, work->worker, rows);
    if (work->watch.recorder) wf_stopwatch_begin(&work->watch, &task);
    if (paired)
        wf_call_pair_tile(work->seat, system, step->tile, step->first_chunk);
    else
        wf_call_wave_tile(work->seat, system, step->first_chunk);
    if (work->watch.recorder) wf_stopwatch_end(&work->watch, &task, wf_step_place(step));
}

__attribute__((noinline)) static void call_bracket(shift *work, const wf_step *step) {
    weft_task task = wf_task_of_system(step->system, work->worker, 0);
    task.kind = step->kind == WF_OPENING ? WEFT_TASK_OPENING : WEFT_TASK_CLOSING;
    if (work->watch.recorder) wf_stopwatch_begin(&work->watch, &task);
    (step->kind == WF_OPENING ? wf_brackets_open : wf_brackets_close)(work->seat, step->system);
    if (work->watch.recorder) wf_stopwatch_end(&work->watch, &task, wf_step_place(step));
}

/* A part of the next extent is fetched before each step, so that waiting overlaps with work. */
typedef struct prefetcher {
    uint32_t extent;
    const char *next;
    size_t left;
    size_t per_step;
} prefetcher;

WF_ALWAYS_INLINE void prefetch_for(prefetcher *ahead, const wf_plan *plan, const wf_step *step) {
    if (step->extent != ahead->extent && step->extent + 1 < plan->extents.count) {
        const wf_extent *current = &plan->extents.items[step->extent];
        const uint32_t size = current[1].prefetch_size;
        *ahead = (prefetcher){step->extent, current[1].first_segment, size,
                              size ? size / current->step_count + WF_CACHE_LINE : 0};
    }
    const size_t size = wf_min(ahead->left, ahead->per_step);
    for (size_t offset = 0; offset < size; offset += WF_CACHE_LINE)
        WF_PREFETCH_OUTER(ahead->next + offset);
    if (!size) return;
    ahead->next += size;
    ahead->left -= size;
}

__attribute__((noinline)) static void run_step(shift *work, const wf_step *step) {
    if (step->kind != WF_CHUNKS)
        (wf_is_bracket(step) ? call_bracket : call_tile)(work, step);
    else if (step->chunk_count == 1 && !work->watch.recorder)
        call_chunk(work->seat, step->system, &step->rows, step->first_chunk, step->rows_before);
    else
        call_chunks(work, step);
}

/* The usual step, with every question that call_chunk asks already answered. */
WF_ALWAYS_INLINE void run_plain_step(wf_seat *seat, const wf_step *step) {
    const wf_actor *actor = &step->system->actor;
    wf_call_number(&seat->call, step->rows_before, step->system->row_count);
    wf_call_prepare(seat, actor, &step->rows, step->first_chunk);
    actor->callback(&seat->call.view);
    seat->arena.used = 0;
    if (WF_UNLIKELY(seat->scratch)) wf_scratch_release(seat);
}

static void run_steps(shift *work, const wf_step *steps, size_t count) {
    wf_seat *seat = work->seat;
    const bool plain =
        !work->watch.recorder && !wf_needs_care(seat->call.world) && !seat->arena.used;
    const bool prefetches = work->plan->prefetches;
    prefetcher ahead = {.extent = UINT32_MAX};
    for (const wf_step *step = steps; step < steps + count; step++) {
        if (prefetches) prefetch_for(&ahead, work->plan, step);
        const wf_system *system = step->system;
        if (WF_UNLIKELY(!system->info.enabled)) continue;
        if (WF_LIKELY(plain && step->chunk_count == 1 && step->kind == WF_CHUNKS &&
                      !system->actor.defers))
            run_plain_step(seat, step);
        else if (step->chunk_count)
            run_step(work, step);
    }
}

static void sample_steps(const wf_dispatch *dispatch, shift *work, const wf_step *steps,
                         size_t count) {
    uint64_t start_ns = wf_now_ns();
    for (size_t first = 0, end; first < count; first = end) {
        wf_system *system = steps[first].system;
        for (end = first + 1; end < count && steps[end].system == system;)
            end++;
        run_steps(work, &steps[first], end - first);
        const uint64_t end_ns = wf_now_ns();
        /* Relaxed: the sum is read only when the pool has said that all jobs ended. */
        if (end_ns - start_ns > dispatch->clock_cost_ns)
            atomic_fetch_add_explicit(&system->cost.spent_ns,
                                      end_ns - start_ns - dispatch->clock_cost_ns,
                                      memory_order_relaxed);
        start_ns = end_ns;
    }
}

static void work_on(const wf_dispatch *dispatch, unsigned seat, bool stolen, size_t first,
                    size_t count) {
    if (!count) return;
    const wf_step *steps = &dispatch->plan->steps.items[first];
    shift work = {dispatch->plan,
                  wf_seat_take(dispatch->world, seat),
                  seat,
                  {dispatch->recorder, dispatch->records, stolen, 0}};
    if (dispatch->sampling)
        sample_steps(dispatch, &work, steps, count);
    else
        run_steps(&work, steps, count);
    wf_seat_leave(work.seat);
}

static void keep(hand *held, uint32_t *list, uint32_t index) {
    wf_task *task = &held->plan->tasks.items[index];
    /* A store that changes nothing would still take the line from every other core's cache. */
    if (task->next != *list) task->next = *list;
    *list = index;
}

static void end_one_wait(hand *held, uint32_t index) {
    wf_task *task = &held->plan->tasks.items[index];
    if (task->waits > 1) {
        /* Release publishes what this thread wrote; acquire, in the last, takes in the others'. */
        if (atomic_fetch_sub_explicit(&task->unmet, 1, memory_order_acq_rel) > 1) return;
        atomic_store_explicit(&task->unmet, task->waits, memory_order_relaxed);
    }
    const uint32_t job = (uint32_t)held->plan->followers.count + index;
    if (task->main_thread)
        wf_submit_to_caller(held->worker, job);
    else if (!task->step_count)
        keep(held, &held->empty, index);
    else if (held->working == NO_TASK || !wf_submit(held->worker, job, 1))
        keep(held, &held->working, index);
}

static void tell_followers(hand *held, const wf_task *task) {
    uint32_t told = 0;
    if (task->follower_count >= FOLLOWERS_WORTH_SHARING && (!task->step_count || task->bracket))
        told = wf_submit(held->worker, task->first_follower, task->follower_count);
    for (; told < task->follower_count; told++)
        end_one_wait(held, held->plan->followers.items[task->first_follower + told]);
}

static void run_job(void *context, uint32_t job, wf_worker *worker, unsigned seat) {
    const wf_dispatch *dispatch = context;
    wf_plan *plan = dispatch->plan;
    hand held = {plan, worker, NO_TASK, NO_TASK};
    if (job < plan->followers.count)
        end_one_wait(&held, plan->followers.items[job]);
    else
        keep(&held, &held.working, job - (uint32_t)plan->followers.count);

    bool stolen = dispatch->recorder && wf_job_was_stolen(worker);
    while (held.empty != NO_TASK || held.working != NO_TASK) {
        uint32_t *list = held.empty != NO_TASK ? &held.empty : &held.working;
        const wf_task *task = &plan->tasks.items[*list];
        *list = task->next;
        work_on(dispatch, seat, stolen, task->first_step, task->step_count);
        if (task->step_count) stolen = false;
        tell_followers(&held, task);
    }
}

void wf_dispatch_run(wf_dispatch *dispatch, weft_pool *pool, unsigned width) {
    const wf_plan *plan = dispatch->plan;
    const wf_task *start = &plan->tasks.items[WF_START_TASK];
    const wf_work work = {run_job, dispatch, start->first_follower, start->follower_count, width};
    if (width == 1 || !plan->steps.count || !wf_pool_run(pool, &work))
        work_on(dispatch, 0, false, 0, plan->steps.count);
}
