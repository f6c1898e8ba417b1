/* The lifetime of queues and ports, and their validation. */
#include "core/features/events/events.h"
#include "core/types/values.h"

#include <weft/event.h>

#include <string.h>

enum { MIN_KEPT_EVENTS = 1024 };

/* Queues. */

/* Queues are sorted by name, so that the order of `destroy` callbacks does not depend on the order
 * in which types were first used. */
static size_t rank_of(const wf_events *events, const wf_type *type) {
    size_t low = 0;
    for (size_t high = events->by_name.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(wf_type_name(events->by_name.items[middle]->type), wf_type_name(type)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static wf_event_queue **link_at(wf_events *events, size_t rank) {
    return rank ? &events->by_name.items[rank - 1]->next : &events->queues;
}

static void list_queue(wf_events *events, wf_event_queue *queue) {
    const size_t rank = rank_of(events, queue->type);
    wf_event_queue **place = events->by_name.items + rank;
    memmove(place + 1, place, (events->by_name.count++ - rank) * sizeof(wf_event_queue *));
    queue->next = *link_at(events, rank);
    *link_at(events, rank) = *place = events->by_type.items[queue->type->id] = queue;
}

static void unlist_queue(wf_events *events, const wf_event_queue *queue) {
    const size_t rank = rank_of(events, queue->type);
    wf_event_queue **place = events->by_name.items + rank;
    WF_ASSERT(*place == queue);
    memmove(place, place + 1, (--events->by_name.count - rank) * sizeof(wf_event_queue *));
    *link_at(events, rank) = queue->next;
    events->by_type.items[queue->type->id] = NULL;
}

wf_event_queue *wf_event_queue_of(weft_world *world, wf_type *type) {
    wf_event_queue *queue = wf_event_queue_find(world, type);
    if (queue) return queue;
    wf_events *events = wf_events_of(world);
    if (!WF_RESERVE(&world->allocator, &events->by_type, (size_t)type->id + 1) ||
        !WF_RESERVE(&world->allocator, &events->by_name, events->by_name.count + 1))
        return NULL;
    while (events->by_type.count <= type->id)
        WF_PUT(&events->by_type, NULL);
    queue = wf_alloc_zeroed(&world->allocator, sizeof *queue);
    if (!queue) return NULL;
    queue->type = type;
    queue->ports_end = &queue->ports;
    list_queue(events, queue);
    return queue;
}

static void trim_queue(wf_event_queue *queue, const weft_allocator *allocator) {
    wf_event_buffer_trim(&queue->log, allocator, wf_event_type(queue));
    WF_RELEASE(allocator, &queue->writers);
    WF_SHRINK(allocator, &queue->origins.all, queue->origins.all.count);
    wf_pages_release(&queue->pages, allocator);
}

void wf_event_queue_drop_if_unused(weft_world *world, wf_event_queue *queue) {
    if (queue->ports || queue->limit || queue->log.events.count) return;
    unlist_queue(wf_events_of(world), queue);
    WF_RELEASE(&world->allocator, &queue->origins.all);
    trim_queue(queue, &world->allocator);
    wf_free(&world->allocator, queue, sizeof *queue);
}

weft_status weft_event_set_limit(weft_world *world, const weft_type *type, size_t count) {
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    wf_type *known;
    status = wf_type_declare(world, __func__, type, &known);
    if (status != WEFT_OK) return status;
    wf_event_queue *queue = wf_event_queue_of(world, known);
    if (!queue) return wf_roll_back_on_failure(world, savepoint, WF_FAIL_MEMORY(world, __func__));
    queue->limit = count;
    wf_event_queue_drop_if_unused(world, queue);
    return WEFT_OK;
}

void wf_events_sweep(weft_world *world) {
    for (wf_event_queue *queue = wf_first_event_queue(world), *next; queue; queue = next) {
        next = queue->next;
        wf_event_queue_sweep(world, queue);
        wf_event_queue_drop_if_unused(world, queue);
    }
}

void wf_events_end_start_up(weft_world *world) {
    world->run.has_begun = true;
    wf_events_sweep(world);
    for (wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        queue->has_presented = false;
        queue->unclaimed_lost = 0;
        for (wf_port *port = queue->ports; port; port = port->next) {
            wf_port_count_lost(world, port, port->missed);
            port->missed = 0;
        }
    }
}

/* Ports. */

static void release_port_buffers(wf_port *port, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &port->chains);
    WF_RELEASE(allocator, &port->picked);
    WF_SHRINK(allocator, &port->postponed, port->postponed.count);
    WF_SHRINK(allocator, &port->history.all, port->history.all.count);
    wf_event_buffer_release(&port->copy, allocator, wf_event_type(port->queue));
    wf_inbox_release(&port->inbox, allocator);
}

static void list_port(wf_port *port) {
    port->link = port->queue->ports_end;
    *port->link = port;
    port->queue->ports_end = &port->next;
}

static void unlist_port(const wf_port *port) {
    *port->link = port->next;
    *(port->next ? &port->next->link : &port->queue->ports_end) = port->link;
}

static bool is_event_term(const wf_term *term) {
    return term->reach == WF_SENT || term->reach == WF_RECEIVED || term->reach == WF_INBOX;
}

/* Counts a port for each event term, though several terms may share one. */
static size_t ports_size(wf_terms terms) {
    size_t count = 0;
    for (size_t i = 0; i < terms.count; i++)
        count += is_event_term(&terms.items[i]);
    return count ? sizeof(wf_ports) + count * sizeof(wf_port) : 0;
}

static void start_reading(const weft_world *world, wf_port *port) {
    wf_event_queue *queue = port->queue;
    queue->readers++;
    queue->presenters += port->system->presents;
    if (world->run.has_begun) return;
    port->cursor = queue->unclaimed;
    port->missed = queue->unclaimed_lost;
}

static bool connect_term(weft_world *world, const wf_system_context *system, const wf_term *term) {
    wf_event_queue *queue = wf_event_queue_of(world, term->type);
    if (!queue) return false;
    wf_port *port = wf_port_of(system, term->key);
    if (!port) {
        port = &system->ports->items[system->ports->count++];
        *port = (wf_port){.key = term->key, .queue = queue, .system = system, .cursor = queue->end};
        list_port(port);
    }
    if (term->reach != WF_SENT && !wf_port_reads(port)) start_reading(world, port);
    port->sends |= term->reach == WF_SENT;
    port->receives |= term->reach == WF_RECEIVED;
    port->has_inbox |= term->reach == WF_INBOX;
    return true;
}

/* Refuses an inbox together with a change filter: a skipped row would silently lose its events. */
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

static weft_status check_senders(const weft_world *world, const char *subject,
                                 const wf_system_context *system) {
    for (size_t i = 0; !system->presents && i < system->terms.count; i++) {
        const wf_term *term = &system->terms.items[i];
        const wf_event_queue *queue = wf_event_queue_find(world, term->type);
        if (is_event_term(term) && term->reach != WF_SENT && queue && queue->has_presented)
            return WF_FAIL(
                world, WEFT_ERR_ACCESS,
                "%s: it would get events \"%s\" that a presentation has sent, and so let "
                "that change the game; give the presentation a type of its own",
                subject, wf_type_name(term->type));
    }
    return WEFT_OK;
}

weft_status wf_ports_create(weft_world *world, const char *subject, wf_terms own,
                            wf_system_context *system) {
    const wf_terms terms = system->terms;
    if (!ports_size(terms)) return WEFT_OK;
    weft_status status = check_filter(world, subject, own);
    if (status == WEFT_OK) status = check_senders(world, subject, system);
    if (status != WEFT_OK) return status;
    system->ports = wf_alloc_zeroed(&world->allocator, ports_size(terms));
    bool made = system->ports;
    for (size_t i = 0; made && i < terms.count; i++)
        made = !is_event_term(&terms.items[i]) || connect_term(world, system, &terms.items[i]);
    return made ? WEFT_OK : WF_FAIL_MEMORY(world, subject);
}

void wf_ports_inherit(const wf_system_context *replacement, const wf_system_context *former) {
    for (size_t i = 0; i < wf_port_count(replacement); i++) {
        wf_port *port = &replacement->ports->items[i];
        wf_port *old = wf_port_of(former, port->key);
        if (!old || !wf_port_reads(old) || !wf_port_reads(port)) continue;
        port->cursor = old->cursor;
        port->lost = old->lost;
        port->missed = old->missed;
        port->history = old->history;
        old->history = (wf_fingerprints){0};
        if (!port->has_inbox) continue;
        port->postponed = old->postponed;
        memset(&old->postponed, 0, sizeof old->postponed);
    }
}

void wf_ports_stop_reading(weft_world *world, const wf_system_context *system) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++) {
        wf_port *port = &system->ports->items[i];
        port->queue->readers -= wf_port_reads(port);
        port->queue->presenters -= wf_port_reads(port) && system->presents;
        port->receives = port->has_inbox = false;
        wf_event_queue_sweep(world, port->queue);
    }
}

