/*
 * A stage's plan: its graph, expanded for the current rows into tasks and their dependencies.
 *
 * The chunks in a plan depend on the rules alone. Their grouping into tasks depends on measured
 * time, which no callback can observe. A plan names archetypes and ranges of rows, and its
 * coverage follows the counts, so it lasts until archetypes come or go, or grow by a good part.
 */
#ifndef WF_PLAN_H
#define WF_PLAN_H

#include "core/exec/pairs.h"
#include "scheduler/plan/coverage.h"

typedef enum wf_step_kind {
    WF_VISITS, /* Some visits to consecutive whole archetypes. */
    WF_ROWS,   /* Some visits to a range of one archetype's rows. */
    WF_RUN,    /* The one call of a `run` system. */
    WF_PAIR_TILE,
    WF_WAVE_CHUNK,
    WF_PROLOGUE,
    WF_EPILOGUE
} wf_step_kind;

/* As a step's `end_visit` or `end_row`: all that there are. */
#define WF_ALL UINT32_MAX

/* A piece of a task. */
typedef struct wf_step {
    union {
        struct { /* WF_VISITS and WF_ROWS */
            uint32_t first_extent;
            uint32_t end_extent;
            uint32_t first_visit; /* Among those of each extent. */
            uint32_t end_visit;
            uint32_t first_row; /* Both are where chunks begin. */
            uint32_t end_row;
            uint32_t block_rows;
        };
        struct { /* The others */
            wf_system *system;
            wf_pair_tile tile;
            uint32_t chunk; /* Its number among those of the system. */
        };
    };
    uint32_t task;
    wf_step_kind kind;
} wf_step;

static inline bool wf_step_has_visits(const wf_step *step) {
    return step->kind <= WF_ROWS;
}

/* For a step that has no visits: the index of its chunk among the `chunk_count` of its plan. */
static inline size_t wf_step_chunk_index(const wf_step *step) {
    const wf_system *system = step->system;
    if (step->kind == WF_PROLOGUE) return system->first_chunk - 1;
    return system->first_chunk + (step->kind == WF_EPILOGUE ? system->chunk_count : step->chunk);
}

/* Steps that one thread runs in order. A task without steps only carries dependencies. */
typedef struct wf_task {
    uint32_t first_step;
    uint32_t step_count;
    uint32_t first_follower;
    uint32_t follower_count;
    uint32_t waits; /* The number of tasks that it waits for. */
    /* How many of those have not ended. The last resets it for the next frame. */
    _Atomic uint32_t unmet;
    uint32_t next;      /* Links the ready list of the thread that made it ready. */
    uint32_t latest_ns; /* Its time in the latest sampled frame. */
    uint32_t steady_ns; /* The lesser of its two latest sampled times. */
    bool main_thread;
    bool is_prologue_or_epilogue; /* Describes its only step. */
} wf_task;

enum { WF_FOLLOWERS_WORTH_SHARING = 8 };

/* Whether its followers are offered to the pool as one range of jobs. */
static inline bool wf_shares_followers(const wf_task *task) {
    return task->follower_count >= WF_FOLLOWERS_WORTH_SHARING &&
           (!task->step_count || task->is_prologue_or_epilogue);
}

/* The chunks of one task of an ungrouped plan, among the plan's `chunk_count`. */
typedef struct wf_chunk_range {
    uint32_t first;
    uint32_t count;
} wf_chunk_range;

/* What is prefetched ahead of the steps; see prefetch.h. */
typedef enum wf_prefetch_mode {
    WF_PREFETCH_NONE,
    WF_PREFETCH_EXTENTS,
    WF_PREFETCH_HEADS
} wf_prefetch_mode;

/* Every other task follows this one, directly or not. Its followers come first in `followers`. */
#define WF_START_TASK 0

typedef struct wf_plan {
    /* A task's steps are adjacent, and the whole array is in a valid order for one thread. */
    WF_VECTOR(wf_step) steps;
    WF_VECTOR(wf_task) tasks;
    WF_VECTOR(uint32_t) followers;
    WF_VECTOR(wf_chunk_range) chunks; /* By task, in an ungrouped plan. */
    size_t lane_count;
    size_t chunk_count; /* Each prologue and epilogue counts as one. */
    size_t row_bytes;   /* The size of the rows that it visits. */
    double work_ns;     /* The estimated time on one thread. */
    double task_ns;     /* The most work that is worth grouping into one task. */
    double span_ns;     /* The estimated time of the longest chain. */
    bool built;
    bool outgrown; /* It is ungrouped, and has had too few steps before. */
    wf_prefetch_mode prefetch;
    bool has_stragglers;    /* As of the latest sampled frame; see cost_model.h. */
    bool timed;             /* Whether measured times shaped it. */
    uint64_t world_version; /* Of the rows and, if the stage has waves, of the hierarchy. */
    uint64_t versions;      /* The sum of those of its coverage, its pairs and its waves. */
} wf_plan;

/* Whether the plan's rows exceed a core's private cache. */
static inline bool wf_plan_exceeds_core_cache(const wf_plan *plan) {
    return plan->row_bytes > (size_t)1 << 20;
}

/* Refreshes the stage's queries and its coverage, and returns whether the plan still fits. If so,
 * the chunks are numbered. The waves of the stage's systems must be current. */
bool wf_plan_fits(wf_plan *plan, wf_coverage *coverage, const wf_graph *graph, weft_world *world);

/* Numbers the chunks and lanes of the stage's systems. */
void wf_plan_number(wf_plan *plan, const wf_coverage *coverage, const wf_graph *graph);
/* The plan's `versions`, if it were built now. */
uint64_t wf_plan_versions(const wf_coverage *coverage, const wf_graph *graph);

/* Returns whether an ungrouped plan has a step for every chunk of `plan`, which is current. If so,
 * it fills `chunks`. */
bool wf_ungrouped_fits(wf_plan *ungrouped, const wf_plan *plan, const wf_coverage *coverage,
                       const wf_graph *graph);

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator);

#endif
