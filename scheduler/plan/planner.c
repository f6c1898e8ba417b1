#include "scheduler/plan/planner.h"

#include "scheduler/plan/cost_model.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

#include <string.h>

enum { PARTS_PER_THREAD = 16 };

/* Upper bounds for the sizes of a plan, with the finest grouping. */
typedef struct bounds {
    uint64_t visits; /* Of a system to a block. */
    uint64_t uses;   /* Of a column, by such a visit. */
    uint64_t others; /* The steps that are pieces of a visit, or have none. */
} bounds;

static bounds find_bounds(const wf_planner *planner) {
    bounds max = {0};
    for (size_t i = 0; i < planner->coverage->extents.count; i++) {
        const wf_extent *extent = &planner->coverage->extents.items[i];
        const size_t rows = wf_planned_rows(planner, extent);
        const uint64_t blocks =
            rows <= extent->block_rows ? 1 : wf_divide_up(rows, extent->block_rows);
        max.visits += blocks * extent->visit_count;
        max.uses += blocks * extent->column_count;
    }
    for (size_t i = 0; i < planner->graph->system_count; i++) {
        const wf_system *system = planner->graph->systems[i];
        max.others += (unsigned)system->has_prologue + system->has_epilogue;
        if (!wf_blockwise_query(system)) {
            max.others += system->chunk_count;
        } else if (system->grain != SIZE_MAX && planner->max_pieces > 1) {
            /* Spare rows add an eighth, and may end a further chunk in each block. */
            const uint64_t chunks =
                2 * (uint64_t)system->chunk_count + system->row_count / 8 / system->grain;
            const uint64_t pieces = max.visits * planner->max_pieces;
            max.others += chunks < pieces ? chunks : pieces;
        }
    }
    return max;
}

#define RESERVE_EMPTY(vector, needed) \
    ((vector)->count = 0, WF_RESERVE(allocator, vector, (size_t)(needed)))

static bool reserve(wf_planner *planner, const weft_allocator *allocator) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    const bounds max = find_bounds(planner);
    const uint64_t steps = max.visits + max.others;
    /* The tasks without steps are the start, a gate and a `done` task for each node, a fork and a
     * join for each visit that is split into pieces, and a join for each wave. */
    const uint64_t tasks = steps + 1 + 2 * graph->nodes.count + max.others;
    /* Edges: a use waits for a writer, and may be waited for as a reader. A visit has a gate, a
     * `done` task and its serial predecessor. A piece has its fork and its join. For each of its
     * two bands, a tile of pairs follows a task or the gate, and may lead to the `done` task; a
     * wave chunk does the same once. Any task may follow the start. */
    const uint64_t edges = 2 * max.uses + 3 * max.visits + 4 * max.others + tasks +
                           graph->nodes.count + graph->edges.count;
    return edges + tasks < UINT32_MAX &&
           RESERVE_EMPTY(&planner->share_tasks, graph->system_count) &&
           RESERVE_EMPTY(&planner->estimates, tasks) && RESERVE_EMPTY(&planner->edges, edges) &&
           RESERVE_EMPTY(&planner->readers, max.uses) && RESERVE_EMPTY(&planner->steps, steps) &&
           RESERVE_EMPTY(&planner->indexes, tasks + graph->epoch_count + 2) &&
           RESERVE_EMPTY(&plan->steps, steps) && RESERVE_EMPTY(&plan->tasks, tasks) &&
           RESERVE_EMPTY(&plan->followers, edges) &&
           RESERVE_EMPTY(&plan->chunks, planner->ungrouped ? tasks : 0);
}

/* Gives each system the cost of a unit. On one thread time decides nothing: all costs are 0, so
 * only the cache limits grouping. */
static bool start(wf_planner *planner, const weft_world *world) {
    const weft_allocator *allocator = &world->allocator;
    const wf_graph *graph = planner->graph;
    if (!RESERVE_EMPTY(&planner->nodes, graph->nodes.count) ||
        !WF_RESERVE(allocator, &planner->uses, world->types.all.count))
        return false;
    while (planner->uses.count < world->types.all.count)
        WF_PUT(&planner->uses, (wf_column_use){0});
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const bool timed = planner->plan->timed && i < graph->system_count;
        const double unit_ns = timed ? wf_unit_ns(graph->systems[i]) : 0;
        WF_PUT(&planner->nodes,
               (wf_node_tasks){.unit_ns = planner->ungrouped ? WF_UNTIMED_UNIT_NS : unit_ns});
    }
    return true;
}

