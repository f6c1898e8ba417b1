/*
 * A stage's plan: its graph, expanded for the current rows into tasks and their dependencies.
 *
 * The chunks in a plan depend on the rules alone. Their grouping into tasks depends on measured
 * time, which no callback can observe. A plan is reused for as long as its steps can hold the rows.
 */
#ifndef WF_PLAN_H
#define WF_PLAN_H

#include "core/exec/pairs.h"
#include "scheduler/graph/graph.h"

typedef enum wf_step_kind {
    WF_CHUNKS, /* Consecutive chunks of one block, or the one call of a `run` system. */
    WF_PAIR_TILE,
    WF_WAVE_CHUNK, /* The wave chunk whose index is the step's `first_chunk`. */
    WF_PROLOGUE,
    WF_EPILOGUE
} wf_step_kind;

/* The largest `chunk_count` that a step can hold. A block has fewer rows. */
#define WF_MAX_STEP_CHUNKS 0xfffU

/* A piece of one system's work. A frame reads steps sequentially, and a step holds all that its
 * calls need, because the archetypes are scattered in memory. */
typedef struct wf_step {
    wf_system *system;
    wf_rows rows;
    uint32_t extent; /* Its archetype's index among the plan's `extents`. */
    uint32_t first_chunk;
    uint32_t rows_before; /* The rows in its system's earlier steps. */
    union {
        uint16_t max_rows; /* The most rows that it can take. */
        wf_pair_tile tile; /* Of a WF_PAIR_TILE. */
    };
    unsigned chunk_count : 12; /* 0 while it has no rows; 1 in a prologue or an epilogue. */
    unsigned kind : 3;         /* A wf_step_kind. */
    bool plain : 1;            /* It is a single call, of a system that does not defer. */
} wf_step;

_Static_assert(sizeof(wf_step) <= WF_CACHE_LINE, "a frame of small archetypes is mostly its steps");

static inline bool wf_is_prologue_or_epilogue(const wf_step *step) {
    return step->kind >= WF_PROLOGUE;
}

/* The index of the step's first chunk among the `chunk_count` of its plan. */
static inline size_t wf_step_chunk_index(const wf_step *step) {
    const wf_system *system = step->system;
    if (step->kind == WF_PROLOGUE) return system->first_chunk - 1;
    return system->first_chunk +
           (step->kind == WF_EPILOGUE ? system->chunk_count : step->first_chunk);
}

/* The number of calls for this many rows of one block. */
static inline size_t wf_chunk_count(size_t rows, size_t grain) {
    return grain < rows ? (rows - 1) / grain + 1 : 1;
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

/* An archetype as the plan knows it. */
typedef struct wf_extent {
    const wf_archetype *archetype;
    const char *first_segment;
    size_t capacity;
    uint32_t count;    /* Its rows, as of the latest frame. */
    uint32_t max_rows; /* The most rows that its steps can take. */
    uint32_t block_rows;
    uint32_t step_count;
    /* The bytes of its segment to prefetch during the previous extent, or 0. */
    uint32_t prefetch_size;
} wf_extent;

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
    WF_VECTOR(wf_extent) extents;
    WF_VECTOR(char *) columns; /* The column pointers of each step's first chunk. */
    size_t lane_count;
    size_t chunk_count; /* Each prologue and epilogue counts as one. */
    size_t row_bytes;   /* The size of the rows that it visits. */
    double work_ns;     /* The estimated time on one thread. */
    double task_ns;     /* The most work that is worth grouping into one task. */
    double span_ns;     /* The estimated time of the longest chain. */
    bool built;
    bool outgrown; /* The rows have outgrown its steps before, so it now has spare ones. */
    wf_prefetch_mode prefetch;
    bool has_stragglers;     /* As of the latest sampled frame; see cost_model.h. */
    bool timed;              /* Whether measured times shaped it. */
    uint64_t world_version;  /* Of the rows and, if the stage has waves, of the hierarchy. */
    uint64_t query_versions; /* The sum of its queries' versions. */
} wf_plan;

/* Whether the plan's rows exceed a core's private cache. */
static inline bool wf_plan_exceeds_core_cache(const wf_plan *plan) {
    return plan->row_bytes > (size_t)1 << 20;
}

/* The number of rows to make steps for. Without spare steps, counts that only fluctuate would cause
 * a rebuild again and again: each build would take from one archetype the room that it gives
 * another. */
static inline size_t wf_planned_rows(const wf_plan *plan, const wf_archetype *archetype) {
    const size_t count = archetype->count;
    return plan->outgrown ? wf_min(count + count / 8, archetype->capacity) : count;
}

/* Refreshes the stage's queries, and returns whether the plan still fits their rows. The waves of
 * the stage's systems must be current. */
bool wf_plan_fits(wf_plan *plan, const wf_graph *graph, const weft_world *world);

/* Gives the steps their current rows, and numbers the chunks and lanes. Each system's steps must be
 * in row order. */
void wf_plan_fit_steps(wf_plan *plan, const wf_graph *graph);

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator);

#endif
