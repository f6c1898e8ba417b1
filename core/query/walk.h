/* A place in a query's rows, which moves chunk by chunk in serial order. */
#ifndef WF_WALK_H
#define WF_WALK_H

#include "core/call/call.h"

typedef struct wf_walk {
    const weft_query *query;
    size_t grain;
    size_t index; /* In the query's `visited`. */
    size_t block; /* The rows in a block of that archetype. */
    uint32_t row;
} wf_walk;

typedef struct wf_chunk {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
} wf_chunk;

/* The query must have been refreshed. A `grain` of 0 is none. */
static inline wf_walk wf_walk_over(const weft_query *query, size_t grain) {
    return (wf_walk){.query = query, .grain = grain ? grain : SIZE_MAX};
}

static inline bool wf_walk_next(wf_walk *walk, wf_chunk *chunk) {
    for (; walk->index < walk->query->visited.count; walk->index++, walk->row = 0) {
        const wf_match *match = walk->query->visited.items[walk->index];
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

/* Passes over what is left of the latest chunk's block. */
static inline void wf_walk_skip_block(wf_walk *walk) {
    walk->row = (uint32_t)wf_round_up(walk->row, walk->block);
}

/* `columns` has room for the query's bindings, and must last while the call is aimed there. */
static inline void wf_call_aim_at(wf_call *call, wf_chunk chunk, char **columns) {
    const wf_rows rows = {.query = chunk.match->query,
                          .match = chunk.match,
                          .ids = wf_match_locate(chunk.match, chunk.first, columns),
                          .columns = columns,
                          .first = chunk.first,
                          .count = chunk.count};
    wf_call_aim(call, &rows);
    wf_call_number_rows(call);
}

#endif