/* Cutting the coverage into bundles. */

double wf_cost_of_rows(const wf_planner *planner, const wf_extent *extent, size_t rows) {
    double cost_ns = 0;
    if (!planner->plan->timed && !planner->ungrouped) return cost_ns;
    WF_EACH_VISIT(visit, planner->coverage, extent) {
        const wf_amount amount = wf_amount_up_to(rows, extent->block_rows,
                                                 planner->graph->systems[visit->system]->grain);
        cost_ns +=
            wf_units(rows, wf_chunks_in(amount)) * planner->nodes.items[visit->system].unit_ns;
    }
    return cost_ns;
}

/* The systems' counts are not known yet, so this sums the extents' own. */
static double total_cost(const wf_planner *planner) {
    double cost_ns = 0;
    for (size_t i = 0; i < planner->coverage->extents.count; i++) {
        const wf_extent *extent = &planner->coverage->extents.items[i];
        cost_ns += wf_cost_of_rows(planner, extent, extent->count);
    }
    return cost_ns;
}

static bool can_divide(const wf_planner *planner, const wf_extent *extent) {
    bool several_chunks = extent->count > extent->block_rows;
    WF_EACH_VISIT(visit, planner->coverage, extent) {
        several_chunks |= extent->count > planner->graph->systems[visit->system]->grain;
    }
    return several_chunks;
}

static void cut_bundles(wf_planner *planner, wf_coverage *coverage) {
    const double task_ns = planner->plan->task_ns;
    size_t first = 0;
    double open_ns = 0;
    size_t open_bytes = 0;
    for (size_t i = 0; i < coverage->extents.count; i++) {
        const wf_extent *extent = &coverage->extents.items[i];
        const double cost_ns = wf_cost_of_rows(planner, extent, extent->count);
        const size_t bytes = extent->count * extent->archetype->row_size;
        planner->plan->row_bytes += bytes;
        open_ns += cost_ns;
        open_bytes += bytes;
        if (open_ns <= task_ns && open_bytes <= WF_MAX_BLOCK_RANGE_BYTES) continue;
        if (first < i)
            wf_coverage_add_bundle(coverage, planner->graph, &planner->buffers, first, i - first,
                                   false);
        const bool is_divided =
            (cost_ns > task_ns || bytes > WF_MAX_BLOCK_RANGE_BYTES) && can_divide(planner, extent);
        if (is_divided)
            wf_coverage_add_bundle(coverage, planner->graph, &planner->buffers, i, 1, true);
        first = i + is_divided;
        open_ns = is_divided ? 0 : cost_ns;
        open_bytes = is_divided ? 0 : bytes;
    }
    if (first < coverage->extents.count)
        wf_coverage_add_bundle(coverage, planner->graph, &planner->buffers, first,
                               coverage->extents.count - first, false);
}

static double sum_work(const wf_planner *planner) {
    double work_ns = 0;
    for (size_t i = 0; i < planner->graph->system_count; i++)
        work_ns += planner->graph->systems[i]->cost.units * planner->nodes.items[i].unit_ns;
    return work_ns;
}

static void regroup(wf_planner *planner, wf_coverage *coverage, unsigned threads) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    coverage->bundles.count = coverage->shares.count = 0;
    /* With no shares, this counts only the systems that have none. */
    wf_plan_number(plan, coverage, graph);
    plan->task_ns = wf_task_ns(sum_work(planner) + total_cost(planner), threads);
    plan->row_bytes = 0;
    cut_bundles(planner, coverage);
    coverage->bundled = true;
    wf_plan_number(plan, coverage, graph);
    for (size_t i = 0; plan->timed && i < graph->system_count; i++)
        graph->systems[i]->cost.planned_ns =
            graph->systems[i]->cost.units * planner->nodes.items[i].unit_ns;
}

static void add_extents(wf_planner *planner) {
    const wf_coverage *coverage = planner->coverage;
    for (uint32_t first = 0, end; first < coverage->extents.count; first = end) {
        const uint32_t bundle = coverage->extents.items[first].bundle;
        end = first + 1;
        if (planner->ungrouped || coverage->bundles.items[bundle].is_divided) {
            wf_tasks_add_divided(planner, first);
            continue;
        }
        while (end < coverage->extents.count && coverage->extents.items[end].bundle == bundle)
            end++;
        wf_tasks_add_bundle(planner, first, end);
    }
}

