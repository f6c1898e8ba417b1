/* Setting up a call, and ending it. */
#include "core/exec/call.h"

#include "core/exec/thread_context.h"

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
