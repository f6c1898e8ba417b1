/*
 * How systems may use an object that no term can name: a group or a tracker. Its guard is a type
 * that stands for it in resource terms, so the graph orders its users as it does a resource's.
 */
#ifndef WF_GUARD_H
#define WF_GUARD_H

#include "core/world.h"

typedef struct wf_guard {
    const char *noun;    /* What it guards, for messages. */
    const wf_type *type; /* With none, systems may only read. */
} wf_guard;

/* `type` may be NULL. */
weft_status wf_guard_init(wf_guard *guard, weft_world *world, const char *call, const char *noun,
                          const weft_type *type);

/* The system that this thread runs beside others, or NULL. */
const wf_actor *wf_sharing_actor(const weft_world *world);

weft_status wf_guard_check_system(const wf_guard *guard, const weft_world *world, const char *call,
                                  bool writes);

/* wf_enter for a call on a guarded object. */
static inline weft_status wf_guard_enter(const wf_guard *guard, const weft_world *world,
                                         const char *call, bool writes) {
    if (wf_phase_of(world) != WF_SHARED)
        return wf_enter(world, writes ? WF_HOOKED : WF_REPORTING, call);
    return writes || guard->type ? wf_guard_check_system(guard, world, call, writes) : WEFT_OK;
}

#endif
