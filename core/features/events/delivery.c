#include "core/base/hash.h"
#include "core/exec/executor.h"
#include "core/features/events/events.h"
#include "core/storage/ids.h"
#include "core/types/values.h"

bool wf_system_reads_events(const wf_system_context *system) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++)
        if (wf_port_reads(&system->ports->items[i])) return true;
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
    const size_t threads = wf_thread_count(&world->threads);
    if (!chunk_count) return true;
    if (!WF_RESERVE(&world->allocator, &queue->writers, threads) ||
        !WF_RESERVE(&world->allocator, &port->chains, chunk_count))
        return false;
    if (!queue->writers.count) memset(queue->writers.items, 0, threads * sizeof(wf_event_writer));
    queue->writers.count = threads;
    memset(port->chains.items, 0, chunk_count * sizeof(wf_event_packet));
    port->chains.count = chunk_count;
    return true;
}

bool wf_delivery_prepare(weft_world *world, const wf_system_context *system, size_t chunk_count) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++) {
        wf_port *port = &system->ports->items[i];
        join_stage(wf_events_of(world), port);
        if (port->has_inbox) port->inbox.first_unborn = wf_first_unborn_id(world);
        if (port->sends && !system->direct && !prepare_sender(world, port, chunk_count))
            return false;
    }
    return true;
}

/* What the stage's senders have sent, up to `port`; or for NULL, all. */
static size_t count_fresh(const wf_event_queue *queue, const wf_port *port) {
    size_t count = 0;
    for (const wf_port *sender = queue->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_EVENT_PACKET(packet, sender) {
            count += packet->events.count;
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
           (port->system->presents ? wf_replay_reserve(world, port)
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
        WF_EACH_EVENT_PACKET(packet, sender) {
            wf_event_buffer_append(&port->copy, type, packet->events);
        }
    }
    return port->copy.held;
}

static void split_pieces(void *inbox, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    for (size_t piece = first; piece < first + count; piece++)
        wf_inbox_split(inbox, piece);
}

static void group_shards(void *inbox, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    for (size_t shard = first; shard < first + count; shard++)
        wf_inbox_group(inbox, shard);
}

static void for_each_shard(wf_thread_context *thread, wf_inbox *inbox, wf_range_fn *run) {
    wf_system_parallel_for(thread->log.system, (wf_parallel_loop){inbox->shard_count, 1, run, inbox,
                                                                  thread, (uintptr_t)run});
}

static void fill_inbox(wf_thread_context *thread, wf_port *port, wf_event_span events) {
    wf_inbox *inbox = &port->inbox;
    wf_inbox_plan(inbox, wf_event_type(port->queue), events);
    if (!inbox->shard_count) return;
    if (inbox->shard_count == 1) {
        wf_inbox_split(inbox, 0);
        wf_inbox_group(inbox, 0);
    } else {
        for_each_shard(thread, inbox, split_pieces);
        for_each_shard(thread, inbox, group_shards);
    }
}

static uint64_t seal_of(const wf_port *port) {
    const wf_event_span shown = port->shown;
    uint64_t seal = wf_mix_bytes(0, shown.to, shown.count * sizeof(weft_entity));
    seal = wf_mix_bytes(seal, shown.values, shown.count * wf_event_type(port->queue)->size);
    return wf_mix_bytes(seal, port->inbox.values, wf_inbox_bytes(&port->inbox));
}

static bool open_port(wf_thread_context *thread, wf_port *port) {
    const weft_world *world = thread->call.world;
    const wf_event_queue *queue = port->queue;
    const wf_event_span logged = wf_logged_from(queue, port->cursor);
    const size_t fresh = count_fresh(queue, port);
    const size_t held = port->held.count;
    const bool presents = port->system->presents;
    /* An exclusive system may move the log, and a checked world keeps a stray write from it. */
    const bool copies =
        fresh || held || (logged.count && (presents || port->system->direct || world->checks));
    if (!reserve_turn(world, port, held + logged.count + fresh, copies)) return false;
    for (size_t i = 0; i < held; i++)
        WF_PUT(&port->picked, port->held.items[i]);
    if (presents) wf_replay_pick(world, port);
    const wf_event_span events =
        copies ? copy_events(port, presents ? (wf_event_span){0} : logged) : logged;
    if (port->has_inbox) fill_inbox(thread, port, events);
    port->shown = wf_event_span_after(events, held, wf_event_type(queue)->size);
    port->reached = queue->end + fresh;
    if (world->checks) port->seal = seal_of(port);
    return true;
}

void wf_delivery_open(wf_thread_context *thread, const wf_system_context *system) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++) {
        wf_port *port = &system->ports->items[i];
        if (!wf_port_reads(port)) continue;
        port->open = true;
        port->reached = port->cursor;
        port->served = open_port(thread, port);
        if (!port->served)
            wf_report(thread->call.world, WEFT_ERR_NO_MEMORY,
                      "out of memory, so the events \"%s\" wait for its next run; free some",
                      wf_event_type(port->queue)->name);
    }
}

