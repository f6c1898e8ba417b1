/* Updating a tracker's cache, in the three steps that value_cache.h describes. */
#include "core/features/trackers/value_cache.h"

#include "core/base/sort.h"
#include "core/query/query.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"
#include "core/types/values.h"

#include <string.h>

enum { MIN_KEPT_VALUES = 256 };

static const weft_type *type_of(const wf_value_cache *cache) {
    return &cache->type->descriptor.type;
}

/* NULL for a tag. */
static char *value_at(const wf_value_cache *cache, const wf_value_array *array, size_t index) {
    const size_t size = type_of(cache)->size;
    return size ? array->bytes + index * size : NULL;
}

/* Keeps the first `kept` values. */
static bool resize_array(const wf_value_cache *cache, wf_value_array *array, size_t kept,
                         size_t capacity) {
    const weft_allocator *allocator = &cache->world->allocator;
    const weft_type *type = type_of(cache);
    char *bytes = NULL;
    if (capacity && type->size) {
        bytes = wf_alloc(allocator, capacity * type->size, type->align);
        if (!bytes) return false;
        if (kept) memcpy(bytes, array->bytes, kept * type->size);
    }
    wf_free(allocator, array->bytes, array->capacity * type->size);
    *array = (wf_value_array){bytes, capacity};
    return true;
}

static bool reserve_array(const wf_value_cache *cache, wf_value_array *array, size_t kept,
                          size_t needed) {
    return needed <= array->capacity || resize_array(cache, array, kept, needed + needed / 2);
}

/* Step 1: find the differences. */

typedef struct scan {
    size_t rows;  /* That have the type. */
    size_t added; /* Of those. */
    size_t guess; /* Where the next row's copy is likely to lie. */
} scan;

static bool add_difference(wf_value_cache *cache, weft_entity entity, weft_change_kind kind,
                           uint32_t fields) {
    return WF_PUSH(&cache->world->allocator, &cache->differences,
                   (weft_change){.entity = entity, .kind = kind, .fields = fields});
}

static uint32_t differing_fields(const wf_value_cache *cache, const void *a, const void *b) {
    uint32_t differing = 0;
    for (uint32_t left = cache->tracked; left; left &= left - 1) {
        const int index = __builtin_ctz(left);
        if (!wf_field_equal(type_of(cache), &cache->fields[index], a, b))
            differing |= UINT32_C(1) << index;
    }
    return differing;
}

static bool add_if_changed(wf_value_cache *cache, weft_entity entity, const void *copy,
                           const void *value) {
    const weft_type *type = type_of(cache);
    /* Equal bytes settle most plain values at once. They prove nothing for a deep copy. */
    if (!type->copy && memcmp(copy, value, type->size) == 0) return true;
    const uint32_t fields = differing_fields(cache, copy, value);
    if (cache->tracked ? fields != 0 : !wf_values_equal(type, copy, value))
        return add_difference(cache, entity, WEFT_CHANGE_CHANGED, fields);
    if (type->copy && (!cache->tracked || wf_values_equal(type, copy, value))) return true;
    return add_difference(cache, entity, WF_UNTRACKED_CHANGE, 0);
}

static bool scan_row(wf_value_cache *cache, scan *found, wf_place place, const wf_column *column) {
    const weft_entity entity = *wf_id_at(place);
    const wf_id_set *owners = &cache->owners;
    size_t position = found->guess;
    if (position >= owners->ids.count || owners->ids.items[position] != entity)
        position = wf_id_set_find(owners, entity);
    if (position == WF_NOT_FOUND || cache->despawned.items[position]) {
        found->added++;
        return add_difference(cache, entity, WEFT_CHANGE_ADDED, 0);
    }
    found->guess = position + 1;
    const void *copy = value_at(cache, &cache->values, position);
    wf_value_buffer buffer;
    return !copy || add_if_changed(cache, entity, copy, wf_cell_value(place, column, &buffer));
}