void wf_ports_destroy(weft_world *world, wf_system_context *system) {
    wf_ports *ports = system->ports;
    if (!ports) return;
    wf_ports_stop_reading(world, system);
    for (wf_port *port = ports->items; port < ports->items + ports->count; port++) {
        wf_event_queue *queue = port->queue;
        unlist_port(port);
        WF_RELEASE(&world->allocator, &port->postponed);
        WF_RELEASE(&world->allocator, &port->history.all);
        release_port_buffers(port, &world->allocator);
        wf_event_queue_drop_if_unused(world, queue);
    }
    wf_free(&world->allocator, ports, ports_size(system->terms));
    system->ports = NULL;
}

/* The module's callbacks. */

static void free_room(wf_event_queue *queue, const weft_allocator *allocator) {
    trim_queue(queue, allocator);
    /* An open port is that of the exclusive system from which this is called. */
    for (wf_port *port = queue->ports; port; port = port->next)
        if (!port->open) release_port_buffers(port, allocator);
    queue->room = 0;
    queue->kept = false;
}

void wf_events_trim(wf_module *module) {
    for (wf_event_queue *queue = ((wf_events *)module)->queues; queue; queue = queue->next)
        free_room(queue, &module->world->allocator);
}

void wf_events_reclaim(wf_module *module, wf_period_end end) {
    (void)end;
    for (wf_event_queue *queue = ((wf_events *)module)->queues; queue; queue = queue->next) {
        const size_t peak = wf_max(queue->peaks[0], queue->log.events.count);
        const size_t needed = wf_max(wf_max(peak, queue->peaks[1]), MIN_KEPT_EVENTS);
        queue->peaks[0] = 0;
        queue->peaks[1] = peak;
        queue->room = wf_max(queue->room, peak);
        if (queue->room / 4 > needed && !queue->kept) free_room(queue, &module->world->allocator);
    }
}

