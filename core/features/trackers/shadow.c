#include "core/features/trackers/shadow.h"

#include "core/base/sort.h"
#include "core/query/query.h"
#include "core/storage/rows.h"
#include "core/types/compare.h"
#include "core/types/values.h"

static const weft_type *type_of(const wf_shadow *shadow) {
    return &shadow->type->own.type;
}

/* NULL for a tag. */
static char *value_on(const wf_shadow *shadow, const wf_shelf *shelf, size_t index) {
    const size_t size = type_of(shadow)->size;
    return size ? shelf->bytes + index * size : NULL;
}

/* Keeps the first `kept` values. */
static bool resize_shelf(const wf_shadow *shadow, wf_shelf *shelf, size_t kept, size_t capacity) {
    const weft_allocator *allocator = &shadow->world->allocator;
    const weft_type *type = type_of(shadow);
    char *bytes = NULL;
    if (capacity && type->size) {
        bytes = wf_alloc(allocator, capacity * type->size, type->align);
        if (!bytes) return false;
        if (kept) memcpy(bytes, shelf->bytes, kept * type->size);
    }
    wf_free(allocator, shelf->bytes, shelf->capacity * type->size);
    *shelf = (wf_shelf){bytes, capacity};
    return true;
}

static bool reserve_shelf(const wf_shadow *shadow, wf_shelf *shelf, size_t kept, size_t needed) {
    return needed <= shelf->capacity || resize_shelf(shadow, shelf, kept, needed + needed / 2);
}

/* Step 1: the differences. */

typedef struct survey {
    size_t rows;  /* That have the type. */
    size_t added; /* Of those. */
    size_t guess; /* Where the next row's copy is likely to lie. */
} survey;

static bool note(wf_shadow *shadow, weft_entity entity, weft_change_kind kind, uint32_t fields) {
    return WF_PUSH(&shadow->world->allocator, &shadow->notes,
                   (weft_change){.entity = entity, .kind = kind, .fields = fields});
}

static uint32_t differing_fields(const wf_shadow *shadow, const void *a, const void *b) {
    uint32_t differing = 0;
    for (uint32_t left = shadow->tracked; left; left &= left - 1) {
        const int index = __builtin_ctz(left);
        if (!wf_field_equal(type_of(shadow), &shadow->fields[index], a, b))
            differing |= UINT32_C(1) << index;
    }
    return differing;
}

static bool note_if_changed(wf_shadow *shadow, weft_entity entity, const void *copy,
                            const void *value) {
    const weft_type *type = type_of(shadow);
    /* The bytes of a deep copy say nothing; those of a plain one settle most rows at once. */
    if (!type->copy && memcmp(copy, value, type->size) == 0) return true;
    const uint32_t fields = differing_fields(shadow, copy, value);
    if (shadow->tracked ? fields != 0 : !wf_values_equal(type, copy, value))
        return note(shadow, entity, WEFT_CHANGE_CHANGED, fields);
    if (type->copy && (!shadow->tracked || wf_values_equal(type, copy, value))) return true;
    return note(shadow, entity, WF_UNTRACKED_CHANGE, 0);
}

static bool survey_row(wf_shadow *shadow, survey *found, wf_place place, const wf_column *column) {
    const weft_entity entity = *wf_id_at(place);
    const wf_id_set *owners = &shadow->owners;
    size_t position = found->guess;
    if (position >= owners->ids.count || owners->ids.items[position] != entity)
        position = wf_id_set_find(owners, entity);
    if (position == WF_NOT_FOUND || shadow->despawned.items[position]) {
        found->added++;
        return note(shadow, entity, WEFT_CHANGE_ADDED, 0);
    }
    found->guess = position + 1;
    const void *copy = value_on(shadow, &shadow->values, position);
    wf_value_buffer room;
    return !copy || note_if_changed(shadow, entity, copy, wf_cell_value(place, column, &room));
}

