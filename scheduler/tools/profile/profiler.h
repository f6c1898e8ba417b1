/*
 * A schedule's profiler. Its recorder times the running frame. After each frame the profiler adds
 * the record to the history, from which a read computes the profile.
 */
#ifndef WF_PROFILE_PROFILER_H
#define WF_PROFILE_PROFILER_H

#include "scheduler/run/schedule.h"
#include "scheduler/system/system.h"
#include "scheduler/tools/profile/frame_record.h"
#include "scheduler/tools/profile/region.h"

#include <weft/profile.h>

/*
 * The part of a profile that does not depend on time: systems, edges and sync points. It is a copy,
 * because recorded frames outlast the systems that ran in them.
 */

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

typedef struct wf_hook_name {
    size_t index;
    char text[];
} wf_hook_name;
/* Times the hooks and watchers that a frame calls. They come and go, so they are told apart by
 * name. */
typedef struct wf_hook_timer {
    wf_region region;
    wf_hash_table by_name;
    WF_VECTOR(wf_hook_name *) names;  /* In the order of their first calls. */
    WF_VECTOR(wf_hook_totals) totals; /* The running frame's, for each name. */
    wf_hook_totals *all;              /* The recorder's running total. */
    bool missed;                      /* There was no memory to count one of the frame's calls. */
    uint64_t start_ns;
} wf_hook_timer;

/* The latest frame that was measured as it ended. */
typedef struct wf_frame_sample {
    uint64_t duration_ns, work_ns, span_ns;
    unsigned uses_left; /* For how many more frames it may stand in. */
} wf_frame_sample;

struct wf_profiler {
    wf_recorder recorder;
    uint64_t origin_ns;
    uint64_t frames_run, frames_dropped, frames_recorded;
    uint64_t work_ns, span_ns; /* Summed over the recorded frames. */
    wf_frame_sample sample;
    wf_history history;
    wf_hook_timer hooks;
    wf_outline outline;
    bool outline_in_use;        /* `profile` points into `outline`, so a run must not free that. */
    wf_outline retired_outline; /* Keeps such an outline after a run has replaced it. */

    /* The running frame. */
    WF_VECTOR(wf_command_counts) commands; /* For each system. */
    WF_VECTOR(wf_vertex_state) states;

    weft_profile profile; /* The one that was read last. */
    wf_region region;     /* Holds the arrays of `profile`. */
};

/* weft_profile_read, for a `function` that needs to know why it failed. */
weft_status wf_profile_read(weft_schedule *schedule, const char *function,
                            const weft_profile **result);

/*
 * Computes a weft_profile from the frames in the history. The profile's arrays come from `region`,
 * which also records any failure.
 */

/* Fills in the frames, systems, sync points, workers and predictions. */
void wf_analyse(weft_profile *profile, wf_region *region, const wf_profiler *profiler,
                unsigned threads);
/* Fills in the archetypes. */
void wf_list_archetypes(weft_profile *profile, wf_region *region, const weft_world *world);
/* For each sync point, what its flushes did in all the kept frames. NULL if there is no memory. */
const wf_flush_work *wf_sum_flushes(wf_region *region, const wf_profiler *profiler);
/* Fills in the advice, from the rest of the profile and those sums (advice.c). */
void wf_advise(weft_profile *profile, wf_region *region, const wf_outline *outline,
               const wf_flush_work *flushes);

#endif
