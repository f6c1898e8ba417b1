/*
 * Pair systems, which have a pairing in place of a query. Each row is visited together with all the
 * others, so the graph treats their rows as access to other entities. In a plan, each tile of pairs
 * is one step and one chunk.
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
    uint64_t version; /* Rises when the set of tiles changes, but not when they only resize. */
} wf_pair_system;

/* Turns a new system and its query into a pair system, unless `pairing` is all zero. On failure the
 * system is unchanged. */
weft_status wf_pair_system_create(weft_world *world, const char *subject, weft_pairing pairing,
                                  wf_system *system);
/* Accepts NULL. */
void wf_pair_system_destroy(weft_world *world, wf_pair_system *pairs);

/* Refreshes both queries, and cuts their rows into tiles again. */
void wf_pair_system_refresh(wf_pair_system *pairs);

/* The tile's share of the system's `units`. */
double wf_pair_tile_units(const wf_pair_system *pairs, wf_pair_tile tile);

/* Makes all the calls of a tile. `chunk` is the tile's index. */
void wf_call_pair_tile(wf_thread_context *thread, const wf_system *system, wf_pair_tile tile,
                       size_t chunk);

#endif
