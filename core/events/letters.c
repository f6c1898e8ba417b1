#include "core/events/letters.h"

/* The values come first, since they may need the larger alignment. */
static size_t values_size(const weft_type *type, size_t capacity) {
    return wf_round_up(capacity * type->size, sizeof(weft_entity));
}

static size_t memory_size(const weft_type *type, size_t capacity) {
    return values_size(type, capacity) + capacity * sizeof(weft_entity);
}

static wf_letters front_of(const wf_tray *tray, const weft_type *type) {
    char *to = tray->memory + values_size(type, tray->capacity);
    return (wf_letters){(weft_entity *)(void *)to, tray->memory, 0};
}

void wf_tray_append(wf_tray *tray, const weft_type *type, wf_letters letters) {
    if (!letters.count) return;
    wf_letters *held = &tray->held;
    memcpy(held->to + held->count, letters.to, letters.count * sizeof(weft_entity));
    memcpy(held->values + held->count * type->size, letters.values, letters.count * type->size);
    held->count += letters.count;
}

static bool move_out(wf_tray *tray, const weft_allocator *allocator, const weft_type *type,
                     size_t capacity) {
    if (capacity > SIZE_MAX / 2 / (type->size + sizeof(weft_entity))) return false;
    wf_tray moved = {.capacity = capacity};
    moved.memory =
        wf_alloc(allocator, memory_size(type, capacity), wf_max(type->align, WF_CACHE_LINE));
    if (!moved.memory) return false;
    moved.held = front_of(&moved, type);
    wf_tray_append(&moved, type, tray->held);
    wf_tray_release(tray, allocator, type);
    *tray = moved;
    return true;
}

bool wf_tray_reserve(wf_tray *tray, const weft_allocator *allocator, const weft_type *type,
                     size_t extra) {
    const wf_letters held = tray->held;
    const size_t needed = held.count + extra;
    const size_t dropped = tray->memory ? (size_t)(held.to - front_of(tray, type).to) : 0;
    if (dropped + needed <= tray->capacity) return true;
    /* To slide no more than has been dropped keeps the cost for each event constant. */
    if (needed > tray->capacity || dropped < held.count)
        return move_out(tray, allocator, type, wf_max(needed, tray->capacity) * 3 / 2);
    tray->held = front_of(tray, type);
    wf_tray_append(tray, type, held);
    return true;
}

void wf_tray_drop(wf_tray *tray, const weft_type *type, size_t count) {
    if (!count) return;
    tray->held = count == tray->held.count ? front_of(tray, type)
                                           : wf_letters_after(tray->held, count, type->size);
}

void wf_tray_trim(wf_tray *tray, const weft_allocator *allocator, const weft_type *type) {
    if (!tray->held.count)
        wf_tray_release(tray, allocator, type);
    else if (tray->held.count < tray->capacity / 2)
        (void)move_out(tray, allocator, type, tray->held.count);
}

void wf_tray_release(wf_tray *tray, const weft_allocator *allocator, const weft_type *type) {
    wf_free(allocator, tray->memory, memory_size(type, tray->capacity));
    *tray = (wf_tray){0};
}
