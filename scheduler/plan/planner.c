/* The memory for building a plan. */
#include "scheduler/plan/planner.h"

#include "core/world.h"
#include "scheduler/plan/pace.h"
#include "scheduler/systems/pair_system.h"
#include "scheduler/systems/waves.h"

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
    most->steps += (unsigned)system->opens + system->closes;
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
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_archetype *archetype = query->visited.items[i]->archetype;
        const size_t block_rows = wf_block_rows(archetype, archetype->count);
        const size_t rows = wf_planned_rows(planner->plan, archetype);
        const size_t blocks = wf_chunk_count(rows, block_rows);
        const size_t per_block = wf_chunk_count(wf_min(block_rows, rows), system->grain);
        const uint64_t steps = (uint64_t)blocks * wf_min(per_block, planner->most_parts);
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
    const uint64_t parted = most.steps - most.visits;
    const uint64_t tasks = most.steps + 1 + 2 * graph->nodes.count + 2 * parted;
    /* A use waits for a writer, and may be waited for as a reader. A visit has a gate, an end and a
     * serial order; a part has its fork and its join; a tile of pairs has a task or the gate before
     * it, and may have the end after it, for each of two bands, and a chunk of a wave likewise for
     * one; any task may follow the start. */
    const uint64_t edges = 2 * most.uses + 3 * most.visits + 4 * parted + tasks +
                           graph->nodes.count + graph->edges.count;
    const size_t extents = (size_t)wf_min((size_t)most.matches, archetypes);
    return edges + tasks < UINT32_MAX && most.columns < UINT32_MAX &&
           RESERVE_EMPTY(&planner->archetypes, 2 * extents) &&
           RESERVE_EMPTY(&planner->visitors, most.matches) &&
           RESERVE_EMPTY(&planner->visits, most.visits) &&
           RESERVE_EMPTY(&planner->sorted_visits, 2 * most.visits) &&
           RESERVE_EMPTY(&planner->notes, tasks) && RESERVE_EMPTY(&planner->edges, edges) &&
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
        WF_PUT(&planner->uses, (wf_use){0});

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
    WF_RELEASE(allocator, &planner->notes);
    WF_RELEASE(allocator, &planner->edges);
    WF_RELEASE(allocator, &planner->uses);
    WF_RELEASE(allocator, &planner->readers);
    WF_RELEASE(allocator, &planner->steps);
    WF_RELEASE(allocator, &planner->indexes);
    wf_free(allocator, planner, sizeof *planner);
}
