/* The step loop: one thread runs some steps of a plan, and makes their calls. */
#include "core/exec/run.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/run/dispatch.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/system.h"
#include "scheduler/system/waves.h"

/* Reading the clock costs more than a call on a few rows, so a sampled frame times only one in
 * SMALL_CALLS_PER_SAMPLE of a share's calls on fewer than SMALL_CALL_ROWS. */
enum { SMALL_CALL_ROWS = 64, SMALL_CALLS_PER_SAMPLE = 8 };

/* One thread at work on some steps. */
typedef struct step_runner {
    const wf_dispatch *dispatch;
    wf_thread_context *thread;
    wf_stopwatch watch; /* Its `recorder` is NULL unless the schedule is being profiled. */
} step_runner;

/* What is known about some calls in advance. Where it is a constant, the compiler removes the
 * tests. */
typedef struct call_mode {
    bool plain;   /* As for wf_call_system. */
    bool stamped; /* The calls are plain, but for the stamps of their writes. */
    bool recorded;
    bool sampled;
} call_mode;

static void add_sample(const step_runner *runner, wf_system *system, uint64_t start_ns,
                       uint64_t weight) {
    const uint64_t spent_ns = wf_now_ns() - start_ns;
    const uint64_t clock_ns = runner->dispatch->clock_cost_ns;
    /* Relaxed: the sum is read only after the pool has reported that all jobs have ended. */
    if (spent_ns > clock_ns)
        atomic_fetch_add_explicit(&system->cost.spent_ns, (spent_ns - clock_ns) * weight,
                                  memory_order_relaxed);
}

/* `before` is what the system has in earlier chunks. */
WF_ALWAYS_INLINE void call_chunk(step_runner *runner, wf_thread_context *thread,
                                 const wf_system *system, const wf_rows *rows, wf_amount before,
                                 call_mode mode) {
    const size_t chunk = wf_chunks_in(before);
    weft_task task; /* As a profile shows this one chunk. */
    if (mode.recorded) {
        task = wf_task_of_system(system, thread->index, rows->count);
        wf_stopwatch_begin(&runner->watch, &task);
    }
    wf_call_number(&thread->call, wf_rows_in(before), system->row_count);
    wf_call_prepare(thread, &system->base, rows, chunk);
    wf_call_system(thread, system->first_lane + chunk, mode.plain);
    if (mode.recorded) wf_stopwatch_end(&runner->watch, &task, system->first_chunk + chunk);
}

/* A plain call whose rows lie in the archetype's first granule. */
WF_ALWAYS_INLINE void call_and_stamp(step_runner *runner, wf_thread_context *thread,
                                     const wf_system *system, const wf_rows *rows, wf_amount before,
                                     call_mode mode, uint32_t written, _Atomic wf_stamp *stamps) {
    wf_binding_set unchanged = 0;
    thread->call.unchanged = &unchanged;
    call_chunk(runner, thread, system, rows, before, mode);
    thread->call.unchanged = NULL;
    if (WF_UNLIKELY(unchanged | (written & WF_MANY_COLUMNS))) {
        wf_stamp_writes(&thread->call, unchanged);
        return;
    }
    /* The plan puts a column's writers in serial order, so no stamp there is higher. Relaxed: see
     * storage/stamps.c. */
    const wf_stamp stamp = thread->call.world->catalog.stamps.now + system->base.position;
    for (; written; written &= written - 1)
        atomic_store_explicit(&stamps[__builtin_ctz(written)], stamp, memory_order_relaxed);
}

/* Makes the calls of a visit to the rows from `first` to `end`. */
__attribute__((noinline)) static void call_chunks(step_runner *runner, const wf_extent *extent,
                                                  const wf_visit *visit, wf_amount before,
                                                  uint32_t first, uint32_t end) {
    wf_system *system = runner->dispatch->coverage->shares.items[visit->share].system;
    wf_thread_context *thread = runner->thread;
    const bool plain =
        wf_thread_is_plain(thread) && !system->base.defers && !runner->watch.recorder;
    const uint64_t start_ns = runner->dispatch->sampling ? wf_now_ns() : 0;
    char *columns[WEFT_MAX_TERMS];
    wf_rows rows = {.query = system->query, .match = visit->match, .columns = columns};
    for (rows.first = first; rows.first < end; rows.first += rows.count) {
        const uint32_t block_end = (rows.first | (extent->block_rows - 1)) + 1;
        rows.count = (uint32_t)wf_min(wf_min(end, block_end) - rows.first, system->grain);
        rows.ids = wf_match_locate(visit->match, rows.first, columns);
        if (plain)
            call_chunk(runner, thread, system, &rows, before, (call_mode){.plain = true});
        else
            call_chunk(runner, thread, system, &rows, before,
                       (call_mode){.recorded = runner->watch.recorder});
        before += wf_amount_of(1, rows.count);
    }
    if (runner->dispatch->sampling) add_sample(runner, system, start_ns, 1);
}

