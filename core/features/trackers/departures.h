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

#include "core/storage/archetype.h"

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
