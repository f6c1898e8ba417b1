/*
 * How a schedule drives a world. A run is a series of stages, with a sync point after each:
 *
 *     wf_run_begin
 *         wf_stage_begin
 *             on each thread: wf_seat_take, wf_call_system..., wf_seat_leave
 *         wf_stage_end, or instead of all that wf_call_exclusive
 *         wf_faults_deliver, wf_flush
 *     wf_run_end
 */
#ifndef WF_RUN_H
#define WF_RUN_H

#include "core/world.h"

/* Claims the world. It fails if another run or a loop has it. */
weft_status wf_run_begin(weft_world *world, const char *call, float dt, void *args);
/* Returns the run's first error. */
weft_status wf_run_end(weft_world *world);

/* Shares the world among systems. Their queries must have been refreshed. False, with nothing
 * reported, if there is no memory for the lanes. */
bool wf_stage_begin(weft_world *world, size_t lane_count);
/* Passes the lanes' commands to the world's own buffer. All calls must have returned. */
void wf_stage_end(weft_world *world);

void wf_call_exclusive(weft_world *world, const wf_actor *actor);

wf_seat *wf_seat_take(weft_world *world, unsigned index);
void wf_seat_leave(wf_seat *seat);

/* Which chunk of a system a call is for. `match` is NULL for a system with no rows. */
typedef struct wf_chunk {
    const wf_match *match;
    size_t row;
    size_t count;
    size_t index; /* Among the system's chunks. */
    size_t lane;  /* If the system defers. */
} wf_chunk;

static inline void wf_call_prepare(wf_seat *seat, const wf_actor *actor, wf_chunk chunk) {
    wf_call *call = &seat->call;
    const wf_run *run = &call->world->run;
    call->view = (weft_view){
        .dt = run->dt, .args = run->args, .context = actor->context, .commands = &call->commands};
    if (chunk.match) {
        wf_call_aim(call, chunk.match, chunk.row, chunk.count);
    } else {
        call->match = &wf_no_match;
        call->count = 0;
    }
    call->actor = seat->log.actor = actor;
    call->commands.permit = WF_FORBIDDEN;
    seat->log.chunk = chunk.index;
}

static inline void wf_call_system(wf_seat *seat, const wf_actor *actor, wf_chunk chunk) {
    wf_call *call = &seat->call;
    weft_commands *commands = &call->commands;
    const wf_run *run = &call->world->run;
    wf_call_prepare(seat, actor, chunk);
    if (actor->defers) {
        commands->permit = WF_LANE;
        commands->actor = actor;
        commands->lane = (wf_lane){0};
        commands->next_id = run->first_id + chunk.lane;
        commands->id_stride = run->id_stride;
    }
    wf_invoke(call, actor->callback);
    if (actor->defers && commands->lane.chain.first) run->lanes.items[chunk.lane] = commands->lane;
    if (WF_UNLIKELY(seat->scratch)) wf_scratch_release(seat);
}

#endif
