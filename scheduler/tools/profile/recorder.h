/*
 * Records frames as they run. Before a stage starts, each of its chunks is given a record, so
 * threads write their times without sharing a counter, and nothing is merged afterwards.
 */
#ifndef WF_PROFILE_RECORDER_H
#define WF_PROFILE_RECORDER_H

#include "scheduler/plan/plan.h"
#include "scheduler/tools/profile/forks.h"
#include "scheduler/tools/profile/history.h"
#include "scheduler/tools/profile/hooks.h"
#include "scheduler/tools/profile/outline.h"

typedef struct wf_recorder wf_recorder;

/* Where one thread is in a run of tasks. */
typedef struct wf_stopwatch {
    const wf_recorder *recorder;
    wf_task_record *records; /* NULL if the frame is dropped. */
    bool stolen;             /* Whether the next task begins a job that was stolen. */
    uint64_t now_ns;
} wf_stopwatch;

struct wf_recorder {
    const weft_allocator *allocator;
    weft_profile_desc desc;
    uint64_t origin_ns;
    uint64_t frames_run, frames_dropped, frames_measured;
    uint64_t work_ns, span_ns; /* Summed over the measured frames. */
    wf_history history;
    wf_hook_timer hooks;
    wf_forks *forks; /* NULL unless it has been started. */
    wf_outline outline;
    /* The profile that was last read points into an outline, which a run must not free. */
    bool outline_in_use;
    wf_outline retired_outline; /* Once a run has replaced it. */

    /* The frame that is running. */
    bool dropping; /* It has no room, so only the callbacks go on. */
    uint64_t start_ns;
    size_t sync;               /* The latest sync point. */
    wf_stopwatch serial_watch; /* On the task that the caller is doing alone. */
    weft_task serial_task;
    WF_VECTOR(wf_task_record) records;
    WF_VECTOR(wf_command_counts) commands;
    WF_VECTOR(wf_vertex) vertices;
    WF_VECTOR(uint32_t) followers;
    WF_VECTOR(wf_vertex_state) states;
};

static inline bool wf_task_has_system(weft_task_kind kind) {
    return kind == WEFT_TASK_SYSTEM || kind == WEFT_TASK_OPENING || kind == WEFT_TASK_CLOSING ||
           kind == WEFT_TASK_RANGE;
}

/* For a task that has none. */
static inline const char *wf_task_kind_name(weft_task_kind kind) {
    if (kind == WEFT_TASK_UPKEEP) return "upkeep";
    return kind == WEFT_TASK_PLAN ? "plan" : "flush";
}

void wf_record_frame_begin(wf_recorder *recorder, const weft_schedule *schedule);
void wf_record_frame_end(wf_recorder *recorder, const weft_schedule *schedule);

/* Around a task that the caller does alone. `system` is NULL for a kind that has none. */
void wf_record_serial_begin(wf_recorder *recorder, weft_task_kind kind, const wf_system *system);
void wf_record_serial_end(wf_recorder *recorder);

/* Ends the flush's serial task before a parallel loop, and returns the stopwatch for its ranges. */
wf_stopwatch wf_record_flush_fork(wf_recorder *recorder, size_t ranges);

/* wf_range_run, timed. */
void wf_record_flush_range(wf_stopwatch watch, const wf_parallel_loop *loop, unsigned worker,
                           bool stolen, size_t range);

/* For this many more of each. If there is none, the frame is dropped. */
bool wf_record_make_room(wf_recorder *recorder, size_t records, size_t vertices, size_t followers);
/* Whether a stage of this many chunks can still be recorded. If not, the frame is dropped. */
bool wf_record_has_room(wf_recorder *recorder, size_t chunks);
/* Returns the records of the stage's chunks, or NULL. `ungrouped` is NULL if it could not be had.
 */
wf_task_record *wf_record_stage(wf_recorder *recorder, const wf_plan *ungrouped);

/* Frees what only a running frame needs. */
void wf_recorder_trim(wf_recorder *recorder);
void wf_recorder_release(wf_recorder *recorder);

#endif
