/* A reader that lags past the limit of a type loses its own oldest events. */
#include "core/events/queues.h"

#include <weft/event.h>

static size_t limit_of(const wf_event_queue *queue) {
    if (queue->limit) return queue->limit;
    return WEFT_DEFAULT_EVENT_BYTES / (wf_event_type(queue)->size + sizeof(weft_entity));
}

void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count) {
    const bool is_first = count && !port->lost;
    port->lost += count;
    *port->actor->events_lost += count;
    if (!is_first) return;
    /* Only the game's own loss makes its run's result wrong. */
    const bool fails_run = wf_is_running(world) && !port->actor->presents;
    (fails_run ? wf_report : wf_warn)(
        world, WEFT_ERR_LIMIT,
        "the system \"%s\" has more than %zu events \"%s\" waiting, and loses the oldest; run it "
        "more often, remove it, or call weft_event_set_limit",
        port->actor->name, limit_of(port->queue), wf_event_type(port->queue)->name);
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
        port->actor->presents ? wf_origins_count_hidden(port->queue, *next, oldest) : 0;
    const uint64_t skipped = oldest - *next - hidden;
    *next = oldest;
    return expired + skipped;
}

/* A restore's copies are the game's, and take none of a presentation's room. */
static uint64_t oldest_for(const wf_port *port, uint64_t oldest) {
    const wf_event_queue *queue = port->queue;
    const uint64_t copies = queue->restored_end - queue->restored;
    if (!port->actor->presents || oldest >= queue->restored_end) return oldest;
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
        if (wf_port_reads(port) && !port->actor->removed && (playing || port->actor->presents))
            wf_port_count_lost(world, port, skip_to(port, oldest_for(port, oldest)));
    return true;
}
