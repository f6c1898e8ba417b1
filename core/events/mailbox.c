/* How mailboxes and ports begin and end. */
#include "core/events/mailbox.h"

#include <weft/event.h>

size_t wf_mailbox_limit(const wf_mailbox *mailbox) {
    if (mailbox->limit) return mailbox->limit;
    return WEFT_DEFAULT_EVENT_BYTES / (wf_mailbox_type(mailbox)->size + sizeof(weft_entity));
}

const wf_port *wf_mailbox_laggard(const wf_mailbox *mailbox) {
    const wf_port *laggard = NULL;
    for (const wf_port *port = mailbox->ports; port; port = port->next)
        if (wf_port_reads(port) && (!laggard || port->cursor < laggard->cursor)) laggard = port;
    return laggard;
}

void wf_letters_destroy(weft_world *world, const wf_mailbox *mailbox, wf_letters letters) {
    const weft_type *type = wf_mailbox_type(mailbox);
    for (size_t i = 0; type->destroy && i < letters.count; i++)
        wf_value_destroy(world, type, letters.values + i * type->size);
}

void wf_mailbox_sweep(weft_world *world, wf_mailbox *mailbox) {
    const wf_port *laggard = wf_mailbox_laggard(mailbox);
    wf_letters done = mailbox->log.held;
    if (laggard && laggard->cursor < mailbox->end) done.count -= mailbox->end - laggard->cursor;
    wf_letters_destroy(world, mailbox, done);
    wf_tray_drop(&mailbox->log, wf_mailbox_type(mailbox), done.count);
}

static void release_port_buffers(wf_port *port, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &port->chains);
    wf_tray_release(&port->copy, allocator, wf_mailbox_type(port->mailbox));
    wf_inbox_release(&port->inbox, allocator);
}

static void trim_mailbox(wf_mailbox *mailbox, const weft_allocator *allocator) {
    wf_tray_trim(&mailbox->log, allocator, wf_mailbox_type(mailbox));
    WF_RELEASE(allocator, &mailbox->quills);
    wf_pages_release(&mailbox->pages, allocator);
}

static void drop_if_unused(weft_world *world, wf_mailbox *mailbox) {
    if (mailbox->ports || mailbox->limit) return;
    wf_mailbox **link = &world->events->mailboxes;
    while (*link != mailbox)
        link = &(*link)->next;
    *link = mailbox->next;
    mailbox->type->mailbox = NULL;
    trim_mailbox(mailbox, &world->allocator);
    wf_free(&world->allocator, mailbox, sizeof *mailbox);
}

static void trim(wf_attachment *attachment) {
    const wf_events *events = (wf_events *)attachment;
    const weft_allocator *allocator = &events->world->allocator;
    for (wf_mailbox *mailbox = events->mailboxes; mailbox; mailbox = mailbox->next) {
        trim_mailbox(mailbox, allocator);
        /* An open port is that of the exclusive system which is trimming. */
        for (wf_port *port = mailbox->ports; port; port = port->next)
            if (!port->open) release_port_buffers(port, allocator);
    }
}

static void empty_mailbox(weft_world *world, wf_mailbox *mailbox) {
    for (wf_port *port = mailbox->ports; port; port = port->next) {
        port->cursor = mailbox->end;
        port->shown = (wf_letters){0};
        port->inbox.shard_count = 0;
    }
    wf_mailbox_sweep(world, mailbox);
}

/* By name, so that the order of `destroy` callbacks owes nothing to the order of meeting. */
static wf_mailbox **place_for(wf_events *events, const wf_type *type) {
    wf_mailbox **link = &events->mailboxes;
    while (*link && strcmp(wf_type_name((*link)->type), wf_type_name(type)) < 0)
        link = &(*link)->next;
    return link;
}

static void clear(wf_attachment *attachment, unsigned what) {
    wf_events *events = (wf_events *)attachment;
    if (!(what & (WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING))) return;
    for (wf_mailbox *mailbox = events->mailboxes; mailbox; mailbox = mailbox->next)
        empty_mailbox(events->world, mailbox);
}

/* The schedules have gone, and all ports and events with them. */
static void destroy(wf_attachment *attachment) {
    wf_events *events = (wf_events *)attachment;
    weft_world *world = events->world;
    while (events->mailboxes) {
        events->mailboxes->limit = 0;
        drop_if_unused(world, events->mailboxes);
    }
    wf_detach(world, attachment);
    wf_free(&world->allocator, events, sizeof *events);
    world->events = NULL;
}

static wf_events *events_of(weft_world *world) {
    if (world->events) return world->events;
    wf_events *events = wf_alloc_zeroed(&world->allocator, sizeof *events);
    if (!events) return NULL;
    events->world = world;
    /* At the far end of the list, so that it outlasts even the schedules that are older. */
    wf_attachment **link = &world->attachments;
    while (*link)
        link = &(*link)->next;
    events->attachment =
        (wf_attachment){.link = link, .trim = trim, .clear = clear, .destroy = destroy};
    *link = &events->attachment;
    return world->events = events;
}

static wf_mailbox *mailbox_of(weft_world *world, wf_type *type) {
    if (type->mailbox) return type->mailbox;
    wf_events *events = events_of(world);
    wf_mailbox *mailbox = events ? wf_alloc_zeroed(&world->allocator, sizeof *mailbox) : NULL;
    if (!mailbox) return NULL;
    wf_mailbox **link = place_for(events, type);
    mailbox->type = type;
    mailbox->next = *link;
    return *link = type->mailbox = mailbox;
}

/* The link to `port`, or for NULL the one at the end. */
static wf_port **link_to(wf_mailbox *mailbox, const wf_port *port) {
    wf_port **link = &mailbox->ports;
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
    wf_mailbox *mailbox = mailbox_of(world, term->type);
    if (!mailbox) return false;
    wf_port *port = wf_port_of(actor, term->key);
    if (!port) {
        port = &actor->ports->items[actor->ports->count++];
        *port =
            (wf_port){.key = term->key, .mailbox = mailbox, .actor = actor, .cursor = mailbox->end};
        *link_to(mailbox, NULL) = port;
    }
    mailbox->readers += term->reach != WF_SENT && !wf_port_reads(port);
    port->sends |= term->reach == WF_SENT;
    port->receives |= term->reach == WF_RECEIVED;
    port->has_inbox |= term->reach == WF_INBOX;
    return true;
}

/* A row that a filter skips would lose its mail, and nothing would say so. */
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

void wf_ports_deafen(weft_world *world, const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        port->mailbox->readers -= wf_port_reads(port);
        port->receives = port->has_inbox = false;
        wf_mailbox_sweep(world, port->mailbox);
    }
}

void wf_ports_destroy(weft_world *world, wf_actor *actor) {
    wf_ports *ports = actor->ports;
    if (!ports) return;
    wf_ports_deafen(world, actor);
    for (wf_port *port = ports->items; port < ports->items + ports->count; port++) {
        wf_mailbox *mailbox = port->mailbox;
        *link_to(mailbox, port) = port->next;
        release_port_buffers(port, &world->allocator);
        drop_if_unused(world, mailbox);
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
    wf_mailbox *mailbox = mailbox_of(world, known);
    if (!mailbox) return wf_retract_on_failure(world, baseline, WF_FAIL_MEMORY(world, __func__));
    mailbox->limit = count;
    drop_if_unused(world, mailbox);
    return WEFT_OK;
}
