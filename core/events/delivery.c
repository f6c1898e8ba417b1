#include "core/events/delivery.h"

#include "core/base/mix.h"
#include "core/call/spread.h"
#include "core/types/values.h"

bool wf_actor_reads_events(const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++)
        if (wf_port_reads(&actor->ports->items[i])) return true;
    return false;
}

static void join_stage(wf_events *events, wf_port *port) {
    wf_event_queue *queue = port->queue;
    if (!queue->first_in_stage) {
        queue->next_in_stage = NULL;
        *(events->first_in_stage ? &events->last_in_stage->next_in_stage
                                 : &events->first_in_stage) = queue;
        events->last_in_stage = queue;
    }
    port->next_in_stage = NULL;
    *(queue->first_in_stage ? &queue->last_in_stage->next_in_stage : &queue->first_in_stage) = port;
    queue->last_in_stage = port;
}

static bool prepare_sender(const weft_world *world, wf_port *port, size_t chunk_count) {
    wf_event_queue *queue = port->queue;
    const size_t seats = wf_seat_count(&world->seats);
    if (!chunk_count) return true;
    if (!WF_RESERVE(&world->allocator, &queue->pens, seats) ||
        !WF_RESERVE(&world->allocator, &port->chains, chunk_count))
        return false;
    if (!queue->pens.count) memset(queue->pens.items, 0, seats * sizeof(wf_event_pen));
    queue->pens.count = seats;
    memset(port->chains.items, 0, chunk_count * sizeof(wf_event_batch));
    port->chains.count = chunk_count;
    return true;
}

bool wf_delivery_prepare(weft_world *world, const wf_actor *actor, size_t chunk_count) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        join_stage(world->events, port);
        if (port->has_inbox) port->inbox.first_unborn = wf_first_unborn_id(world);
        if (port->sends && !actor->direct && !prepare_sender(world, port, chunk_count))
            return false;
    }
    return true;
}

/* What the stage's senders have sent, up to `port`; or for NULL, all. */
static size_t count_fresh(const wf_event_queue *queue, const wf_port *port) {
    size_t count = 0;
    for (const wf_port *sender = queue->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_EVENT_BATCH(batch, sender) {
            count += batch->events.count;
        }
    }
    return count;
}

/* Gets all the memory for a turn of up to `most` events. */
static bool reserve_turn(const weft_world *world, wf_port *port, size_t most, bool copies) {
    const weft_allocator *allocator = &world->allocator;
    const weft_type *type = wf_event_type(port->queue);
    wf_event_buffer_drop(&port->copy, type, port->copy.held.count);
    port->picked.count = 0;
    return (!copies || wf_event_buffer_reserve(&port->copy, allocator, type, most)) &&
           (port->actor->presents ? wf_replay_reserve(world, port)
                                  : WF_RESERVE(allocator, &port->picked, port->held.count)) &&
           (!port->has_inbox || wf_inbox_reserve(&port->inbox, allocator, type, most));
}

/* The picked events, then `logged`, then those of the stage's earlier senders. */
static wf_event_span copy_events(wf_port *port, wf_event_span logged) {
    const weft_type *type = wf_event_type(port->queue);
    for (size_t i = 0; i < port->picked.count; i++) {
        wf_event_span picked = wf_logged_from(port->queue, port->picked.items[i]);
        picked.count = 1;
        wf_event_buffer_append(&port->copy, type, picked);
    }
    wf_event_buffer_append(&port->copy, type, logged);
    for (const wf_port *sender = port->queue->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_EVENT_BATCH(batch, sender) {
            wf_event_buffer_append(&port->copy, type, batch->events);
        }
    }
    return port->copy.held;
}

static void split_pieces(void *inbox, size_t first, size_t count) {
    for (size_t piece = first; piece < first + count; piece++)
        wf_inbox_split(inbox, piece);
}

static void group_shards(void *inbox, size_t first, size_t count) {
    for (size_t shard = first; shard < first + count; shard++)
        wf_inbox_group(inbox, shard);
}

static void fill_inbox(wf_seat *seat, wf_port *port, wf_event_span events) {
    wf_inbox *inbox = &port->inbox;
    wf_inbox_plan(inbox, wf_event_type(port->queue), events);
    if (!inbox->shard_count) return;
    if (inbox->shard_count == 1) {
        wf_inbox_split(inbox, 0);
        wf_inbox_group(inbox, 0);
    } else {
        wf_spread(seat, inbox->shard_count, 1, split_pieces, inbox);
        wf_spread(seat, inbox->shard_count, 1, group_shards, inbox);
    }
}

static uint64_t seal_of(const wf_port *port) {
    const wf_event_span shown = port->shown;
    uint64_t seal = wf_mix_bytes(0, shown.to, shown.count * sizeof(weft_entity));
    seal = wf_mix_bytes(seal, shown.values, shown.count * wf_event_type(port->queue)->size);
    return wf_mix_bytes(seal, port->inbox.values, wf_inbox_bytes(&port->inbox));
}