static bool scan_archetype(wf_value_cache *cache, scan *found, const wf_archetype *archetype) {
    if (!archetype->count) return true;
    found->rows += archetype->count;
    wf_departures_scan(&cache->departures, &cache->world->allocator, archetype, cache->since);
    const wf_column *column = wf_column_of(archetype, cache->type->descriptor.key);
    const size_t granule = wf_granule_rows(archetype);
    for (size_t first = 0; first < archetype->count; first += granule) {
        /* Stamps cannot skip owning values: their memory can be written through a const pointer. */
        if (!type_of(cache)->copy) first = wf_next_changed(archetype, column, first, cache->since);
        for (size_t row = first; row < wf_min(first + granule, archetype->count); row++)
            if (!scan_row(cache, found, wf_place_of(archetype, row), column)) return false;
    }
    return true;
}

static bool scan_rows(wf_value_cache *cache, scan *found) {
    weft_query *query = cache->query;
    /* A query cannot be refreshed in a stage, so this walks all its matches, empty ones too. */
    if (wf_phase_of(cache->world) == WF_SHARED) {
        for (const wf_match *match = query->matches; match; match = match->next_of_query)
            if (!scan_archetype(cache, found, match->archetype)) return false;
        return true;
    }
    wf_query_refresh(query);
    for (size_t i = 0; i < query->active.count; i++)
        if (!scan_archetype(cache, found, query->active.items[i]->archetype)) return false;
    return true;
}

/* Adds the removal, and clears its flag so that it is not found again. */
static bool take_despawned(wf_value_cache *cache, size_t position) {
    if (!add_difference(cache, cache->owners.ids.items[position], WEFT_CHANGE_REMOVED, 0))
        return false;
    cache->despawned.items[position] = false;
    return true;
}

/* All flags are searched only for those that the departures lack. */
static bool add_despawned(wf_value_cache *cache) {
    bool *const flags = cache->despawned.items;
    const size_t first = cache->differences.count;
    const size_t end = first + cache->despawned_count;
    bool added = true;
    for (size_t i = 0; added && cache->differences.count < end && i < cache->departures.ids.count;
         i++) {
        const size_t position = wf_id_set_find(&cache->owners, cache->departures.ids.items[i]);
        if (position != WF_NOT_FOUND && flags[position]) added = take_despawned(cache, position);
    }
    for (size_t position = 0; added && cache->differences.count < end;) {
        const bool *next = memchr(flags + position, true, cache->despawned.count - position);
        position = (size_t)(next - flags);
        added = take_despawned(cache, position);
    }
    for (size_t i = first; i < cache->differences.count; i++)
        flags[wf_id_set_find(&cache->owners, cache->differences.items[i].entity)] = true;
    return added;
}

static bool has_lost_type(const wf_value_cache *cache, size_t position) {
    return position != WF_NOT_FOUND && !cache->despawned.items[position] &&
           !wf_component_of(cache->world, cache->owners.ids.items[position],
                            cache->type->descriptor.key);
}

/* Leaves only those departures that have lost the type, each once. Returns how many. */
static size_t filter_departures(wf_value_cache *cache) {
    weft_entity *ids = cache->departures.ids.items;
    size_t kept = 0;
    for (size_t i = 0; i < cache->departures.ids.count; i++) {
        const size_t position = wf_id_set_find(&cache->owners, ids[i]);
        if (!has_lost_type(cache, position)) continue;
        cache->despawned.items[position] = true; /* For the moment, against duplicates. */
        ids[kept++] = ids[i];
    }
    for (size_t i = 0; i < kept; i++)
        cache->despawned.items[wf_id_set_find(&cache->owners, ids[i])] = false;
    return kept;
}

/* The counts tell how many living entities have lost the type. All entities are searched only if
 * the departures lack some of those. */
