/* What the steps of building a plan share: plan.c, planner.c, swaths.c and tasks.c. */
#ifndef WF_PLANNER_H
#define WF_PLANNER_H

#include "scheduler/plan/plan.h"

/* Buffers for building plans, reused from one build to the next. */
typedef struct wf_planner wf_planner;

/* In place of a thread count: asks for a plan in which no task has more than one step. */
#define WF_UNGROUPED 0

/* Call it after wf_plan_fits. It creates `*cached` if that is NULL. False if there is no memory. */
bool wf_plan_build(wf_plan *plan, const wf_graph *graph, weft_world *world, unsigned threads,
                   wf_planner **cached);
/* Accepts NULL. */
void wf_planner_destroy(wf_planner *planner, const weft_allocator *allocator);

/* The rest is shared by planner.c and tasks.c only. */

#define WF_NO_INDEX UINT32_MAX

/* A system that matches an archetype, in that archetype's list. */
typedef struct wf_visitor {
    const wf_match *match;
    uint32_t system;
    uint32_t next;
} wf_visitor;

/* One system on one block. */
typedef struct wf_visit {
    const wf_match *match;
    uint32_t system;
    uint32_t row;
    uint32_t extent;
    uint32_t rows;
    uint32_t chunks;
    double cost_ns;
} wf_visit;

/* A node of the graph, as tasks. */
typedef struct wf_node_tasks {
    uint32_t gate; /* What it waits for ends before this does; WF_NO_INDEX if it waits for none. */
    uint32_t done; /* This ends after all its chunks; WF_NO_INDEX if none waits for it. */
    uint32_t latest;
    double units;
    double unit_ns;
} wf_node_tasks;

typedef struct wf_task_estimate {
    double cost_ns;
    double start_ns; /* With threads enough for all. */
    uint32_t epoch;
    uint32_t latest_follower;
} wf_task_estimate;

/* Who last touched a type's values in the current swath. */
typedef struct wf_column_use {
    uint64_t block_range; /* The rest is left from another, unless this is the current one. */
    uint32_t writer;
    uint32_t readers; /* Since then: a list in `readers`. */
} wf_column_use;

typedef struct wf_column_reader {
    uint32_t task;
    uint32_t next;
} wf_column_reader;

/* Before a plan is built, every vector is given room for the finest grouping that any times could
 * ask for. So no step can fail, and a steady frame that is regrouped allocates nothing. */
struct wf_planner {
    const wf_graph *graph;
    wf_plan *plan;
    size_t max_parts; /* Of one block. */

    WF_VECTOR(const wf_archetype *) archetypes;
    WF_VECTOR(uint32_t) first_visitors; /* By archetype id; all WF_NO_INDEX between plans. */
    WF_VECTOR(wf_visitor) visitors;
    uint64_t block_range;
    WF_VECTOR(wf_visit) visits; /* Of the current swath. */
    WF_VECTOR(const wf_visit *) sorted_visits;

    WF_VECTOR(wf_node_tasks) nodes;
    WF_VECTOR(wf_task_estimate) estimates; /* One for each task. */
    WF_VECTOR(wf_edge) edges;
    WF_VECTOR(wf_column_use) uses; /* By type id. */
    WF_VECTOR(wf_column_reader) readers;
    WF_VECTOR(wf_step) steps; /* In the order of their making. */
    WF_VECTOR(uint32_t) indexes;
};

/* tasks.c */
void wf_tasks_begin(wf_planner *planner);
/* `visits` are one swath's, by system and then in the order of their rows. */
void wf_tasks_add_block_range(wf_planner *planner, const wf_visit *const *visits, size_t count);

#endif
