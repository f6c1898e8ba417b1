/*
 * Everything that measured time decides: how much work goes into a task, and how many threads a
 * stage is worth. Timing each call would cost more than a small system does. So most frames are
 * timed only as a whole, and calls are sampled periodically, or after a frame that took much longer
 * than expected.
 */
#ifndef WF_PLAN_COST_MODEL_H
#define WF_PLAN_COST_MODEL_H

#include "scheduler/plan/plan.h"

enum {
    WF_UNTIMED_UNIT_NS = 100000, /* So that even one row is a task of its own. */
    WF_SHARING_NS = 4000,        /* The cost of bringing in another thread. */
    WF_HANDOVER_NS = 40,         /* The cost of passing one task through the graph. */
};

typedef struct wf_cost_model {
    unsigned width;        /* The threads that the plan is worth; 1 keeps it on the caller. */
    unsigned until_sample; /* Frames until the next periodic sample. */
    unsigned samples_owed; /* Frames in a row that are still to be sampled. */
    unsigned follow_ups;   /* Frames in a row that were sampled only to find stragglers. */
    bool alternates;       /* See wf_cost_model_goes_backwards. */
    uint64_t frames;
    double change_ns; /* The last flush's time for each entity, or 0 if unknown. */
} wf_cost_model;

double wf_unit_ns(const wf_system *system);
double wf_task_ns(double work_ns, unsigned threads);

/* Whether the cost of the system, or of any, has moved too far from what the bundles were cut for.
 */
bool wf_is_misplanned(const wf_system *system, const wf_plan *plan);
bool wf_has_misplanned(const wf_graph *graph, const wf_plan *plan);

/* Chooses the width and the direction for a plan that has just been built. */
void wf_cost_model_adopt(wf_cost_model *cost_model, const wf_graph *graph, const wf_plan *plan,
                         const weft_pool *pool);

static inline bool wf_cost_model_samples(const wf_cost_model *cost_model) {
    return cost_model->samples_owed || !cost_model->until_sample;
}

/* If the rows exceed the cache, the first ones are evicted before the next frame reaches them. The
 * rows that a thread visited last are still cached, so every other frame starts with those. */
static inline bool wf_cost_model_goes_backwards(const wf_cost_model *cost_model,
                                                const wf_plan *plan) {
    return cost_model->alternates && cost_model->frames % 2 && !plan->has_stragglers;
}

/* Updates the model after a frame. It invalidates the plan if the times call for a new one. */
void wf_cost_model_learn(wf_cost_model *cost_model, const wf_graph *graph, wf_plan *plan,
                         const weft_pool *pool, uint64_t wall_ns);

/* Whether the flush after the stage is worth sharing. `cost_model` is NULL for an untimed flush. */
bool wf_cost_model_shares_flush(const wf_cost_model *cost_model, size_t commands);
void wf_cost_model_learn_flush(wf_cost_model *cost_model, size_t changes, uint64_t wall_ns);

/*
 * A plan assumes that all rows of a system cost the same. If they do not, a thread may reach a
 * costly task last, while the others wait. A straggler is a task that takes several times as long
 * as those that are offered with it. It is moved to where a thread starts with it.
 */

/* Called by the thread that ran the task, in a sampled frame. */
void wf_task_add_sample(wf_task *task, uint64_t ns);

/* Moves stragglers forward, after a sampled frame on `width` threads. One slow run may be noise, so
 * a straggler needs two in a row. Returns whether some task has had only its first. */
bool wf_advance_stragglers(wf_plan *plan, unsigned width);

#endif