static bool survey_archetype(wf_shadow *shadow, survey *found, const wf_archetype *archetype) {
    if (!archetype->count) return true;
    found->rows += archetype->count;
    const wf_column *column = wf_column_of(archetype, shadow->type->own.key);
    const size_t granule = wf_granule_rows(archetype);
    for (size_t first = 0; first < archetype->count; first += granule) {
        const size_t count = wf_min(granule, archetype->count - first);
        /* Even a const pointer lets its holder write the memory that a value owns. */
        if (!type_of(shadow)->copy &&
            !wf_changed_since(archetype, column, first, count, shadow->since))
            continue;
        for (size_t row = first; row < first + count; row++)
            if (!survey_row(shadow, found, wf_place_of(archetype, row), column)) return false;
    }
    return true;
}

static bool survey_rows(wf_shadow *shadow, survey *found) {
    weft_query *query = shadow->query;
    /* In a stage a query cannot be refreshed, so there the empty archetypes are passed too. */
    if (wf_phase_of(shadow->world) == WF_SHARED) {
        for (const wf_match *match = query->matches; match; match = match->next_of_query)
            if (!survey_archetype(shadow, found, match->archetype)) return false;
        return true;
    }
    wf_query_refresh(query);
    for (size_t i = 0; i < query->active.count; i++)
        if (!survey_archetype(shadow, found, query->active.items[i]->archetype)) return false;
    return true;
}

static bool note_despawned(wf_shadow *shadow) {
    const bool *const flags = shadow->despawned.items;
    size_t position = 0;
    for (size_t left = shadow->despawned_count; left; left--, position++) {
        const bool *next = memchr(flags + position, true, shadow->despawned.count - position);
        position = (size_t)(next - flags);
        if (!note(shadow, shadow->owners.ids.items[position], WEFT_CHANGE_REMOVED, 0)) return false;
    }
    return true;
}

/* A row that has left shows in no stamp. But the counts tell how many there are to look for. */
static bool note_removed(wf_shadow *shadow, survey found) {
    const size_t count = shadow->owners.ids.count;
    size_t left = count - shadow->despawned_count - (found.rows - found.added);
    for (size_t i = 0; left && i < count; i++) {
        const weft_entity entity = shadow->owners.ids.items[i];
        if (shadow->despawned.items[i] ||
            wf_component_of(shadow->world, entity, shadow->type->own.key))
            continue;
        if (!note(shadow, entity, WEFT_CHANGE_REMOVED, 0)) return false;
        left--;
    }
    return note_despawned(shadow);
}

/* Where an id has come back, its former entity is removed before the new one is added. */
static int compare_notes(const void *a, const void *b) {
    const weft_change *left = a;
    const weft_change *right = b;
    if (left->entity != right->entity) return left->entity < right->entity ? -1 : 1;
    return (int)right->kind - (int)left->kind;
}

/* Step 2: memory and copies. Each new value waits in `former`. */

static bool reserve(wf_shadow *shadow, size_t rows) {
    const weft_allocator *allocator = &shadow->world->allocator;
    const size_t count = shadow->notes.count;
    return WF_RESERVE(allocator, &shadow->notes, 2 * count) && /* To sort. */
           WF_RESERVE(allocator, &shadow->changes, count) &&
           reserve_shelf(shadow, &shadow->former, 0, count) &&
           wf_id_set_reserve(&shadow->owners, allocator, rows) &&
           WF_RESERVE(allocator, &shadow->despawned, rows) &&
           reserve_shelf(shadow, &shadow->values, shadow->owners.ids.count, rows);
}

static bool copy_value(const wf_shadow *shadow, weft_entity entity, void *to) {
    const wf_slot *slot = wf_entity_find(&shadow->world->entities, entity);
    const wf_archetype *archetype = wf_archetype_of(shadow->world, slot);
    wf_value_buffer room;
    const void *value = wf_cell_value(wf_place_of(archetype, slot->row),
                                      wf_column_of(archetype, shadow->type->own.key), &room);
    return wf_value_copy(shadow->world, type_of(shadow), to, value);
}

