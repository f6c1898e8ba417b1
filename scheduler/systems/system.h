/* A system as its schedule keeps it. */
#ifndef WF_SYSTEM_H
#define WF_SYSTEM_H

#include "scheduler/arrange/layers.h"
#include "scheduler/systems/spreader.h"
#include "scheduler/ticker.h"

/* What a system's calls have been measured to take. It decides only who runs them. */
typedef struct wf_cost {
    _Atomic uint64_t spent_ns; /* In the frame being sampled. */
    unsigned samples;
    double unit_ns;    /* For each unit of wf_units. */
    double units;      /* As of its latest frame. */
    double planned_ns; /* What the current plan was built for. */
} wf_cost;

typedef struct wf_system {
    wf_actor actor;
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
    bool claims_ids;     /* It takes its turn at an id provider that is not concurrent. */
    bool is_game_reader; /* It counts in the `game_readers` of its types. */
    bool needs_supply;   /* It has injections, or names a lazy resource. */
    bool prepares;       /* It has a preparation and a settlement. See brackets.h. */
    bool opens;
    bool closes;
    bool called; /* A callback of its that has the world is under way. */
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
    wf_pool_spreader spreader;
    char name[WEFT_MAX_NAME + 1];
    /* Its terms and other texts. They lie apart, so that a replacement can take its address. */
    void *details;
    size_t details_size;
} wf_system;

/* Its query, if it meets other systems block by block; otherwise NULL. */
static inline const weft_query *wf_blockwise_query(const wf_system *system) {
    return system->waves ? NULL : system->query;
}

static inline bool wf_system_is_serial(const wf_system *system) {
    return system->info.serial_reason;
}

static inline bool wf_system_is_exclusive(const wf_system *system) {
    return system->actor.direct;
}

static inline bool wf_system_has_step(const wf_system *system) {
    return system->ticker.step != 0;
}

/* Checks the descriptor, whose name is known to be sound. */
weft_status wf_system_create(weft_schedule *schedule, const char *call,
                             const weft_system_desc *desc, wf_system **created);
/* Its time goes on from `former`, or for NULL from its schedule's, which it has seen so far. */
void wf_system_resume(const weft_schedule *schedule, wf_system *system, const wf_ticker *former);
/* Swaps the two, but for their addresses. */
void wf_system_swap(const weft_schedule *schedule, wf_system *a, wf_system *b);
/* For one that is removed, and may be destroyed only later. */
void wf_system_stop_reading_for_game(wf_system *system);
void wf_system_destroy(weft_world *world, wf_system *system);

#endif
