/* One thread goes through some steps of a plan, and makes their calls. */
#include "core/exec/run.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/run/frame.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/prologue.h"
#include "scheduler/system/waves.h"
#include "scheduler/tools/profile/stopwatch.h"

/* One thread at work on some steps. */
typedef struct shift {
    const wf_plan *plan;
    wf_thread_context *thread;
    wf_stopwatch watch; /* Its `recorder` is NULL unless the schedule is being profiled. */
} shift;

/* What is known of some calls beforehand. Where it is constant, they ask none of it again. */
typedef struct manner {
    bool plain; /* As for wf_call_system. */
    bool recorded;
} manner;

WF_ALWAYS_INLINE void call_chunk(shift *work, wf_thread_context *thread, const wf_system *system,
                                 const wf_rows *rows, size_t chunk, size_t rows_before,
                                 manner how) {
    weft_task task;
    if (how.recorded) {
        task = wf_task_of_system(system, thread->index, rows->count);
        wf_stopwatch_begin(&work->watch, &task);
    }
    wf_call_number(&thread->call, rows_before, system->row_count);
    wf_call_prepare(thread, &system->base, rows, chunk);
    wf_call_system(thread, system->first_lane + chunk, how.plain);
    if (how.recorded) wf_stopwatch_end(&work->watch, &task, system->first_chunk + chunk);
}

WF_ALWAYS_INLINE void call_only_chunk(shift *work, wf_thread_context *thread, const wf_step *step,
                                      manner how) {
    call_chunk(work, thread, step->system, &step->rows, step->first_chunk, step->rows_before, how);
}

/* For a step that has several chunks, or is being recorded. */
__attribute__((noinline)) static void call_chunks(shift *work, const wf_step *step) {
    const wf_system *system = step->system;
    wf_rows rows = step->rows;
    const uint32_t end = rows.first + rows.count;
    char *columns[WEFT_MAX_TERMS];
    for (size_t chunk = step->first_chunk;; chunk++) {
        rows.count = (uint32_t)wf_min(end - rows.first, system->grain);
        call_chunk(work, work->thread, system, &rows, chunk,
                   step->rows_before + rows.first - step->rows.first,
                   (manner){.recorded = work->watch.recorder});
        rows.first += rows.count;
        if (rows.first == end) return;
        rows.ids = wf_match_locate(rows.match, rows.first, columns);
        rows.columns = columns;
    }
}

/* For a tile of pairs or a chunk of a wave: one chunk, of several calls. */
__attribute__((noinline)) static void call_compound(shift *work, const wf_step *step) {
    const wf_system *system = step->system;
    const bool paired = step->kind == WF_PAIR_TILE;
    const size_t rows =
        paired ? wf_pair_tile_rows(&system->pairs->pairing, step->tile) : step->rows.count;
    const weft_task task = wf_task_of_system(system, work->thread->index, rows);
    if (work->watch.recorder) wf_stopwatch_begin(&work->watch, &task);
    if (paired)
        wf_call_pair_tile(work->thread, system, step->tile, step->first_chunk);
    else
        wf_call_wave_chunk(work->thread, system, step->first_chunk);
    if (work->watch.recorder) wf_stopwatch_end(&work->watch, &task, wf_step_place(step));
}

__attribute__((noinline)) static void call_bracket(shift *work, const wf_step *step) {
    weft_task task = wf_task_of_system(step->system, work->thread->index, 0);
    task.kind = step->kind == WF_PROLOGUE ? WEFT_TASK_OPENING : WEFT_TASK_CLOSING;
    if (work->watch.recorder) wf_stopwatch_begin(&work->watch, &task);
    (step->kind == WF_PROLOGUE ? wf_system_prologue : wf_system_epilogue)(work->thread,
                                                                          step->system);
    if (step->kind == WF_PROLOGUE && step->system->waves && step->system->query->filters)
        wf_wave_filter_open(work->thread->call.world, step->system);
    if (work->watch.recorder) wf_stopwatch_end(&work->watch, &task, wf_step_place(step));
}

__attribute__((noinline)) static void run_step(shift *work, const wf_step *step) {
    if (step->kind != WF_CHUNKS)
        (wf_is_prologue_or_epilogue(step) ? call_bracket : call_compound)(work, step);
    else if (step->chunk_count == 1 && !work->watch.recorder)
        call_only_chunk(work, work->thread, step, (manner){0});
    else
        call_chunks(work, step);
}

/* Nearly every call of a frame is made here, and so all else is kept out of line. */
WF_ALWAYS_INLINE void run_each(shift *work, const wf_step *step, const wf_step *end, manner how,
                               wf_fetching fetching) {
    wf_thread_context *thread = work->thread;
    wf_prefetcher ahead = WF_NEW_PREFETCHER;
    for (; step < end; step++) {
        if (fetching == WF_FETCH_EXTENTS) wf_fetch_extents(&ahead, work->plan, step);
        if (fetching == WF_FETCH_HEADS) wf_fetch_heads(step, end);
        if (WF_UNLIKELY(!step->system->info.enabled)) continue;
        if (WF_LIKELY(how.plain && step->plain))
            call_only_chunk(work, thread, step, how);
        else if (step->chunk_count)
            run_step(work, step);
    }
}

__attribute__((noinline)) static void record_steps(shift *work, const wf_step *steps,
                                                   size_t count) {
    const manner how = {.plain = wf_thread_is_plain(work->thread), .recorded = true};
    run_each(work, steps, steps + count, how, work->plan->fetching);
}

static void run_steps(shift *work, const wf_step *steps, size_t count) {
    if (work->watch.recorder)
        record_steps(work, steps, count);
    else if (!wf_thread_is_plain(work->thread))
        run_each(work, steps, steps + count, (manner){0}, work->plan->fetching);
    else if (work->plan->fetching != WF_FETCH_NOTHING)
        run_each(work, steps, steps + count, (manner){.plain = true}, work->plan->fetching);
    else
        run_each(work, steps, steps + count, (manner){.plain = true}, WF_FETCH_NOTHING);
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

void wf_steps_run(const wf_dispatch *dispatch, unsigned worker_index, bool stolen, size_t first,
                  size_t count) {
    if (!count) return;
    const wf_step *steps = &dispatch->plan->steps.items[first];
    shift work = {dispatch->plan,
                  wf_thread_begin_stage(dispatch->world, worker_index),
                  {dispatch->recorder, dispatch->records, stolen, 0}};
    if (dispatch->sampling)
        sample_steps(dispatch, &work, steps, count);
    else
        run_steps(&work, steps, count);
    wf_thread_end_stage(work.thread);
}