static void report_loss(const weft_world *world, const wf_port *port) {
    (port->system->presents && world->role == WF_PLAYING ? wf_warn : wf_report)(
        world, WEFT_ERR_NO_MEMORY,
        "out of memory, so the system \"%s\" loses events \"%s\"; free some", port->system->name,
        wf_event_type(port->queue)->name);
}

static void close_port(const weft_world *world, wf_port *port) {
    if (world->checks && port->shown.count && port->seal != seal_of(port))
        wf_report(world, WEFT_ERR_ACCESS,
                  "the system \"%s\" wrote to the events \"%s\", which are const; copy them first",
                  port->system->name, wf_event_type(port->queue)->name);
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
        WF_EACH_EVENT_PACKET(packet, sender) {
            wf_event_span done = packet->events;
            done.count = wf_min(done.count, unwanted);
            unwanted -= done.count;
            wf_values_destroy(world, type, done.values, done.count);
            wf_event_buffer_append(&queue->log, type,
                                   wf_event_span_after(packet->events, done.count, type->size));
            if (packet->page) wf_page_recycle(&queue->pages, packet->page);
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
    wf_pages_add_spares(&queue->pages, &world->allocator, wf_thread_count(&world->threads));
    queue->writers.count = 0;
    queue->first_in_stage = NULL;
}

void wf_delivery_settle(weft_world *world) {
    wf_events *events = wf_events_of(world);
    if (!events->first_in_stage) return;
    for (wf_event_queue *queue = events->first_in_stage; queue; queue = queue->next_in_stage)
        settle_queue(world, queue);
    events->first_in_stage = NULL;
}

/* An event for an entity whose spawn is still queued waits for the reader's next turn. */

weft_entity wf_first_unborn_id(const weft_world *world) {
    bool is_counted = !wf_has_provider(world);
    for (const weft_commands *buffer = &world->commands; buffer; buffer = buffer->next)
        is_counted = is_counted && !buffer->lane.chain.first;
    return is_counted ? world->entities.next_id : WEFT_NO_ENTITY;
}

/* Returns how many events are addressed to the entities that the buffer will spawn. */
static size_t mark_spawns(const wf_inbox *inbox, const weft_commands *buffer) {
    size_t count = 0;
    for (wf_command_packet *packet = buffer->lane.chain.first; packet; packet = packet->next) {
        if (!packet->spawns) continue;
        WF_EACH_COMMAND(command, packet) {
            if (wf_opcode_of(command) != WF_SPAWN || !wf_inbox_may_have(inbox, command->entity))
                continue;
            const wf_inbox_slot *slot = wf_inbox_find(inbox, command->entity);
            if (!slot->count || wf_group_state_of(inbox, slot) != WF_GROUP_UNREAD) continue;
            wf_set_group_state(inbox, slot, WF_GROUP_HELD);
            count += slot->count;
        }
    }
    return count;
}

bool wf_port_hold_for_unborn(const weft_world *world, wf_port *port) {
    const wf_inbox *inbox = &port->inbox;
    const wf_event_span events = inbox->source;
    size_t count = 0;
    for (const weft_commands *buffer = &world->commands; inbox->shard_count && buffer;
         buffer = buffer->next)
        count += mark_spawns(inbox, buffer);
    port->held.count = 0;
    if (!WF_RESERVE(&world->allocator, &port->held, count)) return false;
    for (size_t i = 0; port->held.count < count; i++) {
        if (events.to[i] == WEFT_NO_ENTITY ||
            wf_group_state_of(inbox, wf_inbox_find(inbox, events.to[i])) != WF_GROUP_HELD)
            continue;
        WF_PUT(&port->held,
               i < port->picked.count ? port->picked.items[i] : port->reached - (events.count - i));
    }
    return true;
}
