/* Times the hooks and watchers that a frame calls. They come and go, so they count by name. */
#ifndef WF_PROFILE_HOOKS_H
#define WF_PROFILE_HOOKS_H

#include "core/state/parts.h"
#include "scheduler/tools/profile/heap.h"
#include "scheduler/tools/profile/trace.h"

typedef struct wf_hook_name {
    size_t index;
    char text[];
} wf_hook_name;

typedef struct wf_hook_timer {
    wf_region region;
    wf_hash_table by_name;
    WF_VECTOR(wf_hook_name *) names;  /* In the order of their first calls. */
    WF_VECTOR(wf_hook_totals) totals; /* The running frame's, for each name. */
    bool missed;                      /* The frame has a call that there was no memory for. */
    uint64_t start_ns;
} wf_hook_timer;

/* Begins a frame, and returns the observer for its world. */
wf_observer wf_hook_timer_start(wf_hook_timer *timer);
void wf_hook_timer_release(wf_hook_timer *timer);

#endif
