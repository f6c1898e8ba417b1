#include "scheduler/plan/planner.h"

#include "core/base/sort.h"
#include "scheduler/plan/cost_model.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

#include <string.h>

enum { PARTS_PER_THREAD = 16 };

/* Upper bounds for the sizes of a plan. */
typedef struct bounds {
    uint64_t matches;
    uint64_t visits;
    uint64_t steps;
    uint64_t uses; /* Of a column, by a visit. */
    uint64_t columns;
} bounds;

static size_t chunks_of(size_t rows, size_t block_rows, size_t grain) {
    const size_t whole_blocks = wf_chunk_count(rows, block_rows) - 1;
    return whole_blocks * wf_chunk_count(block_rows, grain) +
           wf_chunk_count(rows - whole_blocks * block_rows, grain);
}

/* Adds a system to the bounds, and returns its units. */
static double add_system(bounds *max, const wf_system *system, const wf_planner *planner) {
    const weft_query *query = system->query;
    max->steps += (unsigned)system->has_prologue + system->has_epilogue;
    if (system->pairs) {
        max->steps += system->pairs->tile_count;
        return system->pairs->units;
    }
    if (system->waves) {
        max->steps += system->waves->chunks.count;
        return wf_units(system->waves->row_count, system->waves->chunks.count);
    }
    if (!query) {
        max->steps++;
        return wf_units(0, 1);
    }
    double units = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_archetype *archetype = query->active.items[i]->archetype;
        const size_t block_rows = wf_block_rows(archetype, archetype->count);
        const size_t rows = wf_planned_rows(planner->plan, archetype);
        const size_t blocks = wf_chunk_count(rows, block_rows);
        const size_t per_block = wf_chunk_count(wf_min(block_rows, rows), system->grain);
        const uint64_t steps = (uint64_t)blocks * wf_min(per_block, planner->max_pieces);
        max->matches++;
        max->visits += blocks;
        max->steps += steps;
        max->uses += (uint64_t)blocks * query->binding_count;
        max->columns += steps * query->binding_count;
        if (archetype->count)
            units +=
                wf_units(archetype->count, chunks_of(archetype->count, block_rows, system->grain));
    }
    return units;
}

#define RESERVE_EMPTY(vector, needed) \
    ((vector)->count = 0, WF_RESERVE(allocator, vector, (size_t)(needed)))

static bool reserve(wf_planner *planner, const weft_allocator *allocator, bounds max,
                    size_t archetypes) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    /* The tasks without steps are the start, a gate and a `done` task for each node, a fork and a
     * join for each visit that is split into pieces, and a join for each wave. */
    const uint64_t extra_steps = max.steps - max.visits;
    const uint64_t tasks = max.steps + 1 + 2 * graph->nodes.count + 2 * extra_steps;
    /* Edges: a use waits for a writer, and may be waited for as a reader. A visit has a gate, a
     * `done` task and its serial predecessor. A piece has its fork and its join. For each of its
     * two bands, a tile of pairs follows a task or the gate, and may lead to the `done` task; a
     * wave chunk does the same once. Any task may follow the start. */
    const uint64_t edges = 2 * max.uses + 3 * max.visits + 4 * extra_steps + tasks +
                           graph->nodes.count + graph->edges.count;
    const size_t extents = (size_t)wf_min((size_t)max.matches, archetypes);
    return edges + tasks < UINT32_MAX && max.columns < UINT32_MAX &&
           RESERVE_EMPTY(&planner->archetypes, 2 * extents) &&
           RESERVE_EMPTY(&planner->visitors, max.matches) &&
           RESERVE_EMPTY(&planner->visits, max.visits) &&
           RESERVE_EMPTY(&planner->sorted_visits, 2 * max.visits) &&
           RESERVE_EMPTY(&planner->estimates, tasks) && RESERVE_EMPTY(&planner->edges, edges) &&
           RESERVE_EMPTY(&planner->readers, max.uses) &&
           RESERVE_EMPTY(&planner->steps, max.steps) &&
           RESERVE_EMPTY(&planner->indexes, tasks + graph->epoch_count + extents + 2) &&
           RESERVE_EMPTY(&plan->steps, max.steps) && RESERVE_EMPTY(&plan->tasks, tasks) &&
           RESERVE_EMPTY(&plan->followers, edges) && RESERVE_EMPTY(&plan->extents, extents) &&
           RESERVE_EMPTY(&plan->columns, max.columns + 1);
}

/* Reserves all the room that a build can need, and counts each system's units. False if there is no
 * memory. */
static bool prepare(wf_planner *planner, const weft_world *world) {
    const weft_allocator *allocator = &world->allocator;
    const wf_graph *graph = planner->graph;
    const size_t archetypes = world->catalog.all.count;
    const size_t types = world->types.all.count;
    if (!RESERVE_EMPTY(&planner->nodes, graph->nodes.count) ||
        !WF_RESERVE(allocator, &planner->first_visitors, archetypes) ||
        !WF_RESERVE(allocator, &planner->uses, types))
        return false;
    while (planner->first_visitors.count < archetypes)
        WF_PUT(&planner->first_visitors, WF_NO_INDEX);
    while (planner->uses.count < types)
        WF_PUT(&planner->uses, (wf_column_use){0});

    bounds max = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const bool is_system = i < graph->system_count;
        WF_PUT(
            &planner->nodes,
            (wf_node_tasks){.units = is_system ? add_system(&max, graph->systems[i], planner) : 0});
    }
    return reserve(planner, allocator, max, archetypes);
}

