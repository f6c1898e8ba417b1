/*
 * What a pair system has in place of a query. To the graph its rows are other entities, as each
 * meets all the others. In a plan each tile of pairs is a step, and one chunk.
 */
#ifndef WF_SYSTEM_PAIRS_H
#define WF_SYSTEM_PAIRS_H

#include "core/exec/pairs.h"
#include "scheduler/system/system.h"

typedef struct wf_pair_system {
    wf_pairing pairing;
    /* As of the latest wf_pair_system_refresh. */
    size_t tile_count;
    double units;
    uint64_t version; /* Rises when the tiles become other ones, and not just larger or smaller. */
} wf_pair_system;

/* Turns a new system, and its query, into a pair system, unless `pairing` is all zero. On failure
 * it is left as it was. */
weft_status wf_pair_system_create(weft_world *world, const char *subject, weft_pairing pairing,
                                  wf_system *system);
/* NULL does nothing. */
void wf_pair_system_destroy(weft_world *world, wf_pair_system *pairs);

/* Refreshes its queries, and cuts their rows anew. */
void wf_pair_system_refresh(wf_pair_system *pairs);

/* Its share of the system's `units`. */
double wf_pair_tile_units(const wf_pair_system *pairs, wf_pair_tile tile);

/* Makes all the calls of a tile, whose index is `chunk`. */
void wf_call_pair_tile(wf_thread_context *thread, const wf_system *system, wf_pair_tile tile,
                       size_t chunk);

#endif
