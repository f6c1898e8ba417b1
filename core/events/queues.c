/* How queues and ports begin and end. */
#include "core/events/queues.h"
#include "core/baseline.h"
#include "core/types/values.h"

#include <weft/event.h>

size_t wf_event_queue_limit(const wf_event_queue *queue) {
    if (queue->limit) return queue->limit;
    return WEFT_DEFAULT_EVENT_BYTES / (wf_event_type(queue)->size + sizeof(weft_entity));
}

const wf_port *wf_slowest_reader(const wf_event_queue *queue) {
    const wf_port *slowest = NULL;
    for (const wf_port *port = queue->ports; port; port = port->next)
        if (wf_port_reads(port) && (!slowest || port->cursor < slowest->cursor)) slowest = port;
    return slowest;
}

void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue) {
    const wf_port *slowest = wf_slowest_reader(queue);
    wf_event_span done = queue->log.held;
    if (slowest && slowest->cursor < queue->end) done.count -= queue->end - slowest->cursor;
    wf_values_destroy(world, wf_event_type(queue), done.values, done.count);
    wf_event_buffer_drop(&queue->log, wf_event_type(queue), done.count);
}

static void release_port_buffers(wf_port *port, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &port->chains);
    wf_event_buffer_release(&port->copy, allocator, wf_event_type(port->queue));
    wf_inbox_release(&port->inbox, allocator);
}

static void trim_queue(wf_event_queue *queue, const weft_allocator *allocator) {
    wf_event_buffer_trim(&queue->log, allocator, wf_event_type(queue));
    WF_RELEASE(allocator, &queue->pens);
    wf_pages_release(&queue->pages, allocator);
}

static void drop_if_unused(weft_world *world, wf_event_queue *queue) {
    if (queue->ports || queue->limit) return;
    wf_event_queue **link = &world->events->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    queue->type->event_queue = NULL;
    trim_queue(queue, &world->allocator);
    wf_free(&world->allocator, queue, sizeof *queue);
}

static void trim(wf_attachment *attachment) {
    const wf_events *events = (wf_events *)attachment;
    const weft_allocator *allocator = &events->world->allocator;
    for (wf_event_queue *queue = events->queues; queue; queue = queue->next) {
        trim_queue(queue, allocator);
        /* An open port is that of the exclusive system which is trimming. */
        for (wf_port *port = queue->ports; port; port = port->next)
            if (!port->open) release_port_buffers(port, allocator);
    }
}

void wf_event_queue_empty(weft_world *world, wf_event_queue *queue) {
    for (wf_port *port = queue->ports; port; port = port->next) {
        port->cursor = queue->end;
        port->shown = (wf_event_span){0};
        port->inbox.shard_count = 0;
    }
    wf_event_queue_sweep(world, queue);
}

/* By name, so that the order of `destroy` callbacks owes nothing to the order of meeting. */
static wf_event_queue **place_for(wf_events *events, const wf_type *type) {
    wf_event_queue **link = &events->queues;
    while (*link && strcmp(wf_type_name((*link)->type), wf_type_name(type)) < 0)
        link = &(*link)->next;
    return link;
}

static void clear(wf_attachment *attachment, unsigned what) {
    wf_events *events = (wf_events *)attachment;
    if (!(what & (WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING))) return;
    for (wf_event_queue *queue = events->queues; queue; queue = queue->next)
        wf_event_queue_empty(events->world, queue);
}

/* The schedules have gone, and all ports and events with them. */
static void destroy(wf_attachment *attachment) {
    wf_events *events = (wf_events *)attachment;
    weft_world *world = events->world;
    while (events->queues) {
        events->queues->limit = 0;
        drop_if_unused(world, events->queues);
    }
    wf_detach(attachment);
    wf_free(&world->allocator, events, sizeof *events);
    world->events = NULL;
}

static wf_events *events_of(weft_world *world) {
    if (world->events) return world->events;
    wf_events *events = wf_alloc_zeroed(&world->allocator, sizeof *events);
    if (!events) return NULL;
    events->world = world;
    events->attachment = (wf_attachment){.trim = trim, .clear = clear, .destroy = destroy};
    /* It must outlast every schedule. */
    wf_attach_last(world, &events->attachment);
    return world->events = events;
}

