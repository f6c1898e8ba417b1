/* A schedule: systems on one world, their stages, and the pool that runs them. */
#ifndef WF_RUN_SCHEDULE_H
#define WF_RUN_SCHEDULE_H

#include "core/state/module.h"
#include "scheduler/plan/cost_model.h"
#include "scheduler/plan/planner.h"
#include "scheduler/run/recorder.h"
#include "scheduler/run/stage.h"

#include <weft/schedule.h>

typedef struct wf_profiler wf_profiler;

/* How a schedule calls its profiler, which is in a higher layer. */
typedef struct wf_profiler_callbacks {
    /* These two are called only while the schedule has a `recorder`. */
    void (*begin_frame)(weft_schedule *schedule);
    void (*end_frame)(weft_schedule *schedule);
    void (*destroy)(wf_profiler *profiler);
} wf_profiler_callbacks;

struct weft_schedule {
    wf_module module;
    weft_world *world;
    weft_pool *pool;
    unsigned threads; /* The threads that run its systems. */
    wf_executor copy_executor;
    wf_system_owner owner; /* What its systems see of it. */
    uint64_t clock_cost_ns;
    bool presentation;
    size_t slot; /* Tells it from schedules of the same name, in its world's own snapshots. */
    /* The game's schedules of one name form a list. */
    weft_schedule *older;
    weft_schedule *newer;
    size_t rank; /* How many of those are older, as of the last save or load. */
    bool running;
    bool destroying; /* It is being destroyed, and takes no more systems. */
    unsigned pins;   /* Calls under way that may run an `init` or a `dispose`; see systems.c. */
    bool arranged;   /* Whether `order` and `stages` match the current systems. */
    uint64_t arrangement; /* Rises whenever the stages or their graphs are rebuilt. */
    uint64_t aliasing;    /* The world's `aliasing` when the graphs were built. */
    bool has_fixed_steps; /* The schedule or one of its arranged systems has a fixed step. */
    wf_ticker ticker;
    wf_layers layers;
    wf_system_list system_list;
    wf_order order;
    WF_VECTOR(wf_stage) stages;
    wf_planner *planner;
    wf_profiler *profiler;                           /* NULL until it is first profiled. */
    const wf_profiler_callbacks *profiler_callbacks; /* Set with `profiler`. */
    wf_recorder *recorder;                           /* The profiler's, while it records. */
    char name[WEFT_MAX_NAME + 1];
    char subject[WEFT_MAX_NAME + sizeof "schedule \"\""]; /* Begins its messages. */
};

static inline wf_role wf_role_of(const weft_schedule *schedule) {
    return schedule->presentation ? WF_PRESENTING : WF_PLAYING;
}

/* The first step of every public function that takes a schedule, except weft_schedule_run. */
weft_status wf_schedule_enter(const weft_schedule *schedule, const char *function);
/* The same, for a function that is refused while the schedule runs. */
weft_status wf_schedule_enter_idle(const weft_schedule *schedule, const char *function);

/* Refuses a change to the schedule's systems where the game may not be changed. Which systems a
 * game has, and which are enabled, is game state. */
weft_status wf_schedule_check_change(const weft_schedule *schedule, const char *function);

/* These implement the public functions, on a world that has been entered. `function` begins each
 * message. */
weft_status wf_schedule_create(weft_world *world, const char *function,
                               const weft_schedule_desc *desc, weft_schedule **created);
weft_status wf_schedule_run(weft_schedule *schedule, const char *function, float dt, void *args);
/* Returns the first error of a `dispose`. */
weft_status wf_schedule_destroy(weft_schedule *schedule);

/* systems.c */

/* Adds a system. The schedule must have been entered. `function` begins each message. */
weft_status wf_system_add(weft_schedule *schedule, const char *function,
                          const weft_system_desc *desc);

void wf_system_set_enabled(weft_schedule *schedule, wf_system *system, bool enabled);

/* Removes and disposes of every system. Returns the first error of a `dispose`. */
weft_status wf_systems_remove_all(weft_schedule *schedule);

/* Around a callback that has the world, and so may remove its own system. Leaving disposes of the
 * system if it was removed. */
static inline void wf_system_enter(wf_system *system) {
    system->in_callback = true;
}
void wf_system_leave(weft_schedule *schedule, wf_system *system);

/* Before a stage: creates its systems' lazy resources, and updates their injected pointers. */
weft_status wf_stage_prepare_resources(weft_schedule *schedule, const wf_stage *stage);

/* saved_state.c: the module's callbacks for snapshots and files. */
weft_status wf_schedule_check_save(const wf_module *module, const wf_save_context *saving);
bool wf_schedule_save(wf_module *module, const wf_save_context *saving);
weft_status wf_schedule_prepare_load(wf_module *module, const wf_load_context *loading);
void wf_schedule_load(wf_module *module, const wf_load_context *loading);

/* For a schedule that has just been attached: lists it with those of its name, and gives it the
 * lowest `slot` that none of them has. */
void wf_schedule_list_by_name(weft_schedule *schedule);
void wf_schedule_unlist(const weft_schedule *schedule);

/*
 * The executors that run on a pool. All of them run a loop as jobs of consecutive ranges. They
 * differ in how many threads they use, and in how a profile shows the loop.
 */

/* Sets the schedule's executors for snapshots and for loops within systems. */
void wf_executors_init(weft_schedule *schedule);

typedef struct wf_flush_executor {
    wf_executor executor;
    const wf_cost_model *cost_model;
} wf_flush_executor;

/* `cost_model` is that of the stage before the flush, or NULL. */
wf_flush_executor wf_flush_executor_of(weft_schedule *schedule, const wf_cost_model *cost_model);

#endif
