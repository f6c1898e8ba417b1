/* Cuts the serial order at the sync points, which follow from the declarations alone. */
#include "scheduler/schedule.h"

typedef struct constraints {
    const wf_constraint *first;
    size_t count;
} constraints;

static bool needs_sync(const wf_system *first, const wf_system *system, constraints own) {
    if (system->layer != first->layer || wf_system_is_exclusive(system) ||
        wf_system_is_exclusive(first))
        return true;
    for (size_t i = 0; i < own.count; i++) {
        const wf_actor *earlier = &own.first[i].earlier->actor;
        if (earlier->defers && earlier->position >= first->actor.position) return true;
    }
    return false;
}

static constraints constraints_of(const wf_order *order, size_t from, const wf_system *system) {
    constraints own = {NULL, 0};
    while (from + own.count < order->constraints.count &&
           order->constraints.items[from + own.count].later == system)
        own.count++;
    if (own.count) own.first = &order->constraints.items[from];
    return own;
}

/* Adds the stage that begins at the system `*next`, and advances both indexes past it. */
static bool add_stage(weft_schedule *schedule, size_t *next, size_t *next_constraint) {
    const wf_order *order = &schedule->order;
    const weft_allocator *allocator = &schedule->world->allocator;
    wf_graph graph = {.systems = &order->systems.items[*next]};
    constraints all = {NULL, 0};
    for (; *next < order->systems.count; ++*next, graph.system_count++) {
        const wf_system *system = order->systems.items[*next];
        const constraints own = constraints_of(order, *next_constraint, system);
        if (graph.system_count && needs_sync(graph.systems[0], system, own)) break;
        if (!all.first) all.first = own.first;
        all.count += own.count;
        *next_constraint += own.count;
    }
    if (wf_graph_build(&graph, allocator, all.first, all.count) &&
        WF_PUSH(allocator, &schedule->stages, (wf_stage){.graph = graph, .pace.width = 1}))
        return true;
    wf_graph_release(&graph, allocator);
    return false;
}

weft_status wf_stages_arrange(weft_schedule *schedule) {
    wf_stages_release(schedule);
    const weft_status status =
        wf_order_build(&schedule->order, schedule->world, &schedule->roster, schedule->subject);
    if (status != WEFT_OK) return status;
    for (size_t next = 0, next_constraint = 0; next < schedule->order.systems.count;)
        if (!add_stage(schedule, &next, &next_constraint))
            return WF_FAIL_MEMORY(schedule->world, schedule->subject);
    schedule->arranged = true;
    return WEFT_OK;
}

wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system) {
    size_t low = 0;
    for (size_t high = schedule->stages.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        const wf_system *first = schedule->stages.items[middle].graph.systems[0];
        *(first->actor.position <= system->actor.position ? &low : &high) = middle;
    }
    return &schedule->stages.items[low];
}

void wf_stages_release(weft_schedule *schedule) {
    const weft_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < schedule->stages.count; i++) {
        wf_graph_release(&schedule->stages.items[i].graph, allocator);
        wf_plan_release(&schedule->stages.items[i].plan, allocator);
    }
    WF_RELEASE(allocator, &schedule->stages);
}