static bool open_port(wf_seat *seat, wf_port *port) {
    const weft_world *world = seat->call.world;
    const wf_event_queue *queue = port->queue;
    const wf_event_span logged = wf_logged_from(queue, port->cursor);
    const size_t fresh = count_fresh(queue, port);
    const size_t held = port->held.count;
    const bool presents = port->actor->presents;
    /* An exclusive system may move the log, and a checked world keeps a stray write from it. */
    const bool copies =
        fresh || held || (logged.count && (presents || port->actor->direct || world->checks));
    if (!reserve_turn(world, port, held + logged.count + fresh, copies)) return false;
    for (size_t i = 0; i < held; i++)
        WF_PUT(&port->picked, port->held.items[i]);
    if (presents) wf_replay_pick(world, port);
    const wf_event_span events =
        copies ? copy_events(port, presents ? (wf_event_span){0} : logged) : logged;
    if (port->has_inbox) fill_inbox(seat, port, events);
    port->shown = wf_event_span_after(events, held, wf_event_type(queue)->size);
    port->reached = queue->end + fresh;
    if (world->checks) port->seal = seal_of(port);
    return true;
}

void wf_delivery_open(wf_seat *seat, const wf_actor *actor) {
    for (size_t i = 0; actor->ports && i < actor->ports->count; i++) {
        wf_port *port = &actor->ports->items[i];
        if (!wf_port_reads(port)) continue;
        port->open = true;
        port->reached = port->cursor;
        port->served = open_port(seat, port);
        if (!port->served)
            wf_report(seat->call.world, WEFT_ERR_NO_MEMORY,
                      "out of memory, so the events \"%s\" wait for its next run; free some",
                      wf_event_type(port->queue)->name);
    }
}

static void report_loss(const weft_world *world, const wf_port *port) {
    (port->actor->presents && world->role == WF_PLAYING ? wf_warn : wf_report)(
        world, WEFT_ERR_NO_MEMORY,
        "out of memory, so the system \"%s\" loses events \"%s\"; free some", port->actor->name,
        wf_event_type(port->queue)->name);
}

static void close_port(const weft_world *world, wf_port *port) {
    if (world->checks && port->shown.count && port->seal != seal_of(port))
        wf_report(world, WEFT_ERR_ACCESS,
                  "the system \"%s\" wrote to the events \"%s\", which are const; copy them first",
                  port->actor->name, wf_event_type(port->queue)->name);
    if (port->served && port->has_inbox && !wf_port_hold_for_unborn(world, port))
        report_loss(world, port);
    /* A clear may have put the cursor further on. */
    if (port->reached > port->cursor) port->cursor = port->reached;
    port->open = false;
    port->shown = (wf_event_span){0};
    port->inbox.shard_count = 0;
}

/* The first `unwanted` of the stage's events are destroyed, and the others go to the log. */
static void file_fresh(weft_world *world, wf_event_queue *queue, size_t unwanted) {
    const weft_type *type = wf_event_type(queue);
    for (wf_port *sender = queue->first_in_stage; sender; sender = sender->next_in_stage) {
        WF_EACH_EVENT_BATCH(batch, sender) {
            wf_event_span done = batch->events;
            done.count = wf_min(done.count, unwanted);
            unwanted -= done.count;
            wf_values_destroy(world, type, done.values, done.count);
            wf_event_buffer_append(&queue->log, type,
                                   wf_event_span_after(batch->events, done.count, type->size));
            if (batch->page) wf_page_give_back(&queue->pages, batch->page);
        }
        sender->chains.count = 0;
    }
}

/* The stage's events are lost to those who have not had them, as if they had never been sent. */
static void lose_fresh(weft_world *world, wf_event_queue *queue, size_t fresh) {
    for (wf_port *port = queue->ports; port; port = port->next) {
        bool loses = wf_port_reads(port) && port->cursor < queue->end + fresh;
        for (; port->held.count && port->held.items[port->held.count - 1] >= queue->end;
             port->held.count--)
            loses = true;
        if (loses) report_loss(world, port);
        if (port->cursor > queue->end) port->cursor = queue->end;
    }
    if (queue->unclaimed > queue->end) queue->unclaimed = queue->end;
    file_fresh(world, queue, fresh);
}

static void settle_queue(weft_world *world, wf_event_queue *queue) {
    const size_t fresh = count_fresh(queue, NULL);
    const uint64_t end = queue->end + fresh;
    for (wf_port *port = queue->first_in_stage; port; port = port->next_in_stage)
        if (port->open) close_port(world, port);
    wf_event_queue_enforce_limit(world, queue, end);
    wf_event_queue_sweep(world, queue);
    const size_t wanted =
        wf_min((size_t)(end - wf_event_queue_first_needed(world, queue, end)), fresh);
    if (!wanted ||
        (wf_origins_reserve(world, queue) &&
         wf_event_buffer_reserve(&queue->log, &world->allocator, wf_event_type(queue), wanted))) {
        if (wanted) wf_origins_note_sent(world, queue);
        file_fresh(world, queue, fresh - wanted);
        queue->end = end;
    } else {
        lose_fresh(world, queue, fresh);
    }
    wf_pages_stock(&queue->pages, &world->allocator, wf_seat_count(&world->seats));
    queue->pens.count = 0;
    queue->first_in_stage = NULL;
}

void wf_delivery_settle(weft_world *world) {
    wf_events *events = world->events;
    if (!events || !events->first_in_stage) return;
    for (wf_event_queue *queue = events->first_in_stage; queue; queue = queue->next_in_stage)
        settle_queue(world, queue);
    events->first_in_stage = NULL;
}