/* Destroys the values of the first `count` notes, but for one kind, which has none. */
static void destroy_former(const wf_shadow *shadow, size_t count, weft_change_kind empty) {
    if (!type_of(shadow)->destroy) return;
    for (size_t i = 0; i < count; i++)
        if (shadow->notes.items[i].kind != empty)
            wf_value_destroy(shadow->world, type_of(shadow), value_on(shadow, &shadow->former, i));
}

static bool copy_new_values(const wf_shadow *shadow) {
    for (size_t i = 0; i < shadow->notes.count; i++) {
        const weft_change *change = &shadow->notes.items[i];
        void *to = value_on(shadow, &shadow->former, i);
        if (!to || change->kind == WEFT_CHANGE_REMOVED || copy_value(shadow, change->entity, to))
            continue;
        destroy_former(shadow, i, WEFT_CHANGE_REMOVED);
        return false;
    }
    return true;
}

/* Step 3: the commit. */

static void swap_bytes(char *a, char *b, size_t size) {
    char held[WF_CACHE_LINE];
    for (size_t at = 0; at < size; at += sizeof held) {
        const size_t part = wf_min(sizeof held, size - at);
        wf_copy(held, a + at, part);
        wf_copy(a + at, b + at, part);
        wf_copy(b + at, held, part);
    }
}

static void take_out(wf_shadow *shadow, weft_entity entity, char *former) {
    const size_t size = type_of(shadow)->size;
    const size_t position = wf_id_set_find(&shadow->owners, entity);
    const size_t last = shadow->owners.ids.count - 1;
    char *value = value_on(shadow, &shadow->values, position);
    wf_copy(former, value, size);
    if (position != last) wf_copy(value, value_on(shadow, &shadow->values, last), size);
    shadow->despawned.items[position] = shadow->despawned.items[--shadow->despawned.count];
    wf_id_set_remove_at(&shadow->owners, position);
}

/* Exchanges the new value for the former one, and returns where the new one now lies. */
static const void *put_in(wf_shadow *shadow, const weft_change *change, char *waiting) {
    const size_t size = type_of(shadow)->size;
    if (change->kind == WEFT_CHANGE_ADDED) {
        char *value = value_on(shadow, &shadow->values, shadow->owners.ids.count);
        wf_id_set_put(&shadow->owners, change->entity);
        WF_PUT(&shadow->despawned, false);
        wf_copy(value, waiting, size);
        return value;
    }
    char *value =
        value_on(shadow, &shadow->values, wf_id_set_find(&shadow->owners, change->entity));
    swap_bytes(value, waiting, size);
    return value;
}

/* Removals go first, since they move other copies. */
static void commit_removals(wf_shadow *shadow) {
    for (size_t i = 0; i < shadow->notes.count; i++) {
        const weft_change *change = &shadow->notes.items[i];
        if (change->kind == WEFT_CHANGE_REMOVED)
            take_out(shadow, change->entity, value_on(shadow, &shadow->former, i));
    }
    shadow->despawned_count = 0;
}

static void commit(wf_shadow *shadow) {
    commit_removals(shadow);
    for (size_t i = 0; i < shadow->notes.count; i++) {
        weft_change change = shadow->notes.items[i];
        char *former = value_on(shadow, &shadow->former, i);
        if (change.kind != WEFT_CHANGE_REMOVED) change.after = put_in(shadow, &change, former);
        if (change.kind != WEFT_CHANGE_ADDED) change.before = former;
        if (change.kind != WF_UNTRACKED_CHANGE) WF_PUT(&shadow->changes, change);
    }
}

static bool prepare(wf_shadow *shadow) {
    survey found = {0};
    if (!survey_rows(shadow, &found) || !note_removed(shadow, found) ||
        !reserve(shadow, found.rows))
        return false;
    wf_sort(shadow->notes.items, shadow->notes.count, sizeof(weft_change), compare_notes);
    return copy_new_values(shadow);
}