static bool add_removed(wf_value_cache *cache, scan found) {
    const size_t count = cache->owners.ids.count;
    size_t left = count - cache->despawned_count - (found.rows - found.added);
    const bool listed = left && filter_departures(cache) == left;
    const weft_entity *ids = listed ? cache->departures.ids.items : cache->owners.ids.items;
    for (size_t i = 0; left && i < count; i++) {
        if (!listed && !has_lost_type(cache, i)) continue;
        if (!add_difference(cache, ids[i], WEFT_CHANGE_REMOVED, 0)) return false;
        left--;
    }
    return true;
}

/* By entity. If an id has been reused, the old entity's removal comes before the new one's
 * addition. */
static int compare_changes(const void *a, const void *b) {
    const weft_change *left = a;
    const weft_change *right = b;
    if (left->entity != right->entity) return left->entity < right->entity ? -1 : 1;
    return (int)right->kind - (int)left->kind;
}

/* Step 2: get memory and copies. Each new value waits in `previous` until step 3 swaps it in. */

static bool reserve(wf_value_cache *cache, size_t rows) {
    const weft_allocator *allocator = &cache->world->allocator;
    const size_t count = cache->differences.count;
    return WF_RESERVE(allocator, &cache->differences, 2 * count) && /* To sort. */
           WF_RESERVE(allocator, &cache->changes, count) &&
           reserve_array(cache, &cache->previous, 0, count) &&
           wf_id_set_reserve(&cache->owners, allocator, rows) &&
           WF_RESERVE(allocator, &cache->despawned, rows) &&
           reserve_array(cache, &cache->values, cache->owners.ids.count, rows);
}

static bool copy_value(const wf_value_cache *cache, weft_entity entity, void *to) {
    const wf_slot *slot = wf_entity_find(&cache->world->entities, entity);
    const wf_archetype *archetype = wf_archetype_of(cache->world, slot);
    wf_value_buffer buffer;
    const void *value =
        wf_cell_value(wf_place_of(archetype, slot->row),
                      wf_column_of(archetype, cache->type->descriptor.key), &buffer);
    return wf_value_copy(cache->world, type_of(cache), to, value);
}

/* Destroys the values in `previous` of the first `count` differences, except those of the kind
 * `empty`, which have none. */
static void destroy_previous(const wf_value_cache *cache, size_t count, weft_change_kind empty) {
    if (!type_of(cache)->destroy) return;
    for (size_t i = 0; i < count; i++)
        if (cache->differences.items[i].kind != empty)
            wf_value_destroy(cache->world, type_of(cache), value_at(cache, &cache->previous, i));
}

static bool copy_new_values(const wf_value_cache *cache) {
    for (size_t i = 0; i < cache->differences.count; i++) {
        const weft_change *change = &cache->differences.items[i];
        void *to = value_at(cache, &cache->previous, i);
        if (!to || change->kind == WEFT_CHANGE_REMOVED || copy_value(cache, change->entity, to))
            continue;
        destroy_previous(cache, i, WEFT_CHANGE_REMOVED);
        return false;
    }
    return true;
}

/* Step 3: apply. */

static void swap_bytes(char *a, char *b, size_t size) {
    char buffer[WF_CACHE_LINE];
    for (size_t at = 0; at < size; at += sizeof buffer) {
        const size_t part = wf_min(sizeof buffer, size - at);
        wf_copy(buffer, a + at, part);
        wf_copy(a + at, b + at, part);
        wf_copy(b + at, buffer, part);
    }
}

static void remove_copy(wf_value_cache *cache, weft_entity entity, char *previous) {
    const size_t size = type_of(cache)->size;
    const size_t position = wf_id_set_find(&cache->owners, entity);
    const size_t last = cache->owners.ids.count - 1;
    char *value = value_at(cache, &cache->values, position);
    wf_copy(previous, value, size);
    if (position != last) wf_copy(value, value_at(cache, &cache->values, last), size);
    cache->despawned.items[position] = cache->despawned.items[--cache->despawned.count];
    wf_id_set_remove_at(&cache->owners, position);
}

