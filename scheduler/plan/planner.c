/* The memory for building a plan. */
#include "scheduler/plan/planner.h"

#include "core/base/sort.h"
#include "scheduler/plan/cost_model.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

/* The most that a plan can have of each. */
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

/* Returns the system's units. */
static double add_system(bounds *most, const wf_system *system, const wf_planner *planner) {
    const weft_query *query = system->query;
    most->steps += (unsigned)system->has_prologue + system->has_epilogue;
    if (system->pairs) {
        most->steps += system->pairs->tile_count;
        return system->pairs->units;
    }
    if (system->waves) {
        most->steps += system->waves->chunks.count;
        return wf_units(system->waves->row_count, system->waves->chunks.count);
    }
    if (!query) {
        most->steps++;
        return wf_units(0, 1);
    }
    double units = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_archetype *archetype = query->active.items[i]->archetype;
        const size_t block_rows = wf_block_rows(archetype, archetype->count);
        const size_t rows = wf_planned_rows(planner->plan, archetype);
        const size_t blocks = wf_chunk_count(rows, block_rows);
        const size_t per_block = wf_chunk_count(wf_min(block_rows, rows), system->grain);
        const uint64_t steps = (uint64_t)blocks * wf_min(per_block, planner->max_parts);
        most->matches++;
        most->visits += blocks;
        most->steps += steps;
        most->uses += (uint64_t)blocks * query->binding_count;
        most->columns += steps * query->binding_count;
        if (archetype->count)
            units +=
                wf_units(archetype->count, chunks_of(archetype->count, block_rows, system->grain));
    }
    return units;
}

#define RESERVE_EMPTY(vector, needed) \
    ((vector)->count = 0, WF_RESERVE(allocator, vector, (size_t)(needed)))

static bool reserve(wf_planner *planner, const weft_allocator *allocator, bounds most,
                    size_t archetypes) {
    const wf_graph *graph = planner->graph;
    wf_plan *plan = planner->plan;
    /* Beside those with steps: the start, a gate and an end for each node, a fork and a join for
     * each visit in parts, and a join for each wave. */
    const uint64_t extra_steps = most.steps - most.visits;
    const uint64_t tasks = most.steps + 1 + 2 * graph->nodes.count + 2 * extra_steps;
    /* A use waits for a writer, and may be waited for as a reader. A visit has a gate, an end and a
     * serial order; a part has its fork and its join; a tile of pairs has a task or the gate before
     * it, and may have the end after it, for each of two bands, and a chunk of a wave likewise for
     * one; any task may follow the start. */
    const uint64_t edges = 2 * most.uses + 3 * most.visits + 4 * extra_steps + tasks +
                           graph->nodes.count + graph->edges.count;
    const size_t extents = (size_t)wf_min((size_t)most.matches, archetypes);
    return edges + tasks < UINT32_MAX && most.columns < UINT32_MAX &&
           RESERVE_EMPTY(&planner->archetypes, 2 * extents) &&
           RESERVE_EMPTY(&planner->visitors, most.matches) &&
           RESERVE_EMPTY(&planner->visits, most.visits) &&
           RESERVE_EMPTY(&planner->sorted_visits, 2 * most.visits) &&
           RESERVE_EMPTY(&planner->estimates, tasks) && RESERVE_EMPTY(&planner->edges, edges) &&
           RESERVE_EMPTY(&planner->readers, most.uses) &&
           RESERVE_EMPTY(&planner->steps, most.steps) &&
           RESERVE_EMPTY(&planner->indexes, tasks + graph->epoch_count + extents + 2) &&
           RESERVE_EMPTY(&plan->steps, most.steps) && RESERVE_EMPTY(&plan->tasks, tasks) &&
           RESERVE_EMPTY(&plan->followers, edges) && RESERVE_EMPTY(&plan->extents, extents) &&
           RESERVE_EMPTY(&plan->columns, most.columns + 1);
}

bool wf_planner_prepare(wf_planner *planner, const weft_world *world) {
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

    bounds most = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const bool is_system = i < graph->system_count;
        WF_PUT(&planner->nodes,
               (wf_node_tasks){.units =
                                   is_system ? add_system(&most, graph->systems[i], planner) : 0});
    }
    return reserve(planner, allocator, most, archetypes);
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

/*
 * A swath is a block, or several in a row that are too cheap to share out one by one. It is what a
 * thread takes through a chain of systems. Long arrays keep the processor's prefetcher going, so a
 * swath may be larger than a core's own cache: the few columns that one system leaves to the next
 * still fit there.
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

/* Lists those that are not listed yet, in the query's order. */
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

/* Makes the tasks of the first `count` visits, which leave the list. */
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

/* The steps of the last block end with the last chunk that it has now. */
static void limit_extent(wf_extent *extent, const wf_visit *last, size_t grain) {
    const size_t end = last->row + last->chunks * wf_min(grain, extent->block_rows);
    extent->most = (uint32_t)wf_min(extent->most, end);
}

/* Lists the visits to one block, and returns its size. */
static block_range_size visit_block(wf_planner *planner, wf_extent *extent, uint32_t row) {
    const wf_archetype *archetype = extent->archetype;
    const size_t planned = wf_planned_rows(planner->plan, archetype);
    const uint32_t rows = (uint32_t)wf_min(extent->block_rows, planned - row);
    const bool is_last = row + rows == planned;
    if (is_last) extent->most = row + extent->block_rows;
    block_range_size size = {0, rows * archetype->row_size};
    for (uint32_t i = planner->first_visitors.items[archetype->id]; i != LIST_END;) {
        const wf_visitor *visitor = &planner->visitors.items[i];
        const size_t grain = planner->graph->systems[visitor->system]->grain;
        const uint32_t chunks = (uint32_t)wf_chunk_count(rows, grain);
        /* Only the ungrouped plan, whose costs are there to part steps, charges for no rows. */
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
    wf_extent *extent = &planner->plan->extents.items[planner->plan->extents.count++];
    *extent = (wf_extent){.archetype = archetype,
                          .first_segment = archetype->segments[0].memory,
                          .capacity = archetype->capacity,
                          .count = archetype->count,
                          .block_rows = (uint32_t)wf_block_rows(archetype, archetype->count)};
    /* One that has been emptied keeps a block, for when it fills again. */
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

void wf_plan_block_ranges(wf_planner *planner) {
    find_visitors(planner);
    block_range_size open = {0, 0};
    for (size_t i = 0; i < planner->archetypes.count; i++) {
        const wf_archetype *archetype = planner->archetypes.items[i];
        cut_archetype(planner, archetype, &open);
        planner->first_visitors.items[archetype->id] = WF_NO_INDEX;
    }
    close_block_range(planner, planner->visits.count);
}
