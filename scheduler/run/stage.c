#include "scheduler/run/stage.h"

#include "core/base/clock.h"
#include "core/exec/reduction.h"
#include "core/exec/resources.h"
#include "core/exec/run.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/run/dispatch.h"
#include "scheduler/run/schedule.h"
#include "scheduler/system/system.h"
#include "scheduler/system/waves.h"

static bool add_stage(weft_schedule *schedule, const wf_stage_bounds *bounds) {
    const weft_allocator *allocator = &schedule->world->allocator;
    wf_stage stage = {.cost_model.width = 1, .bounds = *bounds};
    for (size_t i = 0; i < bounds->system_count; i++) {
        if (bounds->systems[i]->needs_resources) stage.needs_resources = true;
        if (wf_system_has_fixed_step(bounds->systems[i])) schedule->has_fixed_steps = true;
    }
    if (!wf_graph_build(&stage.graph, allocator, bounds)) return false;
    if (WF_PUSH(allocator, &schedule->stages, stage)) return true;
    wf_graph_release(&stage.graph, allocator);
    return false;
}

weft_status wf_stages_arrange(weft_schedule *schedule) {
    wf_stages_release(schedule);
    const weft_status status = wf_order_build(&schedule->order, schedule->world,
                                              &schedule->system_list, schedule->subject);
    if (status != WEFT_OK) return status;
    schedule->has_fixed_steps = schedule->ticker.step != 0;
    schedule->aliasing = schedule->world->aliasing;
    wf_stage_bounds bounds;
    for (wf_stage_cursor cursor = {0}; wf_order_next_stage(&schedule->order, &cursor, &bounds);)
        if (!add_stage(schedule, &bounds))
            return WF_FAIL_MEMORY(schedule->world, schedule->subject);
    schedule->arranged = true;
    schedule->arrangement++;
    return WEFT_OK;
}

static bool rebuild_graph(wf_stage *stage, const weft_allocator *allocator) {
    wf_graph graph;
    if (!wf_graph_build(&graph, allocator, &stage->bounds)) return false;
    wf_graph_release(&stage->graph, allocator);
    stage->graph = graph;
    wf_stage_drop_plans(stage, allocator);
    return true;
}

bool wf_stages_update_graphs(weft_schedule *schedule) {
    if (schedule->aliasing == schedule->world->aliasing) return true;
    for (size_t i = 0; i < schedule->stages.count; i++)
        if (!rebuild_graph(&schedule->stages.items[i], &schedule->world->allocator)) return false;
    schedule->aliasing = schedule->world->aliasing;
    schedule->arrangement++;
    return true;
}

wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system) {
    WF_ASSERT(schedule->stages.count > 0);
    size_t low = 0;
    for (size_t high = schedule->stages.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        const wf_system *first = schedule->stages.items[middle].graph.systems[0];
        *(first->base.position <= system->base.position ? &low : &high) = middle;
    }
    wf_stage *stage = &schedule->stages.items[low];
    WF_ASSERT(wf_system_index(system) - wf_system_index(stage->graph.systems[0]) <
              stage->graph.system_count);
    return stage;
}

void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator) {
    wf_coverage_release(&stage->coverage, allocator);
    wf_plan_release(&stage->plan, allocator);
    wf_plan_release(&stage->ungrouped, allocator);
}

void wf_stages_release(weft_schedule *schedule) {
    const weft_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < schedule->stages.count; i++) {
        wf_graph_release(&schedule->stages.items[i].graph, allocator);
        wf_stage_drop_plans(&schedule->stages.items[i], allocator);
    }
    WF_RELEASE(allocator, &schedule->stages);
}

/* Running a stage: by its plan, or as one exclusive system on the caller. */

static bool update_waves(const weft_schedule *schedule, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        if (!system->waves || wf_waves_are_current(system)) continue;
        wf_serial_begin(schedule->recorder, WEFT_TASK_PLAN, NULL);
        const bool updated = wf_waves_update(system);
        wf_serial_end(schedule->recorder);
        if (!updated) return false;
    }
    return true;
}

static bool update_plan(weft_schedule *schedule, wf_stage *stage) {
    if (stage->graph.has_waves && !update_waves(schedule, &stage->graph)) return false;
    if (wf_plan_fits(&stage->plan, &stage->coverage, &stage->graph, schedule->world)) return true;
    wf_serial_begin(schedule->recorder, WEFT_TASK_PLAN, NULL);
    const bool built = wf_plan_build(&stage->plan, &stage->coverage, &stage->graph, schedule->world,
                                     schedule->threads, &schedule->planner);
    if (built)
        wf_plan_choose_prefetch(&stage->plan, &stage->coverage, wf_pool_cache_size(schedule->pool));
    if (built && schedule->threads > 1)
        wf_cost_model_adopt(&stage->cost_model, &stage->graph, &stage->plan, schedule->pool);
    wf_serial_end(schedule->recorder);
    return built;
}

static wf_task_record *record_stage(weft_schedule *schedule, wf_stage *stage) {
    if (!wf_record_has_room(schedule->recorder, stage->plan.chunk_count)) return NULL;
    wf_plan *ungrouped = &stage->ungrouped;
    const wf_coverage *coverage = &stage->coverage;
    const bool planned = wf_ungrouped_fits(ungrouped, &stage->plan, coverage, &stage->graph) ||
                         (wf_plan_build_ungrouped(ungrouped, coverage, &stage->graph,
                                                  schedule->world, schedule->planner) &&
                          wf_ungrouped_fits(ungrouped, &stage->plan, coverage, &stage->graph));
    return wf_record_stage(schedule->recorder, planned ? ungrouped : NULL);
}

