/* Loops that call back on the calling thread: outside a run, or from inside a callback. */
#include "core/loops/each.h"
#include "core/call/invoke.h"
#include "core/query/effects.h"

static const wf_call *call_of(const weft_view *view) {
    return (const wf_call *)(const void *)view;
}

static weft_status check_listed(const wf_call *outer, const char *function,
                                const weft_query *query) {
    const wf_actor *actor = outer->actor;
    for (size_t i = 0; i < actor->query_count; i++)
        if (actor->queries[i] == query) return WEFT_OK;
    if (!actor->name)
        return WF_FAIL(outer->world, WEFT_ERR_ACCESS,
                       "%s: a batch may not start a loop; use an _OTHERS term, or a system with "
                       ".queries",
                       function);
    return WF_FAIL(outer->world, WEFT_ERR_ACCESS,
                   "%s: the query is not declared; list it in the system's .queries", function);
}

weft_status wf_read_loop_check(const char *function, const weft_view *within,
                               const weft_query *query) {
    const wf_call *outer = call_of(within);
    if (outer && (outer->actor->ended || outer->actor->in_range))
        return wf_refuse_ended(outer->world, function, outer->actor, NULL);
    if (!query) return WF_FAIL_NULL(outer ? outer->world : NULL, function, "query");
    if (outer && query->world != outer->world)
        return WF_FAIL(outer->world, WEFT_ERR_INVALID,
                       "%s: the query belongs to another world; make it on this one", function);
    return !outer || outer->actor->direct ? wf_enter(query->world, WF_HOOKED, function)
                                          : check_listed(outer, function, query);
}

weft_status wf_loop_check(const char *function, const weft_view *within, const weft_query *query) {
    const weft_status status = wf_read_loop_check(function, within, query);
    return status == WEFT_OK ? wf_check_game_writes(query->world, function, wf_query_terms(query))
                             : status;
}

wf_call wf_call_alone(weft_world *world, const wf_actor *actor, void *context) {
    return (wf_call){.view = {.dt = world->run.time.dt,
                              .context = context,
                              .commands = &world->commands,
                              .world = world,
                              .clock = &world->run.time.clock},
                     .rows = WF_NO_ROWS,
                     .actor = actor,
                     .world = world,
                     .seat = wf_caller_seat(&world->seats),
                     .commands.world = world};
}

wf_call wf_call_within(const weft_view *within, void *context) {
    const wf_call *outer = call_of(within);
    wf_call call = {.view = *within,
                    .actor = outer->actor,
                    .world = outer->world,
                    .seat = outer->seat,
                    .outer = outer,
                    .commands.world = outer->world};
    call.view.context = context;
    call.view.partner = NULL;
    wf_call_aim(&call, &WF_NO_ROWS);
    wf_call_number(&call, 0, 0);
    return call;
}

wf_loop wf_loop_open(const wf_call *call, weft_query *query) {
    /* The stage of a system among others has refreshed the query, and nothing can change that. */
    if (!call->actor->direct)
        return (wf_loop){.scope.outer_status = wf_log_restart(&call->seat->log)};
    wf_query_refresh(query);
    query->holders++;
    const wf_scope scope = wf_scope_open(call->world);
    return (wf_loop){scope, wf_raise_phase(call->world, WF_ITERATING),
                     call->world->catalog.stamps.on};
}

/* The callback that made the world's first filter was called with no care for what it wrote. */
WF_COLD static void stamp_belatedly(const weft_query *query) {
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_match *match = query->visited.items[i];
        for (size_t k = 0; k < match->binding_count; k++)
            if (match->bindings[k].writes && match->bindings[k].column)
                wf_stamp_rows(match->archetype, match->bindings[k].column, 0,
                              match->archetype->count, query->world->catalog.stamps.now);
    }
}

weft_status wf_loop_close(const wf_call *call, weft_query *query, wf_loop loop) {
    if (!call->actor->direct) return wf_log_resume(&call->seat->log, loop.scope.outer_status);
    if (loop.stamped != call->world->catalog.stamps.on) stamp_belatedly(query);
    wf_restore_phase(call->world, loop.phase);
    wf_query_let_go(query);
    /* The body of an iterator around this loop may still hold scratch. */
    if (loop.scope.outermost && loop.phase == WF_IDLE) wf_scratch_release(call->seat);
    return wf_scope_close(call->world, loop.scope);
}

static void call_chunks(wf_call *call, const weft_query *query, weft_view_fn *each) {
    const weft_view model = call->view;
    char *columns[WEFT_MAX_TERMS];
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_match *match = query->visited.items[i];
        const uint32_t count = match->archetype->count;
        const uint32_t block = count <= wf_granule_rows(match->archetype)
                                   ? count
                                   : (uint32_t)wf_block_rows(match->archetype, count);
        for (uint32_t row = 0; row < count; row += block) {
            const wf_rows rows = {query,   match, wf_match_locate(match, row, columns),
                                  columns, row,   (uint32_t)wf_min(block, count - row)};
            call->view = model;
            wf_call_aim(call, &rows);
            wf_call_number_rows(call);
            wf_invoke(call, each);
        }
    }
}

static weft_status loop_over(wf_call *call, weft_query *query, weft_view_fn *each) {
    const wf_loop loop = wf_loop_open(call, query);
    wf_pass_begin(call, query);
    call_chunks(call, query, each);
    wf_pass_finish(call, query);
    return wf_loop_close(call, query, loop);
}

weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context) {
    const weft_status status = wf_loop_check(__func__, NULL, query);
    if (status != WEFT_OK) return status;
    if (!each) return WF_FAIL_NULL(query->world, __func__, "callback");
    const wf_actor actor = wf_loop_actor(query);
    wf_call call = wf_call_alone(query->world, &actor, context);
    return loop_over(&call, query, each);
}

weft_status weft_view_each(weft_view *view, weft_query *query, weft_view_fn *each, void *context) {
    if (!view) return WF_FAIL_NULL(NULL, __func__, "view");
    const weft_status status = wf_loop_check(__func__, view, query);
    if (status != WEFT_OK) return status;
    if (!each) return WF_FAIL_NULL(query->world, __func__, "callback");
    wf_call call = wf_call_within(view, context);
    return loop_over(&call, query, each);
}
