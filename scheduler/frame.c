/* One frame, from weft_schedule_run to the last sync point. */
#include "core/call/reduction.h"
#include "core/call/run.h"
#include "core/resources/resources.h"
#include "scheduler/brackets.h"
#include "scheduler/dispatch.h"
#include "scheduler/jobs.h"
#include "scheduler/lifecycle.h"
#include "scheduler/plan/waves.h"

enum { COPIED_ROWS_PER_JOB = 2048, SHAKEN_ROWS_PER_JOB = 8 };

static void begin_task(const weft_schedule *schedule, weft_task_kind kind,
                       const wf_system *system) {
    if (schedule->recorder) wf_record_serial_begin(schedule->recorder, kind, system);
}

static void end_task(const weft_schedule *schedule) {
    if (schedule->recorder) wf_record_serial_end(schedule->recorder);
}

static bool is_shaken(const weft_schedule *schedule) {
    return schedule->threads > 1 && wf_pool_shake(schedule->pool);
}

static unsigned full_width(const weft_schedule *schedule) {
    if (schedule->threads == 1 || is_shaken(schedule)) return schedule->threads;
    return (unsigned)wf_min(schedule->threads, wf_pool_cpus(schedule->pool));
}

static void share_copying(void *context, uint32_t count, void (*run)(void *data, uint32_t index),
                          void *data) {
    const weft_schedule *schedule = context;
    wf_pool_for(schedule->pool, count, full_width(schedule), run, data);
}

wf_executor wf_schedule_executor(weft_schedule *schedule) {
    return (wf_executor){share_copying, schedule,
                         is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : COPIED_ROWS_PER_JOB};
}

typedef struct flusher {
    const weft_schedule *schedule;
    const wf_pace *pace;
} flusher;

/* Time decides who runs the jobs, but not how many there are: a profile takes memory for each. */
static void share_flush(void *context, uint32_t count, void (*run)(void *data, uint32_t index),
                        void *data) {
    const flusher *own = context;
    const weft_schedule *schedule = own->schedule;
    const bool shares = is_shaken(schedule) || wf_pace_shares_flush(own->pace, count);
    const unsigned width = shares && count > 1 ? full_width(schedule) : 1;
    if (schedule->recorder)
        wf_record_flush_jobs(schedule->recorder, schedule->pool, width, count, run, data);
    else
        wf_pool_for(schedule->pool, count, width, run, data);
}

/* `pace` is that of the stage before it, or NULL. */
static bool flush_in_jobs(weft_schedule *schedule, wf_pace *pace) {
    weft_world *world = schedule->world;
    flusher own = {schedule, pace};
    const wf_executor executor = {
        share_flush, &own, is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : WF_FLUSH_ROWS_PER_JOB};
    const bool timed = pace && wf_has_commands(world);
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    const bool applied = wf_flush(world, &executor);
    if (timed) wf_pace_learn_flush(pace, world->round.changes.count, wf_now_ns() - start_ns);
    return applied;
}

static bool flush(weft_schedule *schedule, wf_pace *pace) {
    weft_world *world = schedule->world;
    /* Even on one thread a profile must show what others could have taken. */
    const bool in_jobs = schedule->threads > 1 || schedule->recorder;
    begin_task(schedule, WEFT_TASK_FLUSH, NULL);
    const bool applied = in_jobs ? flush_in_jobs(schedule, pace) : wf_flush(world, NULL);
    end_task(schedule);
    wf_faults_deliver(world);
    return applied;
}

static bool sync_point(weft_schedule *schedule, size_t index) {
    weft_world *world = schedule->world;
    wf_faults_deliver(world);
    if (schedule->recorder) schedule->recorder->sync = index;
    wf_pace *pace = index ? &schedule->stages.items[index - 1].pace : NULL;
    if (wf_needs_flush(world) && !flush(schedule, pace)) return false;
    wf_catalog_pack(&world->catalog, &world->allocator);
    return true;
}

static bool update_waves(const weft_schedule *schedule, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        if (!system->waves || wf_waves_are_current(system)) continue;
        begin_task(schedule, WEFT_TASK_PLAN, NULL);
        const bool updated = wf_waves_update(system);
        end_task(schedule);
        if (!updated) return false;
    }
    return true;
}

