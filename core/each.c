/* Loops over a query on the calling thread: outside a run, or from inside a callback. */
#include "core/world.h"

static void call_chunks(wf_call *call, const weft_query *query, weft_view_fn *each) {
    const weft_view model = call->view;
    char *columns[WEFT_MAX_TERMS];
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_match *match = query->visited.items[i];
        const uint32_t count = match->archetype->count;
        const uint32_t block = (uint32_t)wf_block_rows(match->archetype, count);
        for (uint32_t row = 0; row < count; row += block) {
            const wf_rows rows = {query,   match, wf_match_locate(match, row, columns),
                                  columns, row,   (uint32_t)wf_min(block, count - row)};
            call->view = model;
            wf_call_aim(call, &rows);
            wf_invoke(call, each);
        }
    }
}

/* For a caller that has the world to itself, and so could change it under the loop. */
static weft_status loop_directly(wf_call *call, weft_query *query, weft_view_fn *each) {
    weft_world *world = call->world;
    wf_query_refresh(query);
    query->holders++;
    const wf_scope scope = wf_scope_open(world);
    const wf_phase phase = wf_raise_phase(world, WF_ITERATING);
    call_chunks(call, query, each);
    wf_restore_phase(world, phase);
    wf_query_let_go(query);
    if (scope.outermost) wf_scratch_release(call->seat);
    return wf_scope_close(world, scope);
}

/* For a system among others. Its stage has refreshed the query, and nothing can change that. */
static weft_status loop_in_stage(wf_call *call, const weft_query *query, weft_view_fn *each) {
    wf_fault_log *log = &call->seat->log;
    const weft_status earlier = wf_log_restart(log);
    call_chunks(call, query, each);
    return wf_log_resume(log, earlier);
}

static wf_call begin_call(weft_world *world, wf_seat *seat, const wf_actor *actor, weft_view view) {
    return (wf_call){
        .view = view, .actor = actor, .world = world, .seat = seat, .commands.world = world};
}

weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context) {
    if (!query) return WF_FAIL_NULL(NULL, __func__, "query");
    weft_world *world = query->world;
    const weft_status status = wf_enter(world, WF_ITERATING, __func__);
    if (status != WEFT_OK) return status;
    if (!each) return WF_FAIL_NULL(world, __func__, "callback");
    const wf_actor actor = {.direct = true, .terms = wf_query_terms(query)};
    const weft_view view = {.context = context, .commands = &world->commands, .world = world};
    wf_call call = begin_call(world, wf_caller_seat(&world->seats), &actor, view);
    return loop_directly(&call, query, each);
}

static weft_status check_loop(const wf_call *outer, const char *function, const weft_query *query) {
    const wf_actor *actor = outer->actor;
    if (query->world != outer->world)
        return WF_FAIL(outer->world, WEFT_ERR_INVALID,
                       "%s: the query belongs to another world; make it on this one", function);
    if (actor->direct) return wf_enter(outer->world, WF_ITERATING, function);
    for (size_t i = 0; i < actor->query_count; i++)
        if (actor->queries[i] == query) return WEFT_OK;
    return WF_FAIL(outer->world, WEFT_ERR_ACCESS,
                   "%s: the query is not declared; list it in the system's .queries", function);
}

weft_status weft_view_each(weft_view *view, weft_query *query, weft_view_fn *each, void *context) {
    if (!view) return WF_FAIL_NULL(NULL, __func__, "view");
    const wf_call *outer = (const wf_call *)(void *)view;
    weft_world *world = outer->world;
    if (outer->actor->ended) return wf_refuse_ended(world, __func__, outer->actor, NULL);
    if (!query || !each) return WF_FAIL_NULL(world, __func__, query ? "callback" : "query");
    const weft_status status = check_loop(outer, __func__, query);
    if (status != WEFT_OK) return status;

    wf_call call = begin_call(world, outer->seat, outer->actor, *view);
    call.view.context = context;
    call.outer = outer;
    return outer->actor->direct ? loop_directly(&call, query, each)
                                : loop_in_stage(&call, query, each);
}