static void clear_queue(weft_world *world, wf_event_queue *queue) {
    queue->kept |= queue->log.events.count != 0;
    queue->unclaimed = queue->end;
    queue->unclaimed_lost = 0;
    queue->has_presented = false;
    for (wf_port *port = queue->ports; port; port = port->next) {
        port->cursor = queue->end;
        port->postponed.count = port->missed = 0;
        port->delivered = (wf_event_span){0};
        port->inbox.shard_count = 0;
    }
    wf_event_queue_sweep(world, queue);
}

void wf_events_clear(wf_module *module) {
    wf_events *events = (wf_events *)module;
    for (wf_event_queue *queue = events->queues; queue; queue = queue->next)
        clear_queue(module->world, queue);
}

/* The schedules are already destroyed, and with them all ports and events. */
void wf_events_destroy(wf_module *module) {
    wf_events *events = (wf_events *)module;
    weft_world *world = module->world;
    while (events->queues) {
        events->queues->limit = 0;
        wf_event_queue_drop_if_unused(world, events->queues);
    }
    WF_RELEASE(&world->allocator, &events->by_type);
    WF_RELEASE(&world->allocator, &events->by_name);
}

static const char *validate_queue(const weft_world *world, const wf_event_queue *queue) {
    if (wf_event_queue_find(world, queue->type) != queue)
        return "an event queue is not that of its type";
    size_t readers = 0;
    size_t presenters = 0;
    for (const wf_port *port = queue->ports; port; port = port->next) {
        if (port->queue != queue || *port->link != port || port->key != queue->type->descriptor.key)
            return "a system is listed at the wrong event queue";
        if (port->chains.count) return "events have outlasted their stage";
        if (wf_port_reads(port) && port->cursor > queue->end)
            return "a reader is ahead of its events";
        if (port->postponed.count &&
            port->postponed.items[port->postponed.count - 1] >= port->cursor)
            return "a reader holds an event that it has yet to get";
        readers += wf_port_reads(port);
        presenters += wf_port_reads(port) && port->system->presents;
    }
    if (readers != queue->readers || presenters != queue->presenters)
        return "an event queue miscounts its readers";
    if (wf_first_logged(queue) != wf_event_queue_first_needed(world, queue, queue->end))
        return "an event queue holds other events than its readers need";
    return queue->log.events.count > queue->log.capacity ? "an event queue overflows" : NULL;
}

const char *wf_events_validate(const wf_module *module) {
    const weft_world *world = module->world;
    const char *broken = NULL;
    const wf_event_queue *queue = wf_first_event_queue(world);
    for (; queue && !broken; queue = queue->next)
        broken = validate_queue(world, queue);
    return broken;
}
