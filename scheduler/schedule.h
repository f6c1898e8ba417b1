#ifndef WF_SCHEDULE_H
#define WF_SCHEDULE_H

#include "core/world.h"
#include "scheduler/pace.h"

/* The systems between two sync points. An exclusive system is a stage with no plan. */
typedef struct wf_stage {
    wf_graph graph;
    wf_plan plan;
    wf_pace pace;
    wf_plan ungrouped; /* For the profiler, which wants each chunk's own dependencies. */
    const wf_system *awaited_deferrer; /* If a constraint on it is why the stage begins. */
} wf_stage;

struct weft_schedule {
    wf_attachment attachment;
    weft_world *world;
    weft_pool *pool;
    unsigned threads; /* That run its systems. */
    uint64_t clock_cost_ns;
    bool running;
    bool arranged;        /* Whether the order and the stages are those of the present systems. */
    uint64_t arrangement; /* Counts them. */
    wf_roster roster;
    wf_order order;
    WF_VECTOR(wf_stage) stages;
    wf_planner *planner;
    struct wf_profiler *profiler;
    struct wf_recorder *recorder; /* The profiler's, while it records. */
    char name[WEFT_MAX_NAME + 1];
    char subject[WEFT_MAX_NAME + sizeof "schedule \"\""]; /* Begins its messages. */
};

/* The first step of every public function that takes a schedule, but for the run. */
weft_status wf_schedule_enter(const weft_schedule *schedule, const char *call);
/* For one that is refused while the schedule runs. */
weft_status wf_schedule_enter_at_rest(const weft_schedule *schedule, const char *call);

/* stages.c: orders the systems, and finds the sync points and each stage's graph. */
weft_status wf_stages_arrange(weft_schedule *schedule);
/* The stage of a system in an arranged schedule. */
wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system);
void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator);
void wf_stages_release(weft_schedule *schedule);

#endif
