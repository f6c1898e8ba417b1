#include "scheduler/plan/plan.h"

#include "scheduler/plan/cost_model.h"
#include "scheduler/plan/planner.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

enum { PARTS_PER_THREAD = 16 };

static uint64_t refresh_queries(const wf_graph *graph) {
    uint64_t versions = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        for (size_t k = 0; k < system->base.query_count; k++)
            wf_query_refresh(system->queries[k]);
        if (system->pairs) {
            wf_pair_system_refresh(system->pairs);
            versions += system->pairs->version;
        }
        if (system->waves) versions += system->waves->version;
        if (!wf_blockwise_query(system)) continue;
        wf_query_refresh(system->query);
        versions += system->query->version;
    }
    return versions;
}

static bool extent_fits(const wf_extent *extent) {
    const wf_archetype *archetype = extent->archetype;
    if (archetype->segments[0].memory != extent->first_segment ||
        archetype->capacity != extent->capacity)
        return false;
    return archetype->count == extent->count ||
           (archetype->count <= extent->most &&
            wf_block_rows(archetype, archetype->count) == extent->block_rows);
}

static void fit_step(wf_step *step, const wf_plan *plan) {
    if (wf_is_prologue_or_epilogue(step)) {
        step->chunk_count = 1;
        return;
    }
    wf_system *system = step->system;
    size_t rows = 0;
    size_t chunks = 1;
    if (wf_blockwise_query(system)) {
        const size_t end =
            wf_min(step->rows.first + step->max_rows, plan->extents.items[step->extent].count);
        rows = end > step->rows.first ? end - step->rows.first : 0;
        chunks = rows ? wf_chunk_count(rows, system->grain) : 0;
    } else if (system->waves) {
        rows = system->waves->chunks.items[system->chunk_count].rows;
    }
    step->rows.count = (uint32_t)rows;
    step->first_chunk = (uint32_t)system->chunk_count;
    step->rows_before = (uint32_t)system->row_count;
    step->chunk_count = chunks & WF_MOST_STEP_CHUNKS;
    step->plain = chunks == 1 && step->kind == WF_CHUNKS && !system->base.defers;
    system->chunk_count += chunks;
    system->row_count += rows;
}

/* Gives the steps today's rows, and numbers the chunks and lanes. It relies on each system's steps
 * lying in the order of their rows. */
static void fit_steps(wf_plan *plan, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++)
        graph->systems[i]->chunk_count = graph->systems[i]->row_count = 0;
    for (size_t i = 0; i < plan->steps.count; i++)
        fit_step(&plan->steps.items[i], plan);
    plan->lane_count = plan->chunk_count = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        system->cost.units =
            system->pairs ? system->pairs->units : wf_units(system->row_count, system->chunk_count);
        system->first_lane = plan->lane_count;
        system->first_chunk = plan->chunk_count + system->has_prologue;
        plan->chunk_count = system->first_chunk + system->chunk_count + system->has_epilogue;
        if (system->base.defers) plan->lane_count += system->chunk_count;
    }
}

static bool refit(wf_plan *plan, const wf_graph *graph) {
    bool changed = graph->has_pairs || graph->has_waves; /* Their rows are in no extent. */
    for (size_t i = 0; i < plan->extents.count; i++) {
        wf_extent *extent = &plan->extents.items[i];
        plan->outgrown |= extent->archetype->count > extent->most;
        if (!extent_fits(extent)) return false;
        changed |= extent->count != extent->archetype->count;
        extent->count = extent->archetype->count;
    }
    if (!changed) return true;
    fit_steps(plan, graph);
    for (size_t i = 0; plan->timed && i < graph->system_count; i++)
        if (wf_is_misplanned(graph->systems[i], plan)) return false;
    return true;
}

bool wf_plan_fits(wf_plan *plan, const wf_graph *graph, const weft_world *world) {
    const uint64_t version =
        graph->has_waves ? wf_waves_world_version(world) : world->catalog.version;
    if (plan->built && plan->world_version == version) return true;
    const uint64_t versions = refresh_queries(graph);
    plan->built = plan->built && plan->query_versions == versions && refit(plan, graph);
    plan->world_version = version;
    plan->query_versions = versions;
    return plan->built;
}

static void estimate(wf_planner *planner, unsigned threads) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    plan->work_ns = 0;
    plan->timed = threads > 1;
    for (size_t i = 0; threads == WF_UNGROUPED && i < graph->system_count; i++)
        planner->nodes.items[i].unit_ns = WF_UNTIMED_UNIT_NS;
    /* On one thread time decides nothing: all is free, and grouped as far as the cache allows. */
    for (size_t i = 0; plan->timed && i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        planner->nodes.items[i].unit_ns = wf_unit_ns(system);
        system->cost.planned_ns = planner->nodes.items[i].units * wf_unit_ns(system);
        plan->work_ns += system->cost.planned_ns;
    }
    plan->task_ns = wf_task_ns(plan->work_ns, threads ? threads : 1);
}