static void run_plan(weft_schedule *schedule, wf_stage *stage) {
    const bool timed = schedule->threads > 1;
    wf_dispatch dispatch = {.world = schedule->world,
                            .plan = &stage->plan,
                            .coverage = &stage->coverage,
                            .sampling = timed && wf_cost_model_samples(&stage->cost_model),
                            .width = stage->cost_model.width,
                            .backwards =
                                wf_cost_model_goes_backwards(&stage->cost_model, &stage->plan),
                            .clock_cost_ns = schedule->clock_cost_ns,
                            .recorder = schedule->recorder,
                            .records = schedule->recorder ? record_stage(schedule, stage) : NULL};
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    wf_dispatch_run(&dispatch, schedule->pool);
    if (timed)
        wf_cost_model_learn(&stage->cost_model, &stage->graph, &stage->plan, schedule->pool,
                            wf_now_ns() - start_ns);
}

static bool begin_upkeep(const weft_schedule *schedule, const wf_graph *graph) {
    if (!graph->needs_upkeep) return true;
    wf_serial_begin(schedule->recorder, WEFT_TASK_UPKEEP, NULL);
    bool prepared = true;
    for (size_t i = 0; prepared && i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        if (system->needs_upkeep && system->info.enabled)
            prepared = wf_upkeep_begin(schedule->world, system);
    }
    wf_serial_end(schedule->recorder);
    return prepared;
}

static void end_upkeep(const weft_schedule *schedule, const wf_graph *graph) {
    if (!graph->needs_upkeep) return;
    wf_serial_begin(schedule->recorder, WEFT_TASK_UPKEEP, NULL);
    wf_upkeep_end(schedule->world);
    wf_serial_end(schedule->recorder);
}

/* Returns false, with nothing reported, if there is no memory to start the stage. */
static bool run_shared(weft_schedule *schedule, wf_stage *stage) {
    if (!wf_stages_update_graphs(schedule) || !update_plan(schedule, stage)) return false;
    wf_threads_reserve_for_stage(schedule->world, schedule->threads, stage->plan.chunk_count);
    const bool begun = begin_upkeep(schedule, &stage->graph) &&
                       wf_stage_begin(schedule->world, stage->plan.lane_count);
    if (begun) {
        run_plan(schedule, stage);
        wf_stage_end(schedule->world);
    }
    end_upkeep(schedule, &stage->graph);
    return begun;
}

/* For an exclusive system, which has no plan to run these. */
static void run_prologue_or_epilogue(const weft_schedule *schedule, wf_system *system,
                                     weft_task_kind kind) {
    weft_world *world = schedule->world;
    wf_thread_context *thread = wf_thread_begin_stage(world, 0);
    const wf_phase phase = wf_raise_phase(world, WF_SHARED);
    wf_serial_begin(schedule->recorder, kind, system);
    (kind == WEFT_TASK_OPENING ? wf_system_prologue : wf_system_epilogue)(thread, system);
    wf_serial_end(schedule->recorder);
    wf_restore_phase(world, phase);
    wf_thread_end_stage(thread);
}

/* An exclusive system may have taken or cleared a resource that it reduces. */
static void remake_lazy_results(const weft_schedule *schedule, const wf_system *system) {
    for (const wf_reduction *it = system->base.reductions; it; it = it->next) {
        wf_type *found;
        if (!it->type->resource)
            wf_resource_get_or_make(schedule->world, schedule->subject, &it->type->descriptor.type,
                                    &found);
    }
}

/* Fails in the same way as run_shared. */
static bool run_exclusive(weft_schedule *schedule, const wf_graph *graph) {
    wf_system *system = graph->systems[0];
    if (!system->info.enabled) return true;
    system->chunk_count = 1;
    if (!begin_upkeep(schedule, graph)) {
        end_upkeep(schedule, graph);
        return false;
    }
    if (system->has_prologue) run_prologue_or_epilogue(schedule, system, WEFT_TASK_OPENING);
    wf_serial_begin(schedule->recorder, WEFT_TASK_SYSTEM, system);
    wf_system_enter(system);
    wf_call_exclusive(schedule->world, &system->base);
    wf_serial_end(schedule->recorder);
    remake_lazy_results(schedule, system);
    if (system->has_epilogue) run_prologue_or_epilogue(schedule, system, WEFT_TASK_CLOSING);
    end_upkeep(schedule, graph);
    /* Last, since `dispose` may free what a reducer uses. Its errors follow the system's own. */
    wf_error_log *log = &wf_caller_thread(schedule->world)->log;
    log->system = &system->base;
    wf_system_leave(schedule, system);
    log->system = NULL;
    return true;
}

bool wf_stage_run(weft_schedule *schedule, wf_stage *stage) {
    const wf_system *first = stage->graph.systems[0];
    const bool needs_resources = stage->needs_resources || schedule->world->late_lazy;
    if (needs_resources && wf_stage_prepare_resources(schedule, stage) != WEFT_OK) return false;
    if (wf_system_is_exclusive(first) ? run_exclusive(schedule, &stage->graph)
                                      : run_shared(schedule, stage))
        return true;
    wf_report(schedule->world, WEFT_ERR_NO_MEMORY,
              "%s: out of memory, so the run ends before the system \"%s\"; free some",
              schedule->subject, first->info.name);
    return false;
}
