/* What stands around the callback of a system, a loop or a hook. */
#ifndef WF_INVOKE_H
#define WF_INVOKE_H

#include "core/world.h"

static inline bool wf_needs_care(const weft_world *world) {
    return world->interceptor.invoke || world->catalog.stamps.on;
}

static inline void wf_invoke(wf_call *call, weft_view_fn *callback) {
    wf_arena *arena = &call->seat->arena;
    const size_t scratch_used = arena->used;
    if (WF_UNLIKELY(wf_needs_care(call->world)))
        wf_invoke_with_care(call, callback);
    else
        callback(&call->view);
    arena->used = scratch_used;
}

#endif
