/* Runs, stages, and the calls of systems. run.h has the order in which a schedule uses them. */
#include "core/exec/run.h"

#include "core/commands/commands.h"
#include "core/exec/invoke.h"
#include "core/exec/loops.h"

#include <string.h>

static void unclaim(weft_world *world) {
    atomic_store_explicit(&world->run.active, false, memory_order_release);
}

static weft_status claim(weft_world *world, const char *function) {
    /* Acquire, with the release in unclaim, hands the world from one run's thread to the next. */
    if (atomic_exchange_explicit(&world->run.active, true, memory_order_acquire))
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: a schedule is already running on this world; let it end first",
                       function);
    weft_status status = wf_enter(world, WF_IDLE, function);
    if (status == WEFT_OK && world->errors.scopes)
        status = WF_FAIL(world, WEFT_ERR_BUSY,
                         "%s: a run cannot begin within a system's .init or .dispose; let that end "
                         "first",
                         function);
    if (status != WEFT_OK) unclaim(world);
    return status;
}

weft_status wf_run_check(weft_world *world, const char *function) {
    const weft_status status =
        world ? claim(world, function) : WF_FAIL_NULL(NULL, function, "world");
    if (status == WEFT_OK) unclaim(world);
    return status;
}

weft_status wf_run_begin(weft_world *world, const char *function, void *args) {
    const weft_status status = claim(world, function);
    if (status != WEFT_OK) return status;
    world->run.args = args;
    world->catalog.write_pointer_stamp = 0;
    world->run.scope = wf_error_scope_open(world);
    return WEFT_OK;
}

weft_status wf_run_end(weft_world *world) {
    const weft_status status = wf_error_scope_close(world, world->run.scope);
    world->run.time = (wf_time){0};
    world->run.args = NULL;
    world->catalog.write_pointer_stamp = 0;
    wf_arenas_equalize(world);
    unclaim(world);
    return status;
}

bool wf_stage_begin(weft_world *world, size_t lane_count) {
    WF_ASSERT(wf_phase_of(world) == WF_IDLE);
    wf_run *run = &world->run;
    if (!WF_RESERVE(&world->allocator, &run->lanes, lane_count)) return false;
    if (lane_count) memset(run->lanes.items, 0, lane_count * sizeof(wf_lane));
    run->lanes.count = lane_count;
    run->first_id = world->entities.next_id;
    /* Odd, so that the ids of one busy lane do not crowd a few slots of the table. */
    run->id_stride = lane_count | 1;
    wf_raise_phase(world, WF_SHARED);
    return true;
}

void wf_stage_end(weft_world *world) {
    WF_ASSERT(wf_phase_of(world) == WF_SHARED);
    wf_run *run = &world->run;
    wf_restore_phase(world, WF_IDLE);
    world->catalog.stamps.now += WF_STAMPS_PER_STAGE;
    /* Relaxed: no other thread is in the stage any more. */
    const unsigned ended = atomic_load_explicit(&run->stages_ended, memory_order_relaxed);
    atomic_store_explicit(&run->stages_ended, ended + 1, memory_order_relaxed);
    if (!run->lanes.count) return;
    size_t chains = 0;
    for (size_t i = 0; i < run->lanes.count; i++) {
        const wf_lane *lane = &run->lanes.items[i];
        chains += lane->chain.first != NULL;
        wf_chain_append(&world->commands.lane.chain, lane->chain);
        if (lane->highest_id >= world->entities.next_id)
            world->entities.next_id = lane->highest_id + 1;
    }
    wf_pages_note_chains(&world->pages, chains);
    run->lanes.count = 0;
    for (unsigned i = wf_thread_count(&world->threads); i-- > 0;)
        wf_thread_at(world, i)->writer.latest = NULL;
    wf_commands_drop_if_empty(&world->commands);
}

void wf_invoke_in_lane(wf_call *call, size_t lane) {
    WF_ASSERT(lane < call->world->run.lanes.count);
    weft_commands *commands = &call->commands;
    const wf_run *run = &call->world->run;
    commands->mode = WF_LANE;
    commands->system = call->system;
    commands->lane = (wf_lane){0};
    /* A lane may have several calls in a row, and each continues its ids and its commands. */
    wf_lane *stage_lane = &run->lanes.items[lane];
    commands->next_id =
        stage_lane->highest_id ? stage_lane->highest_id + run->id_stride : run->first_id + lane;
    commands->id_stride = run->id_stride;
    wf_invoke(call, call->system->callback);
    wf_chain_append(&stage_lane->chain, commands->lane.chain);
    if (commands->lane.highest_id) stage_lane->highest_id = commands->lane.highest_id;
}

void wf_call_exclusive(weft_world *world, wf_system_context *system) {
    WF_ASSERT(wf_phase_of(world) == WF_IDLE && system->direct);
    wf_thread_context *thread = wf_thread_begin_stage(world, 0);
    wf_call_prepare(thread, system, &WF_NO_ROWS, 0);
    wf_call_number(&thread->call, 0, 0);
    thread->call.view.world = world;
    /* Its instant spawns take ids one by one, so its deferred ones must too. */
    if (system->defers) thread->call.view.commands = &world->commands;
    world->commands.system = system;
    wf_invoke(&thread->call, system->callback);
    wf_iterators_abandon(world);
    system->changes_after_poll |= world->changed_after_poll;
    world->changed_after_poll = false;
    world->poll_result = WF_POLL_NOTHING;
    world->commands.system = NULL;
    wf_dummies_release(thread);
    wf_thread_end_stage(thread);
}

weft_status wf_call_with_world(weft_world *world, const wf_system_context *system,
                               weft_view_fn *callback) {
    WF_ASSERT(wf_phase_of(world) != WF_SHARED);
    wf_thread_context *thread = wf_caller_thread(world);
    const wf_system_context *outer = thread->log.system;
    wf_system_context direct = *system;
    direct.direct = true;
    direct.terms = (wf_terms){0};
    direct.position = outer ? outer->position : 0;
    /* Not the thread context's own call, which an enclosing exclusive system may be using. */
    wf_call call = wf_call_direct(world, &direct, system->context);
    call.view.args = world->run.args;
    const wf_error_scope scope = wf_error_scope_open(world);
    const bool was_idle = wf_phase_of(world) == WF_IDLE;
    const wf_thread_state state = wf_thread_enter(thread, &direct, thread->log.chunk);
    /* Bypasses the interceptor, which takes any named call to be part of a frame. */
    wf_invoke_unintercepted(&call, callback);
    if (was_idle) wf_iterators_abandon(world);
    wf_thread_leave(thread, state);
    /* An enclosing iterator's body may still hold dummies. */
    if (scope.outermost && was_idle) wf_dummies_release(thread);
    return wf_error_scope_close(world, scope);
}
