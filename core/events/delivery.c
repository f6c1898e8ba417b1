#include "core/events/delivery.h"

#include "core/base/mix.h"
#include "core/call/spread.h"

bool wf_actor_reads_events(const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++)
        if (wf_port_reads(&actor->ports->items[i])) return true;
    return false;
}

static void join_stage(wf_events *events, wf_port *port) {
    wf_mailbox *mailbox = port->mailbox;
    if (!mailbox->first_in_stage) {
        mailbox->next_in_stage = NULL;
        *(events->first_in_stage ? &events->last_in_stage->next_in_stage
                                 : &events->first_in_stage) = mailbox;
        events->last_in_stage = mailbox;
    }
    port->next_in_stage = NULL;
    *(mailbox->first_in_stage ? &mailbox->last_in_stage->next_in_stage : &mailbox->first_in_stage) =
        port;
    mailbox->last_in_stage = port;
}

static bool prepare_sender(const weft_world *world, wf_port *port, size_t chunk_count) {
    wf_mailbox *mailbox = port->mailbox;
    const size_t seats = wf_seat_count(&world->seats);
    if (!chunk_count) return true;
    if (!WF_RESERVE(&world->allocator, &mailbox->quills, seats) ||
        !WF_RESERVE(&world->allocator, &port->chains, chunk_count))
        return false;
    if (!mailbox->quills.count) memset(mailbox->quills.items, 0, seats * sizeof(wf_quill));
    mailbox->quills.count = seats;
    memset(port->chains.items, 0, chunk_count * sizeof(wf_parcel));
    port->chains.count = chunk_count;
    return true;
}

bool wf_delivery_prepare(weft_world *world, const wf_actor *actor, size_t chunk_count) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        join_stage(world->events, port);
        if (port->sends && !actor->direct && !prepare_sender(world, port, chunk_count))
            return false;
    }
    return true;
}

/* What the stage's senders have sent, up to `port`; or for NULL, all. */
static size_t count_fresh(const wf_mailbox *mailbox, const wf_port *port) {
    size_t count = 0;
    for (const wf_port *sender = mailbox->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_PARCEL(parcel, sender) {
            count += parcel->letters.count;
        }
    }
    return count;
}

static bool copy_letters(const weft_world *world, wf_port *port, wf_letters *logged, size_t fresh) {
    const weft_type *type = wf_mailbox_type(port->mailbox);
    wf_tray_drop(&port->copy, type, port->copy.held.count);
    if (!wf_tray_reserve(&port->copy, &world->allocator, type, logged->count + fresh)) return false;
    wf_tray_append(&port->copy, type, *logged);
    for (const wf_port *sender = port->mailbox->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_PARCEL(parcel, sender) {
            wf_tray_append(&port->copy, type, parcel->letters);
        }
    }
    *logged = port->copy.held;
    return true;
}

static void deal_pieces(void *inbox, size_t first, size_t count) {
    for (size_t piece = first; piece < first + count; piece++)
        wf_inbox_deal(inbox, piece);
}

static void group_shards(void *inbox, size_t first, size_t count) {
    for (size_t shard = first; shard < first + count; shard++)
        wf_inbox_group(inbox, shard);
}

static bool fill_inbox(wf_seat *seat, wf_port *port, wf_letters letters) {
    wf_inbox *inbox = &port->inbox;
    if (!wf_inbox_plan(inbox, &seat->call.world->allocator, wf_mailbox_type(port->mailbox),
                       letters))
        return false;
    if (inbox->shard_count == 1) {
        wf_inbox_deal(inbox, 0);
        wf_inbox_group(inbox, 0);
    } else {
        wf_spread(seat, inbox->shard_count, 1, deal_pieces, inbox);
        wf_spread(seat, inbox->shard_count, 1, group_shards, inbox);
    }
    return true;
}

static uint64_t seal_of(const wf_port *port) {
    const wf_letters shown = port->shown;
    uint64_t seal = wf_mix_bytes(0, shown.to, shown.count * sizeof(weft_entity));
    seal = wf_mix_bytes(seal, shown.values, shown.count * wf_mailbox_type(port->mailbox)->size);
    return wf_mix_bytes(seal, port->inbox.values, wf_inbox_bytes(&port->inbox));
}

static bool open_port(wf_seat *seat, wf_port *port) {
    const weft_world *world = seat->call.world;
    const wf_mailbox *mailbox = port->mailbox;
    const wf_letters log = mailbox->log.held;
    wf_letters letters = wf_letters_after(log, log.count - (mailbox->end - port->cursor),
                                          wf_mailbox_type(mailbox)->size);
    const size_t fresh = count_fresh(mailbox, port);
    /* An exclusive system may move the log, and a checked world keeps a stray write from it. */
    const bool copies = fresh || (letters.count && (port->actor->direct || world->checks));
    if (copies && !copy_letters(world, port, &letters, fresh)) return false;
    if (port->has_inbox && !fill_inbox(seat, port, letters)) return false;
    port->shown = letters;
    port->reached = mailbox->end + fresh;
    if (world->checks) port->seal = seal_of(port);
    return true;
}

