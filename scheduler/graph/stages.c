/* Cuts the serial order at the sync points, which follow from the declarations alone. */
#include "scheduler/run/schedule.h"

static bool stands_alone(const wf_system *system) {
    return wf_system_is_exclusive(system) || wf_system_has_step(system);
}

static bool needs_sync_between(const wf_system *first, const wf_system *system) {
    return system->layer != first->layer || stands_alone(system) || stands_alone(first);
}

/* A system that defers, from `first` on, behind which the constraints put their own; or NULL. */
static const wf_system *awaited_deferrer(const wf_system *first, wf_constraints own) {
    for (size_t i = 0; i < own.count; i++) {
        const wf_system *earlier = own.first[i].earlier;
        if (earlier->base.defers && earlier->base.position >= first->base.position) return earlier;
    }
    return NULL;
}

/* How far the serial order has been cut into stages. */
typedef struct cursor {
    size_t system;
    size_t constraint;
    const wf_system *awaited_deferrer; /* If that is why the last stage ended. */
} cursor;

static wf_constraints constraints_of(const wf_order *order, size_t from, const wf_system *system) {
    wf_constraints own = {NULL, 0};
    while (from + own.count < order->constraints.count &&
           order->constraints.items[from + own.count].later == system)
        own.count++;
    if (own.count) own.first = &order->constraints.items[from];
    return own;
}

static bool add_stage(weft_schedule *schedule, cursor *at) {
    const wf_order *order = &schedule->order;
    const weft_allocator *allocator = &schedule->world->allocator;
    wf_stage stage = {.graph.systems = &order->systems.items[at->system],
                      .cost_model.width = 1,
                      .awaited_deferrer = at->awaited_deferrer};
    const wf_system *first = stage.graph.systems[0];
    wf_constraints all = {NULL, 0};
    at->awaited_deferrer = NULL;
    for (; at->system < order->systems.count; at->system++, stage.graph.system_count++) {
        const wf_system *system = order->systems.items[at->system];
        if (system != first && needs_sync_between(first, system)) break;
        const wf_constraints own = constraints_of(order, at->constraint, system);
        at->awaited_deferrer = awaited_deferrer(first, own);
        if (at->awaited_deferrer) break;
        if (!all.first) all.first = own.first;
        all.count += own.count;
        at->constraint += own.count;
        if (system->needs_resources) stage.needs_resources = true;
        if (wf_system_has_step(system)) schedule->has_steps = true;
    }
    stage.constraints = all;
    if (wf_graph_build(&stage.graph, allocator, all.first, all.count) &&
        WF_PUSH(allocator, &schedule->stages, stage))
        return true;
    wf_graph_release(&stage.graph, allocator);
    return false;
}

weft_status wf_stages_arrange(weft_schedule *schedule) {
    wf_stages_release(schedule);
    const weft_status status = wf_order_build(&schedule->order, schedule->world,
                                              &schedule->system_list, schedule->subject);
    if (status != WEFT_OK) return status;
    schedule->has_steps = schedule->ticker.step != 0;
    schedule->aliasing = schedule->world->aliasing;
    for (cursor at = {0}; at.system < schedule->order.systems.count;)
        if (!add_stage(schedule, &at)) return WF_FAIL_MEMORY(schedule->world, schedule->subject);
    schedule->arranged = true;
    schedule->arrangement++;
    return WEFT_OK;
}

static bool rebuild_graph(wf_stage *stage, const weft_allocator *allocator) {
    wf_graph graph = {.systems = stage->graph.systems, .system_count = stage->graph.system_count};
    const bool built =
        wf_graph_build(&graph, allocator, stage->constraints.first, stage->constraints.count);
    wf_graph_release(built ? &stage->graph : &graph, allocator);
    if (!built) return false;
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
    size_t low = 0;
    for (size_t high = schedule->stages.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        const wf_system *first = schedule->stages.items[middle].graph.systems[0];
        *(first->base.position <= system->base.position ? &low : &high) = middle;
    }
    return &schedule->stages.items[low];
}

void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator) {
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