static void list_followers(wf_planner *planner) {
    wf_plan *plan = planner->plan;
    wf_task *tasks = plan->tasks.items;
    for (size_t i = 0; i < planner->edges.count; i++)
        tasks[planner->edges.items[i].to].waits++;
    for (uint32_t i = WF_START_TASK + 1; i < plan->tasks.count; i++) {
        if (tasks[i].waits) continue;
        tasks[i].waits = 1;
        WF_PUT(&planner->edges, (wf_edge){WF_START_TASK, i});
    }
    for (size_t i = 0; i < planner->edges.count; i++)
        tasks[planner->edges.items[i].from].follower_count++;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        tasks[i].first_follower = (uint32_t)plan->followers.count;
        plan->followers.count += tasks[i].follower_count;
        tasks[i].follower_count = 0;
        atomic_init(&tasks[i].unmet, tasks[i].waits);
    }
    for (size_t i = 0; i < planner->edges.count; i++) {
        wf_task *from = &tasks[planner->edges.items[i].from];
        plan->followers.items[from->first_follower + from->follower_count++] =
            planner->edges.items[i].to;
    }
}

/* Copies a task's steps, which were made system by system, archetype by archetype instead. */
static void copy_by_extent(wf_step *to, const wf_step *from, size_t count, uint32_t *starts) {
    uint32_t first = from->extent;
    uint32_t last = from->extent;
    for (size_t i = 1; i < count; i++) {
        if (from[i].extent < first) first = from[i].extent;
        if (from[i].extent > last) last = from[i].extent;
    }
    memset(starts, 0, (last - first + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[from[i].extent - first + 1]++;
    for (size_t i = 1; i <= last - first; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].extent - first]++] = from[i];
}

/* Puts the steps in the order for one thread: epoch by epoch, and in each swath by swath. */
static void order_steps(wf_planner *planner) {
    wf_plan *plan = planner->plan;
    const size_t epochs = planner->graph->epoch_count + 1; /* For the last one's closings. */
    uint32_t *starts = memset(planner->indexes.items, 0, (epochs + 1) * sizeof(uint32_t));
    for (size_t i = 0; i < plan->tasks.count; i++)
        starts[planner->estimates.items[i].epoch + 1] += plan->tasks.items[i].step_count;
    for (size_t epoch = 1; epoch < epochs; epoch++)
        starts[epoch] += starts[epoch - 1];
    for (size_t i = 0; i < plan->tasks.count; i++) {
        wf_task *task = &plan->tasks.items[i];
        if (!task->step_count) continue;
        uint32_t *start = &starts[planner->estimates.items[i].epoch];
        const wf_step *steps = &planner->steps.items[task->first_step];
        if (wf_plan_exceeds_core_cache(plan))
            copy_by_extent(&plan->steps.items[*start], steps, task->step_count, starts + epochs);
        else
            memcpy(&plan->steps.items[*start], steps, task->step_count * sizeof *steps);
        task->first_step = *start;
        *start += task->step_count;
    }
    plan->steps.count = planner->steps.count;
}

/* Walks the tasks as a run would, with a thread for each. */
static void find_span(wf_planner *planner) {
    wf_plan *plan = planner->plan;
    wf_task_estimate *estimates = planner->estimates.items;
    for (size_t i = 0; i < plan->tasks.count; i++)
        plan->tasks.items[i].next = plan->tasks.items[i].waits;
    plan->span_ns = 0;
    WF_PUT(&planner->indexes, WF_START_TASK);
    while (planner->indexes.count) {
        const uint32_t index = planner->indexes.items[--planner->indexes.count];
        const wf_task *task = &plan->tasks.items[index];
        const double end_ns = estimates[index].start_ns + estimates[index].cost_ns;
        if (end_ns > plan->span_ns) plan->span_ns = end_ns;
        for (size_t k = 0; k < task->follower_count; k++) {
            const uint32_t follower = plan->followers.items[task->first_follower + k];
            if (end_ns > estimates[follower].start_ns) estimates[follower].start_ns = end_ns;
            if (--plan->tasks.items[follower].next == 0) WF_PUT(&planner->indexes, follower);
        }
    }
}

bool wf_plan_build(wf_plan *plan, const wf_graph *graph, weft_world *world, unsigned threads,
                   wf_planner **cached) {
    if (!*cached) *cached = wf_alloc_zeroed(&world->allocator, sizeof(wf_planner));
    wf_planner *planner = *cached;
    if (!planner) return false;
    planner->graph = graph;
    planner->plan = plan;
    planner->max_parts =
        threads == 1 ? 1
                     : PARTS_PER_THREAD * (threads == WF_UNGROUPED ? WEFT_MAX_THREADS : threads);
    if (!wf_planner_prepare(planner, world)) return false;
    estimate(planner, threads);
    wf_tasks_begin(planner);
    wf_plan_block_ranges(planner);
    list_followers(planner);
    order_steps(planner);
    fit_steps(plan, graph);
    if (plan->timed) find_span(planner);
    plan->has_stragglers = false;
    plan->built = true;
    return true;
}

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &plan->steps);
    WF_RELEASE(allocator, &plan->tasks);
    WF_RELEASE(allocator, &plan->followers);
    WF_RELEASE(allocator, &plan->extents);
    WF_RELEASE(allocator, &plan->columns);
    plan->built = false;
}
