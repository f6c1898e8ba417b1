/*
 * Builds a stage's plan. planner.c cuts the rows into block ranges, and tasks.c makes the tasks and
 * edges for each.
 */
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

/* An entry in an archetype's list of the systems that match it. */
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

/* The tasks that stand for a node of the graph. */
typedef struct wf_node_tasks {
    uint32_t gate; /* Follows all that the node waits for; WF_NO_INDEX if nothing. */
    uint32_t done; /* Follows all the node's chunks; WF_NO_INDEX if nothing waits for it. */
    uint32_t latest;
    double units;
    double unit_ns;
} wf_node_tasks;

typedef struct wf_task_estimate {
    double cost_ns;
    double start_ns; /* With unlimited threads. */
    uint32_t epoch;
    uint32_t latest_follower;
} wf_task_estimate;

/* The tasks that last used a type's column in the current block range. */
typedef struct wf_column_use {
    uint64_t block_range; /* The other members are stale unless this is the current range. */
    uint32_t writer;
    uint32_t readers; /* Since that writer: a list in the planner's `readers`. */
} wf_column_use;

typedef struct wf_column_reader {
    uint32_t task;
    uint32_t next;
} wf_column_reader;

/* Before a build, every vector gets room for the finest grouping that any times could ask for. So
 * no later part of the build can fail, and regrouping a steady frame allocates nothing. */
struct wf_planner {
    const wf_graph *graph;
    wf_plan *plan;
    size_t max_pieces; /* The most tasks that one visit is split into. */

    WF_VECTOR(const wf_archetype *) archetypes;
    WF_VECTOR(uint32_t) first_visitors; /* By archetype id; all WF_NO_INDEX between plans. */
    WF_VECTOR(wf_visitor) visitors;
    uint64_t block_range;
    WF_VECTOR(wf_visit) visits; /* Of the current block range. */
    WF_VECTOR(const wf_visit *) sorted_visits;

    WF_VECTOR(wf_node_tasks) nodes;
    WF_VECTOR(wf_task_estimate) estimates; /* One for each task. */
    WF_VECTOR(wf_edge) edges;
    WF_VECTOR(wf_column_use) uses; /* By type id. */
    WF_VECTOR(wf_column_reader) readers;
    WF_VECTOR(wf_step) steps; /* In the order in which they were made. */
    WF_VECTOR(uint32_t) indexes;
};

/* Makes the start task, and the tasks and edges that belong to no block range. */
void wf_tasks_begin(wf_planner *planner);
/* `visits` are those of one block range, sorted by system and then by row. */
void wf_tasks_add_block_range(wf_planner *planner, const wf_visit *const *visits, size_t count);

#endif
