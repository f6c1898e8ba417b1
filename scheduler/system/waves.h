/*
 * The chunks of a system that reads its parents' values. Its rows are cut as any system's are, and
 * each piece gives one chunk for each depth in it. The chunks of one depth are a wave, which
 * follows the whole of the wave before. To the graph its rows are other entities, as a pair
 * system's are.
 *
 * To look up every row's depth would be a long serial step in each frame. So the depths are kept
 * beside a copy of the ids, and looked up only for a row that has another entity than before, or
 * whose entity is in the hierarchy's news. That is a cache: the chunks follow from the world alone.
 */
#ifndef WF_SYSTEM_WAVES_H
#define WF_SYSTEM_WAVES_H

#include "scheduler/system/system.h"

/* The rows from `first` to `end` that have one depth. The first and the last of them do. */
typedef struct wf_wave_chunk {
    const wf_match *match;
    const uint32_t *depths; /* Of the archetype's rows. */
    uint32_t depth;
    uint32_t first;
    uint32_t end;
    uint32_t rows;
    uint32_t rows_before; /* The query's, before the archetype. */
} wf_wave_chunk;

/* One archetype's rows, as of update number `update`. */
typedef struct wf_depth_cache {
    WF_VECTOR(weft_entity) ids; /* WEFT_NO_ENTITY where the depth is out of date. */
    WF_VECTOR(uint32_t) depths;
    uint64_t update;
    /* Only in a system that filters. See wave_filter.h. */
    WF_VECTOR(bool) marks;
    WF_VECTOR(bool) granule_marks; /* Whether any of a granule's rows is marked. */
} wf_depth_cache;

typedef struct wf_waves {
    WF_VECTOR(wf_wave_chunk) chunks; /* By depth, and then in the order of the rows. */
    WF_VECTOR(uint32_t) ends;        /* Of each wave, among the chunks. */
    uint32_t row_count;
    uint64_t version; /* Rises when `ends` change. */

    WF_VECTOR(wf_depth_cache) depth_cache; /* By archetype id. */
    uint32_t deepest;                      /* No depth in those is greater. */
    uint64_t updates;
    uint64_t depth_log_read;
    uint64_t world_version; /* As of the latest update that succeeded, or 0. */
    WF_VECTOR(wf_wave_chunk) unsorted;
    WF_VECTOR(uint32_t) by_depth;

    /* For wave_filter.c. */
    bool all_marked;     /* By this pass's opening. */
    bool writes_others;  /* Of a type that it reads of parents. The system is then serial. */
    bool others_written; /* Such a system has made a call in this pass. */
} wf_waves;

/* Gives a new system waves, if it has a term that needs them, and an opening if it filters. */
weft_status wf_waves_create(const weft_world *world, const char *subject, wf_system *system);
/* NULL does nothing, for both. */
void wf_waves_destroy(wf_waves *waves, const weft_allocator *allocator);
void wf_waves_trim(wf_waves *waves, const weft_allocator *allocator);

/* Rises whenever anything changes that chunks depend on. It is never 0. */
uint64_t wf_waves_world_version(const weft_world *world);
bool wf_waves_are_current(const wf_system *system);
/* Refreshes the system's query, and fits its chunks to the world. False if there is no memory. */
bool wf_waves_update(const wf_system *system);

/* Makes a call for each run of consecutive rows in the chunk with this index. */
void wf_call_wave_chunk(wf_thread_context *thread, const wf_system *system, size_t index);

/*
 * The change filter of a system that runs in waves. A call is made if any of its rows is marked.
 *
 * The system's opening marks the rows that pass for what happened before it, from the stamps. A
 * call that writes a value which the system reads of parents then marks its rows' children. So the
 * cost follows the changes, and no call reads a stamp that another of its wave may be raising.
 *
 * A row's mark is written by the opening and by the call on its parent, and read by its own call.
 * Those lie in different waves, which the plan orders.
 */

/* Before the system's first call. It moves the system's cursor on. */
void wf_wave_filter_begin(weft_world *world, const wf_system *system);

#endif
