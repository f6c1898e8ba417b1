/* What the parts of a frame share: frame.c, stage.c and sync.c. */
#ifndef WF_RUN_FRAME_H
#define WF_RUN_FRAME_H

#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/recorder.h"

/* Each returns false, having reported why, if the run must end. */
bool wf_stage_run(weft_schedule *schedule, wf_stage *stage);
/* The one before the stage `index`, or after the last. */
bool wf_sync_point(weft_schedule *schedule, size_t index);

/* Around work that the caller does alone, for the profiler. `system` may be NULL. */
static inline void wf_serial_begin(const weft_schedule *schedule, weft_task_kind kind,
                                   const wf_system *system) {
    if (schedule->recorder) wf_record_serial_begin(schedule->recorder, kind, system);
}

static inline void wf_serial_end(const weft_schedule *schedule) {
    if (schedule->recorder) wf_record_serial_end(schedule->recorder);
}

/* Runs a plan: on the caller alone, or as jobs on a pool. */

typedef struct wf_dispatch {
    weft_world *world;
    wf_plan *plan;
    bool sampling;  /* Whether to time each task, and add each step's time to its system. */
    unsigned width; /* The most threads that may take part. */
    bool backwards; /* Whether each goes through its share of the first tasks from the end. */
    uint64_t clock_cost_ns;
    const wf_recorder *recorder; /* NULL unless the schedule is being profiled. */
    wf_task_record *records;     /* One for each chunk, or NULL. */
} wf_dispatch;

/* The world must be in a stage. `pool` may be NULL if the width is 1. */
void wf_dispatch_run(wf_dispatch *dispatch, weft_pool *pool);

/* steps.c: runs `count` steps from `first` on. `stolen` says that they begin a job that was. */
void wf_steps_run(const wf_dispatch *dispatch, unsigned worker_index, bool stolen, size_t first,
                  size_t count);

#endif
