#include "core/events/buffer.h"

/* The values come first, since they may need the larger alignment. */
static size_t values_size(const weft_type *type, size_t capacity) {
    return wf_round_up(capacity * type->size, sizeof(weft_entity));
}

static size_t memory_size(const weft_type *type, size_t capacity) {
    return values_size(type, capacity) + capacity * sizeof(weft_entity);
}

static wf_event_span front_of(const wf_event_buffer *buffer, const weft_type *type) {
    char *to = buffer->memory + values_size(type, buffer->capacity);
    return (wf_event_span){(weft_entity *)(void *)to, buffer->memory, 0};
}

void wf_event_buffer_append(wf_event_buffer *buffer, const weft_type *type, wf_event_span events) {
    if (!events.count) return;
    wf_event_span *held = &buffer->held;
    memcpy(held->to + held->count, events.to, events.count * sizeof(weft_entity));
    memcpy(held->values + held->count * type->size, events.values, events.count * type->size);
    held->count += events.count;
}

static bool move_out(wf_event_buffer *buffer, const weft_allocator *allocator,
                     const weft_type *type, size_t capacity) {
    if (capacity > SIZE_MAX / 2 / (type->size + sizeof(weft_entity))) return false;
    wf_event_buffer moved = {.capacity = capacity};
    moved.memory =
        wf_alloc(allocator, memory_size(type, capacity), wf_max(type->align, WF_CACHE_LINE));
    if (!moved.memory) return false;
    moved.held = front_of(&moved, type);
    wf_event_buffer_append(&moved, type, buffer->held);
    wf_event_buffer_release(buffer, allocator, type);
    *buffer = moved;
    return true;
}

bool wf_event_buffer_reserve(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type, size_t extra) {
    const wf_event_span held = buffer->held;
    const size_t needed = held.count + extra;
    const size_t dropped = buffer->memory ? (size_t)(held.to - front_of(buffer, type).to) : 0;
    if (dropped + needed <= buffer->capacity) return true;
    /* To slide no more than has been dropped keeps the cost for each event constant. */
    if (needed > buffer->capacity || dropped < held.count)
        return move_out(buffer, allocator, type, wf_max(needed, buffer->capacity) * 3 / 2);
    buffer->held = front_of(buffer, type);
    wf_event_buffer_append(buffer, type, held);
    return true;
}

void wf_event_buffer_drop(wf_event_buffer *buffer, const weft_type *type, size_t count) {
    if (!count) return;
    buffer->held = count == buffer->held.count
                       ? front_of(buffer, type)
                       : wf_event_span_after(buffer->held, count, type->size);
}

void wf_event_buffer_trim(wf_event_buffer *buffer, const weft_allocator *allocator,
                          const weft_type *type) {
    if (!buffer->held.count)
        wf_event_buffer_release(buffer, allocator, type);
    else if (buffer->held.count < buffer->capacity / 2)
        (void)move_out(buffer, allocator, type, buffer->held.count);
}

void wf_event_buffer_release(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type) {
    wf_free(allocator, buffer->memory, memory_size(type, buffer->capacity));
    *buffer = (wf_event_buffer){0};
}