static bool update_plan(weft_schedule *schedule, wf_stage *stage) {
    if (stage->graph.has_waves && !update_waves(schedule, &stage->graph)) return false;
    if (wf_plan_fits(&stage->plan, &stage->graph, schedule->world)) return true;
    begin_task(schedule, WEFT_TASK_PLAN, NULL);
    const bool built = wf_plan_build(&stage->plan, &stage->graph, schedule->world,
                                     schedule->threads, &schedule->planner);
    if (built && schedule->threads > 1)
        wf_pace_adopt(&stage->pace, &stage->graph, &stage->plan, schedule->pool);
    end_task(schedule);
    return built;
}

static wf_record *record_stage(weft_schedule *schedule, wf_stage *stage) {
    if (!wf_record_has_room(schedule->recorder, stage->plan.chunk_count)) return NULL;
    wf_plan *ungrouped = &stage->ungrouped;
    const bool planned =
        wf_plan_fits(ungrouped, &stage->graph, schedule->world) ||
        wf_plan_build(ungrouped, &stage->graph, schedule->world, WF_UNGROUPED, &schedule->planner);
    return wf_record_stage(schedule->recorder, planned ? ungrouped : NULL);
}

static void run_plan(weft_schedule *schedule, wf_stage *stage) {
    const bool timed = schedule->threads > 1;
    wf_dispatch dispatch = {.world = schedule->world,
                            .plan = &stage->plan,
                            .sampling = timed && wf_pace_samples(&stage->pace),
                            .clock_cost_ns = schedule->clock_cost_ns,
                            .recorder = schedule->recorder,
                            .records = schedule->recorder ? record_stage(schedule, stage) : NULL};
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    wf_dispatch_run(&dispatch, schedule->pool, stage->pace.width);
    if (timed)
        wf_pace_learn(&stage->pace, &stage->graph, &stage->plan, schedule->pool,
                      wf_now_ns() - start_ns);
}

static bool prepare_brackets(const weft_schedule *schedule, const wf_graph *graph) {
    if (!graph->prepares) return true;
    begin_task(schedule, WEFT_TASK_UPKEEP, NULL);
    const bool prepared = wf_brackets_prepare(schedule->world, graph);
    end_task(schedule);
    return prepared;
}

static void settle_brackets(const weft_schedule *schedule, const wf_graph *graph) {
    if (!graph->prepares) return;
    begin_task(schedule, WEFT_TASK_UPKEEP, NULL);
    wf_brackets_settle(schedule->world, graph);
    end_task(schedule);
}

/* For an exclusive system, which has no plan to hold it. */
static void run_bracket(const weft_schedule *schedule, wf_system *system, weft_task_kind kind) {
    weft_world *world = schedule->world;
    wf_seat *seat = wf_seat_take(world, 0);
    const wf_phase phase = wf_raise_phase(world, WF_SHARED);
    begin_task(schedule, kind, system);
    (kind == WEFT_TASK_OPENING ? wf_brackets_open : wf_brackets_close)(seat, system);
    end_task(schedule);
    wf_restore_phase(world, phase);
    wf_seat_leave(seat);
}

/* An exclusive system may have taken or cleared a resource that it reduces. */
static void remake_lazy_results(const weft_schedule *schedule, const wf_system *system) {
    for (const wf_reduction *it = system->actor.reductions; it; it = it->next) {
        wf_type *found;
        if (!it->type->resource)
            wf_resource_demand(schedule->world, schedule->subject, &it->type->own.type, &found);
    }
}

/* Like run_shared, it returns false, with nothing reported, if there is no memory to begin. */
static bool run_exclusive(weft_schedule *schedule, const wf_graph *graph) {
    wf_system *system = graph->systems[0];
    if (!system->info.enabled) return true;
    system->chunk_count = 1;
    if (!prepare_brackets(schedule, graph)) {
        settle_brackets(schedule, graph);
        return false;
    }
    if (system->opens) run_bracket(schedule, system, WEFT_TASK_OPENING);
    begin_task(schedule, WEFT_TASK_SYSTEM, system);
    wf_system_enter(system);
    wf_call_exclusive(schedule->world, &system->actor);
    end_task(schedule);
    remake_lazy_results(schedule, system);
    if (system->closes) run_bracket(schedule, system, WEFT_TASK_CLOSING);
    settle_brackets(schedule, graph);
    /* Last, since `dispose` may free what a reducer uses. Its errors follow the system's own. */
    wf_fault_log *log = &wf_caller_seat(&schedule->world->seats)->log;
    log->actor = &system->actor;
    wf_system_leave(schedule, system);
    log->actor = NULL;
    return true;
}