/* Swaps the new value with the previous one, and returns where the new one now is. */
static const void *store_copy(wf_value_cache *cache, const weft_change *change, char *waiting) {
    const size_t size = type_of(cache)->size;
    if (change->kind == WEFT_CHANGE_ADDED) {
        char *value = value_at(cache, &cache->values, cache->owners.ids.count);
        wf_id_set_put(&cache->owners, change->entity);
        WF_PUT(&cache->despawned, false);
        wf_copy(value, waiting, size);
        return value;
    }
    char *value = value_at(cache, &cache->values, wf_id_set_find(&cache->owners, change->entity));
    swap_bytes(value, waiting, size);
    return value;
}

/* Removals go first, since they move other copies. */
static void apply_removals(wf_value_cache *cache) {
    for (size_t i = 0; i < cache->differences.count; i++) {
        const weft_change *change = &cache->differences.items[i];
        if (change->kind == WEFT_CHANGE_REMOVED)
            remove_copy(cache, change->entity, value_at(cache, &cache->previous, i));
    }
    cache->despawned_count = 0;
}

static void apply(wf_value_cache *cache) {
    apply_removals(cache);
    for (size_t i = 0; i < cache->differences.count; i++) {
        weft_change change = cache->differences.items[i];
        char *previous = value_at(cache, &cache->previous, i);
        if (change.kind != WEFT_CHANGE_REMOVED) change.after = store_copy(cache, &change, previous);
        if (change.kind != WEFT_CHANGE_ADDED) change.before = previous;
        if (change.kind != WF_UNTRACKED_CHANGE) WF_PUT(&cache->changes, change);
    }
}

static bool prepare(wf_value_cache *cache) {
    scan found = {0};
    cache->departures.ids.count = 0;
    const bool scanned = scan_rows(cache, &found);
    wf_departures_finish(&cache->departures, &cache->world->allocator);
    if (!scanned || !add_despawned(cache) || !add_removed(cache, found) ||
        !reserve(cache, found.rows))
        return false;
    wf_sort(cache->differences.items, cache->differences.count, sizeof(weft_change),
            compare_changes);
    return copy_new_values(cache);
}

/* Giving back the memory of a burst. */

static void note_need(wf_peak *peak, size_t needed) {
    peak->current = wf_max(peak->current, needed);
}

static void roll_over(wf_peak *peak) {
    *peak = (wf_peak){.earlier = {peak->current, peak->earlier[0]}};
}

static void trim_array(const wf_value_cache *cache, wf_value_array *array, size_t kept,
                       size_t needed) {
    if (array->capacity > 2 * needed) resize_array(cache, array, kept, needed);
}

static void trim_copies(wf_value_cache *cache) {
    const weft_allocator *allocator = &cache->world->allocator;
    wf_id_set_trim(&cache->owners, allocator);
    wf_departures_trim(&cache->departures, allocator);
    WF_SHRINK(allocator, &cache->despawned, cache->despawned.count);
    trim_array(cache, &cache->values, cache->owners.ids.count, cache->owners.ids.count);
}

/* How many to keep room for. A clear has promised to keep what its entities took. */
static size_t needed_of(const wf_value_cache *cache, wf_peak peak) {
    const size_t most = wf_max(peak.current, wf_max(peak.earlier[0], peak.earlier[1]));
    return wf_max(wf_max(most, MIN_KEPT_VALUES), cache->world->catalog.kept_entities);
}

/* The user may point into these arrays for as long as there are changes. */
static void shrink_if_due(wf_value_cache *cache) {
    if (!cache->shrink_due || cache->differences.count) return;
    cache->shrink_due = false;
    const weft_allocator *allocator = &cache->world->allocator;
    const size_t needed = needed_of(cache, cache->differences_peak);
    if (cache->changes.capacity / 4 > needed) {
        WF_SHRINK(allocator, &cache->changes, needed);
        WF_SHRINK(allocator, &cache->differences, 2 * needed);
        trim_array(cache, &cache->previous, 0, needed);
    }
    if (cache->despawned.capacity / 4 > needed_of(cache, cache->copies_peak)) trim_copies(cache);
}

/* The functions of value_cache.h. */

