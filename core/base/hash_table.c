#include "core/base/hash_table.h"

#include "core/base/hash.h"

enum { MIN_CAPACITY = 16 };

static size_t capacity_for(size_t count) {
    size_t capacity = MIN_CAPACITY;
    while (capacity < count * 2)
        capacity *= 2;
    return capacity;
}

static bool rebuild(wf_hash_table *table, const weft_allocator *allocator, size_t capacity) {
    wf_hash_table fresh = {wf_alloc_zeroed(allocator, capacity * sizeof(wf_hash_entry)), capacity,
                           0};
    if (!fresh.entries) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const wf_hash_entry entry = table->entries[i];
        if (entry.object) wf_hash_table_insert(&fresh, entry.hash, entry.object);
    }
    wf_hash_table_release(table, allocator);
    *table = fresh;
    return true;
}

bool wf_hash_table_reserve(wf_hash_table *table, const weft_allocator *allocator) {
    const size_t needed = table->count + 1;
    return needed * 2 <= table->capacity || rebuild(table, allocator, capacity_for(needed));
}

void wf_hash_table_insert(wf_hash_table *table, uint64_t hash, void *object) {
    WF_ASSERT(object && 2 * (table->count + 1) <= table->capacity);
    const size_t mask = table->capacity - 1;
    size_t slot = hash & mask;
    while (table->entries[slot].object)
        slot = (slot + 1) & mask;
    table->entries[slot] = (wf_hash_entry){hash, object};
    table->count++;
}

void wf_hash_table_remove(wf_hash_table *table, uint64_t hash, const void *object) {
    const size_t mask = table->capacity - 1;
    size_t hole = hash & mask;
    while (table->entries[hole].object != object)
        hole = (hole + 1) & mask;
    /* A search stops at a hole, so later entries that probed past this slot move back into it. */
    for (size_t next = (hole + 1) & mask; table->entries[next].object; next = (next + 1) & mask) {
        if (((next - table->entries[next].hash) & mask) < ((next - hole) & mask)) continue;
        table->entries[hole] = table->entries[next];
        hole = next;
    }
    table->entries[hole] = (wf_hash_entry){0};
    table->count--;
}

void wf_hash_table_trim(wf_hash_table *table, const weft_allocator *allocator) {
    const size_t capacity = capacity_for(table->count);
    if (capacity < table->capacity) rebuild(table, allocator, capacity);
}

void wf_hash_table_release(wf_hash_table *table, const weft_allocator *allocator) {
    wf_free(allocator, table->entries, table->capacity * sizeof(wf_hash_entry));
    *table = (wf_hash_table){0};
}

enum { MIN_SET_SLOTS = 8 };

static size_t wrap(const wf_id_set *set, size_t slot) {
    return slot & (set->slot_count - 1);
}

/* Mixed, since lanes and providers give ids in strides that would crowd a few slots. */
static size_t home_slot(const wf_id_set *set, weft_entity id) {
    return wrap(set, (size_t)wf_mix(0, id));
}

static weft_entity id_in(const wf_id_set *set, size_t slot) {
    return set->ids.items[set->slots[slot] - 1];
}

/* The slot that has the id, or else the empty one where it would go. */
static size_t slot_for(const wf_id_set *set, weft_entity id) {
    size_t slot = home_slot(set, id);
    while (set->slots[slot] && id_in(set, slot) != id)
        slot = wrap(set, slot + 1);
    return slot;
}

size_t wf_id_set_find(const wf_id_set *set, weft_entity id) {
    const uint32_t entry = set->ids.count ? set->slots[slot_for(set, id)] : 0;
    return entry ? entry - 1 : WF_NOT_FOUND;
}

static void insert_slot(wf_id_set *set, size_t position) {
    size_t slot = home_slot(set, set->ids.items[position]);
    while (set->slots[slot])
        slot = wrap(set, slot + 1);
    set->slots[slot] = (uint32_t)position + 1;
}

static size_t slots_needed(size_t count) {
    size_t slots = MIN_SET_SLOTS;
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
        insert_slot(set, i);
    return true;
}

bool wf_id_set_reserve(wf_id_set *set, const weft_allocator *allocator, size_t count) {
    /* The array grows last, so that pointers into it stay valid after a failure. */
    return (2 * count <= set->slot_count || rebuild_set(set, allocator, slots_needed(count))) &&
           WF_RESERVE(allocator, &set->ids, count);
}

void wf_id_set_put(wf_id_set *set, weft_entity id) {
    WF_ASSERT(2 * (set->ids.count + 1) <= set->slot_count);
    WF_ASSERT(!wf_id_set_has(set, id));
    WF_PUT(&set->ids, id);
    insert_slot(set, set->ids.count - 1);
}

/* Moves back each later entry whose search would otherwise stop at the hole. */
static void clear_slot(wf_id_set *set, size_t hole) {
    for (size_t slot = wrap(set, hole + 1); set->slots[slot]; slot = wrap(set, slot + 1)) {
        if (wrap(set, slot - home_slot(set, id_in(set, slot))) < wrap(set, slot - hole)) continue;
        set->slots[hole] = set->slots[slot];
        hole = slot;
    }
    set->slots[hole] = 0;
}

void wf_id_set_remove_at(wf_id_set *set, size_t position) {
    WF_ASSERT(position < set->ids.count);
    clear_slot(set, slot_for(set, set->ids.items[position]));
    const weft_entity last = set->ids.items[--set->ids.count];
    if (position == set->ids.count) return;
    set->slots[slot_for(set, last)] = (uint32_t)position + 1;
    set->ids.items[position] = last;
}

void wf_id_set_clear(wf_id_set *set) {
    /* Each run of used slots begins at some id's home slot, so clear from there to its end. */
    for (size_t i = 0; i < set->ids.count; i++)
        for (size_t slot = home_slot(set, set->ids.items[i]); set->slots[slot];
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