/* Returns what the share's system has before this visit. */
WF_ALWAYS_INLINE wf_amount advance(wf_share *share, wf_amount amount) {
    const wf_amount before = share->next;
    share->next = before + amount == share->end ? share->first : before + amount;
    return before;
}

/* For how many calls a call stands in a sampled frame, or 0 if it is not timed. */
static uint64_t weight_of(const wf_share *share, wf_amount before, uint32_t rows) {
    if (rows >= SMALL_CALL_ROWS) return 1;
    if (wf_chunks_in(before - share->first) % SMALL_CALLS_PER_SAMPLE) return 0;
    return wf_min(wf_chunks_in(share->end - before), SMALL_CALLS_PER_SAMPLE);
}

/* Nearly every call of a frame of small archetypes is made here, so all else is kept out of line.
 */
WF_ALWAYS_INLINE void visit_extent(step_runner *runner, const wf_step *step,
                                   const wf_extent *extent, call_mode mode,
                                   wf_prefetch_mode prefetch) {
    const wf_coverage *coverage = runner->dispatch->coverage;
    wf_thread_context *thread = runner->thread;
    const wf_visit *visit = &coverage->visits.items[extent->first_visit];
    const wf_visit *end = visit + wf_min(step->end_visit, extent->visit_count);
    visit += step->first_visit;
    const bool has_next = extent + 1 < coverage->extents.items + coverage->extents.count;
    wf_prefetcher ahead = {0};
    if (prefetch == WF_PREFETCH_EXTENTS && has_next)
        ahead = wf_prefetcher_for(extent + 1, (uint32_t)(end - visit));
    const uint32_t count = extent->count;
    /* More than any share's `plain_rows`, unless the archetype is one block. */
    const uint32_t block_count = count <= extent->block_rows ? count : UINT32_MAX;
    const wf_amount amount = wf_amount_of(1, count);
    const weft_entity *ids = (const weft_entity *)(const void *)extent->first_segment;
    _Atomic wf_stamp *stamps = mode.stamped ? extent->archetype->stamps : NULL;
    for (; visit < end; visit++) {
        if (prefetch == WF_PREFETCH_EXTENTS) wf_prefetch_some(&ahead);
        if (prefetch == WF_PREFETCH_HEADS && (visit + 1 < end || has_next))
            wf_prefetch_heads(coverage, visit + 1 < end
                                            ? visit + 1
                                            : &coverage->visits.items[extent[1].first_visit]);
        wf_share *share = &coverage->shares.items[visit->share];
        wf_system *system = share->system;
        if (WF_UNLIKELY(!system->info.enabled)) continue;
        if (WF_UNLIKELY(block_count > (mode.plain ? share->plain_rows : system->grain) ||
                        (!mode.plain && block_count == UINT32_MAX))) {
            const wf_amount all = wf_amount_up_to(count, extent->block_rows, system->grain);
            call_chunks(runner, extent, visit, advance(share, all), 0, count);
            continue;
        }
        const wf_amount before = advance(share, amount);
        const wf_rows rows = {
            system->query, visit->match, ids, &coverage->columns.items[visit->first_column], 0,
            count};
        const uint64_t weight = mode.sampled ? weight_of(share, before, count) : 0;
        const uint64_t start_ns = weight ? wf_now_ns() : 0;
        if (mode.stamped)
            call_and_stamp(runner, thread, system, &rows, before, mode, visit->written, stamps);
        else
            call_chunk(runner, thread, system, &rows, before, mode);
        if (weight) add_sample(runner, system, start_ns, weight);
    }
}

WF_ALWAYS_INLINE void visit_extents(step_runner *runner, const wf_step *step, call_mode mode,
                                    wf_prefetch_mode prefetch) {
    const wf_extent *extents = runner->dispatch->coverage->extents.items;
    for (const wf_extent *extent = extents + step->first_extent;
         extent < extents + step->end_extent; extent++)
        if (extent->count) visit_extent(runner, step, extent, mode, prefetch);
}

__attribute__((noinline)) static void visit_plainly(step_runner *runner, const wf_step *step) {
    const wf_prefetch_mode prefetch = runner->dispatch->plan->prefetch;
    if (prefetch == WF_PREFETCH_NONE)
        visit_extents(runner, step, (call_mode){.plain = true}, WF_PREFETCH_NONE);
    else
        visit_extents(runner, step, (call_mode){.plain = true}, prefetch);
}

__attribute__((noinline)) static void visit_and_stamp(step_runner *runner, const wf_step *step) {
    const wf_prefetch_mode prefetch = runner->dispatch->plan->prefetch;
    const call_mode mode = {.plain = true, .stamped = true};
    if (prefetch == WF_PREFETCH_NONE)
        visit_extents(runner, step, mode, WF_PREFETCH_NONE);
    else
        visit_extents(runner, step, mode, prefetch);
}