bool wf_value_cache_update(wf_value_cache *cache, wf_stamp mark) {
    WF_ASSERT(wf_phase_of(cache->world) >= WF_SEALED);
    wf_value_cache_drop_changes(cache);
    shrink_if_due(cache);
    if (!prepare(cache)) {
        cache->differences.count = 0;
        return false;
    }
    apply(cache);
    note_need(&cache->differences_peak, cache->differences.count);
    note_need(&cache->copies_peak, cache->owners.ids.count);
    cache->since = wf_before_write_pointers(&cache->world->catalog, mark);
    return true;
}

void wf_value_cache_drop_changes(wf_value_cache *cache) {
    destroy_previous(cache, cache->differences.count, WEFT_CHANGE_ADDED);
    cache->differences.count = cache->changes.count = 0;
}

void wf_value_cache_mark_despawned(wf_value_cache *cache, weft_entity entity) {
    const size_t position = wf_id_set_find(&cache->owners, entity);
    if (position == WF_NOT_FOUND || cache->despawned.items[position]) return;
    cache->despawned.items[position] = true;
    cache->despawned_count++;
}

static bool changes_match_differences(const wf_value_cache *cache) {
    size_t reported = 0;
    for (size_t i = 0; i < cache->differences.count && reported < cache->changes.count; i++) {
        const weft_change *difference = &cache->differences.items[i];
        if (difference->kind != WF_UNTRACKED_CHANGE &&
            compare_changes(difference, &cache->changes.items[reported++]) != 0)
            return false;
    }
    return reported == cache->changes.count;
}

const char *wf_value_cache_validate(const wf_value_cache *cache) {
    const size_t count = cache->owners.ids.count;
    if (!wf_id_set_is_valid(&cache->owners)) return "a tracker's entities cannot be found";
    if (cache->despawned.count != count || cache->values.capacity < count ||
        cache->previous.capacity < cache->differences.count)
        return "a tracker's entities and copies differ in number";
    size_t despawned = 0;
    for (size_t i = 0; i < count; i++)
        despawned += cache->despawned.items[i];
    if (despawned != cache->despawned_count) return "a tracker has miscounted its despawns";
    return changes_match_differences(cache) ? NULL : "a tracker's latest changes are damaged";
}

void wf_value_cache_clear(wf_value_cache *cache) {
    wf_value_cache_drop_changes(cache);
    wf_values_destroy(cache->world, type_of(cache), cache->values.bytes, cache->owners.ids.count);
    wf_id_set_clear(&cache->owners);
    cache->despawned.count = cache->despawned_count = 0;
    cache->since = 0;
}

void wf_value_cache_reclaim(wf_value_cache *cache) {
    roll_over(&cache->differences_peak);
    roll_over(&cache->copies_peak);
    note_need(&cache->copies_peak, cache->owners.ids.count);
    cache->shrink_due = true;
    shrink_if_due(cache);
}

void wf_value_cache_trim(wf_value_cache *cache) {
    const weft_allocator *allocator = &cache->world->allocator;
    /* Previous values with a `destroy` stay, since a trim must not change when that is called. */
    if (!type_of(cache)->destroy) wf_value_cache_drop_changes(cache);
    WF_RELEASE(allocator, &cache->changes);
    WF_SHRINK(allocator, &cache->differences, cache->differences.count);
    trim_array(cache, &cache->previous, cache->differences.count, cache->differences.count);
    trim_copies(cache);
}

void wf_value_cache_release(wf_value_cache *cache) {
    const weft_allocator *allocator = &cache->world->allocator;
    wf_value_cache_clear(cache);
    WF_RELEASE(allocator, &cache->changes);
    WF_RELEASE(allocator, &cache->differences);
    resize_array(cache, &cache->previous, 0, 0);
    wf_id_set_release(&cache->owners, allocator);
    wf_departures_release(&cache->departures, allocator);
    WF_RELEASE(allocator, &cache->despawned);
    resize_array(cache, &cache->values, 0, 0);
    wf_query_release(cache->query);
}
