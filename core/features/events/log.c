/*
 * A queue's log: the buffer that holds it, and the three ways in which events leave it. A sweep
 * removes those that all readers have had, the limit drops those that wait too long, and a restore
 * compacts it.
 */
#include "core/features/events/events.h"
#include "core/types/values.h"

#include <weft/event.h>

#include <string.h>

/* Event buffers. */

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
    wf_event_span *stored = &buffer->events;
    WF_ASSERT((size_t)(stored->to - front_of(buffer, type).to) + stored->count + events.count <=
              buffer->capacity);
    memcpy(stored->to + stored->count, events.to, events.count * sizeof(weft_entity));
    memcpy(stored->values + stored->count * type->size, events.values, events.count * type->size);
    stored->count += events.count;
}

static bool reallocate(wf_event_buffer *buffer, const weft_allocator *allocator,
                       const weft_type *type, size_t capacity) {
    if (capacity > SIZE_MAX / 2 / (type->size + sizeof(weft_entity))) return false;
    wf_event_buffer moved = {.capacity = capacity};
    moved.memory =
        wf_alloc(allocator, memory_size(type, capacity), wf_max(type->align, WF_CACHE_LINE));
    if (!moved.memory) return false;
    moved.events = front_of(&moved, type);
    wf_event_buffer_append(&moved, type, buffer->events);
    wf_event_buffer_release(buffer, allocator, type);
    *buffer = moved;
    return true;
}

bool wf_event_buffer_reserve(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type, size_t extra) {
    const wf_event_span stored = buffer->events;
    const size_t needed = stored.count + extra;
    const size_t dropped = buffer->memory ? (size_t)(stored.to - front_of(buffer, type).to) : 0;
    if (dropped + needed <= buffer->capacity) return true;
    /* Sliding to the front only when it moves no more events than were dropped keeps the amortized
     * cost constant. */
    if (needed > buffer->capacity || dropped < stored.count)
        return reallocate(buffer, allocator, type, wf_max(needed, buffer->capacity) * 3 / 2);
    buffer->events = front_of(buffer, type);
    wf_event_buffer_append(buffer, type, stored);
    return true;
}

void wf_event_buffer_drop(wf_event_buffer *buffer, const weft_type *type, size_t count) {
    WF_ASSERT(count <= buffer->events.count);
    if (!count) return;
    buffer->events = count == buffer->events.count
                         ? front_of(buffer, type)
                         : wf_event_span_after(buffer->events, count, type->size);
}

void wf_event_buffer_trim(wf_event_buffer *buffer, const weft_allocator *allocator,
                          const weft_type *type) {
    if (!buffer->events.count)
        wf_event_buffer_release(buffer, allocator, type);
    else if (buffer->events.count < buffer->capacity / 2)
        (void)reallocate(buffer, allocator, type, buffer->events.count);
}

void wf_event_buffer_release(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type) {
    wf_free(allocator, buffer->memory, memory_size(type, buffer->capacity));
    *buffer = (wf_event_buffer){0};
}

/* Sweeping. */

uint64_t wf_event_queue_first_needed(const weft_world *world, const wf_event_queue *queue,
                                     uint64_t end) {
    uint64_t first = world->run.has_begun || queue->unclaimed > end ? end : queue->unclaimed;
    for (const wf_port *port = queue->ports; port; port = port->next)
        if (wf_port_reads(port) && wf_first_needed(port) < first) first = wf_first_needed(port);
    return first;
}

void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue) {
    /* An empty log spares the walk over the ports. */
    const uint64_t needed = queue->log.events.count
                                ? wf_event_queue_first_needed(world, queue, queue->end)
                                : queue->end;
    const size_t done = (size_t)(needed - wf_first_logged(queue));
    wf_values_destroy(world, wf_event_type(queue), queue->log.events.values, done);
    wf_event_buffer_drop(&queue->log, wf_event_type(queue), done);
    wf_origins_expire(queue);
}

/* The limit. */

static size_t limit_of(const wf_event_queue *queue) {
    if (queue->limit) return queue->limit;
    return WEFT_DEFAULT_EVENT_BYTES / (wf_event_type(queue)->size + sizeof(weft_entity));
}

