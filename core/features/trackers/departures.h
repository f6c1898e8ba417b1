/*
 * Finds the entities that have left their rows since a tracker's last poll, so that it need not
 * search all its entities for those that lost the type. No stamp says who has left, so this keeps a
 * copy of each archetype's ids, and compares the granules whose rows have changed.
 *
 * The result is only a hint. It includes entities that merely moved, and it lacks some if memory
 * runs out, so the tracker checks each, and counts them.
 */
#ifndef WF_TRACKERS_DEPARTURES_H
#define WF_TRACKERS_DEPARTURES_H

#include "core/storage/stamps.h"

/* The first row of the next granule, from the one at `first`, for which wf_changed_since is true;
 * or one past the archetype's rows. With few changes this loop is most of a poll. */
WF_ALWAYS_INLINE size_t wf_next_changed(const wf_archetype *archetype, const wf_column *column,
                                        size_t first, wf_stamp since) {
    const size_t rows = archetype->count;
    const size_t granule = wf_granule_rows(archetype);
    const size_t half = wf_stamp_count(archetype);
    while (first < rows) {
        const _Atomic wf_stamp *stamps = wf_stamp_at(archetype, column, first);
        for (size_t at = 0;; at += 2 * half) {
            /* Relaxed: no system that writes the column runs beside a poll. */
            if (atomic_load_explicit(&stamps[at], memory_order_relaxed) > since ||
                atomic_load_explicit(&stamps[at + half], memory_order_relaxed) > since ||
                (first += granule) >= rows)
                return first;
            if (!(first & (granule * WF_GRANULES_PER_REGION - 1))) break;
        }
        first =
            wf_next_changed_region(archetype, wf_stamp_index(archetype, column), 1, first, since);
    }
    return first;
}

/* All zero is empty. */
typedef struct wf_departures {
    WF_VECTOR(struct wf_seen_rows *)
    archetypes; /* The first `used` have rows; the rest are spare. */
    size_t used;
    wf_hash_table by_signature;
    WF_VECTOR(weft_entity) ids; /* The result, which may have duplicates. Empty it before a scan. */
} wf_departures;

/* For each archetype that has rows. Rows with no stamp above `since` are as at the last call. */
void wf_departures_scan(wf_departures *departures, const weft_allocator *allocator,
                        const wf_archetype *archetype, wf_stamp since);
/* After those: adds the entities of the archetypes that have no rows any more. */
void wf_departures_finish(wf_departures *departures, const weft_allocator *allocator);

void wf_departures_trim(wf_departures *departures, const weft_allocator *allocator);
void wf_departures_release(wf_departures *departures, const weft_allocator *allocator);

#endif
