/* What all loops over a query share: their checks, their opening and closing, and their chunks. */
#ifndef WF_EXEC_LOOPS_H
#define WF_EXEC_LOOPS_H

#include "core/exec/executor.h"
#include "core/exec/invoke.h"

#include <weft/iter.h>

/* Checks that a loop over the query may begin now. `within` is the enclosing view, or NULL. */
weft_status wf_loop_check(const char *function, const weft_view *within, const weft_query *query);
/* The same for a loop that writes nothing, whatever its terms allow. */
weft_status wf_read_loop_check(const char *function, const weft_view *within,
                               const weft_query *query);

/* The system context of a loop that has no enclosing view. */
static inline wf_system_context wf_loop_context(const weft_query *query) {
    return (wf_system_context){.direct = true, .terms = wf_query_terms(query)};
}

typedef struct wf_loop {
    wf_error_scope scope;
    wf_phase phase;
    bool stamped; /* The world kept stamps when it began. */
} wf_loop;

/* Between these the query's `active` list is current, and no row moves. Loops nest. wf_loop_close
 * returns the loop's first error. */
wf_loop wf_loop_open(const wf_call *call, weft_query *query);
weft_status wf_loop_close(const wf_call *call, weft_query *query, wf_loop loop);

/* A cursor that moves through a query's rows chunk by chunk, in serial order. */
typedef struct wf_walk {
    const weft_query *query;
    size_t grain;
    size_t index; /* In the query's `active` list. */
    size_t block; /* The rows in a block of that archetype. */
    uint32_t row;
} wf_walk;

typedef struct wf_chunk {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
} wf_chunk;

/* The query must have been refreshed. A `grain` of 0 means no limit. */
static inline wf_walk wf_walk_over(const weft_query *query, size_t grain) {
    WF_ASSERT(query->sorted == query->active.count);
    return (wf_walk){.query = query, .grain = grain ? grain : SIZE_MAX};
}

static inline bool wf_walk_next(wf_walk *walk, wf_chunk *chunk) {
    for (; walk->index < walk->query->active.count; walk->index++, walk->row = 0) {
        const wf_match *match = walk->query->active.items[walk->index];
        const uint32_t rows = match->archetype->count;
        if (walk->row >= rows) continue;
        if (walk->row == 0) walk->block = wf_block_rows(match->archetype, rows);
        const size_t block_end = wf_min((walk->row | (walk->block - 1)) + 1, rows);
        *chunk = (wf_chunk){match, walk->row, (uint32_t)wf_min(block_end - walk->row, walk->grain)};
        walk->row += chunk->count;
        return true;
    }
    return false;
}

/* Skips the rest of the latest chunk's block. */
static inline void wf_walk_skip_block(wf_walk *walk) {
    walk->row = (uint32_t)wf_round_up(walk->row, walk->block);
}

/* `columns` has room for the query's bindings, and must last while the call has these rows. */
static inline void wf_call_set_chunk(wf_call *call, wf_chunk chunk, char **columns) {
    const wf_rows rows = {.query = chunk.match->query,
                          .match = chunk.match,
                          .ids = wf_match_locate(chunk.match, chunk.first, columns),
                          .columns = columns,
                          .first = chunk.first,
                          .count = chunk.count};
    wf_call_set_rows(call, &rows);
    wf_call_number_rows(call);
}

/* After a callback that had the world to itself, reports any iterator that it left
 * open, and makes the world idle again. */
void wf_iterators_abandon(weft_world *world);

/* batches.c: a loop whose chunks go to the threads of an executor. */
weft_status wf_query_each_batch(weft_query *query, const char *function,
                                const wf_executor *executor, size_t grain, weft_view_fn *each,
                                void *context);

extern const wf_module_type wf_batches_module;

#endif
