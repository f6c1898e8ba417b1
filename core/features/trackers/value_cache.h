/*
 * A tracker's cache: a copy of every value of one type, and the differences between those copies
 * and the world.
 *
 * An update has three steps: find the differences, get memory and copies for them, and apply them.
 * The last cannot fail, and the others leave the copies alone, so a failed update loses no change.
 */
#ifndef WF_TRACKERS_VALUE_CACHE_H
#define WF_TRACKERS_VALUE_CACHE_H

#include "core/features/trackers/departures.h"
#include "core/types/types.h"

#include <weft/tracker.h>

/* An array of values, aligned as their type asks. */
typedef struct wf_value_array {
    char *bytes;
    size_t capacity;
} wf_value_array;

/* A value that differs, but in no tracked field. Its copy is updated, and nothing is reported. */
#define WF_UNTRACKED_CHANGE ((weft_change_kind)0)

/* The most values that were needed of late, in the periods of change/reclaim.h. */
typedef struct wf_peak {
    size_t current;
    size_t earlier[2]; /* In the last two whole periods. */
} wf_peak;

typedef struct wf_value_cache {
    weft_world *world;
    const wf_type *type;
    weft_query *query;                          /* Of the entities that have the type. */
    weft_field fields[WEFT_MAX_TRACKED_FIELDS]; /* Those whose bit is set in `tracked`. */
    uint32_t tracked;

    /* The copies, in three parallel arrays. */
    wf_id_set owners;
    wf_value_array values;
    /* Whether the owner has been despawned, to tell it from a later entity with the same id. */
    WF_VECTOR(bool) despawned;
    size_t despawned_count;
    wf_stamp since; /* Rows with no higher stamp equal their copies. */
    wf_departures departures;

    /* The latest update, in two parallel arrays. `previous` owns a value for each difference except
     * an addition. */
    WF_VECTOR(weft_change) differences;
    wf_value_array previous;
    WF_VECTOR(weft_change) changes; /* The differences that are reported, with their values. */

    wf_peak differences_peak;
    wf_peak copies_peak;
    bool shrink_due; /* A period has ended since the arrays were last fitted to those peaks. */
} wf_value_cache;

/* Fills `changes`. False, with nothing reported, if memory or a copy cannot be had. The world must
 * be sealed or shared, and every later write must get a stamp above `mark`. */
bool wf_value_cache_update(wf_value_cache *cache, wf_stamp mark);
/* Discards the latest update's changes, and destroys the previous values. */
void wf_value_cache_drop_changes(wf_value_cache *cache);

void wf_value_cache_mark_despawned(wf_value_cache *cache, weft_entity entity);

/* Whether it has any copy, current or previous. */
static inline bool wf_value_cache_has_copies(const wf_value_cache *cache) {
    return cache->owners.ids.count || cache->differences.count;
}

/* The first invariant that is broken, or NULL. */
const char *wf_value_cache_validate(const wf_value_cache *cache);

/* Destroys every copy, as if it had never been updated. */
void wf_value_cache_clear(wf_value_cache *cache);
/* At the end of a period. What the latest changes point into is freed only by the next update. */
void wf_value_cache_reclaim(wf_value_cache *cache);
void wf_value_cache_trim(wf_value_cache *cache);
void wf_value_cache_release(wf_value_cache *cache);

#endif
