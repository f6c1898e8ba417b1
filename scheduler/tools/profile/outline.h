/*
 * The part of a profile that does not depend on time: systems, edges and sync points. It is a copy,
 * because recorded frames outlast the systems that ran in them.
 */
#ifndef WF_PROFILE_OUTLINE_H
#define WF_PROFILE_OUTLINE_H

#include "scheduler/system/system.h"
#include "scheduler/tools/profile/region.h"

#include <weft/profile.h>

/* A constraint that forces an order which the access of its two systems does not need. */
typedef struct wf_redundant_constraint {
    size_t earlier, later;
    bool is_after;
    bool forces_sync; /* If false, it forces a barrier within a stage. */
} wf_redundant_constraint;

typedef struct wf_outline {
    wf_region region;
    uint64_t arrangement; /* The schedule's `arrangement` that it shows, or 0. */
    weft_system_profile *systems;
    size_t system_count;
    weft_sync_profile *syncs;
    size_t sync_count;
    WF_VECTOR(weft_edge) edges;
    size_t junction_count;
    wf_redundant_constraint *redundant; /* Those with the same `later` are together. */
    size_t redundant_count;
} wf_outline;

/* The schedule's stages must be complete. If there is no memory, it returns false and leaves the
 * outline empty. */
bool wf_outline_build(wf_outline *outline, const weft_schedule *schedule);
void wf_outline_release(wf_outline *outline);

#endif
