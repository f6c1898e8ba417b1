/*
 * A schedule's profiler. Its recorder times the running frame. After each frame the profiler
 * measures the record and adds it to the history, from which a read computes the profile.
 */
#ifndef WF_PROFILE_PROFILER_H
#define WF_PROFILE_PROFILER_H

#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/frame_record.h"
#include "scheduler/tools/profile/outline.h"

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
    bool missed;                      /* There was no memory to count one of the frame's calls. */
    uint64_t start_ns;
} wf_hook_timer;

struct wf_profiler {
    wf_recorder recorder;
    uint64_t origin_ns;
    uint64_t frames_run, frames_dropped, frames_measured;
    uint64_t work_ns, span_ns; /* Summed over the measured frames. */
    wf_history history;
    wf_hook_timer hooks;
    wf_outline outline;
    bool outline_in_use;        /* `profile` points into `outline`, so a run must not free that. */
    wf_outline retired_outline; /* Keeps such an outline after a run has replaced it. */

    /* The running frame. */
    uint64_t start_ns;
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
/* Fills in the advice, from the rest of the profile (advice.c). */
void wf_advise(weft_profile *profile, wf_region *region, const wf_outline *outline);

#endif
