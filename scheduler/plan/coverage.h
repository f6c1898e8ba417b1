/*
 * A stage's coverage: the archetypes that its systems visit block by block, with all that a call on
 * one of them needs. It is patched archetype by archetype, so its upkeep follows what has changed.
 *
 * Consecutive archetypes form bundles, and a share is one system's part of a bundle. A visit does
 * not hold the numbers of its chunks and rows, which change whenever an earlier archetype does. Its
 * share counts them while the frame runs, and only the shares are summed beforehand.
 */
#ifndef WF_PLAN_COVERAGE_H
#define WF_PLAN_COVERAGE_H

#include "scheduler/graph/graph.h"

/* A number of chunks in the high half, and one of rows in the low half, so that both add at once.
 */
typedef uint64_t wf_amount;

static inline wf_amount wf_amount_of(size_t chunks, size_t rows) {
    return (uint64_t)chunks << 32 | rows;
}

static inline uint32_t wf_chunks_in(wf_amount amount) {
    return (uint32_t)(amount >> 32);
}

static inline uint32_t wf_rows_in(wf_amount amount) {
    return (uint32_t)amount;
}

/* What a system with this grain makes of an archetype's first `rows`. */
static inline wf_amount wf_amount_up_to(size_t rows, size_t block_rows, size_t grain) {
    if (!block_rows || !grain) __builtin_unreachable(); /* The analyzer cannot tell. */
    if (rows <= wf_min(block_rows, grain)) return wf_amount_of(rows != 0, rows);
    return wf_amount_of(rows / block_rows * wf_divide_up(block_rows, grain) +
                            wf_divide_up(rows % block_rows, grain),
                        rows);
}

/* One system on one archetype. */
typedef struct wf_visit {
    const wf_match *match;
    uint32_t share;
    uint32_t first_column; /* Of the addresses of row 0, in the coverage's `columns`. */
    uint32_t written;      /* A bit for each column that it writes, or WF_MANY_COLUMNS. */
    uint32_t system;       /* Its index in the graph. */
} wf_visit;

/* A written column's index is too high for a bit. */
#define WF_MANY_COLUMNS (UINT32_C(1) << 31)

/* An archetype as the stage knows it, as of the latest frame. */
typedef struct wf_extent {
    const wf_archetype *archetype;
    const char *first_segment;
    uint32_t count;
    uint32_t block_rows;
    uint32_t first_visit; /* Its visits are in serial order. */
    uint32_t visit_count;
    uint32_t prefetch_size; /* The bytes of its segment to prefetch beforehand, or 0. */
    uint32_t used_bytes;    /* Of one row, summed over the visits. */
    uint32_t capacity;
    uint32_t column_count; /* Of all its visits. */
    uint32_t bundle;
    uint32_t max_rows; /* With more, the bundles are cut again. */
} wf_extent;

/* Each has a cache line, since the thread that runs it writes `next` at every call. */
typedef struct wf_share {
    _Alignas(WF_CACHE_LINE) wf_system *system;
    wf_amount first; /* What its system has in earlier bundles. */
    wf_amount end;
    wf_amount next; /* Runs from `first` to `end` in each frame, and is then `first` again. */
    wf_amount size;
    /* Up to this many rows are one call that needs no lane and no filter. */
    uint32_t plain_rows;
    wf_binding_set bindings; /* Those that have a column in any of its visits. */
    uint32_t index;          /* Of the system, in the graph. */
} wf_share;

typedef struct wf_bundle {
    uint32_t first_share; /* Its shares are in serial order. */
    uint32_t share_count;
    uint32_t room; /* How many more archetypes it may take. */
    /* It is one archetype, whose rows are divided among tasks. Those find their numbers from their
     * rows, and leave the shares' `next` alone. */
    bool is_divided;
} wf_bundle;

typedef struct wf_coverage {
    WF_VECTOR(wf_extent) extents; /* In the order of queries. Some may be empty. */
    WF_VECTOR(wf_visit) visits;
    WF_VECTOR(char *) columns;
    WF_VECTOR(wf_bundle) bundles;
    WF_VECTOR(wf_share) shares;
    size_t misplaced; /* Visits that lie out of the extents' order, or belong to none. */
    size_t emptied;   /* Extents with no rows. */
    uint64_t version; /* Rises whenever extents come or go. */
    bool started;
    bool bundled; /* The bundles and shares are current. */
} wf_coverage;

/* Buffers that all of a schedule's coverages use. */
typedef struct wf_coverage_buffers {
    WF_VECTOR(wf_extent) fresh;
    WF_VECTOR(uint32_t) fresh_of; /* By archetype id. Valid where that extent agrees. */
    WF_VECTOR(uint32_t) share_of; /* By system. Valid where that share agrees. */
    WF_VECTOR(uint32_t) systems;
} wf_coverage_buffers;

/* Follows the row counts and addresses of its archetypes. Returns false if the stage now has other
 * archetypes, or the bundles must be cut again. */
bool wf_coverage_refit(wf_coverage *coverage, const wf_graph *graph, weft_world *world);
/* After that, adds the archetypes that have got rows. False if there is no memory. */
bool wf_coverage_extend(wf_coverage *coverage, const wf_graph *graph, const weft_world *world,
                        wf_coverage_buffers *buffers);

/* Makes the next bundle, of `count` extents from `first` on. The first of all must be at 0, and
 * wf_coverage_extend has made the room. */
void wf_coverage_add_bundle(wf_coverage *coverage, const wf_graph *graph,
                            wf_coverage_buffers *buffers, size_t first, size_t count,
                            bool is_divided);

/* Numbers the shares, and adds them to their systems' `chunk_count` and `row_count`. */
void wf_coverage_number(const wf_coverage *coverage);

/* Forgets the archetypes that are `expired`. */
void wf_coverage_drop_expired(wf_coverage *coverage);
void wf_coverage_release(wf_coverage *coverage, const weft_allocator *allocator);
void wf_coverage_buffers_release(wf_coverage_buffers *buffers, const weft_allocator *allocator);

static inline wf_binding_set wf_given_bindings(const wf_match *match) {
    wf_binding_set given = 0;
    for (size_t i = 0; i < match->binding_count; i++)
        given |= (wf_binding_set)(match->bindings[i].column != NULL) << i;
    return given;
}

#define WF_EACH_VISIT(visit, coverage, extent)                               \
    for (wf_visit *visit = (coverage)->visits.items + (extent)->first_visit, \
                  *visit##_end = (visit) + (extent)->visit_count;            \
         (visit) < visit##_end; (visit)++)

#endif
