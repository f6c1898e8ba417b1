#ifndef WF_RUN_SCHEDULE_H
#define WF_RUN_SCHEDULE_H

#include "core/state/module.h"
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
    unsigned threads; /* That run its systems. */
    wf_executor copy_executor;
    wf_system_owner owner; /* What its systems see of it. */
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
    wf_profiler *profiler;                           /* NULL until it is first profiled. */
    const wf_profiler_callbacks *profiler_callbacks; /* Set with `profiler`. */
    wf_recorder *recorder;                           /* The profiler's, while it records. */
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

/* Refuses a change to the schedule's systems where the game may not be changed. Which systems a
 * game has, and which are enabled, is game state. */
weft_status wf_schedule_check_change(const weft_schedule *schedule, const char *function);

/* The public functions, in the name of `function`, on a world that has been entered. */
weft_status wf_schedule_create(weft_world *world, const char *function,
                               const weft_schedule_desc *desc, weft_schedule **created);
weft_status wf_schedule_run(weft_schedule *schedule, const char *function, float dt, void *args);
/* Returns the first error of a `dispose`. */
weft_status wf_schedule_destroy(weft_schedule *schedule);

/* What happens to a system besides its frames: injection, `init` and `dispose`. */

/* Adds a system. The schedule must have been entered. `function` begins each message. */
weft_status wf_system_add(weft_schedule *schedule, const char *function,
                          const weft_system_desc *desc);

void wf_system_set_enabled(weft_schedule *schedule, wf_system *system, bool enabled);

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

#endif
