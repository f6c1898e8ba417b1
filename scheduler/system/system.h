/* A system as its schedule keeps it. */
#ifndef WF_SYSTEM_SYSTEM_H
#define WF_SYSTEM_SYSTEM_H

#include "core/exec/executor.h"
#include "scheduler/system/layers.h"
#include "scheduler/system/ticker.h"

/* What a system's calls have been measured to take. It decides only who runs them. */
typedef struct wf_cost {
    _Atomic uint64_t spent_ns; /* In the frame being sampled. */
    unsigned samples;
    double unit_ns;    /* For each unit of wf_units. */
    double units;      /* As of its latest frame. */
    double planned_ns; /* What the current plan was built for. */
} wf_cost;

/* A system's time is assumed to be proportional to this. A call costs as much as 16 cheap rows. */
static inline double wf_units(size_t rows, size_t chunks) {
    return (double)(rows + 16 * chunks);
}

/* What an item of one loop took the last time. It decides only who runs the ranges. */
typedef struct wf_loop_cost {
    _Atomic uintptr_t identity;
    _Atomic uint64_t item_ps;
} wf_loop_cost;

enum { WF_LOOPS_TIMED = 8 };

/* Runs the parallel loops of one system. */
typedef struct wf_loop_executor {
    wf_executor executor;
    atomic_uint replaced; /* How many of `costs` have been. */
    wf_loop_cost costs[WF_LOOPS_TIMED];
} wf_loop_executor;

/* What a system needs from its schedule. */
typedef struct wf_system_owner {
    weft_world *world;
    const wf_layers *layers;
    const weft_clock *clock;
    bool presentation;
    wf_executor loop_executor; /* Each system gets a copy. */
} wf_system_owner;

typedef struct wf_system {
    wf_system_context base;
    size_t grain;      /* SIZE_MAX if it has none. */
    size_t first_lane; /* In its stage, as of the latest plan. */
    size_t first_chunk;
    size_t chunk_count;
    size_t row_count;
    weft_system_info info;

    weft_query *query;            /* NULL in a `run` system. */
    struct wf_pair_system *pairs; /* NULL unless it is a pair system, which has no `query`. */
    struct wf_waves *waves;       /* NULL unless it reads its parents' values. */
    bool main_thread;
    bool claims_context;
    bool claims_ids;      /* It takes its turn at an id provider that is not concurrent. */
    bool is_game_reader;  /* It counts in the `game_readers` of its types. */
    bool needs_resources; /* It has injections, or names a lazy resource. */
    bool needs_upkeep;    /* It has a preparation and a settlement. See brackets.h. */
    bool has_prologue;
    bool has_epilogue;
    bool in_callback; /* A callback of its that has the world is under way. */
    const wf_layer *layer;
    int order;
    const char *after[WEFT_MAX_CONSTRAINTS];
    const char *before[WEFT_MAX_CONSTRAINTS];
    weft_query *queries[WEFT_MAX_QUERIES];
    wf_cursor cursors[WEFT_MAX_QUERIES];
    wf_terms injections; /* Its terms that have `into`. */
    weft_view_fn *dispose;
    weft_meta *meta;
    wf_ticker ticker;
    wf_cost cost;
    wf_loop_executor loops;
    char name[WEFT_MAX_NAME + 1];
    /* Its terms and other texts. They lie apart, so that a replacement can take its address. */
    void *details;
    size_t details_size;
} wf_system;

/* The system's index in the serial order, and so in a profile. */
static inline size_t wf_system_index(const wf_system *system) {
    return system->base.position - 1;
}

/* Its query, if it meets other systems block by block; otherwise NULL. */
static inline const weft_query *wf_blockwise_query(const wf_system *system) {
    return system->waves ? NULL : system->query;
}

static inline bool wf_system_is_serial(const wf_system *system) {
    return system->info.serial_reason;
}

static inline bool wf_system_is_exclusive(const wf_system *system) {
    return system->base.direct;
}

static inline bool wf_system_has_step(const wf_system *system) {
    return system->ticker.step != 0;
}

/* Checks the descriptor, whose name is known to be sound. */
weft_status wf_system_create(const wf_system_owner *owner, const char *function,
                             const weft_system_desc *desc, wf_system **created);
/* Its time goes on from `former`, or for NULL from its schedule's, which it has seen so far. */
void wf_system_resume(const wf_system_owner *owner, wf_system *system, const wf_ticker *former);
/* Swaps the two, but for their addresses. */
void wf_system_swap(const wf_system_owner *owner, wf_system *a, wf_system *b);
/* For one that is removed, and may be destroyed only later. */
void wf_system_stop_reading_for_game(wf_system *system);
void wf_system_destroy(weft_world *world, wf_system *system);

#endif
