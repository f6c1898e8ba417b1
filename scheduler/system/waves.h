/*
 * The chunks of a system that reads its parents' values. Its rows are cut into pieces like any
 * system's, and each piece gives one chunk for each depth in it. The chunks of one depth are a
 * wave, which starts after the whole of the previous wave. The graph treats the system's rows as
 * access to other entities, as it does a pair system's.
 *
 * Looking up every row's depth would be a long serial step in each frame. So depths are cached next
 * to a copy of the ids, and looked up only for a row whose entity has changed or is in the
 * hierarchy's depth log. The chunks depend on the world alone, never on the state of this cache.
 */
#ifndef WF_SYSTEM_WAVES_H
#define WF_SYSTEM_WAVES_H

#include "scheduler/system/system.h"

/* The rows between `first` and `end` that have one depth. The first and the last row both have
 * it. */
typedef struct wf_wave_chunk {
    const wf_match *match;
    const uint32_t *depths; /* For all rows of the archetype. */
    uint32_t depth;
    uint32_t first;
    uint32_t end;
    uint32_t rows;
    uint32_t rows_before; /* The query's rows in earlier archetypes. */
} wf_wave_chunk;

/* The depths of one archetype's rows, as of update number `update`. */
typedef struct wf_depth_cache {
    WF_VECTOR(weft_entity) ids; /* WEFT_NO_ENTITY where the depth is out of date. */
    WF_VECTOR(uint32_t) depths;
    uint64_t update;
    /* Only in a system with a change filter: which rows pass it. */
    WF_VECTOR(bool) marks;
    WF_VECTOR(bool) granule_marks; /* Whether any of a granule's rows is marked. */
} wf_depth_cache;

typedef struct wf_waves {
    WF_VECTOR(wf_wave_chunk) chunks; /* By depth, and then in the order of the rows. */
    WF_VECTOR(uint32_t) ends;        /* The index in `chunks` at which each wave ends. */
    uint32_t row_count;
    uint64_t version; /* Rises when `ends` change. */

    WF_VECTOR(wf_depth_cache) depth_cache; /* By archetype id. */
    uint32_t deepest;                      /* No cached depth is greater. */
    uint64_t updates;
    uint64_t depth_log_read;
    uint64_t world_version; /* As of the latest update that succeeded, or 0. */
    WF_VECTOR(wf_wave_chunk) unsorted;
    WF_VECTOR(uint32_t) by_depth;

    /* For the change filter. */
    bool all_marked; /* This pass's prologue marked every row. */
    /* It writes other entities' values of a type that it reads from parents, and so is serial. */
    bool writes_others;
    bool others_written; /* Such a system has made a call in this pass. */
} wf_waves;

/* Gives a new system waves if a term needs them, and then also a prologue if it has a change
 * filter. */
weft_status wf_waves_create(const weft_world *world, const char *subject, wf_system *system);
/* Both accept NULL. */
void wf_waves_destroy(wf_waves *waves, const weft_allocator *allocator);
void wf_waves_trim(wf_waves *waves, const weft_allocator *allocator);

/* Rises whenever anything changes that chunks depend on. It is never 0. */
uint64_t wf_waves_world_version(const weft_world *world);
bool wf_waves_are_current(const wf_system *system);
/* Refreshes the system's query, and fits its chunks to the world. False if there is no memory. */
bool wf_waves_update(const wf_system *system);

/* Makes a call for each run of consecutive rows in the chunk with this index. */
void wf_call_wave_chunk(wf_thread_context *thread, const wf_system *system, size_t index);

/* For the prologue of a system with a change filter. Marks the rows that pass, and advances the
 * system's cursor. */
void wf_wave_filter_begin(weft_world *world, const wf_system *system);

#endif
