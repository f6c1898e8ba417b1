/* A system: a checked descriptor, with its access, its queries and its measured cost. */
#ifndef WF_SYSTEM_SYSTEM_H
#define WF_SYSTEM_SYSTEM_H

#include "core/exec/executor.h"
#include "scheduler/system/layers.h"
#include "scheduler/system/ticker.h"

/* The measured cost of a system's calls. It only affects which threads run them. */
typedef struct wf_cost {
    _Atomic uint64_t spent_ns; /* So far in the frame that is being sampled. */
    unsigned samples;
    double unit_ns;    /* The time for each unit; see wf_units. */
    double units;      /* As of the latest frame. */
    double planned_ns; /* The cost that the current plan assumes. */
} wf_cost;

/* A system's time is assumed to be proportional to this. A call costs as much as 16 cheap rows. */
static inline double wf_units(size_t rows, size_t chunks) {
    return (double)(rows + 16 * chunks);
}

/* The measured cost of one item of a parallel loop. It only affects which threads run the
 * ranges. */
typedef struct wf_loop_cost {
    _Atomic uintptr_t identity;
    _Atomic uint64_t item_ps;
} wf_loop_cost;

enum { WF_LOOPS_TIMED = 8 };

/* Runs the parallel loops of one system. */
typedef struct wf_loop_executor {
    wf_executor executor;
    atomic_uint replaced; /* Counts insertions into `costs`, which are reused in turn. */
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
    size_t grain; /* SIZE_MAX if it has none. */
    /* These four are as of the stage's latest plan. */
    size_t first_lane;
    size_t first_chunk;
    size_t chunk_count;
    size_t row_count;
    uint64_t numbered; /* The chunks and rows that the ungrouped plan has steps for. */
    weft_system_info info;

    weft_query *query;            /* NULL in a `run` system. */
    struct wf_pair_system *pairs; /* NULL unless it is a pair system, which has no `query`. */
    struct wf_waves *waves;       /* NULL unless it reads its parents' values. */
    bool main_thread;
    bool claims_context;
    bool claims_ids;      /* It takes turns with others at a non-concurrent id provider. */
    bool is_game_reader;  /* It counts in the `game_readers` of its types. */
    bool needs_resources; /* It has injections, or names a lazy resource. */
    /* For this and the next two, see wf_system_prologue below. */
    bool needs_upkeep;
    bool has_prologue;
    bool has_epilogue;
    bool in_callback; /* Its `init`, or its exclusive `run`, is under way. */
    const wf_layer *layer;
    int order;
    /* Its place in its wf_system_list. */
    uint64_t sequence; /* How many systems were added before it. */
    size_t list_index;
    struct wf_system *next_removed;
    const char *after[WEFT_MAX_CONSTRAINTS];
    const char *before[WEFT_MAX_CONSTRAINTS];
    weft_query *queries[WEFT_MAX_QUERIES];
    wf_cursor cursors[WEFT_MAX_QUERIES];
    wf_terms injections; /* The terms that have `into`. */
    weft_view_fn *dispose;
    weft_meta *meta;
    wf_ticker ticker;
    wf_cost cost;
    wf_loop_executor loops;
    char name[WEFT_MAX_NAME + 1];
    /* Holds its terms and strings. They are allocated separately, so that a replacement with other
     * sizes can keep the system's address. */
    void *details;
    size_t details_size;
} wf_system;

/* The system's index in the serial order, and so in a profile. */
static inline size_t wf_system_index(const wf_system *system) {
    WF_ASSERT(system->base.position > 0);
    return system->base.position - 1;
}

/* The system's query if it is ordered against other systems block by block, or else NULL. */
static inline weft_query *wf_blockwise_query(const wf_system *system) {
    return system->waves ? NULL : system->query;
}

static inline bool wf_system_is_serial(const wf_system *system) {
    return system->info.serial_reason;
}

static inline bool wf_system_is_exclusive(const wf_system *system) {
    return system->base.direct;
}

static inline bool wf_system_has_fixed_step(const wf_system *system) {
    return system->ticker.step != 0;
}

/* Checks the descriptor, except for its name, which the caller must have checked. */
weft_status wf_system_create(const wf_system_owner *owner, const char *function,
                             const weft_system_desc *desc, wf_system **created);
/* Continues a fixed-step system's clock from `former`. For NULL it continues from the owner's
 * clock, which is the one that the system has seen so far. */
void wf_system_resume(const wf_system_owner *owner, wf_system *system, const wf_ticker *former);
/* Swaps the contents of two systems. */
void wf_system_swap(const wf_system_owner *owner, wf_system *a, wf_system *b);
/* For a removed system, whose destruction may come later. */
void wf_system_stop_reading_for_game(wf_system *system);
void wf_system_destroy(weft_world *world, wf_system *system);

/* A schedule's systems. */

typedef struct wf_system_list {
    WF_VECTOR(wf_system *) all; /* In no order, with room to sort. */
    wf_hash_table by_name;      /* Excludes removed systems. */
    wf_system *first_removed;   /* Those that await a sweep, in the order of their removal. */
    wf_system *last_removed;
    uint64_t added;
} wf_system_list;

wf_system *wf_system_list_find(const wf_system_list *list, const char *name);
/* Makes room for one wf_system_list_add. */
bool wf_system_list_reserve(wf_system_list *list, const weft_allocator *allocator);
void wf_system_list_add(wf_system_list *list, wf_system *system);
/* Frees the name at once. The system itself stays, disabled, until wf_system_list_sweep. */
void wf_system_list_remove(wf_system_list *list, wf_system *system);
/* Puts `all` in the order of adding, which lasts until the next sweep. */
void wf_system_list_sort(wf_system_list *list);
/* Destroys the removed systems. */
void wf_system_list_sweep(wf_system_list *list, weft_world *world);
void wf_system_list_release(wf_system_list *list, weft_world *world);

/*
 * The work around a system's calls, for its events and its reductions:
 *
 *     upkeep begins   on the caller, before the stage    if the system `needs_upkeep`
 *         prologue    on any thread, before any chunk    if the system `has_prologue`
 *         epilogue    on any thread, after all chunks    if the system `has_epilogue`
 *     upkeep ends     on the caller, after the stage     once, if any system `needs_upkeep`
 *
 * A system's prologue follows the epilogues of all the systems that it waits for. Both run even if
 * the system has no rows, but not if it is disabled. They take no lane, the world is in WF_SHARED,
 * and their errors count as the system's. Profiles call them WEFT_TASK_OPENING and
 * WEFT_TASK_CLOSING.
 */

/* Creates a new system's reductions and event ports, as the last step that can fail. Sets
 * `needs_upkeep`, `has_prologue` and `has_epilogue`. */
weft_status wf_prologue_attach(weft_world *world, const char *subject, const wf_compiled *own,
                               wf_system *system);
/* Also safe if attaching failed or was never tried. */
void wf_prologue_detach(weft_world *world, wf_system *system);

/* The system's `chunk_count` and `row_count` must be those of the coming stage. Returns false, with
 * nothing reported, if there is no memory. */
bool wf_upkeep_begin(weft_world *world, const wf_system *system);
void wf_system_prologue(wf_thread_context *thread, wf_system *system);
void wf_system_epilogue(wf_thread_context *thread, wf_system *system);
/* Call it before the sync point's flush, even if wf_upkeep_begin failed or the stage did not
 * start. */
void wf_upkeep_end(weft_world *world);

#endif
