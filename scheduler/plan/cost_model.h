/*
 * All that is decided by measured time: how much goes into a task, and how many threads a stage
 * is worth. Timing each call would cost more than a small system does, so most frames are timed
 * only as a whole, and calls are sampled now and then, or when the whole is a surprise.
 */
#ifndef WF_PLAN_COST_MODEL_H
#define WF_PLAN_COST_MODEL_H

#include "scheduler/plan/plan.h"

enum {
    WF_UNTIMED_UNIT_NS = 100000, /* So that even one row is a task of its own. */
    WF_SHARING_NS = 4000,        /* What it costs to bring in a further thread, */
    WF_HANDOVER_NS = 40,         /* and to pass one task through the graph. */
};

typedef struct wf_cost_model {
    unsigned width;        /* The threads that the plan is worth; 1 keeps it on the caller. */
    unsigned until_sample; /* Frames. */
    unsigned samples_owed; /* Frames in a row that are still to be sampled. */
    unsigned follow_ups;   /* Those in a row that were sampled only to find hogs. */
    bool alternates;       /* See wf_cost_model_goes_backwards. */
    uint64_t frames;
    double change_ns; /* What the flush after the stage last took for each entity; 0 if unknown. */
} wf_cost_model;

double wf_unit_ns(const wf_system *system);
double wf_task_ns(double work_ns, unsigned threads);

/* Whether the plan was built for another cost than the system now has. */
bool wf_is_misplanned(const wf_system *system, const wf_plan *plan);

void wf_cost_model_adopt(wf_cost_model *cost_model, const wf_graph *graph, const wf_plan *plan,
                         const weft_pool *pool);

static inline bool wf_cost_model_samples(const wf_cost_model *cost_model) {
    return cost_model->samples_owed || !cost_model->until_sample;
}

/* Rows that outgrow a cache have left it by the time that a sweep comes round again. But the rows
 * that a thread had last are still there, so in every other frame it begins with those. */
static inline bool wf_cost_model_goes_backwards(const wf_cost_model *cost_model,
                                                const wf_plan *plan) {
    return cost_model->alternates && cost_model->frames % 2 && !plan->has_stragglers;
}

/* Takes in a frame's times. It drops the plan if they call for another. */
void wf_cost_model_learn(wf_cost_model *cost_model, const wf_graph *graph, wf_plan *plan,
                         const weft_pool *pool, uint64_t wall_ns);

#define WF_FLUSH_ROWS_PER_JOB 256

/* For the flush after the stage; NULL stands for one that has not been timed. */
bool wf_cost_model_shares_flush(const wf_cost_model *cost_model, size_t jobs);
void wf_cost_model_learn_flush(wf_cost_model *cost_model, size_t changes, uint64_t wall_ns);

/*
 * A plan takes a system's rows to cost the same. Where they do not, a thread may come to a costly
 * task last, and the others wait for it. So a hog, which is a task that takes several times as long
 * as those that are offered with it, moves to where a thread will begin with it.
 */

/* For the thread that ran the task, in a sampled frame. */
void wf_task_add_sample(wf_task *task, uint64_t ns);

/* After a sampled frame on `width` threads. One slow run may be the machine's doing, so it takes
 * two in a row to make a hog. Returns whether a task has had its first. */
bool wf_advance_stragglers(wf_plan *plan, unsigned width);

#endif
