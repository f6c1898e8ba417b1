#include "core/base/index.h"

enum { SMALLEST_INDEX = 16 };

static size_t capacity_for(size_t count) {
    size_t capacity = SMALLEST_INDEX;
    while (capacity < count * 2)
        capacity *= 2;
    return capacity;
}

static bool rebuild(wf_index *index, const weft_allocator *allocator, size_t capacity) {
    wf_index fresh = {wf_alloc_zeroed(allocator, capacity * sizeof(wf_index_entry)), capacity, 0};
    if (!fresh.entries) return false;
    for (size_t i = 0; i < index->capacity; i++) {
        const wf_index_entry entry = index->entries[i];
        if (entry.object) wf_index_insert(&fresh, entry.hash, entry.object);
    }
    wf_index_release(index, allocator);
    *index = fresh;
    return true;
}

bool wf_index_reserve(wf_index *index, const weft_allocator *allocator) {
    const size_t needed = index->count + 1;
    return needed * 2 <= index->capacity || rebuild(index, allocator, capacity_for(needed));
}

void wf_index_insert(wf_index *index, uint64_t hash, void *object) {
    const size_t mask = index->capacity - 1;
    size_t place = hash & mask;
    while (index->entries[place].object)
        place = (place + 1) & mask;
    index->entries[place] = (wf_index_entry){hash, object};
    index->count++;
}

void wf_index_remove(wf_index *index, uint64_t hash, const void *object) {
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
    index->entries[gap] = (wf_index_entry){0};
    index->count--;
}

void wf_index_trim(wf_index *index, const weft_allocator *allocator) {
    const size_t capacity = capacity_for(index->count);
    if (capacity < index->capacity) rebuild(index, allocator, capacity);
}

void wf_index_release(wf_index *index, const weft_allocator *allocator) {
    wf_free(allocator, index->entries, index->capacity * sizeof(wf_index_entry));
    *index = (wf_index){0};
}
