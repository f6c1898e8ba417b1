/* One frame: weft_schedule_run, its ticks, and within each tick every stage and its sync point. */
#include "core/base/clock.h"
#include "core/change/flush.h"
#include "core/change/reclaim.h"
#include "core/exec/resources.h"
#include "core/exec/run.h"
#include "core/features/events/events.h"
#include "core/storage/catalog.h"
#include "scheduler/run/schedule.h"

/* `cost_model` is that of the stage before the flush, or NULL. */
static bool flush_in_jobs(weft_schedule *schedule, wf_cost_model *cost_model) {
    weft_world *world = schedule->world;
    const wf_flush_executor own = wf_flush_executor_of(schedule, cost_model);
    const bool timed = cost_model && wf_has_commands(world);
    const uint64_t commands = world->round->totals.commands;
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    const bool applied = wf_flush(world, &own.executor);
    if (timed)
        wf_cost_model_learn_flush(cost_model, (size_t)(world->round->totals.commands - commands),
                                  wf_now_ns() - start_ns);
    return applied;
}

static bool flush(weft_schedule *schedule, wf_cost_model *cost_model) {
    weft_world *world = schedule->world;
    /* Even on one thread, a profile must show which parts other threads could have run. */
    const bool in_jobs = schedule->threads > 1 || schedule->recorder;
    wf_serial_begin(schedule->recorder, WEFT_TASK_FLUSH, NULL);
    const bool applied = in_jobs ? flush_in_jobs(schedule, cost_model) : wf_flush(world, NULL);
    wf_serial_end(schedule->recorder);
    wf_errors_deliver(world);
    return applied;
}

/* The sync point before the stage `index`, or after the last. It delivers errors and applies
 * commands. Like the functions below, it returns false, with the error reported, if the run must
 * end. */
static bool sync_point(weft_schedule *schedule, size_t index) {
    weft_world *world = schedule->world;
    wf_errors_deliver(world);
    if (schedule->recorder) schedule->recorder->sync = index;
    wf_cost_model *cost_model = index ? &schedule->stages.items[index - 1].cost_model : NULL;
    /* Commands and watchers belong to the game, so a presentation leaves them for the game's next
     * sync point. */
    if (schedule->presentation || !wf_needs_flush(world))
        wf_reclaim_at_sync_point(world);
    else if (!flush(schedule, cost_model))
        return false;
    wf_catalog_pack(&world->catalog, &world->allocator);
    return true;
}

static bool run_and_sync(weft_schedule *schedule, size_t index) {
    return wf_stage_run(schedule, &schedule->stages.items[index]) &&
           sync_point(schedule, index + 1);
}

/* Runs the stage of a system that has a fixed step. No time passes for a disabled system. */
static bool run_ticks(weft_schedule *schedule, size_t index, wf_system *system) {
    wf_time *time = &schedule->world->run.time;
    const wf_time outer = *time;
    wf_ticker *ticker = &system->ticker;
    ticker->clock.frame = outer.clock.frame;
    const unsigned due = system->info.enabled ? wf_ticker_advance(ticker, outer.dt) : 0;
    bool ok = due || sync_point(schedule, index + 1);
    for (unsigned i = 0; ok && i < due && system->info.enabled; i++) {
        *time = wf_tick_begin(ticker, outer.dt);
        ok = run_and_sync(schedule, index);
        wf_tick_end(ticker);
    }
    ticker->clock.frame++;
    *time = outer;
    return ok;
}

static bool run_stages(weft_schedule *schedule) {
    bool ok = true;
    for (size_t i = 0; ok && i < schedule->stages.count; i++) {
        wf_system *first = schedule->stages.items[i].graph.systems[0];
        ok = wf_system_has_fixed_step(first) ? run_ticks(schedule, i, first)
                                             : run_and_sync(schedule, i);
    }
    return ok;
}

static void run_frame(weft_schedule *schedule, float dt) {
    wf_run *run = &schedule->world->run;
    wf_time *time = &run->time;
    wf_ticker *ticker = &schedule->ticker;
    if (schedule->recorder) schedule->profiler_callbacks->begin_frame(schedule);
    *time = (wf_time){dt, ticker->clock};
    if (!schedule->presentation && !run->has_begun) {
        wf_resources_end_start_up(schedule->world);
        wf_events_end_start_up(schedule->world);
    }
    bool ok = sync_point(schedule, 0);
    for (unsigned due = ok ? wf_ticker_advance(ticker, dt) : 0; ok && due; due--) {
        *time = wf_tick_begin(ticker, dt);
        ok = run_stages(schedule);
        wf_tick_end(ticker);
    }
    ticker->clock.frame++;
    if (!schedule->presentation) run->next_tick = ticker->clock.tick;
    if (schedule->recorder) schedule->profiler_callbacks->end_frame(schedule);
}

static bool prepare(weft_schedule *schedule, const char *function, float dt) {
    if (!schedule->arranged && wf_stages_arrange(schedule) != WEFT_OK) return false;
    if (!wf_stages_update_graphs(schedule)) {
        (void)WF_FAIL_MEMORY(schedule->world, schedule->subject);
        return false;
    }
    if (!schedule->has_fixed_steps || wf_is_duration(dt)) return true;
    wf_report(schedule->world, WEFT_ERR_INVALID,
              "%s: the %s has fixed steps, and dt is negative or not finite; pass the seconds "
              "since the last run",
              function, schedule->subject);
    return false;
}

weft_status wf_schedule_run(weft_schedule *schedule, const char *function, float dt, void *args) {
    weft_world *world = schedule->world;
    const weft_status status = wf_run_begin(world, function, args);
    if (status != WEFT_OK) return status;
    schedule->running = true;
    const wf_role outer = wf_role_begin(world, wf_role_of(schedule));
    if (prepare(schedule, function, dt)) run_frame(schedule, dt);
    wf_role_end(world, outer);
    /* While the schedule still counts as running, so that an error handler cannot destroy it. */
    wf_errors_deliver(world);
    schedule->running = false;
    wf_system_list_sweep(&schedule->system_list, world);
    return wf_run_end(world);
}

weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args) {
    return schedule ? wf_schedule_run(schedule, __func__, dt, args)
                    : WF_FAIL_NULL(NULL, __func__, "schedule");
}
