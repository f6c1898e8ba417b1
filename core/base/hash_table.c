#include "core/base/hash_table.h"

#include "core/base/hash.h"

enum { SMALLEST_INDEX = 16 };

static size_t capacity_for(size_t count) {
    size_t capacity = SMALLEST_INDEX;
    while (capacity < count * 2)
        capacity *= 2;
    return capacity;
}

static bool rebuild(wf_hash_table *index, const weft_allocator *allocator, size_t capacity) {
    wf_hash_table fresh = {wf_alloc_zeroed(allocator, capacity * sizeof(wf_hash_entry)), capacity,
                           0};
    if (!fresh.entries) return false;
    for (size_t i = 0; i < index->capacity; i++) {
        const wf_hash_entry entry = index->entries[i];
        if (entry.object) wf_hash_table_insert(&fresh, entry.hash, entry.object);
    }
    wf_hash_table_release(index, allocator);
    *index = fresh;
    return true;
}

bool wf_hash_table_reserve(wf_hash_table *index, const weft_allocator *allocator) {
    const size_t needed = index->count + 1;
    return needed * 2 <= index->capacity || rebuild(index, allocator, capacity_for(needed));
}

void wf_hash_table_insert(wf_hash_table *index, uint64_t hash, void *object) {
    const size_t mask = index->capacity - 1;
    size_t place = hash & mask;
    while (index->entries[place].object)
        place = (place + 1) & mask;
    index->entries[place] = (wf_hash_entry){hash, object};
    index->count++;
}

void wf_hash_table_remove(wf_hash_table *index, uint64_t hash, const void *object) {
    const size_t mask = index->capacity - 1;
    size_t gap = hash & mask;
    while (index->entries[gap].object != object)
        gap = (gap + 1) & mask;
    /* A search stops at a gap, so later entries that passed this place move back into it. */
    for (size_t next = (gap + 1) & mask; index->entries[next].object; next = (next + 1) & mask) {
        if (((next - index->entries[next].hash) & mask) < ((next - gap) & mask)) continue;
        index->entries[gap] = index->entries[next];
        gap = next;
    }
    index->entries[gap] = (wf_hash_entry){0};
    index->count--;
}

void wf_hash_table_trim(wf_hash_table *index, const weft_allocator *allocator) {
    const size_t capacity = capacity_for(index->count);
    if (capacity < index->capacity) rebuild(index, allocator, capacity);
}

void wf_hash_table_release(wf_hash_table *index, const weft_allocator *allocator) {
    wf_free(allocator, index->entries, index->capacity * sizeof(wf_hash_entry));
    *index = (wf_hash_table){0};
}

enum { FEWEST_SLOTS = 8 };

static size_t wrap(const wf_id_set *set, size_t slot) {
    return slot & (set->slot_count - 1);
}

/* Mixed, since lanes and providers give ids in strides that would crowd a few slots. */
static size_t home_of(const wf_id_set *set, weft_entity id) {
    return wrap(set, (size_t)wf_mix(0, id));
}

static weft_entity id_in(const wf_id_set *set, size_t slot) {
    return set->ids.items[set->slots[slot] - 1];
}

/* The slot that has the id, or else the empty one where it would go. */
static size_t slot_for(const wf_id_set *set, weft_entity id) {
    size_t slot = home_of(set, id);
    while (set->slots[slot] && id_in(set, slot) != id)
        slot = wrap(set, slot + 1);
    return slot;
}

size_t wf_id_set_find(const wf_id_set *set, weft_entity id) {
    const uint32_t entry = set->ids.count ? set->slots[slot_for(set, id)] : 0;
    return entry ? entry - 1 : WF_NOT_FOUND;
}

static void enter(wf_id_set *set, size_t position) {
    size_t slot = home_of(set, set->ids.items[position]);
    while (set->slots[slot])
        slot = wrap(set, slot + 1);
    set->slots[slot] = (uint32_t)position + 1;
}

static size_t slots_needed(size_t count) {
    size_t slots = FEWEST_SLOTS;
    while (slots < 2 * count)
        slots *= 2;
    return slots;
}

static bool rebuild_set(wf_id_set *set, const weft_allocator *allocator, size_t slot_count) {
    uint32_t *slots = wf_alloc_zeroed(allocator, slot_count * sizeof *slots);
    if (!slots) return false;
    wf_free(allocator, set->slots, set->slot_count * sizeof *slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t i = 0; i < set->ids.count; i++)
        enter(set, i);
    return true;
}

bool wf_id_set_reserve(wf_id_set *set, const weft_allocator *allocator, size_t count) {
    /* The array goes last, so that a failure leaves pointers into it good. */
    return (2 * count <= set->slot_count || rebuild_set(set, allocator, slots_needed(count))) &&
           WF_RESERVE(allocator, &set->ids, count);
}

void wf_id_set_put(wf_id_set *set, weft_entity id) {
    WF_PUT(&set->ids, id);
    enter(set, set->ids.count - 1);
}

/* Moves up each later entry whose search would otherwise end at the gap. */
static void vacate(wf_id_set *set, size_t gap) {
    for (size_t slot = wrap(set, gap + 1); set->slots[slot]; slot = wrap(set, slot + 1)) {
        if (wrap(set, slot - home_of(set, id_in(set, slot))) < wrap(set, slot - gap)) continue;
        set->slots[gap] = set->slots[slot];
        gap = slot;
    }
    set->slots[gap] = 0;
}

void wf_id_set_remove_at(wf_id_set *set, size_t position) {
    vacate(set, slot_for(set, set->ids.items[position]));
    const weft_entity last = set->ids.items[--set->ids.count];
    if (position == set->ids.count) return;
    set->slots[slot_for(set, last)] = (uint32_t)position + 1;
    set->ids.items[position] = last;
}

void wf_id_set_clear(wf_id_set *set) {
    /* Each run of taken slots begins at some id's home, and is wiped from there to its end. */
    for (size_t i = 0; i < set->ids.count; i++)
        for (size_t slot = home_of(set, set->ids.items[i]); set->slots[slot];
             slot = wrap(set, slot + 1))
            set->slots[slot] = 0;
    set->ids.count = 0;
}

bool wf_id_set_is_valid(const wf_id_set *set) {
    size_t taken = 0;
    for (size_t slot = 0; slot < set->slot_count; slot++) {
        if (set->slots[slot] > set->ids.count) return false;
        taken += set->slots[slot] != 0;
    }
    if (taken != set->ids.count || 2 * taken > set->slot_count) return false;
    for (size_t i = 0; i < set->ids.count; i++)
        if (wf_id_set_find(set, set->ids.items[i]) != i) return false;
    return true;
}

void wf_id_set_trim(wf_id_set *set, const weft_allocator *allocator) {
    const size_t count = set->ids.count;
    if (!count) {
        wf_id_set_release(set, allocator);
        return;
    }
    WF_SHRINK(allocator, &set->ids, count);
    if (slots_needed(count) < set->slot_count) rebuild_set(set, allocator, slots_needed(count));
}

void wf_id_set_release(wf_id_set *set, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &set->ids);
    wf_free(allocator, set->slots, set->slot_count * sizeof *set->slots);
    *set = (wf_id_set){0};
}
