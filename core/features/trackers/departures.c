#include "core/features/trackers/departures.h"

/* An archetype's ids at the last scan. The world may free an archetype, so it goes by signature. */
typedef struct wf_seen_rows {
    uint64_t signature;
    WF_VECTOR(weft_entity) ids;
    bool scanned;
} wf_seen_rows;

/* NULL if there is no memory. */
static wf_seen_rows *seen_rows_for(wf_departures *departures, const weft_allocator *allocator,
                                   uint64_t signature) {
    size_t probe = 0;
    wf_seen_rows *seen = wf_hash_table_next(&departures->by_signature, signature, &probe);
    if (seen || !wf_hash_table_reserve(&departures->by_signature, allocator)) return seen;
    if (departures->used == departures->archetypes.count) {
        if (!WF_RESERVE(allocator, &departures->archetypes, departures->used + 1)) return NULL;
        seen = wf_alloc_zeroed(allocator, sizeof *seen);
        if (!seen) return NULL;
        WF_PUT(&departures->archetypes, seen);
    }
    seen = departures->archetypes.items[departures->used++];
    seen->signature = signature;
    wf_hash_table_insert(&departures->by_signature, signature, seen);
    return seen;
}

/* Forgets all rows from `first` on. */
static void depart_from(wf_departures *departures, const weft_allocator *allocator,
                        wf_seen_rows *seen, size_t first) {
    const size_t count = seen->ids.count - first;
    if (count && WF_RESERVE(allocator, &departures->ids, departures->ids.count + count)) {
        memcpy(departures->ids.items + departures->ids.count, seen->ids.items + first,
               count * sizeof(weft_entity));
        departures->ids.count += count;
    }
    seen->ids.count = first;
}

void wf_departures_scan(wf_departures *departures, const weft_allocator *allocator,
                        const wf_archetype *archetype, wf_stamp since) {
    wf_seen_rows *seen = seen_rows_for(departures, allocator, archetype->signature);
    if (!seen || !WF_RESERVE(allocator, &seen->ids, archetype->count)) return;
    seen->scanned = true;
    const size_t shared = wf_min(seen->ids.count, archetype->count);
    depart_from(departures, allocator, seen, shared);
    for (size_t first = 0; (first = wf_next_changed(archetype, NULL, first, since)) < shared;
         first += wf_granule_rows(archetype)) {
        const weft_entity *now = wf_id_at(wf_place_of(archetype, first));
        weft_entity *before = seen->ids.items + first;
        for (size_t i = 0; i < wf_min(wf_granule_rows(archetype), shared - first); i++) {
            if (before[i] != now[i]) (void)WF_PUSH(allocator, &departures->ids, before[i]);
            before[i] = now[i];
        }
    }
    for (size_t row = shared; row < archetype->count; row++)
        WF_PUT(&seen->ids, *wf_id_at(wf_place_of(archetype, row)));
}

void wf_departures_finish(wf_departures *departures, const weft_allocator *allocator) {
    wf_seen_rows **all = departures->archetypes.items;
    for (size_t i = departures->used; i-- > 0;) {
        wf_seen_rows *seen = all[i];
        if (!seen->scanned) {
            depart_from(departures, allocator, seen, 0);
            wf_hash_table_remove(&departures->by_signature, seen->signature, seen);
            all[i] = all[--departures->used];
            all[departures->used] = seen;
        }
        seen->scanned = false;
    }
}

static void free_spares(wf_departures *departures, const weft_allocator *allocator) {
    while (departures->archetypes.count > departures->used) {
        wf_seen_rows *spare = departures->archetypes.items[--departures->archetypes.count];
        WF_RELEASE(allocator, &spare->ids);
        wf_free(allocator, spare, sizeof *spare);
    }
    WF_RELEASE(allocator, &departures->ids);
}

void wf_departures_trim(wf_departures *departures, const weft_allocator *allocator) {
    free_spares(departures, allocator);
    for (size_t i = 0; i < departures->used; i++) {
        wf_seen_rows *seen = departures->archetypes.items[i];
        WF_SHRINK(allocator, &seen->ids, seen->ids.count);
    }
    WF_SHRINK(allocator, &departures->archetypes, departures->used);
    wf_hash_table_trim(&departures->by_signature, allocator);
}

void wf_departures_release(wf_departures *departures, const weft_allocator *allocator) {
    departures->used = 0;
    wf_hash_table_release(&departures->by_signature, allocator);
    free_spares(departures, allocator);
    WF_RELEASE(allocator, &departures->archetypes);
}