/* For an intercepted, recorded or sampled frame. */
__attribute__((noinline)) static void visit_watched(step_runner *runner, const wf_step *step) {
    const bool plain =
        !runner->thread->call.world->interceptor.invoke && !runner->thread->arena.used;
    const call_mode mode = {.plain = plain,
                            .stamped = plain && !wf_thread_is_plain(runner->thread),
                            .recorded = runner->watch.recorder,
                            .sampled = runner->dispatch->sampling};
    visit_extents(runner, step, mode, runner->dispatch->plan->prefetch);
}

static void run_visits(step_runner *runner, const wf_step *step) {
    const wf_thread_context *thread = runner->thread;
    if (runner->watch.recorder || runner->dispatch->sampling || thread->arena.used ||
        thread->call.world->interceptor.invoke)
        visit_watched(runner, step);
    else
        (wf_thread_is_plain(thread) ? visit_plainly : visit_and_stamp)(runner, step);
}

static void run_rows(step_runner *runner, const wf_step *step) {
    const wf_coverage *coverage = runner->dispatch->coverage;
    const wf_extent *extent = &coverage->extents.items[step->first_extent];
    const uint32_t end = (uint32_t)wf_min(step->end_row, extent->count);
    for (uint32_t i = step->first_visit; step->first_row < end && i < step->end_visit; i++) {
        const wf_visit *visit = &coverage->visits.items[extent->first_visit + i];
        const wf_share *share = &coverage->shares.items[visit->share];
        if (!share->system->info.enabled) continue;
        const wf_amount earlier =
            wf_amount_up_to(step->first_row, extent->block_rows, share->system->grain);
        call_chunks(runner, extent, visit, share->first + earlier, step->first_row, end);
    }
}

/* For a tile of pairs or a wave chunk: one chunk that has several calls. */
static void call_compound(step_runner *runner, const wf_step *step) {
    const wf_system *system = step->system;
    const bool paired = step->kind == WF_PAIR_TILE;
    const size_t rows = paired ? wf_pair_tile_rows(&system->pairs->pairing, step->tile)
                               : system->waves->chunks.items[step->chunk].rows;
    const weft_task task = wf_task_of_system(system, runner->thread->index, rows);
    if (runner->watch.recorder) wf_stopwatch_begin(&runner->watch, &task);
    if (paired)
        wf_call_pair_tile(runner->thread, system, step->tile, step->chunk);
    else
        wf_call_wave_chunk(runner->thread, system, step->chunk);
    if (runner->watch.recorder) wf_stopwatch_end(&runner->watch, &task, wf_step_chunk_index(step));
}

static void call_prologue_or_epilogue(step_runner *runner, const wf_step *step) {
    weft_task task = wf_task_of_system(step->system, runner->thread->index, 0);
    task.kind = step->kind == WF_PROLOGUE ? WEFT_TASK_OPENING : WEFT_TASK_CLOSING;
    if (runner->watch.recorder) wf_stopwatch_begin(&runner->watch, &task);
    (step->kind == WF_PROLOGUE ? wf_system_prologue : wf_system_epilogue)(runner->thread,
                                                                          step->system);
    if (step->kind == WF_PROLOGUE && step->system->waves && step->system->query->filters)
        wf_wave_filter_begin(runner->thread->call.world, step->system);
    if (runner->watch.recorder) wf_stopwatch_end(&runner->watch, &task, wf_step_chunk_index(step));
}

/* A step that has no visits. */
static void run_own_step(step_runner *runner, const wf_step *step) {
    if (!step->system->info.enabled) return;
    const uint64_t start_ns = runner->dispatch->sampling ? wf_now_ns() : 0;
    if (step->kind == WF_RUN)
        call_chunk(runner, runner->thread, step->system, &WF_NO_ROWS, 0,
                   (call_mode){.recorded = runner->watch.recorder});
    else
        (step->kind >= WF_PROLOGUE ? call_prologue_or_epilogue : call_compound)(runner, step);
    if (runner->dispatch->sampling) add_sample(runner, step->system, start_ns, 1);
}

void wf_steps_run(const wf_dispatch *dispatch, unsigned worker_index, bool stolen, size_t first,
                  size_t count) {
    if (!count) return;
    const wf_step *steps = &dispatch->plan->steps.items[first];
    step_runner runner = {dispatch,
                          wf_thread_begin_stage(dispatch->world, worker_index),
                          {dispatch->recorder, dispatch->records, stolen, 0}};
    for (const wf_step *step = steps; step < steps + count; step++) {
        if (step->kind == WF_VISITS)
            run_visits(&runner, step);
        else
            (step->kind == WF_ROWS ? run_rows : run_own_step)(&runner, step);
    }
    wf_thread_end_stage(runner.thread);
}
