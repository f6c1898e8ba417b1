/*
 * A swath is a block, or several in a row that are too cheap to share out one by one. It is what a
 * thread takes through a chain of systems. Long arrays keep the processor's prefetcher going, so a
 * swath may be larger than a core's own cache: the few columns that one system leaves to the next
 * still fit there.
 */
#include "core/base/sort.h"
#include "scheduler/plan/pace.h"
#include "scheduler/plan/planner.h"

enum { MOST_SWATH_BYTES = 4 << 20 };

#define LIST_END (WF_NO_INDEX - 1)

typedef struct swath_size {
    double cost_ns;
    size_t bytes;
} swath_size;

static int compare_visits(const void *left, const void *right) {
    const uint32_t a = (*(const wf_visit *const *)left)->system;
    const uint32_t b = (*(const wf_visit *const *)right)->system;
    return (a > b) - (a < b);
}

/* Lists those that are not listed yet, in the query's order. */
static void add_archetypes(wf_planner *planner, const weft_query *query) {
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_archetype *archetype = query->visited.items[i]->archetype;
        uint32_t *first = &planner->first_visitors.items[archetype->id];
        if (*first != WF_NO_INDEX) continue;
        *first = LIST_END;
        WF_PUT(&planner->archetypes, archetype);
    }
}

static void add_visitors(wf_planner *planner, uint32_t system, const weft_query *query) {
    add_archetypes(planner, query);
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_match *match = query->visited.items[i];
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
        if (query && query->visited.count > widest->visited.count) widest = query;
    }
    add_archetypes(planner, widest);
    /* Backwards, so that each archetype's list ends up in serial order. */
    for (uint32_t i = planner->graph->system_count; i-- > 0;)
        if (wf_blockwise_query(planner->graph->systems[i]))
            add_visitors(planner, i, planner->graph->systems[i]->query);
    wf_sort_tail(planner->archetypes.items, widest->visited.count, planner->archetypes.count,
                 wf_compare_archetypes);
    size_t bytes = 0;
    for (size_t i = 0; i < planner->archetypes.count; i++)
        bytes += planner->archetypes.items[i]->count * planner->archetypes.items[i]->row_size;
    planner->plan->row_bytes = bytes;
}

/* Makes the tasks of the first `count` visits, which leave the list. */
static void close_swath(wf_planner *planner, size_t count) {
    if (!count) return;
    wf_visit *visits = planner->visits.items;
    for (size_t i = 0; i < count; i++)
        planner->sorted_visits.items[i] = &visits[i];
    wf_sort_pointers(planner->sorted_visits.items, count, compare_visits);
    wf_tasks_add_swath(planner, planner->sorted_visits.items, count);
    planner->visits.count -= count;
    memmove(visits, visits + count, planner->visits.count * sizeof *visits);
}

/* The steps of the last block end with the last chunk that it has now. */
static void narrow(wf_extent *extent, const wf_visit *last, size_t grain) {
    const size_t end = last->row + last->chunks * wf_min(grain, extent->block_rows);
    extent->most = (uint32_t)wf_min(extent->most, end);
}

/* Lists the visits to one block, and returns its size. */
static swath_size visit_block(wf_planner *planner, wf_extent *extent, uint32_t row) {
    const wf_archetype *archetype = extent->archetype;
    const size_t planned = wf_planned_rows(planner->plan, archetype);
    const uint32_t rows = (uint32_t)wf_min(extent->block_rows, planned - row);
    const bool is_last = row + rows == planned;
    if (is_last) extent->most = row + extent->block_rows;
    swath_size size = {0, rows * archetype->row_size};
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
        if (is_last) narrow(extent, &visit, grain);
        size.cost_ns += cost_ns;
        i = visitor->next;
    }
    return size;
}

static void swath_archetype(wf_planner *planner, const wf_archetype *archetype, swath_size *open) {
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
        const swath_size block = visit_block(planner, extent, row);
        *open = (swath_size){open->cost_ns + block.cost_ns, open->bytes + block.bytes};
        if (open->cost_ns <= planner->plan->task_ns && open->bytes <= MOST_SWATH_BYTES) continue;
        close_swath(planner, earlier_visits);
        *open = block;
    }
}

void wf_plan_swaths(wf_planner *planner) {
    find_visitors(planner);
    swath_size open = {0, 0};
    for (size_t i = 0; i < planner->archetypes.count; i++) {
        const wf_archetype *archetype = planner->archetypes.items[i];
        swath_archetype(planner, archetype, &open);
        planner->first_visitors.items[archetype->id] = WF_NO_INDEX;
    }
    close_swath(planner, planner->visits.count);
}
