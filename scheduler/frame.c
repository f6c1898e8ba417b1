/* One frame, from weft_schedule_run to the last sync point. */
#include "core/run.h"
#include "scheduler/dispatch.h"
#include "scheduler/jobs.h"
#include "scheduler/schedule.h"

/* A row takes a flush some ten nanoseconds. */
enum { FLUSH_ROWS_PER_JOB = 2048, SHAKEN_FLUSH_ROWS_PER_JOB = 8 };

static void share_flush(void *pool, uint32_t count, void (*run)(void *data, uint32_t index),
                        void *data) {
    const unsigned most = wf_pool_shake(pool) ? weft_pool_threads(pool) : wf_pool_cpus(pool);
    wf_pool_for(pool, count, count < most ? count : most, run, data);
}

static bool sync_point(const weft_schedule *schedule) {
    if (schedule->threads == 1) return wf_sync(schedule->world, NULL);
    const wf_executor executor = {share_flush, schedule->pool,
                                  wf_pool_shake(schedule->pool) ? SHAKEN_FLUSH_ROWS_PER_JOB
                                                                : FLUSH_ROWS_PER_JOB};
    return wf_sync(schedule->world, &executor);
}

static bool update_plan(weft_schedule *schedule, wf_stage *stage) {
    if (wf_plan_fits(&stage->plan, &stage->graph, schedule->world)) return true;
    if (!wf_plan_build(&stage->plan, &stage->graph, schedule->world, schedule->threads,
                       &schedule->planner))
        return false;
    if (schedule->threads > 1)
        wf_pace_adopt(&stage->pace, &stage->graph, &stage->plan, schedule->pool);
    return true;
}

static void run_plan(const weft_schedule *schedule, wf_stage *stage) {
    const bool timed = schedule->threads > 1;
    wf_dispatch dispatch = {schedule->world, &stage->plan, timed && wf_pace_samples(&stage->pace),
                            schedule->clock_cost_ns};
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    wf_dispatch_run(&dispatch, schedule->pool, stage->pace.width);
    if (timed)
        wf_pace_learn(&stage->pace, &stage->graph, &stage->plan, schedule->pool,
                      wf_now_ns() - start_ns);
}

static bool run_stage(weft_schedule *schedule, wf_stage *stage) {
    weft_world *world = schedule->world;
    const wf_system *first = stage->graph.systems[0];
    if (wf_system_is_exclusive(first)) {
        if (first->info.enabled) wf_call_exclusive(world, &first->actor);
        return true;
    }
    if (!update_plan(schedule, stage) || !wf_stage_begin(world, stage->plan.lane_count)) {
        wf_report(world, WEFT_ERR_NO_MEMORY,
                  "%s: out of memory, so the run ends before the system \"%s\"; free some",
                  schedule->subject, first->info.name);
        return false;
    }
    run_plan(schedule, stage);
    wf_stage_end(world);
    return true;
}

static void run_stages(weft_schedule *schedule) {
    if (!sync_point(schedule)) return;
    for (size_t i = 0; i < schedule->stages.count; i++)
        if (!run_stage(schedule, &schedule->stages.items[i]) || !sync_point(schedule)) return;
}

weft_status weft_schedule_run(weft_schedule *schedule, float dt, void *args) {
    if (!schedule) return WF_FAIL_NULL(NULL, __func__, "schedule");
    weft_world *world = schedule->world;
    const weft_status status = wf_run_begin(world, __func__, dt, args);
    if (status != WEFT_OK) return status;
    schedule->running = true;
    if (schedule->arranged || wf_stages_arrange(schedule) == WEFT_OK) run_stages(schedule);
    /* While the schedule still counts as running, so that a handler cannot destroy it. */
    wf_faults_deliver(world);
    schedule->running = false;
    wf_roster_sweep(&schedule->roster, world);
    return wf_run_end(world);
}
