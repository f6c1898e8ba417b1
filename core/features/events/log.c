#include "core/features/events/events.h"

#include <weft/event.h>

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

/* A reader that lags past the limit of a type loses its own oldest events. */

static size_t limit_of(const wf_event_queue *queue) {
    if (queue->limit) return queue->limit;
    return WEFT_DEFAULT_EVENT_BYTES / (wf_event_type(queue)->size + sizeof(weft_entity));
}

void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count) {
    const bool is_first = count && !port->lost;
    port->lost += count;
    *port->system->events_lost += count;
    if (!is_first) return;
    /* Only the game's own loss makes its run's result wrong. */
    const bool fails_run = wf_is_running(world) && !port->system->presents;
    (fails_run ? wf_report : wf_warn)(
        world, WEFT_ERR_LIMIT,
        "the system \"%s\" has more than %zu events \"%s\" waiting, and loses the oldest; run it "
        "more often, remove it, or call weft_event_set_limit",
        port->system->name, limit_of(port->queue), wf_event_type(port->queue)->name);
}

/* Returns how many it loses. */
static uint64_t skip_to(wf_port *port, uint64_t oldest) {
    size_t expired = 0;
    while (expired < port->held.count && port->held.items[expired] < oldest)
        expired++;
    port->held.count -= expired;
    if (expired)
        memmove(port->held.items, port->held.items + expired, port->held.count * sizeof(uint64_t));
    /* The events that an exclusive system is reading are still in the log, but wait no longer. */
    uint64_t *next = port->open && port->reached > port->cursor ? &port->reached : &port->cursor;
    if (*next >= oldest) return expired;
    const uint64_t hidden =
        port->system->presents ? wf_origins_count_hidden(port->queue, *next, oldest) : 0;
    const uint64_t skipped = oldest - *next - hidden;
    *next = oldest;
    return expired + skipped;
}

/* A restore's copies are the game's, and take none of a presentation's room. */
static uint64_t oldest_for(const wf_port *port, uint64_t oldest) {
    const wf_event_queue *queue = port->queue;
    const uint64_t copies = queue->restored_end - queue->restored;
    if (!port->system->presents || oldest >= queue->restored_end) return oldest;
    return oldest > copies ? oldest - copies : 0;
}

bool wf_event_queue_enforce_limit(weft_world *world, wf_event_queue *queue, uint64_t end) {
    if (WF_LIKELY(end - wf_first_logged(queue) <= limit_of(queue))) return false;
    const uint64_t oldest = end - limit_of(queue);
    const bool playing = world->role == WF_PLAYING;
    if (playing && !world->run.has_begun && queue->unclaimed < oldest) {
        queue->unclaimed_lost += oldest - queue->unclaimed;
        queue->unclaimed = oldest;
    }
    /* A system that has removed itself reads on until it returns, but has no next turn. */
    for (wf_port *port = queue->ports; port; port = port->next)
        if (wf_port_reads(port) && !port->system->removed && (playing || port->system->presents))
            wf_port_count_lost(world, port, skip_to(port, oldest_for(port, oldest)));
    return true;
}
