/*
 * The executors that run on a pool. All of them run a loop as jobs of consecutive ranges. They
 * differ in how many threads they use, and in how a profile shows the loop.
 */
#ifndef WF_RUN_EXECUTOR_H
#define WF_RUN_EXECUTOR_H

#include "scheduler/plan/cost_model.h"

/* Sets the schedule's executors for snapshots and for loops within systems. */
void wf_executors_init(weft_schedule *schedule);

typedef struct wf_flush_executor {
    wf_executor executor;
    const wf_cost_model *cost_model;
} wf_flush_executor;

/* `cost_model` is that of the stage before the flush, or NULL. */
wf_flush_executor wf_flush_executor_of(weft_schedule *schedule, const wf_cost_model *cost_model);

#endif
