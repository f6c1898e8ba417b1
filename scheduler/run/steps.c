/* The step loop: one thread runs some steps of a plan, and makes their calls. */
#include "core/exec/run.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/run/dispatch.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/system.h"
#include "scheduler/system/waves.h"

/* One thread at work on some steps. */
typedef struct step_runner {
    const wf_plan *plan;
    wf_thread_context *thread;
    wf_stopwatch watch; /* Its `recorder` is NULL unless the schedule is being profiled. */
} step_runner;

/* What is known about some calls in advance. Where it is a constant, the compiler removes the
 * tests. */
typedef struct call_mode {
    bool plain; /* As for wf_call_system. */
    bool recorded;
} call_mode;

WF_ALWAYS_INLINE void call_chunk(step_runner *runner, wf_thread_context *thread,
                                 const wf_system *system, const wf_rows *rows, size_t chunk,
                                 size_t rows_before, call_mode mode) {
    weft_task task; /* As a profile shows this one chunk. */
    if (mode.recorded) {
        task = wf_task_of_system(system, thread->index, rows->count);
        wf_stopwatch_begin(&runner->watch, &task);
    }
    wf_call_number(&thread->call, rows_before, system->row_count);
    wf_call_prepare(thread, &system->base, rows, chunk);
    wf_call_system(thread, system->first_lane + chunk, mode.plain);
    if (mode.recorded) wf_stopwatch_end(&runner->watch, &task, system->first_chunk + chunk);
}

WF_ALWAYS_INLINE void call_only_chunk(step_runner *runner, wf_thread_context *thread,
                                      const wf_step *step, call_mode mode) {
    call_chunk(runner, thread, step->system, &step->rows, step->first_chunk, step->rows_before,
               mode);
}

/* For a step that has several chunks, or is being recorded. */
__attribute__((noinline)) static void call_chunks(step_runner *runner, const wf_step *step) {
    const wf_system *system = step->system;
    wf_rows rows = step->rows;
    const uint32_t end = rows.first + rows.count;
    char *columns[WEFT_MAX_TERMS];
    for (size_t chunk = step->first_chunk;; chunk++) {
        rows.count = (uint32_t)wf_min(end - rows.first, system->grain);
        call_chunk(runner, runner->thread, system, &rows, chunk,
                   step->rows_before + rows.first - step->rows.first,
                   (call_mode){.recorded = runner->watch.recorder});
        rows.first += rows.count;
        if (rows.first == end) return;
        rows.ids = wf_match_locate(rows.match, rows.first, columns);
        rows.columns = columns;
    }
}

/* For a tile of pairs or a wave chunk: one chunk that has several calls. */
__attribute__((noinline)) static void call_compound(step_runner *runner, const wf_step *step) {
    const wf_system *system = step->system;
    const bool paired = step->kind == WF_PAIR_TILE;
    const size_t rows =
        paired ? wf_pair_tile_rows(&system->pairs->pairing, step->tile) : step->rows.count;
    const weft_task task = wf_task_of_system(system, runner->thread->index, rows);
    if (runner->watch.recorder) wf_stopwatch_begin(&runner->watch, &task);
    if (paired)
        wf_call_pair_tile(runner->thread, system, step->tile, step->first_chunk);
    else
        wf_call_wave_chunk(runner->thread, system, step->first_chunk);
    if (runner->watch.recorder) wf_stopwatch_end(&runner->watch, &task, wf_step_chunk_index(step));
}

__attribute__((noinline)) static void call_prologue_or_epilogue(step_runner *runner,
                                                                const wf_step *step) {
    weft_task task = wf_task_of_system(step->system, runner->thread->index, 0);
    task.kind = step->kind == WF_PROLOGUE ? WEFT_TASK_OPENING : WEFT_TASK_CLOSING;
    if (runner->watch.recorder) wf_stopwatch_begin(&runner->watch, &task);
    (step->kind == WF_PROLOGUE ? wf_system_prologue : wf_system_epilogue)(runner->thread,
                                                                          step->system);
    if (step->kind == WF_PROLOGUE && step->system->waves && step->system->query->filters)
        wf_wave_filter_begin(runner->thread->call.world, step->system);
    if (runner->watch.recorder) wf_stopwatch_end(&runner->watch, &task, wf_step_chunk_index(step));
}

__attribute__((noinline)) static void run_step(step_runner *runner, const wf_step *step) {
    if (step->kind != WF_CHUNKS)
        (wf_is_prologue_or_epilogue(step) ? call_prologue_or_epilogue : call_compound)(runner,
                                                                                       step);
    else if (step->chunk_count == 1 && !runner->watch.recorder)
        call_only_chunk(runner, runner->thread, step, (call_mode){0});
    else
        call_chunks(runner, step);
}

/* Nearly every call of a frame is made here, so everything else is kept out of line. */
WF_ALWAYS_INLINE void run_each(step_runner *runner, const wf_step *step, const wf_step *end,
                               call_mode mode, wf_prefetch_mode prefetch) {
    wf_thread_context *thread = runner->thread;
    wf_prefetcher ahead = WF_NEW_PREFETCHER;
    for (; step < end; step++) {
        if (prefetch == WF_PREFETCH_EXTENTS) wf_prefetch_extents(&ahead, runner->plan, step);
        if (prefetch == WF_PREFETCH_HEADS) wf_prefetch_heads(step, end);
        if (WF_UNLIKELY(!step->system->info.enabled)) continue;
        if (WF_LIKELY(mode.plain && step->plain))
            call_only_chunk(runner, thread, step, mode);
        else if (step->chunk_count)
            run_step(runner, step);
    }
}

__attribute__((noinline)) static void record_steps(step_runner *runner, const wf_step *steps,
                                                   size_t count) {
    const call_mode mode = {.plain = wf_thread_is_plain(runner->thread), .recorded = true};
    run_each(runner, steps, steps + count, mode, runner->plan->prefetch);
}

static void run_steps(step_runner *runner, const wf_step *steps, size_t count) {
    if (runner->watch.recorder)
        record_steps(runner, steps, count);
    else if (!wf_thread_is_plain(runner->thread))
        run_each(runner, steps, steps + count, (call_mode){0}, runner->plan->prefetch);
    else if (runner->plan->prefetch != WF_PREFETCH_NONE)
        run_each(runner, steps, steps + count, (call_mode){.plain = true}, runner->plan->prefetch);
    else
        run_each(runner, steps, steps + count, (call_mode){.plain = true}, WF_PREFETCH_NONE);
}

static void sample_steps(const wf_dispatch *dispatch, step_runner *runner, const wf_step *steps,
                         size_t count) {
    uint64_t start_ns = wf_now_ns();
    for (size_t first = 0, end; first < count; first = end) {
        wf_system *system = steps[first].system;
        for (end = first + 1; end < count && steps[end].system == system;)
            end++;
        run_steps(runner, &steps[first], end - first);
        const uint64_t end_ns = wf_now_ns();
        /* Relaxed: the sum is read only after the pool has reported that all jobs have ended. */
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
    step_runner runner = {dispatch->plan,
                          wf_thread_begin_stage(dispatch->world, worker_index),
                          {dispatch->recorder, dispatch->records, stolen, 0}};
    if (dispatch->sampling)
        sample_steps(dispatch, &runner, steps, count);
    else
        run_steps(&runner, steps, count);
    wf_thread_end_stage(runner.thread);
}
