/*
 * Builds a stage's plan. planner.c cuts the coverage into bundles, and tasks.c makes the tasks and
 * edges for each.
 */
#ifndef WF_PLANNER_H
#define WF_PLANNER_H

#include "scheduler/plan/plan.h"

/* Buffers for building plans, reused from one build to the next. */
typedef struct wf_planner wf_planner;

/* Call it when wf_plan_fits has returned false. It creates `*cached` if that is NULL. False if
 * there is no memory. */
bool wf_plan_build(wf_plan *plan, wf_coverage *coverage, const wf_graph *graph,
                   const weft_world *world, unsigned threads, wf_planner **cached);
/* Builds a plan that is never run, with a task for each chunk that may run beside its neighbours.
 * The stage's own plan must be current. */
bool wf_plan_build_ungrouped(wf_plan *plan, const wf_coverage *coverage, const wf_graph *graph,
                             const weft_world *world, wf_planner *planner);
/* Accepts NULL. */
void wf_planner_destroy(wf_planner *planner, const weft_allocator *allocator);

/* The rest is shared by planner.c and tasks.c only. */

#define WF_NO_INDEX UINT32_MAX

/* A thread takes a block range through a chain of systems: a whole bundle, or some blocks of a
 * divided one. Long arrays keep the hardware prefetcher going, so a range may exceed a core's
 * private cache. The few columns that one system passes to the next still fit there. */
enum { WF_MAX_BLOCK_RANGE_BYTES = 4 << 20 };

/* The tasks that stand for a node of the graph. */
typedef struct wf_node_tasks {
    uint32_t gate; /* Follows all that the node waits for; WF_NO_INDEX if nothing. */
    uint32_t done; /* Follows all the node's chunks; WF_NO_INDEX if nothing waits for it. */
    uint32_t latest;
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
    const wf_coverage *coverage;
    bool ungrouped;
    size_t max_pieces; /* The most tasks that one visit to a block is split into. */
    uint64_t block_range;

    wf_coverage_buffers buffers;
    WF_VECTOR(uint32_t) share_tasks; /* The task of each share of the current bundle. */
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
/* These make the tasks for all extents of one bundle, or for one extent by itself. */
void wf_tasks_add_bundle(wf_planner *planner, uint32_t first_extent, uint32_t end_extent);
void wf_tasks_add_divided(wf_planner *planner, uint32_t index);

/* The estimated time of all visits to an extent's first `rows`. */
double wf_cost_of_rows(const wf_planner *planner, const wf_extent *extent, size_t rows);

/* The rows to make steps for. Without spare steps in an ungrouped plan, counts that only fluctuate
 * would have it built again and again. */
static inline size_t wf_planned_rows(const wf_planner *planner, const wf_extent *extent) {
    return wf_max(extent->count + (planner->plan->outgrown ? extent->count / 8 : 0), 1);
}

#endif