/* Turning the tasks and edges into a finished plan. */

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
    WF_ASSERT(planner->edges.count <= plan->followers.capacity);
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

/* Puts the steps in the order for one thread: by epoch, and within each by task. */
static void order_steps(wf_planner *planner) {
    wf_plan *plan = planner->plan;
    const size_t epochs = planner->graph->epoch_count + 1; /* One more, for the last epilogues. */
    uint32_t *starts = memset(planner->indexes.items, 0, (epochs + 1) * sizeof(uint32_t));
    for (size_t i = 0; i < plan->tasks.count; i++)
        starts[planner->estimates.items[i].epoch + 1] += plan->tasks.items[i].step_count;
    for (size_t epoch = 1; epoch < epochs; epoch++)
        starts[epoch] += starts[epoch - 1];
    for (size_t i = 0; i < plan->tasks.count; i++) {
        wf_task *task = &plan->tasks.items[i];
        task->first_step = starts[planner->estimates.items[i].epoch];
        starts[planner->estimates.items[i].epoch] += task->step_count;
        task->step_count = 0;
    }
    for (size_t i = 0; i < planner->steps.count; i++) {
        wf_task *task = &plan->tasks.items[planner->steps.items[i].task];
        plan->steps.items[task->first_step + task->step_count++] = planner->steps.items[i];
    }
    plan->steps.count = planner->steps.count;
}

/* Finds the plan's span, by simulating a run with unlimited threads. */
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

static bool make_tasks(wf_planner *planner, const weft_world *world) {
    if (!reserve(planner, &world->allocator)) return false;
    wf_tasks_begin(planner);
    add_extents(planner);
    list_followers(planner);
    order_steps(planner);
    planner->plan->versions = wf_plan_versions(planner->coverage, planner->graph);
    planner->plan->built = true;
    return true;
}

bool wf_plan_build(wf_plan *plan, wf_coverage *coverage, const wf_graph *graph,
                   const weft_world *world, unsigned threads, wf_planner **cached) {
    plan->built = false;
    if (!*cached) *cached = wf_alloc_zeroed(&world->allocator, sizeof(wf_planner));
    wf_planner *planner = *cached;
    if (!planner) return false;
    planner->graph = graph;
    planner->plan = plan;
    planner->coverage = coverage;
    planner->ungrouped = false;
    planner->max_pieces = threads == 1 ? 1 : (size_t)PARTS_PER_THREAD * threads;
    plan->timed = threads > 1;
    if (!start(planner, world) || !wf_coverage_extend(coverage, graph, world, &planner->buffers))
        return false;
    if (coverage->bundled) wf_plan_number(plan, coverage, graph);
    if (!coverage->bundled || wf_has_misplanned(graph, plan)) regroup(planner, coverage, threads);
    plan->work_ns = sum_work(planner);
    if (!make_tasks(planner, world)) return false;
    if (plan->timed) find_span(planner);
    plan->has_stragglers = false;
    plan->world_version = graph->has_waves ? wf_waves_world_version(world) : world->catalog.version;
    return true;
}

bool wf_plan_build_ungrouped(wf_plan *plan, const wf_coverage *coverage, const wf_graph *graph,
                             const weft_world *world, wf_planner *planner) {
    plan->built = false;
    plan->task_ns = wf_task_ns(0, 1);
    planner->graph = graph;
    planner->plan = plan;
    planner->coverage = coverage;
    planner->ungrouped = true;
    planner->max_pieces = (size_t)PARTS_PER_THREAD * WEFT_MAX_THREADS;
    return start(planner, world) && make_tasks(planner, world);
}

void wf_planner_destroy(wf_planner *planner, const weft_allocator *allocator) {
    if (!planner) return;
    wf_coverage_buffers_release(&planner->buffers, allocator);
    WF_RELEASE(allocator, &planner->share_tasks);
    WF_RELEASE(allocator, &planner->nodes);
    WF_RELEASE(allocator, &planner->estimates);
    WF_RELEASE(allocator, &planner->edges);
    WF_RELEASE(allocator, &planner->uses);
    WF_RELEASE(allocator, &planner->readers);
    WF_RELEASE(allocator, &planner->steps);
    WF_RELEASE(allocator, &planner->indexes);
    wf_free(allocator, planner, sizeof *planner);
}
