/* Finds the constraints that order more than the access of the systems would. */
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/outline.h"

/* A stage's edges that come from access, listed by their targets. Edges are counted from 1. */
typedef struct access_graph {
    const wf_graph *graph;
    uint32_t *first_edge; /* By node. */
    uint32_t *next_edge;  /* By edge. */
    size_t *seen;         /* By node: the latest search that reached it. */
    uint32_t *pending;
    size_t search;
} access_graph;

static bool list_access(access_graph *access, wf_region *region, const wf_graph *graph) {
    *access = (access_graph){.graph = graph};
    access->first_edge = WF_REGION_ARRAY(region, uint32_t, graph->nodes.count);
    access->next_edge = WF_REGION_ARRAY(region, uint32_t, graph->edges.count);
    access->seen = WF_REGION_ARRAY(region, size_t, graph->nodes.count);
    access->pending = WF_REGION_ARRAY(region, uint32_t, graph->nodes.count);
    if (region->failed) return false;
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const wf_channel channel = graph->causes.items[i].channel;
        if (channel == WF_AFTER || channel == WF_BEFORE) continue;
        uint32_t *first = &access->first_edge[graph->edges.items[i].to];
        access->next_edge[i] = *first;
        *first = i + 1;
    }
    return true;
}

/* Whether the later system waits for the whole of the earlier anyway, at any remove. */
static bool access_orders(access_graph *access, const wf_constraint *constraint) {
    const uint32_t first = access->graph->systems[0]->base.position;
    const uint32_t earlier = constraint->earlier->base.position - first;
    access->search++;
    access->pending[0] = constraint->later->base.position - first;
    for (size_t count = 1; count;) {
        const uint32_t node = access->pending[--count];
        for (uint32_t edge = access->first_edge[node]; edge; edge = access->next_edge[edge - 1]) {
            const uint32_t from = access->graph->edges.items[edge - 1].from;
            if (from == earlier) return true;
            if (from < earlier || access->seen[from] == access->search) continue;
            access->seen[from] = access->search;
            access->pending[count++] = from;
        }
    }
    return false;
}

/* Whether the later system begins its stage to see the commands of the earlier. */
static bool forces_sync(const weft_schedule *schedule, const wf_constraint *constraint) {
    const wf_stage *stage = wf_stage_of(schedule, constraint->later);
    return stage->awaited_deferrer && stage->graph.systems[0] == constraint->later &&
           constraint->earlier->base.defers &&
           wf_stage_of(schedule, constraint->earlier) + 1 == stage;
}

void wf_outline_find_redundant(wf_outline *outline, const weft_schedule *schedule) {
    wf_region temporary = {.allocator = outline->region.allocator};
    access_graph access = {0};
    for (size_t i = 0; i < schedule->order.constraints.count; i++) {
        const wf_constraint *constraint = &schedule->order.constraints.items[i];
        const wf_stage *stage = wf_stage_of(schedule, constraint->later);
        const bool within_stage = stage == wf_stage_of(schedule, constraint->earlier);
        if (within_stage && access.graph != &stage->graph &&
            !list_access(&access, &temporary, &stage->graph))
            break;
        if (within_stage ? !access_orders(&access, constraint) : forces_sync(schedule, constraint))
            outline->redundant[outline->redundant_count++] = (wf_redundant_constraint){
                wf_system_index(constraint->earlier), wf_system_index(constraint->later),
                constraint->is_after, !within_stage};
    }
    outline->region.failed |= temporary.failed;
    wf_region_release(&temporary);
}