void wf_delivery_open(wf_seat *seat, const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        if (!wf_port_reads(port)) continue;
        port->open = true;
        port->reached = port->cursor;
        if (!open_port(seat, port))
            wf_report(seat->call.world, WEFT_ERR_NO_MEMORY,
                      "out of memory, so the events \"%s\" wait for its next run; free some",
                      wf_mailbox_type(port->mailbox)->name);
    }
}

static void close_port(const weft_world *world, wf_port *port) {
    if (world->checks && port->shown.count && port->seal != seal_of(port))
        wf_report(world, WEFT_ERR_ACCESS,
                  "the system \"%s\" wrote to the events \"%s\", which are const; copy them first",
                  port->actor->name, wf_mailbox_type(port->mailbox)->name);
    /* A clear may have put the cursor further on. */
    if (port->reached > port->cursor) port->cursor = port->reached;
    port->open = false;
    port->shown = (wf_letters){0};
    port->inbox.shard_count = 0;
}

static void enforce_limit(const weft_world *world, const wf_mailbox *mailbox, uint64_t end) {
    const size_t limit = wf_mailbox_limit(mailbox);
    for (wf_port *port = mailbox->ports; port; port = port->next) {
        if (!wf_port_reads(port) || end - port->cursor <= limit) continue;
        port->cursor = end - limit;
        wf_report(world, WEFT_ERR_LIMIT,
                  "the system \"%s\" has more than %zu events \"%s\" waiting, and loses the "
                  "oldest; run it more often, remove it, or call weft_event_set_limit",
                  port->actor->name, limit, wf_mailbox_type(mailbox)->name);
    }
}

/* The first `unwanted` of the stage's events are destroyed, and the others go to the log. */
static void file_fresh(weft_world *world, wf_mailbox *mailbox, size_t unwanted) {
    const weft_type *type = wf_mailbox_type(mailbox);
    for (wf_port *sender = mailbox->first_in_stage; sender; sender = sender->next_in_stage) {
        WF_EACH_PARCEL(parcel, sender) {
            wf_letters done = parcel->letters;
            done.count = wf_min(done.count, unwanted);
            unwanted -= done.count;
            wf_letters_destroy(world, mailbox, done);
            wf_tray_append(&mailbox->log, type,
                           wf_letters_after(parcel->letters, done.count, type->size));
            if (parcel->page) wf_page_give_back(&mailbox->pages, parcel->page);
        }
        sender->chains.count = 0;
    }
}

/* The stage's events are lost to those who have not had them, as if they had never been sent. */
static void lose_fresh(weft_world *world, wf_mailbox *mailbox, size_t fresh) {
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "out of memory, so the system \"%s\" loses events \"%s\"; free some",
              wf_mailbox_laggard(mailbox)->actor->name, wf_mailbox_type(mailbox)->name);
    for (wf_port *port = mailbox->ports; port; port = port->next)
        if (port->cursor > mailbox->end) port->cursor = mailbox->end;
    file_fresh(world, mailbox, fresh);
}

static void settle_mailbox(weft_world *world, wf_mailbox *mailbox) {
    const size_t fresh = count_fresh(mailbox, NULL);
    const uint64_t end = mailbox->end + fresh;
    for (wf_port *port = mailbox->first_in_stage; port; port = port->next_in_stage)
        if (port->open) close_port(world, port);
    enforce_limit(world, mailbox, end);
    wf_mailbox_sweep(world, mailbox);
    const wf_port *laggard = wf_mailbox_laggard(mailbox);
    const size_t wanted = laggard ? wf_min(end - laggard->cursor, fresh) : 0;
    if (wf_tray_reserve(&mailbox->log, &world->allocator, wf_mailbox_type(mailbox), wanted)) {
        file_fresh(world, mailbox, fresh - wanted);
        mailbox->end = end;
    } else {
        lose_fresh(world, mailbox, fresh);
    }
    wf_pages_stock(&mailbox->pages, &world->allocator, wf_seat_count(&world->seats));
    mailbox->quills.count = 0;
    mailbox->first_in_stage = NULL;
}

void wf_delivery_settle(weft_world *world) {
    wf_events *events = world->events;
    if (!events || !events->first_in_stage) return;
    for (wf_mailbox *mailbox = events->first_in_stage; mailbox; mailbox = mailbox->next_in_stage)
        settle_mailbox(world, mailbox);
    events->first_in_stage = NULL;
}