bool wf_shadow_update(wf_shadow *shadow, wf_stamp settled) {
    wf_shadow_forget(shadow);
    if (!prepare(shadow)) {
        shadow->notes.count = 0;
        return false;
    }
    commit(shadow);
    shadow->since = wf_before_write_pointers(&shadow->world->catalog, settled);
    return true;
}

void wf_shadow_forget(wf_shadow *shadow) {
    destroy_former(shadow, shadow->notes.count, WEFT_CHANGE_ADDED);
    shadow->notes.count = shadow->changes.count = 0;
}

void wf_shadow_note_despawn(wf_shadow *shadow, weft_entity entity) {
    const size_t position = wf_id_set_find(&shadow->owners, entity);
    if (position == WF_NOT_FOUND || shadow->despawned.items[position]) return;
    shadow->despawned.items[position] = true;
    shadow->despawned_count++;
}

static bool changes_follow_notes(const wf_shadow *shadow) {
    size_t reported = 0;
    for (size_t i = 0; i < shadow->notes.count && reported < shadow->changes.count; i++) {
        const weft_change *noted = &shadow->notes.items[i];
        if (noted->kind != WF_UNTRACKED_CHANGE &&
            compare_notes(noted, &shadow->changes.items[reported++]) != 0)
            return false;
    }
    return reported == shadow->changes.count;
}

const char *wf_shadow_validate(const wf_shadow *shadow) {
    const size_t count = shadow->owners.ids.count;
    if (!wf_id_set_is_valid(&shadow->owners)) return "a tracker's entities cannot be found";
    if (shadow->despawned.count != count || shadow->values.capacity < count ||
        shadow->former.capacity < shadow->notes.count)
        return "a tracker's entities and copies differ in number";
    size_t despawned = 0;
    for (size_t i = 0; i < count; i++)
        despawned += shadow->despawned.items[i];
    if (despawned != shadow->despawned_count) return "a tracker has miscounted its despawns";
    return changes_follow_notes(shadow) ? NULL : "a tracker's latest changes are damaged";
}

void wf_shadow_empty(wf_shadow *shadow) {
    wf_shadow_forget(shadow);
    wf_values_destroy(shadow->world, type_of(shadow), shadow->values.bytes,
                      shadow->owners.ids.count);
    wf_id_set_clear(&shadow->owners);
    shadow->despawned.count = shadow->despawned_count = 0;
    shadow->since = 0;
}

static void trim_shelf(const wf_shadow *shadow, wf_shelf *shelf, size_t count) {
    if (shelf->capacity > 2 * count) resize_shelf(shadow, shelf, count, count);
}

void wf_shadow_trim(wf_shadow *shadow) {
    const weft_allocator *allocator = &shadow->world->allocator;
    /* Former values stay, if their end could be seen: a trim must not move it. */
    if (!type_of(shadow)->destroy) wf_shadow_forget(shadow);
    WF_RELEASE(allocator, &shadow->changes);
    WF_SHRINK(allocator, &shadow->notes, shadow->notes.count);
    trim_shelf(shadow, &shadow->former, shadow->notes.count);
    wf_id_set_trim(&shadow->owners, allocator);
    WF_SHRINK(allocator, &shadow->despawned, shadow->despawned.count);
    trim_shelf(shadow, &shadow->values, shadow->owners.ids.count);
}

void wf_shadow_release(wf_shadow *shadow) {
    const weft_allocator *allocator = &shadow->world->allocator;
    wf_shadow_empty(shadow);
    WF_RELEASE(allocator, &shadow->changes);
    WF_RELEASE(allocator, &shadow->notes);
    resize_shelf(shadow, &shadow->former, 0, 0);
    wf_id_set_release(&shadow->owners, allocator);
    WF_RELEASE(allocator, &shadow->despawned);
    resize_shelf(shadow, &shadow->values, 0, 0);
    wf_query_release(shadow->query);
}