static bool run_shared(weft_schedule *schedule, wf_stage *stage) {
    if (!wf_stages_regraph(schedule) || !update_plan(schedule, stage)) return false;
    const bool begun = prepare_brackets(schedule, &stage->graph) &&
                       wf_stage_begin(schedule->world, stage->plan.lane_count);
    if (begun) {
        run_plan(schedule, stage);
        wf_stage_end(schedule->world);
    }
    settle_brackets(schedule, &stage->graph);
    return begun;
}

static bool run_stage(weft_schedule *schedule, wf_stage *stage) {
    const wf_system *first = stage->graph.systems[0];
    const bool needs_supply = stage->needs_supply || schedule->world->late_lazy;
    if (needs_supply && wf_stage_supply(schedule, stage) != WEFT_OK) return false;
    if (wf_system_is_exclusive(first) ? run_exclusive(schedule, &stage->graph)
                                      : run_shared(schedule, stage))
        return true;
    wf_report(schedule->world, WEFT_ERR_NO_MEMORY,
              "%s: out of memory, so the run ends before the system \"%s\"; free some",
              schedule->subject, first->info.name);
    return false;
}

/* Like those below, it returns false if the run must end. */
static bool run_and_sync(weft_schedule *schedule, size_t index) {
    return run_stage(schedule, &schedule->stages.items[index]) && sync_point(schedule, index + 1);
}

/* For the stage of a system that has a step. No time passes for one that is disabled. */
static bool run_steps(weft_schedule *schedule, size_t index, wf_system *system) {
    wf_time *time = &schedule->world->run.time;
    const wf_time outer = *time;
    wf_ticker *ticker = &system->ticker;
    ticker->clock.frame = outer.clock.frame;
    const unsigned due = system->info.enabled ? wf_ticker_wind(ticker, outer.dt) : 0;
    bool going = due || sync_point(schedule, index + 1);
    for (unsigned i = 0; going && i < due && system->info.enabled; i++) {
        *time = wf_tick_begin(ticker, outer.dt);
        going = run_and_sync(schedule, index);
        wf_tick_end(ticker);
    }
    ticker->clock.frame++;
    *time = outer;
    return going;
}

static bool run_stages(weft_schedule *schedule) {
    bool going = true;
    for (size_t i = 0; going && i < schedule->stages.count; i++) {
        wf_system *first = schedule->stages.items[i].graph.systems[0];
        going =
            wf_system_has_step(first) ? run_steps(schedule, i, first) : run_and_sync(schedule, i);
    }
    return going;
}

static void run_frame(weft_schedule *schedule, float dt) {
    wf_time *time = &schedule->world->run.time;
    wf_ticker *ticker = &schedule->ticker;
    if (schedule->recorder) wf_record_frame_begin(schedule->recorder, schedule);
    *time = (wf_time){dt, ticker->clock};
    bool going = sync_point(schedule, 0);
    for (unsigned due = going ? wf_ticker_wind(ticker, dt) : 0; going && due; due--) {
        *time = wf_tick_begin(ticker, dt);
        going = run_stages(schedule);
        wf_tick_end(ticker);
    }
    ticker->clock.frame++;
    if (schedule->recorder) wf_record_frame_end(schedule->recorder, schedule);
}

static bool prepare(weft_schedule *schedule, const char *call, float dt) {
    if (!schedule->arranged && wf_stages_arrange(schedule) != WEFT_OK) return false;
    if (!wf_stages_regraph(schedule)) {
        (void)WF_FAIL_MEMORY(schedule->world, schedule->subject);
        return false;
    }
    if (!schedule->has_steps || wf_is_duration(dt)) return true;
    wf_report(schedule->world, WEFT_ERR_INVALID,
              "%s: the %s has fixed steps, and dt is negative or not finite; pass the seconds "
              "since the last run",
              call, schedule->subject);
    return false;
}

weft_status wf_schedule_run(weft_schedule *schedule, const char *call, float dt, void *args) {
    weft_world *world = schedule->world;
    const weft_status status = wf_run_begin(world, call, args);
    if (status != WEFT_OK) return status;
    schedule->running = true;
    world->catalog.stamps.presenting = schedule->presentation;
    if (prepare(schedule, call, dt)) run_frame(schedule, dt);
    world->catalog.stamps.presenting = false;
    /* While the schedule still counts as running, so that a handler cannot destroy it. */
    wf_faults_deliver(world);
    schedule->running = false;
    wf_roster_sweep(&schedule->roster, world);
    return wf_run_end(world);
}

weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args) {
    return schedule ? wf_schedule_run(schedule, __func__, dt, args)
                    : WF_FAIL_NULL(NULL, __func__, "schedule");
}