/*
 * A block range is one block, or several consecutive blocks that are too cheap to share out singly.
 * A thread takes a whole block range through a chain of systems. Long arrays keep the hardware
 * prefetcher going, so a range may exceed a core's private cache. The few columns that one system
 * passes to the next still fit there.
 */

enum { MAX_BLOCK_RANGE_BYTES = 4 << 20 };

#define LIST_END (WF_NO_INDEX - 1)

typedef struct block_range_size {
    double cost_ns;
    size_t bytes;
} block_range_size;

static int compare_visits(const void *left, const void *right) {
    const uint32_t a = (*(const wf_visit *const *)left)->system;
    const uint32_t b = (*(const wf_visit *const *)right)->system;
    return (a > b) - (a < b);
}

/* Lists the query's archetypes that are not listed yet, in the query's order. */
static void add_archetypes(wf_planner *planner, const weft_query *query) {
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_archetype *archetype = query->active.items[i]->archetype;
        uint32_t *first = &planner->first_visitors.items[archetype->id];
        if (*first != WF_NO_INDEX) continue;
        *first = LIST_END;
        WF_PUT(&planner->archetypes, archetype);
    }
}

static void add_visitors(wf_planner *planner, uint32_t system, const weft_query *query) {
    add_archetypes(planner, query);
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_match *match = query->active.items[i];
        uint32_t *first = &planner->first_visitors.items[match->archetype->id];
        WF_PUT(&planner->visitors, (wf_visitor){match, system, *first});
        *first = (uint32_t)planner->visitors.count - 1;
    }
}

static void find_visitors(wf_planner *planner) {
    /* The widest query has most of the archetypes, and has them in order already. */
    const weft_query *widest = &wf_no_query;
    for (size_t i = 0; i < planner->graph->system_count; i++) {
        const weft_query *query = wf_blockwise_query(planner->graph->systems[i]);
        if (query && query->active.count > widest->active.count) widest = query;
    }
    add_archetypes(planner, widest);
    /* Backwards, so that each archetype's list ends up in serial order. */
    for (uint32_t i = planner->graph->system_count; i-- > 0;)
        if (wf_blockwise_query(planner->graph->systems[i]))
            add_visitors(planner, i, planner->graph->systems[i]->query);
    wf_sort_tail(planner->archetypes.items, widest->active.count, planner->archetypes.count,
                 wf_compare_archetypes);
    size_t bytes = 0;
    for (size_t i = 0; i < planner->archetypes.count; i++)
        bytes += planner->archetypes.items[i]->count * planner->archetypes.items[i]->row_size;
    planner->plan->row_bytes = bytes;
}

/* Makes the tasks for the first `count` visits, and removes those from the list. */
static void close_block_range(wf_planner *planner, size_t count) {
    if (!count) return;
    wf_visit *visits = planner->visits.items;
    for (size_t i = 0; i < count; i++)
        planner->sorted_visits.items[i] = &visits[i];
    wf_sort_pointers(planner->sorted_visits.items, count, compare_visits);
    wf_tasks_add_block_range(planner, planner->sorted_visits.items, count);
    planner->visits.count -= count;
    memmove(visits, visits + count, planner->visits.count * sizeof *visits);
}

/* Limits the extent to the rows that the last block's current chunks can take. */
static void limit_extent(wf_extent *extent, const wf_visit *last, size_t grain) {
    const size_t end = last->row + last->chunks * wf_min(grain, extent->block_rows);
    extent->max_rows = (uint32_t)wf_min(extent->max_rows, end);
}

/* Lists the visits to one block, and returns its size. */
static block_range_size visit_block(wf_planner *planner, wf_extent *extent, uint32_t row) {
    const wf_archetype *archetype = extent->archetype;
    const size_t planned = wf_planned_rows(planner->plan, archetype);
    const uint32_t rows = (uint32_t)wf_min(extent->block_rows, planned - row);
    const bool is_last = row + rows == planned;
    if (is_last) extent->max_rows = row + extent->block_rows;
    block_range_size size = {0, rows * archetype->row_size};
    for (uint32_t i = planner->first_visitors.items[archetype->id]; i != LIST_END;) {
        const wf_visitor *visitor = &planner->visitors.items[i];
        const size_t grain = planner->graph->systems[visitor->system]->grain;
        const uint32_t chunks = (uint32_t)wf_chunk_count(rows, grain);
        /* An empty block costs nothing, except in the ungrouped plan, whose costs only serve to
         * keep steps apart. */
        const double units = rows || !planner->plan->timed ? wf_units(rows, chunks) : 0;
        const double cost_ns = units * planner->nodes.items[visitor->system].unit_ns;
        const wf_visit visit = {visitor->match,
                                visitor->system,
                                row,
                                (uint32_t)(extent - planner->plan->extents.items),
                                rows,
                                chunks,
                                cost_ns};
        WF_PUT(&planner->visits, visit);
        if (is_last) limit_extent(extent, &visit, grain);
        size.cost_ns += cost_ns;
        i = visitor->next;
    }
    return size;
}

