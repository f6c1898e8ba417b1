/* A schedule's stages: building them from the serial order, and running one. */
#ifndef WF_RUN_STAGE_H
#define WF_RUN_STAGE_H

#include "scheduler/plan/cost_model.h"

/* The systems between two sync points. A system that is exclusive or has a fixed step is a stage of
 * its own. An exclusive system's stage has no plan. */
typedef struct wf_stage {
    wf_graph graph;
    wf_coverage coverage;
    wf_plan plan;
    wf_cost_model cost_model;
    wf_plan ungrouped; /* For the recorder, which needs each chunk's own dependencies. */
    wf_stage_bounds bounds;
    bool needs_resources; /* True if any of its systems does. */
} wf_stage;

/* Orders the schedule's systems, cuts them into stages, and builds each stage's graph. */
weft_status wf_stages_arrange(weft_schedule *schedule);
/* Rebuilds the graphs if a different set of resource keys now shares an object. False if there is
 * no memory. */
bool wf_stages_update_graphs(weft_schedule *schedule);
void wf_stages_release(weft_schedule *schedule);

/* The system must be in the schedule's current order. */
wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system);
void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator);
/* Returns false, with the error reported, if the run must end. */
bool wf_stage_run(weft_schedule *schedule, wf_stage *stage);

#endif
