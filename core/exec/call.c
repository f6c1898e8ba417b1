/* One call of a user's callback. */
#include "core/exec/call.h"

#include "core/exec/invoke.h"
#include "core/exec/thread_context.h"
#include "core/query/effects.h"

/* Setting up a call, and ending it. */

const wf_match wf_no_match;
const weft_query wf_no_query;

wf_call wf_call_direct(weft_world *world, const wf_system_context *system, void *context) {
    return (wf_call){.view = {.dt = world->run.time.dt,
                              .context = context,
                              .commands = &world->commands,
                              .world = world,
                              .clock = &world->run.time.clock},
                     .rows = WF_NO_ROWS,
                     .system = system,
                     .world = world,
                     .thread = wf_caller_thread(world),
                     .commands.world = world};
}

wf_call wf_call_within(const weft_view *within, void *context) {
    const wf_call *outer = wf_call_of(within);
    wf_call call = {.view = *within,
                    .system = outer->system,
                    .world = outer->world,
                    .thread = outer->thread,
                    .outer = outer,
                    .commands.world = outer->world};
    call.view.context = context;
    call.view.partner = NULL;
    wf_call_set_rows(&call, &WF_NO_ROWS);
    wf_call_number(&call, 0, 0);
    return call;
}

void wf_call_end(wf_call *call, const wf_system_context *ended_system) {
    static const wf_system_context unnamed = {.ended = true};
    call->rows.match = &wf_no_match;
    call->rows.query = &wf_no_query;
    call->outer = NULL;
    call->commands.system = call->system = ended_system ? ended_system : &unnamed;
    call->commands.mode = WF_CLOSED;
}

/* Passes, change filters and stamps, and the slow path of wf_invoke. */

/* A query that several systems list has a cursor in each, so that each sees every change. */
static wf_cursor *cursor_for(const wf_system_context *system, weft_query *query) {
    for (size_t i = 0; system->cursors && i < system->query_count; i++)
        if (system->queries[i] == query) return &system->cursors[i];
    return query->world->role == WF_PLAYING ? &query->cursor : &query->presentation_cursor;
}

void wf_pass_begin(wf_call *call, weft_query *query) {
    wf_stamps *stamps = &call->world->catalog.stamps;
    call->pass = (wf_pass){0};
    if (!stamps->on) return;
    call->pass.stamp =
        call->system->direct ? wf_stamps_mark(stamps) : stamps->now + call->system->position;
    if (!query->filters) return;
    call->pass.sees_restores = wf_sees_restores(call->system, query);
    const wf_cursor *cursor = cursor_for(call->system, query);
    /* Acquire: if another chunk has advanced the cursor, this sees its store to `previous`. */
    call->pass.since = atomic_load_explicit(&cursor->latest, memory_order_acquire);
    if (call->pass.since == call->pass.stamp)
        call->pass.since = atomic_load_explicit(&cursor->previous, memory_order_relaxed);
}

void wf_pass_finish(const wf_call *call, weft_query *query) {
    if (!query->filters) return;
    wf_cursor *cursor = cursor_for(call->system, query);
    /* Relaxed: a chunk that reads a stale value only stores the same values again. */
    if (atomic_load_explicit(&cursor->latest, memory_order_relaxed) >= call->pass.stamp) return;
    /* Chunks that race here store the same values. Release pairs with wf_pass_begin. */
    atomic_store_explicit(&cursor->previous, call->pass.since, memory_order_relaxed);
    atomic_store_explicit(&cursor->latest, call->pass.stamp, memory_order_release);
}

wf_stamp wf_stamp_of(const wf_call *call) {
    const wf_stamp now = call->world->catalog.stamps.now;
    if (!call->system->direct) return now + call->system->position;
    /* Once a nested loop has taken a mark, that loop would miss writes with this pass's stamp. */
    return now == call->pass.stamp + 1 ? call->pass.stamp : now;
}

bool wf_changed_since_last_pass(const wf_call *call, const wf_archetype *archetype,
                                const wf_column *column, size_t first, size_t count) {
    return (call->pass.sees_restores ? wf_changed_since : wf_written_since)(
        archetype, column, first, count, call->pass.since);
}

bool wf_rows_pass_filter(const wf_call *call, const wf_match *match, size_t first, size_t count) {
    const wf_archetype *archetype = match->archetype;
    const size_t block = wf_block_rows(archetype, archetype->count);
    const size_t start = first & ~(block - 1);
    const size_t end = wf_min(wf_round_up(first + count, block), archetype->count);
    bool filtered = false;
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_binding *binding = &match->bindings[i];
        if (!binding->changed || !binding->column) continue;
        if (wf_changed_since_last_pass(call, archetype, binding->column, start, end - start))
            return true;
        filtered = true;
    }
    return !filtered;
}

bool wf_passes_filter(const wf_call *call) {
    return !call->rows.query->filters || !call->rows.count ||
           wf_rows_pass_filter(call, call->rows.match, call->rows.first, call->rows.count);
}

void wf_stamp_writes(const wf_call *call, wf_binding_set unchanged) {
    const wf_match *match = call->rows.match;
    if (!call->world->catalog.stamps.on) return;
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_binding *binding = &match->bindings[i];
        if (binding->writes && binding->column && !(unchanged >> i & 1))
            wf_stamp_rows(match->archetype, binding->column, call->rows.first, call->rows.count,
                          wf_stamp_of(call));
    }
}

void wf_invoke_slow(wf_call *call, weft_view_fn *callback) {
    const bool own_call = call == &call->thread->call;
    if (own_call && call->rows.count) {
        wf_pass_begin(call, call->rows.match->query);
        wf_pass_finish(call, call->rows.match->query);
    }
    /* A system in waves has applied a filter of its own. */
    const bool in_wave = own_call && call->wave.in_wave;
    if (!in_wave && !wf_passes_filter(call)) return;
    wf_binding_set unchanged = 0;
    call->unchanged = &unchanged;
    const wf_interceptor *interceptor = &call->world->interceptor;
    if (interceptor->invoke)
        interceptor->invoke(interceptor->context, call, callback);
    else
        callback(&call->view);
    call->unchanged = NULL;
    if (in_wave) call->wave.unchanged = unchanged;
    wf_stamp_writes(call, unchanged);
}
