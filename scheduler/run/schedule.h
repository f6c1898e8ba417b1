#ifndef WF_RUN_SCHEDULE_H
#define WF_RUN_SCHEDULE_H

#include "scheduler/plan/cost_model.h"

#include <weft/schedule.h>

typedef struct wf_constraints {
    const wf_constraint *first;
    size_t count;
} wf_constraints;

/* The systems between two sync points. One that is exclusive or has a step is a stage of its own,
 * and the former has no plan. */
typedef struct wf_stage {
    wf_graph graph;
    wf_plan plan;
    wf_cost_model cost_model;
    wf_plan ungrouped; /* For the profiler, which wants each chunk's own dependencies. */
    const wf_system *awaited_deferrer; /* If a constraint on it is why the stage begins. */
    wf_constraints constraints;        /* Those whose later system is in it. */
    bool needs_resources;              /* As one of its systems does. */
} wf_stage;

struct weft_schedule {
    wf_module module;
    weft_world *world;
    weft_pool *pool;
    unsigned threads; /* That run its systems. */
    wf_executor copy_executor;
    wf_executor loop_executor; /* Each of its systems has a copy. */
    uint64_t clock_cost_ns;
    bool presentation;
    size_t slot; /* Tells it from its namesakes, in its world's own snapshots. */
    bool running;
    bool ending;          /* It is being destroyed, and takes no more systems. */
    unsigned pins;        /* Calls under way that run an `init` or a `dispose` of its systems. */
    bool arranged;        /* Whether the order and the stages are those of the present systems. */
    uint64_t arrangement; /* Counts them. */
    uint64_t aliasing;    /* The world's, as of the stages' graphs. */
    bool has_steps;       /* It or one of its arranged systems. */
    wf_ticker ticker;
    wf_layers layers;
    wf_system_list system_list;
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
weft_status wf_schedule_enter(const weft_schedule *schedule, const char *function);
/* For one that is refused while the schedule runs. */
weft_status wf_schedule_enter_idle(const weft_schedule *schedule, const char *function);

/* The public functions, in the name of `function`, on a world that has been entered. */
weft_status wf_schedule_create(weft_world *world, const char *function,
                               const weft_schedule_desc *desc, weft_schedule **created);
weft_status wf_schedule_run(weft_schedule *schedule, const char *function, float dt, void *args);
/* Returns the first error of a `dispose`. */
weft_status wf_schedule_destroy(weft_schedule *schedule);

void wf_system_set_enabled(weft_schedule *schedule, wf_system *system, bool enabled);

/* arrange/stages.c: orders the systems, and finds the sync points and each stage's graph. */
weft_status wf_stages_arrange(weft_schedule *schedule);
/* Builds the graphs anew if other keys now share an object. False if there is no memory. */
bool wf_stages_update_graphs(weft_schedule *schedule);
/* The stage of a system in an arranged schedule. */
wf_stage *wf_stage_of(const weft_schedule *schedule, const wf_system *system);
void wf_stage_drop_plans(wf_stage *stage, const weft_allocator *allocator);
void wf_stages_release(weft_schedule *schedule);

/* What happens to a system besides its frames: injection, `init` and `dispose`. */

/* Adds a system. The schedule must have been entered. `function` begins each message. */
weft_status wf_system_add(weft_schedule *schedule, const char *function,
                          const weft_system_desc *desc);
/* Gives `system` another descriptor, of the same name. The schedule must not be running. */
weft_status wf_system_replace(weft_schedule *schedule, const char *function, wf_system *system,
                              const weft_system_desc *desc);
/* Each removes and disposes, and returns the first error of a `dispose`. */
weft_status wf_system_remove(weft_schedule *schedule, wf_system *system);
weft_status wf_systems_remove_all(weft_schedule *schedule);

/* Around a callback that has the world, and so may remove its own system. */
static inline void wf_system_enter(wf_system *system) {
    system->in_callback = true;
}
void wf_system_leave(weft_schedule *schedule, wf_system *system);

/* Before a stage: makes the lazy resources of its systems, and renews their injected pointers. */
weft_status wf_stage_prepare_resources(weft_schedule *schedule, const wf_stage *stage);

/* saved_state.c: the module's callbacks for snapshots and files. */
weft_status wf_schedule_check_save(const wf_module *module, const wf_save_context *saving);
bool wf_schedule_save(wf_module *module, const wf_save_context *saving);
weft_status wf_schedule_prepare_load(wf_module *module, const wf_load_context *loading);
void wf_schedule_load(wf_module *module, const wf_load_context *loading);

/* For one that has just been attached: the lowest `slot` that none of its namesakes has. */
size_t wf_schedule_free_slot(const weft_schedule *schedule);

/* executor.c */

void wf_executors_init(weft_schedule *schedule);

typedef struct wf_flush_executor {
    wf_executor executor;
    const wf_cost_model *cost_model;
} wf_flush_executor;

/* `cost_model` is that of the stage before the flush, or NULL. */
wf_flush_executor wf_flush_executor_of(weft_schedule *schedule, const wf_cost_model *cost_model);

#endif
