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

static bool copy_events(const weft_world *world, wf_port *port, wf_event_span *logged,
                        size_t fresh) {
    const weft_type *type = wf_event_type(port->queue);
    wf_event_buffer_drop(&port->copy, type, port->copy.held.count);
    if (!wf_event_buffer_reserve(&port->copy, &world->allocator, type, logged->count + fresh))
        return false;
    wf_event_buffer_append(&port->copy, type, *logged);
    for (const wf_port *sender = port->queue->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_EVENT_BATCH(batch, sender) {
            wf_event_buffer_append(&port->copy, type, batch->events);
        }
    }
    *logged = port->copy.held;
    return true;
}

static void split_pieces(void *inbox, size_t first, size_t count) {
    for (size_t piece = first; piece < first + count; piece++)
        wf_inbox_split(inbox, piece);
}

static void group_shards(void *inbox, size_t first, size_t count) {
    for (size_t shard = first; shard < first + count; shard++)
        wf_inbox_group(inbox, shard);
}

static bool fill_inbox(wf_seat *seat, wf_port *port, wf_event_span events) {
    wf_inbox *inbox = &port->inbox;
    if (!wf_inbox_plan(inbox, &seat->call.world->allocator, wf_event_type(port->queue), events))
        return false;
    if (inbox->shard_count == 1) {
        wf_inbox_split(inbox, 0);
        wf_inbox_group(inbox, 0);
    } else {
        wf_spread(seat, inbox->shard_count, 1, split_pieces, inbox);
        wf_spread(seat, inbox->shard_count, 1, group_shards, inbox);
    }
    return true;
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
    const wf_event_span log = queue->log.held;
    wf_event_span events = wf_event_span_after(log, log.count - (queue->end - port->cursor),
                                               wf_event_type(queue)->size);
    const size_t fresh = count_fresh(queue, port);
    /* An exclusive system may move the log, and a checked world keeps a stray write from it. */
    const bool copies = fresh || (events.count && (port->actor->direct || world->checks));
    if (copies && !copy_events(world, port, &events, fresh)) return false;
    if (port->has_inbox && !fill_inbox(seat, port, events)) return false;
    port->shown = events;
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
        if (!open_port(seat, port))
            wf_report(seat->call.world, WEFT_ERR_NO_MEMORY,
                      "out of memory, so the events \"%s\" wait for its next run; free some",
                      wf_event_type(port->queue)->name);
    }
}

static void close_port(const weft_world *world, wf_port *port) {
    if (world->checks && port->shown.count && port->seal != seal_of(port))
        wf_report(world, WEFT_ERR_ACCESS,
                  "the system \"%s\" wrote to the events \"%s\", which are const; copy them first",
                  port->actor->name, wf_event_type(port->queue)->name);
    /* A clear may have put the cursor further on. */
    if (port->reached > port->cursor) port->cursor = port->reached;
    port->open = false;
    port->shown = (wf_event_span){0};
    port->inbox.shard_count = 0;
}

static void enforce_limit(const weft_world *world, const wf_event_queue *queue, uint64_t end) {
    const size_t limit = wf_event_queue_limit(queue);
    for (wf_port *port = queue->ports; port; port = port->next) {
        if (!wf_port_is_limited(port) || end - port->cursor <= limit) continue;
        port->cursor = end - limit;
        wf_report(world, WEFT_ERR_LIMIT,
                  "the system \"%s\" has more than %zu events \"%s\" waiting, and loses the "
                  "oldest; run it more often, remove it, or call weft_event_set_limit",
                  port->actor->name, limit, wf_event_type(queue)->name);
    }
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
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "out of memory, so the system \"%s\" loses events \"%s\"; free some",
              wf_slowest_reader(queue)->actor->name, wf_event_type(queue)->name);
    for (wf_port *port = queue->ports; port; port = port->next)
        if (port->cursor > queue->end) port->cursor = queue->end;
    file_fresh(world, queue, fresh);
}

static void settle_queue(weft_world *world, wf_event_queue *queue) {
    const size_t fresh = count_fresh(queue, NULL);
    const uint64_t end = queue->end + fresh;
    for (wf_port *port = queue->first_in_stage; port; port = port->next_in_stage)
        if (port->open) close_port(world, port);
    enforce_limit(world, queue, end);
    wf_event_queue_sweep(world, queue);
    const wf_port *slowest = wf_slowest_reader(queue);
    const size_t wanted = slowest ? wf_min(end - slowest->cursor, fresh) : 0;
    if (wf_event_buffer_reserve(&queue->log, &world->allocator, wf_event_type(queue), wanted)) {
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