void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count) {
    const bool is_first = count && !port->lost;
    port->lost += count;
    *port->system->events_lost += count;
    if (!is_first) return;
    /* Only a loss in the game makes the run's result wrong. A presentation gets a warning. */
    const bool fails_run = wf_is_running(world) && !port->system->presents;
    (fails_run ? wf_report : wf_warn)(
        world, WEFT_ERR_LIMIT,
        "the system \"%s\" has more than %zu events \"%s\" waiting, and loses the oldest; run it "
        "more often, remove it, or call weft_event_set_limit",
        port->system->name, limit_of(port->queue), wf_event_type(port->queue)->name);
}

/* Moves the port on to event number `oldest`. Returns how many events it loses. */
static uint64_t skip_to(wf_port *port, uint64_t oldest) {
    size_t expired = 0;
    while (expired < port->postponed.count && port->postponed.items[expired] < oldest)
        expired++;
    port->postponed.count -= expired;
    if (expired)
        memmove(port->postponed.items, port->postponed.items + expired,
                port->postponed.count * sizeof(uint64_t));
    /* The events that an exclusive system is reading are still in the log, but count
     * as received. */
    uint64_t *next =
        port->open && port->next_cursor > port->cursor ? &port->next_cursor : &port->cursor;
    if (*next >= oldest) return expired;
    const uint64_t hidden =
        port->system->presents ? wf_origins_count_hidden(port->queue, *next, oldest) : 0;
    const uint64_t skipped = oldest - *next - hidden;
    *next = oldest;
    return expired + skipped;
}

/* Events that a restore brought back are for the game, and do not count towards a presentation's
 * limit. */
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
    /* A system that has removed itself may read until it returns, but never runs again, so it loses
     * nothing. */
    for (wf_port *port = queue->ports; port; port = port->next)
        if (wf_port_reads(port) && !port->system->removed && (playing || port->system->presents))
            wf_port_count_lost(world, port, skip_to(port, oldest_for(port, oldest)));
    return true;
}

/* Compaction. */

static void renumber(uint64_t *number, uint64_t first, uint64_t end) {
    if (*number > first) *number = *number < end ? first : *number - (end - first);
}

/* Destroys the events from `first` up to `end`, which no reader needs, and closes the gap. */
static void remove_from_log(weft_world *world, wf_event_queue *queue, uint64_t first,
                            uint64_t end) {
    const weft_type *type = wf_event_type(queue);
    const wf_event_span cut = wf_logged_from(queue, first);
    const wf_event_span rest = wf_logged_from(queue, end);
    wf_values_destroy(world, type, cut.values, (size_t)(end - first));
    if (cut.count && rest.count) {
        memmove(cut.to, rest.to, rest.count * sizeof *rest.to);
        memmove(cut.values, rest.values, rest.count * type->size);
    }
    queue->log.events.count -= (size_t)(end - first);
    queue->end -= end - first;
    for (wf_port *port = queue->ports; port; port = port->next) {
        renumber(&port->cursor, first, end);
        for (size_t i = 0; i < port->postponed.count; i++)
            renumber(&port->postponed.items[i], first, end);
    }
}

void wf_event_queue_compact(weft_world *world, wf_event_queue *queue, uint64_t from) {
    wf_event_origins *origins = &queue->origins;
    if (!queue->presenters) {
        remove_from_log(world, queue, wf_first_logged(queue), queue->end);
        origins->all.count = origins->expired = 0;
        return;
    }
    size_t kept = origins->all.count;
    while (kept > origins->expired && origins->all.items[kept - 1].first >= from)
        kept--;
    uint64_t removed = 0;
    for (size_t i = kept; i < origins->all.count; i++) {
        wf_event_origin origin = origins->all.items[i];
        if (origin.first < wf_first_logged(queue) + removed)
            origin.first = wf_first_logged(queue) + removed;
        origin.first -= removed;
        const uint64_t end =
            i + 1 < origins->all.count ? origins->all.items[i + 1].first - removed : queue->end;
        if (origin.hidden) {
            remove_from_log(world, queue, origin.first, end);
            removed += end - origin.first;
        } else {
            origins->all.items[kept++] = origin;
        }
    }
    origins->all.count = kept;
}
