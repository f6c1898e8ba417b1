/*
 * How a schedule drives a world. A run is a series of stages, with a sync point after each:
 *
 *     wf_run_begin
 *         wf_stage_begin
 *             on each thread: wf_thread_begin_stage
 *                 for each call: wf_call_prepare, wf_call_system
 *             wf_thread_end_stage
 *         wf_stage_end, or instead of all that wf_call_exclusive
 *         wf_errors_deliver, wf_flush
 *     wf_run_end
 */
#ifndef WF_EXEC_RUN_H
#define WF_EXEC_RUN_H

#include "core/exec/invoke.h"

/* Claims the world. It fails if another run, a loop or a callback has it. */
weft_status wf_run_begin(weft_world *world, const char *function, void *args);
/* Fails as wf_run_begin would. `world` may be NULL. */
weft_status wf_run_check(weft_world *world, const char *function);
/* Returns the run's first error. */
weft_status wf_run_end(weft_world *world);

/* Shares the world among systems. Their queries must have been refreshed. False, with nothing
 * reported, if there is no memory for the lanes. */
bool wf_stage_begin(weft_world *world, size_t lane_count);
/* Passes the lanes' commands to the world's own buffer. All calls must have returned. */
void wf_stage_end(weft_world *world);

void wf_call_exclusive(weft_world *world, wf_system_context *system);

/* Calls a system's `init` or `dispose` with the world, in a run or outside one, but not in a stage.
 * Returns the first error that it reports. */
weft_status wf_call_with_world(weft_world *world, const wf_system_context *system,
                               weft_view_fn *callback);

/* `chunk` is the call's index among those of its system. */
static inline void wf_call_prepare(wf_thread_context *thread, const wf_system_context *system,
                                   const wf_rows *rows, size_t chunk) {
    wf_call *call = &thread->call;
    const wf_run *run = &call->world->run;
    wf_call_set_rows(call, rows);
    call->view.dt = run->time.dt;
    call->view.clock = &run->time.clock;
    call->view.args = run->args;
    call->view.context = system->context;
    call->view.commands = &call->commands;
    call->view.world = NULL;
    call->system = thread->log.system = system;
    call->commands.mode = WF_FORBIDDEN;
    thread->log.chunk = chunk;
}

void wf_invoke_in_lane(wf_call *call, size_t lane);

/* Whether the thread's calls can skip all that wf_invoke puts around a callback. Nothing that a
 * system does in a stage can change that. */
static inline bool wf_thread_is_plain(const wf_thread_context *thread) {
    return !wf_needs_slow_invoke(thread->call.world) && !thread->arena.used;
}

/* Makes the call that was prepared. `lane` is used only if the system defers. `plain` says that
 * the system does not defer, and that wf_thread_is_plain holds, or the caller sees to the stamps.
 * It is a constant, so the other branches are compiled out. */
WF_ALWAYS_INLINE void wf_call_system(wf_thread_context *thread, size_t lane, bool plain) {
    WF_ASSERT(!plain || !(thread->call.world->interceptor.invoke || thread->arena.used ||
                          thread->call.system->defers));
    wf_call *call = &thread->call;
    if (plain) {
        call->system->callback(&call->view);
        thread->arena.used = 0;
    } else if (call->system->defers) {
        wf_invoke_in_lane(call, lane);
    } else {
        wf_invoke(call, call->system->callback);
    }
    if (WF_UNLIKELY(thread->dummies)) wf_dummies_release(thread);
}

#endif
