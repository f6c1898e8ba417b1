#ifndef WF_SCHEDULE_H
#define WF_SCHEDULE_H

#include "core/attachment.h"
#include "core/world.h"
#include "scheduler/plan/pace.h"

typedef struct wf_constraints {
    const wf_constraint *first;
    size_t count;
} wf_constraints;

/* The systems between two sync points. One that is exclusive or has a step is a stage of its own,
 * and the former has no plan. */
typedef struct wf_stage {
    wf_graph graph;
    wf_plan plan;
    wf_pace pace;
    wf_plan ungrouped; /* For the profiler, which wants each chunk's own dependencies. */
    const wf_system *awaited_deferrer; /* If a constraint on it is why the stage begins. */
    wf_constraints constraints;        /* Those whose later system is in it. */
    bool needs_supply;                 /* As one of its systems does. */
} wf_stage;

struct weft_schedule {
    wf_attachment attachment;
    weft_world *world;
    weft_pool *pool;
    unsigned threads; /* That run its systems. */
    uint64_t clock_cost_ns;
    bool presentation;
    size_t slot; /* Tells it from its namesakes, in its world's own snapshots. */
    bool running;
    bool ending;          /* It is being destroyed, and takes no more systems. */
    unsigned holds;       /* Calls under way that run an `init` or a `dispose` of its systems. */
    bool arranged;        /* Whether the order and the stages are those of the present systems. */
    uint64_t arrangement; /* Counts them. */
    uint64_t aliasing;    /* The world's, as of the stages' graphs. */
    bool has_steps;       /* It or one of its arranged systems. */
    wf_ticker ticker;
    wf_layers layers;
    wf_roster roster;
    wf_order order;
    WF_VECTOR(wf_stage) stages;
    wf_planner *planner;
    struct wf_profiler *profiler;
    struct wf_recorder *recorder; /* The profiler's, while it records. */
    char name[WEFT_MAX_NAME + 1];
    char subject[WEFT_MAX_NAME + sizeof "schedule \"\""]; /* Begins its messages. */
};

static inline wf_role wf_role_of(const weft_schedule *schedule) {
    return schedule->presentation ? WF_PRESENTING : WF_PLAYING;
}

/* The first step of every public function that takes a schedule, but for the run. */
weft_status wf_schedule_enter(const weft_schedule *schedule, const char *call);
/* For one that is refused while the schedule runs. */
weft_status wf_schedule_enter_at_rest(const weft_schedule *schedule, const char *call);

/* The public functions, in the name of `call`, on a world that has been entered. */
weft_status wf_schedule_create(weft_world *world, const char *call, const weft_schedule_desc *desc,
                               weft_schedule **created);
weft_status wf_schedule_run(weft_schedule *schedule, const char *call, float dt, void *args);
/* Returns the first error of a `dispose`. */
weft_status wf_schedule_destroy(weft_schedule *schedule);

void wf_system_set_enabled(weft_schedule *schedule, wf_system *system, bool enabled);

/* sync.c: shares jobs out on the schedule's pool, during a run or between two. */
wf_executor wf_schedule_executor(weft_schedule *schedule);

/* arrange/stages.c: orders the systems, and finds the sync points and each stage's graph. */
weft_status wf_stages_arrange(weft_schedule *schedule);
/* Builds the graphs anew if other keys now share an object. False if there is no memory. */
bool wf_stages_regraph(weft_schedule *schedule);
/* The stage of a system in an arranged schedule. */
wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system);
void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator);
void wf_stages_release(weft_schedule *schedule);

#endif
