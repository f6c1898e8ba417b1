/* Runs a plan, on the caller alone or as jobs on a pool. */
#ifndef WF_RUN_DISPATCH_H
#define WF_RUN_DISPATCH_H

#include "scheduler/run/recorder.h"

typedef struct wf_dispatch {
    weft_world *world;
    wf_plan *plan;
    const wf_coverage *coverage;
    bool sampling;  /* Whether to time each task, and add each step's time to its system. */
    unsigned width; /* The most threads that may take part. */
    bool backwards; /* Whether each thread takes its share of the first tasks in reverse. */
    uint64_t clock_cost_ns;
    const wf_recorder *recorder; /* NULL unless the schedule is being profiled. */
    wf_task_record *records;     /* One for each chunk, or NULL. */
} wf_dispatch;

/* The world must be in a stage. `pool` may be NULL if the width is 1. */
void wf_dispatch_run(wf_dispatch *dispatch, weft_pool *pool);

/* Runs `count` steps from `first` on (steps.c). `stolen` is true if they start a job that was taken
 * from another worker. */
void wf_steps_run(const wf_dispatch *dispatch, unsigned worker_index, bool stolen, size_t first,
                  size_t count);

#endif
