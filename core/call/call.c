#include "core/call/call.h"

#include "core/world.h"

const wf_match wf_no_match;
const weft_query wf_no_query;

void wf_call_end(wf_call *call, const wf_actor *ghost) {
    static const wf_actor nobody = {.ended = true};
    call->rows.match = &wf_no_match;
    call->rows.query = &wf_no_query;
    call->outer = NULL;
    call->commands.actor = call->actor = ghost ? ghost : &nobody;
    call->commands.permit = WF_ENDED;
}

weft_status wf_refuse_ended(const weft_world *world, const char *function, const wf_actor *ghost,
                            const weft_type *type) {
    if (ghost->in_range)
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: the ranges of weft_parallel_for run in no order, and so may not do this; "
            "have them fill an array, and do it afterwards",
            function);
    const bool typed = wf_key_of(type) != WF_UNSOUND_KEY;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s%s%s%s: a view%s%s%s, or its commands, is used after the callback returned; "
                   "keep neither beyond it",
                   function, typed ? " of \"" : "", typed ? type->name : "", typed ? "\"" : "",
                   ghost->name ? " of the system \"" : "", ghost->name ? ghost->name : "",
                   ghost->name ? "\"" : "");
}