static wf_event_queue *queue_of(weft_world *world, wf_type *type) {
    if (type->event_queue) return type->event_queue;
    wf_events *events = events_of(world);
    wf_event_queue *queue = events ? wf_alloc_zeroed(&world->allocator, sizeof *queue) : NULL;
    if (!queue) return NULL;
    wf_event_queue **link = place_for(events, type);
    queue->type = type;
    queue->next = *link;
    return *link = type->event_queue = queue;
}

/* The link to `port`, or for NULL the one at the end. */
static wf_port **link_to(wf_event_queue *queue, const wf_port *port) {
    wf_port **link = &queue->ports;
    while (*link != port)
        link = &(*link)->next;
    return link;
}

static bool is_event_term(const wf_term *term) {
    return term->reach == WF_SENT || term->reach == WF_RECEIVED || term->reach == WF_INBOX;
}

/* Room for a port for each term, though several terms may share one. */
static size_t ports_size(wf_terms terms) {
    size_t count = 0;
    for (size_t i = 0; i < terms.count; i++)
        count += is_event_term(&terms.items[i]);
    return count ? sizeof(wf_ports) + count * sizeof(wf_port) : 0;
}

static bool connect_term(weft_world *world, const wf_actor *actor, const wf_term *term) {
    wf_event_queue *queue = queue_of(world, term->type);
    if (!queue) return false;
    wf_port *port = wf_port_of(actor, term->key);
    if (!port) {
        port = &actor->ports->items[actor->ports->count++];
        *port = (wf_port){.key = term->key, .queue = queue, .actor = actor, .cursor = queue->end};
        *link_to(queue, NULL) = port;
    }
    queue->readers += term->reach != WF_SENT && !wf_port_reads(port);
    port->sends |= term->reach == WF_SENT;
    port->receives |= term->reach == WF_RECEIVED;
    port->has_inbox |= term->reach == WF_INBOX;
    return true;
}

/* A row that a filter skips would lose its events, and nothing would say so. */
static weft_status check_filter(const weft_world *world, const char *subject, wf_terms terms) {
    const wf_term *inbox = NULL;
    const wf_term *filter = NULL;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->reach == WF_INBOX) inbox = term;
        if (term->changed) filter = term;
    }
    if (!inbox || !filter) return WEFT_OK;
    return WF_FAIL(
        world, WEFT_ERR_INVALID,
        "%s: the rows that WEFT_CHANGED(%s) skips would miss their WEFT_READ_INBOX(%s); use "
        "WEFT_READ, or two systems",
        subject, wf_type_name(filter->type), wf_type_name(inbox->type));
}

weft_status wf_ports_create(weft_world *world, const char *subject, wf_terms own, wf_actor *actor) {
    const wf_terms terms = actor->terms;
    if (!ports_size(terms)) return WEFT_OK;
    const weft_status status = check_filter(world, subject, own);
    if (status != WEFT_OK) return status;
    actor->ports = wf_alloc_zeroed(&world->allocator, ports_size(terms));
    bool made = actor->ports;
    for (size_t i = 0; made && i < terms.count; i++)
        made = !is_event_term(&terms.items[i]) || connect_term(world, actor, &terms.items[i]);
    return made ? WEFT_OK : WF_FAIL_MEMORY(world, subject);
}

void wf_ports_stop_reading(weft_world *world, const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        port->queue->readers -= wf_port_reads(port);
        port->receives = port->has_inbox = false;
        wf_event_queue_sweep(world, port->queue);
    }
}

void wf_ports_destroy(weft_world *world, wf_actor *actor) {
    wf_ports *ports = actor->ports;
    if (!ports) return;
    wf_ports_stop_reading(world, actor);
    for (wf_port *port = ports->items; port < ports->items + ports->count; port++) {
        wf_event_queue *queue = port->queue;
        *link_to(queue, port) = port->next;
        release_port_buffers(port, &world->allocator);
        drop_if_unused(world, queue);
    }
    wf_free(&world->allocator, ports, ports_size(actor->terms));
    actor->ports = NULL;
}

weft_status weft_event_set_limit(weft_world *world, const weft_type *type, size_t count) {
    weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    const wf_baseline baseline = wf_baseline_of(world);
    wf_type *known;
    status = wf_type_mention(world, __func__, type, &known);
    if (status != WEFT_OK) return status;
    wf_event_queue *queue = queue_of(world, known);
    if (!queue) return wf_retract_on_failure(world, baseline, WF_FAIL_MEMORY(world, __func__));
    queue->limit = count;
    drop_if_unused(world, queue);
    return WEFT_OK;
}
