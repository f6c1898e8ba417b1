/*
 * A stage's graph, spelled out for the rows that exist today: tasks, and which wait for which.
 *
 * The chunks in it follow from the rules alone. How they are grouped into tasks follows from
 * measured time, which no callback can see. A plan is kept for as long as its steps can take the
 * rows.
 */
#ifndef WF_PLAN_H
#define WF_PLAN_H

#include "core/exec/pairs.h"
#include "scheduler/graph/graph.h"

typedef enum wf_step_kind {
    WF_CHUNKS, /* Consecutive ones in one block, or the one call of a `run` system. */
    WF_PAIR_TILE,
    WF_WAVE_CHUNK, /* The one whose index is its `first_chunk`. */
    WF_PROLOGUE,
    WF_EPILOGUE
} wf_step_kind;

/* What its field holds, and more than a block has rows. */
#define WF_MOST_STEP_CHUNKS 0xfffU

/* Some of one system's work. A frame reads steps one after another, and needs nothing from the
 * archetypes, which lie anywhere. */
typedef struct wf_step {
    wf_system *system;
    wf_rows rows;
    uint32_t extent;
    uint32_t first_chunk;
    uint32_t rows_before; /* Among its system's. */
    union {
        uint16_t max_rows; /* That it would take, if the archetype had them. */
        wf_pair_tile tile; /* Of a WF_PAIR_TILE. */
    };
    unsigned chunk_count : 12; /* 0 while it has none of them; 1 in a bracket. */
    unsigned kind : 3;         /* A wf_step_kind. */
    bool plain : 1;            /* It is a single call, of a system that does not defer. */
} wf_step;

_Static_assert(sizeof(wf_step) <= WF_CACHE_LINE, "a frame of small archetypes is mostly its steps");

static inline bool wf_is_prologue_or_epilogue(const wf_step *step) {
    return step->kind >= WF_PROLOGUE;
}

/* Its first place among the `chunk_count` of its plan. */
static inline size_t wf_step_place(const wf_step *step) {
    const wf_system *system = step->system;
    if (step->kind == WF_PROLOGUE) return system->first_chunk - 1;
    return system->first_chunk +
           (step->kind == WF_EPILOGUE ? system->chunk_count : step->first_chunk);
}

/* How many calls some rows of one block take. */
static inline size_t wf_chunk_count(size_t rows, size_t grain) {
    return grain < rows ? (rows - 1) / grain + 1 : 1;
}

/* Steps that one thread runs in turn. A task with none only passes the order on. */
typedef struct wf_task {
    uint32_t first_step;
    uint32_t step_count;
    uint32_t first_follower;
    uint32_t follower_count;
    uint32_t waits;         /* For how many tasks. */
    _Atomic uint32_t unmet; /* Of those. The last to end sets it back for the next frame. */
    uint32_t next;          /* In a list of the thread that found it ready. */
    uint32_t latest_ns;     /* What it took in the latest sampled frame. */
    uint32_t steady_ns;     /* The less of that and the time before. */
    bool main_thread;
    bool is_prologue_or_epilogue; /* Its one step is. */
} wf_task;

enum { WF_FOLLOWERS_WORTH_SHARING = 8 };

/* Whether its followers are offered to the pool as one range of jobs. */
static inline bool wf_shares_followers(const wf_task *task) {
    return task->follower_count >= WF_FOLLOWERS_WORTH_SHARING &&
           (!task->step_count || task->is_prologue_or_epilogue);
}

/* An archetype as it was planned for. */
typedef struct wf_extent {
    const wf_archetype *archetype;
    const char *first_segment;
    size_t capacity;
    uint32_t count; /* As of the latest frame. */
    uint32_t most;  /* The rows that its steps can take. */
    uint32_t block_rows;
    uint32_t step_count;
    uint32_t prefetch_size; /* Of its segment, while the extent before it is worked on; or 0. */
} wf_extent;

/* What is fetched ahead of the steps: see prefetch.h. */
typedef enum wf_prefetch_mode {
    WF_PREFETCH_NONE,
    WF_PREFETCH_EXTENTS,
    WF_PREFETCH_HEADS
} wf_prefetch_mode;

/* Every other task follows this one, at some remove. Its followers are the first in their array. */
#define WF_START_TASK 0

typedef struct wf_plan {
    WF_VECTOR(wf_step)
    steps; /* Those of one task are together, and all in an order that is right for one thread. */
    WF_VECTOR(wf_task) tasks;
    WF_VECTOR(uint32_t) followers;
    WF_VECTOR(wf_extent) extents;
    WF_VECTOR(char *) columns; /* Those of each step's first chunk. */
    size_t lane_count;
    size_t chunk_count; /* Each bracket counts as one. */
    size_t row_bytes;   /* Of the archetypes that it visits. */
    double work_ns;     /* As estimated. */
    double task_ns;     /* The most that was thought worth grouping into one task. */
    double span_ns;     /* Of the longest chain. */
    bool built;
    bool outgrown; /* Rows have once passed its steps, so it now has some to spare. */
    wf_prefetch_mode prefetch;
    bool has_stragglers;     /* As of the latest sampled frame: see hogs.h. */
    bool timed;              /* Whether measured times shaped it. */
    uint64_t world_version;  /* Of its rows and, if the stage has waves, its links. */
    uint64_t query_versions; /* Their sum. */
} wf_plan;

/* Whether its rows are too many for a core's own cache. */
static inline bool wf_plan_exceeds_core_cache(const wf_plan *plan) {
    return plan->row_bytes > (size_t)1 << 20;
}

/* The rows to make steps for. Where a plan had none to spare, counts that only waver would have it
 * built again and again: each build would take from one archetype the room that it gave another. */
static inline size_t wf_planned_rows(const wf_plan *plan, const wf_archetype *archetype) {
    const size_t count = archetype->count;
    return plan->outgrown ? wf_min(count + count / 8, archetype->capacity) : count;
}

/* Refreshes the stage's queries, and says whether the plan still fits their rows. Its systems'
 * waves must be current. */
bool wf_plan_fits(wf_plan *plan, const wf_graph *graph, const weft_world *world);

/* Gives the steps their current rows, and numbers the chunks and lanes. Each system's steps must be
 * in row order. */
void wf_plan_fit_steps(wf_plan *plan, const wf_graph *graph);

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator);

#endif