static void cut_archetype(wf_planner *planner, const wf_archetype *archetype,
                          block_range_size *open) {
    WF_ASSERT(planner->plan->extents.count < planner->plan->extents.capacity);
    wf_extent *extent = &planner->plan->extents.items[planner->plan->extents.count++];
    *extent = (wf_extent){.archetype = archetype,
                          .first_segment = archetype->segments[0].memory,
                          .capacity = archetype->capacity,
                          .count = archetype->count,
                          .block_rows = (uint32_t)wf_block_rows(archetype, archetype->count)};
    /* An emptied archetype keeps one block, for when it fills again. */
    const size_t rows = wf_max(wf_planned_rows(planner->plan, archetype), 1);
    for (uint32_t row = 0; row < rows; row += extent->block_rows) {
        const size_t earlier_visits = planner->visits.count;
        const block_range_size block = visit_block(planner, extent, row);
        *open = (block_range_size){open->cost_ns + block.cost_ns, open->bytes + block.bytes};
        if (open->cost_ns <= planner->plan->task_ns && open->bytes <= MAX_BLOCK_RANGE_BYTES)
            continue;
        close_block_range(planner, earlier_visits);
        *open = block;
    }
}

/* Cuts the stage's rows into block ranges, and makes the tasks of each. */
static void cut_block_ranges(wf_planner *planner) {
    find_visitors(planner);
    block_range_size open = {0, 0};
    for (size_t i = 0; i < planner->archetypes.count; i++) {
        const wf_archetype *archetype = planner->archetypes.items[i];
        cut_archetype(planner, archetype, &open);
        planner->first_visitors.items[archetype->id] = WF_NO_INDEX;
    }
    close_block_range(planner, planner->visits.count);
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

/* Copies a task's steps, and reorders them from system by system to archetype by archetype. */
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

/* Puts the steps in the order for one thread: by epoch, and within each by block range. */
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

/* Sets the cost of a unit for each system, and from those the plan's work and task size. */
static void estimate(wf_planner *planner, unsigned threads) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    plan->work_ns = 0;
    plan->timed = threads > 1;
    for (size_t i = 0; threads == WF_UNGROUPED && i < graph->system_count; i++)
        planner->nodes.items[i].unit_ns = WF_UNTIMED_UNIT_NS;
    /* On one thread, time decides nothing: all costs are 0, so only the cache limits grouping. */
    for (size_t i = 0; plan->timed && i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        planner->nodes.items[i].unit_ns = wf_unit_ns(system);
        system->cost.planned_ns = planner->nodes.items[i].units * wf_unit_ns(system);
        plan->work_ns += system->cost.planned_ns;
    }
    plan->task_ns = wf_task_ns(plan->work_ns, threads ? threads : 1);
}

bool wf_plan_build(wf_plan *plan, const wf_graph *graph, weft_world *world, unsigned threads,
                   wf_planner **cached) {
    if (!*cached) *cached = wf_alloc_zeroed(&world->allocator, sizeof(wf_planner));
    wf_planner *planner = *cached;
    if (!planner) return false;
    planner->graph = graph;
    planner->plan = plan;
    planner->max_pieces =
        threads == 1 ? 1
                     : PARTS_PER_THREAD * (threads == WF_UNGROUPED ? WEFT_MAX_THREADS : threads);
    if (!prepare(planner, world)) return false;
    estimate(planner, threads);
    wf_tasks_begin(planner);
    cut_block_ranges(planner);
    list_followers(planner);
    order_steps(planner);
    wf_plan_fit_steps(plan, graph);
    if (plan->timed) find_span(planner);
    plan->has_stragglers = false;
    plan->built = true;
    return true;
}

void wf_planner_destroy(wf_planner *planner, const weft_allocator *allocator) {
    if (!planner) return;
    WF_RELEASE(allocator, &planner->archetypes);
    WF_RELEASE(allocator, &planner->first_visitors);
    WF_RELEASE(allocator, &planner->visitors);
    WF_RELEASE(allocator, &planner->visits);
    WF_RELEASE(allocator, &planner->sorted_visits);
    WF_RELEASE(allocator, &planner->nodes);
    WF_RELEASE(allocator, &planner->estimates);
    WF_RELEASE(allocator, &planner->edges);
    WF_RELEASE(allocator, &planner->uses);
    WF_RELEASE(allocator, &planner->readers);
    WF_RELEASE(allocator, &planner->steps);
    WF_RELEASE(allocator, &planner->indexes);
    wf_free(allocator, planner, sizeof *planner);
}
