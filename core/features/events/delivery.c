/*
 * Delivers events to the readers in a stage, and moves the stage's events to the log when it ends.
 * events.h gives the order of the calls. Events that the running stage has sent are called pending.
 */
#include "core/base/hash.h"
#include "core/exec/executor.h"
#include "core/features/events/events.h"
#include "core/storage/entities.h"
#include "core/types/values.h"

#include <weft/event.h>

#include <string.h>

bool wf_system_reads_events(const wf_system_context *system) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++)
        if (wf_port_reads(&system->ports->items[i])) return true;
    return false;
}

/* An inbox event whose target's spawn is still queued is postponed to the reader's next run. */

/* Called before a stage. No entity with a lower id can have a spawn queued when the stage ends. */
static weft_entity first_queued_spawn_id(const weft_world *world) {
    bool is_counted = !wf_has_provider(world);
    for (const weft_commands *buffer = &world->commands; buffer; buffer = buffer->next)
        is_counted = is_counted && !buffer->lane.chain.first;
    return is_counted ? world->entities.next_id : WEFT_NO_ENTITY;
}

/* Marks as postponed the unread events for the entities that the buffer will spawn. Returns how
 * many there are. */
static size_t mark_spawns(const wf_inbox *inbox, const weft_commands *buffer) {
    size_t count = 0;
    for (wf_command_packet *packet = buffer->lane.chain.first; packet; packet = packet->next) {
        if (!packet->spawns) continue;
        WF_EACH_COMMAND(command, packet) {
            if (wf_opcode_of(command) != WF_SPAWN || !wf_inbox_may_have(inbox, command->entity))
                continue;
            const wf_inbox_slot *slot = wf_inbox_find(inbox, command->entity);
            if (!slot->count || wf_inbox_state_of(inbox, slot) != WF_INBOX_UNREAD) continue;
            wf_inbox_set_state(inbox, slot, WF_INBOX_POSTPONED);
            count += slot->count;
        }
    }
    return count;
}

/* Sets the port's `postponed` after its run. False, with none postponed, if there is no memory. */
static bool postpone_for_queued_spawns(const weft_world *world, wf_port *port) {
    const wf_inbox *inbox = &port->inbox;
    const wf_event_span events = inbox->source;
    size_t count = 0;
    for (const weft_commands *buffer = wf_inbox_may_await_spawn(inbox) ? &world->commands : NULL;
         buffer; buffer = buffer->next)
        count += mark_spawns(inbox, buffer);
    port->postponed.count = 0;
    if (!WF_RESERVE(&world->allocator, &port->postponed, count)) return false;
    for (size_t i = 0; port->postponed.count < count; i++) {
        if (events.to[i] == WEFT_NO_ENTITY ||
            wf_inbox_state_of(inbox, wf_inbox_find(inbox, events.to[i])) != WF_INBOX_POSTPONED)
            continue;
        WF_PUT(&port->postponed, i < port->picked.count ? port->picked.items[i]
                                                        : port->next_cursor - (events.count - i));
    }
    return true;
}

/* Before a stage. */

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
    queue->pages.threads = (unsigned)threads;
    memset(port->chains.items, 0, chunk_count * sizeof(wf_event_packet));
    port->chains.count = chunk_count;
    return true;
}

bool wf_delivery_prepare(weft_world *world, const wf_system_context *system, size_t chunk_count) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++) {
        wf_port *port = &system->ports->items[i];
        join_stage(wf_events_of(world), port);
        if (port->has_inbox) port->inbox.first_queued_id = first_queued_spawn_id(world);
        if (port->sends && !system->direct && !prepare_sender(world, port, chunk_count))
            return false;
    }
    return true;
}

/* Opening a reader's ports. */

/* Counts the events of the stage's senders before `port`, or of all of them for NULL. */
static size_t count_pending(const wf_event_queue *queue, const wf_port *port) {
    size_t count = 0;
    for (const wf_port *sender = queue->first_in_stage; sender != port;
         sender = sender->next_in_stage) {
        WF_EACH_EVENT_PACKET(packet, sender) {
            count += packet->events.count;
        }
    }
    return count;
}

/* Reserves all the memory to deliver up to `max_count` events. */
static bool reserve_delivery(const weft_world *world, wf_port *port, size_t max_count,
                             bool copies) {
    const weft_allocator *allocator = &world->allocator;
    const weft_type *type = wf_event_type(port->queue);
    wf_event_buffer_drop(&port->copy, type, port->copy.events.count);
    port->picked.count = 0;
    return (!copies || wf_event_buffer_reserve(&port->copy, allocator, type, max_count)) &&
           (port->system->presents ? wf_replay_reserve(world, port)
                                   : WF_RESERVE(allocator, &port->picked, port->postponed.count)) &&
           (!port->has_inbox || wf_inbox_reserve(&port->inbox, world, type, max_count));
}

/* Copies the picked events, then `logged`, then those of the stage's earlier senders. */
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
    return port->copy.events;
}

static void split_pieces(void *inbox, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    for (size_t piece = first; piece < first + count; piece++)
        wf_inbox_split(inbox, piece);
}

static void fill_shards(void *inbox, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    for (size_t shard = first; shard < first + count; shard++)
        wf_inbox_fill_shard(inbox, shard);
}

static void for_each_shard(wf_thread_context *thread, wf_inbox *inbox, wf_range_fn *run) {
    wf_system_parallel_for(thread->log.system, (wf_parallel_loop){inbox->shard_count, 1, run, inbox,
                                                                  thread, (uintptr_t)run});
}

static void fill_inbox(wf_thread_context *thread, wf_port *port, wf_event_span events) {
    wf_inbox *inbox = &port->inbox;
    wf_inbox_begin(inbox, wf_event_type(port->queue), events);
    if (!inbox->shard_count) return;
    if (inbox->shard_count == 1) {
        wf_inbox_split(inbox, 0);
        wf_inbox_fill_shard(inbox, 0);
    } else {
        for_each_shard(thread, inbox, split_pieces);
        for_each_shard(thread, inbox, fill_shards);
    }
}

static uint64_t checksum_of(const wf_port *port) {
    const wf_event_span delivered = port->delivered;
    uint64_t checksum = wf_mix_bytes(0, delivered.to, delivered.count * sizeof(weft_entity));
    checksum = wf_mix_bytes(checksum, delivered.values,
                            delivered.count * wf_event_type(port->queue)->size);
    return wf_mix_bytes(checksum, port->inbox.values, wf_inbox_bytes(&port->inbox));
}

static bool open_port(wf_thread_context *thread, wf_port *port) {
    const weft_world *world = thread->call.world;
    const wf_event_queue *queue = port->queue;
    const wf_event_span logged = wf_logged_from(queue, port->cursor);
    const size_t pending = count_pending(queue, port);
    const size_t postponed = port->postponed.count;
    const bool presents = port->system->presents;
    /* The log is read in place where possible. An exclusive system may reallocate it, though, and a
     * checked world protects it from stray writes. */
    const bool copies = pending || postponed ||
                        (logged.count && (presents || port->system->direct || world->checks));
    if (!reserve_delivery(world, port, postponed + logged.count + pending, copies)) return false;
    for (size_t i = 0; i < postponed; i++)
        WF_PUT(&port->picked, port->postponed.items[i]);
    if (presents) wf_replay_pick(world, port);
    const wf_event_span events =
        copies ? copy_events(port, presents ? (wf_event_span){0} : logged) : logged;
    if (port->has_inbox) fill_inbox(thread, port, events);
    port->delivered = wf_event_span_after(events, postponed, wf_event_type(queue)->size);
    port->next_cursor = queue->end + pending;
    if (world->checks) port->checksum = checksum_of(port);
    return true;
}

void wf_delivery_open(wf_thread_context *thread, const wf_system_context *system) {
    for (size_t i = 0; system->ports && i < system->ports->count; i++) {
        wf_port *port = &system->ports->items[i];
        if (!wf_port_reads(port)) continue;
        port->open = true;
        port->next_cursor = port->cursor;
        port->succeeded = open_port(thread, port);
        if (!port->succeeded)
            wf_report(thread->call.world, WEFT_ERR_NO_MEMORY,
                      "out of memory, so the events \"%s\" wait for its next run; free some",
                      wf_event_type(port->queue)->name);
    }
}

/* The public functions that read an open port. */

typedef struct read_request {
    const char *function;
    const weft_type *type;
    wf_reach reach;
    size_t *count;
} read_request;

static inline bool may_read(const wf_port *port, wf_reach reach) {
    return port && port->open && (reach == WF_INBOX ? port->has_inbox : port->receives);
}

static void report_refusal(const wf_call *call, read_request request) {
    wf_type *known;
    const char *term = request.reach == WF_INBOX ? "READ_INBOX" : "READ_EVENTS";
    if (call->system->ended || call->system->in_range)
        wf_refuse_stale_view(call->world, request.function, call->system, request.type);
    else if (!request.count)
        (void)WF_FAIL_NULL(call->world, request.function, "pointer to the count");
    else if (wf_type_look_up(call->world, request.function, request.type, &known) != WEFT_OK)
        return;
    else if (call->system->name && call->system->terms.count)
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: reading the events \"%s\" in this way is not declared; add WEFT_%s(%s) to "
                  ".terms",
                  request.function, request.type->name, term, request.type->name);
    else
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: only the .each or .run of a system with WEFT_%s(%s) can read those events",
                  request.function, term, request.type->name);
}

__attribute__((noinline)) static wf_port *find_port(const wf_call *call, read_request request) {
    wf_port *port = call ? wf_port_of(call->system, wf_key_of(request.type)) : NULL;
    if (request.count && may_read(port, request.reach)) return port;
    if (request.count) *request.count = 0;
    if (call)
        report_refusal(call, request);
    else
        (void)WF_FAIL_NULL(NULL, request.function, "view");
    return NULL;
}

/* On NULL it has reported the error, and set the count to 0. */
WF_ALWAYS_INLINE wf_port *port_for(const weft_view *view, read_request request) {
    const wf_call *call = (const wf_call *)(const void *)view;
    wf_port *port = call ? wf_port_of(call->system, wf_cached_key(request.type)) : NULL;
    return WF_LIKELY(request.count && may_read(port, request.reach)) ? port
                                                                     : find_port(call, request);
}

const void *weft_events(const weft_view *view, const weft_type *type, size_t *count) {
    const wf_port *port = port_for(view, (read_request){__func__, type, WF_RECEIVED, count});
    if (!port) return NULL;
    *count = port->delivered.count;
    return port->delivered.values;
}

const weft_entity *weft_event_targets(const weft_view *view, const weft_type *type) {
    size_t count;
    const wf_port *port = port_for(view, (read_request){__func__, type, WF_RECEIVED, &count});
    return port ? port->delivered.to : NULL;
}

WF_ALWAYS_INLINE const void *read_inbox(const wf_inbox *inbox, weft_entity entity, size_t *count) {
    const wf_inbox_slot slot =
        wf_inbox_may_have(inbox, entity) ? *wf_inbox_find(inbox, entity) : (wf_inbox_slot){0};
    *count = slot.count;
    /* Events that have been read are not postponed, even if the entity's spawn is queued. */
    if (slot.count && WF_UNLIKELY(entity >= inbox->first_queued_id))
        wf_inbox_set_state(inbox, &slot, WF_INBOX_READ);
    return slot.count ? inbox->values + (slot.end - slot.count) * inbox->size : NULL;
}

const void *weft_inbox(const weft_view *view, weft_entity entity, const weft_type *type,
                       size_t *count) {
    const wf_port *port = port_for(view, (read_request){__func__, type, WF_INBOX, count});
    return port ? read_inbox(&port->inbox, entity, count) : NULL;
}

const void *weft_inbox_next(const weft_view *view, size_t *row, const weft_type *type,
                            size_t *count) {
    wf_port *port = port_for(view, (read_request){__func__, type, WF_INBOX, count});
    if (!port) return NULL;
    const wf_call *call = wf_call_of(view);
    *count = 0;
    if (!row) {
        (void)WF_FAIL_NULL(call->world, __func__, "pointer to the row");
        return NULL;
    }
    const wf_rows *rows = &call->rows;
    *row = wf_inbox_next_row(&port->inbox, rows->match->archetype, rows->first, rows->ids, *row,
                             rows->count);
    return *row < rows->count ? read_inbox(&port->inbox, rows->ids[*row], count) : NULL;
}

/* After a stage. */

static void report_loss(const weft_world *world, const wf_port *port) {
    (port->system->presents && world->role == WF_PLAYING ? wf_warn : wf_report)(
        world, WEFT_ERR_NO_MEMORY,
        "out of memory, so the system \"%s\" loses events \"%s\"; free some", port->system->name,
        wf_event_type(port->queue)->name);
}

static void close_port(const weft_world *world, wf_port *port) {
    if (world->checks && port->delivered.count && port->checksum != checksum_of(port))
        wf_report(world, WEFT_ERR_ACCESS,
                  "the system \"%s\" wrote to the events \"%s\", which are const; copy them first",
                  port->system->name, wf_event_type(port->queue)->name);
    if (port->succeeded && port->has_inbox && !postpone_for_queued_spawns(world, port))
        report_loss(world, port);
    /* A clear may have put the cursor further on. */
    if (port->next_cursor > port->cursor) port->cursor = port->next_cursor;
    port->open = false;
    port->delivered = (wf_event_span){0};
    port->inbox.shard_count = 0;
}

/* Destroys the first `unwanted` pending events, and appends the others to the log. */
static void log_pending(weft_world *world, wf_event_queue *queue, size_t unwanted) {
    const weft_type *type = wf_event_type(queue);
    size_t chains = 0;
    for (wf_port *sender = queue->first_in_stage; sender; sender = sender->next_in_stage) {
        for (size_t i = 0; i < sender->chains.count; i++)
            chains += sender->chains.items[i].events.count != 0;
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
    wf_pages_note_chains(&queue->pages, chains);
}

/* For lack of memory: readers that have not had the pending events lose them, as if they had never
 * been sent. */
static void drop_pending(weft_world *world, wf_event_queue *queue, size_t pending) {
    for (wf_port *port = queue->ports; port; port = port->next) {
        bool loses = wf_port_reads(port) && port->cursor < queue->end + pending;
        for (; port->postponed.count &&
               port->postponed.items[port->postponed.count - 1] >= queue->end;
             port->postponed.count--)
            loses = true;
        if (loses) report_loss(world, port);
        if (port->cursor > queue->end) port->cursor = queue->end;
    }
    if (queue->unclaimed > queue->end) queue->unclaimed = queue->end;
    log_pending(world, queue, pending);
}

static void settle_queue(weft_world *world, wf_event_queue *queue) {
    const size_t pending = count_pending(queue, NULL);
    const uint64_t end = queue->end + pending;
    queue->peaks[0] = wf_max(queue->peaks[0], queue->log.events.count + pending);
    for (wf_port *port = queue->first_in_stage; port; port = port->next_in_stage)
        if (port->open) close_port(world, port);
    wf_event_queue_enforce_limit(world, queue, end);
    wf_event_queue_sweep(world, queue);
    const size_t wanted =
        wf_min((size_t)(end - wf_event_queue_first_needed(world, queue, end)), pending);
    if (!wanted ||
        (wf_origins_reserve(world, queue) &&
         wf_event_buffer_reserve(&queue->log, &world->allocator, wf_event_type(queue), wanted))) {
        if (wanted) wf_origins_add_sent(world, queue);
        log_pending(world, queue, pending - wanted);
        queue->end = end;
    } else {
        drop_pending(world, queue, pending);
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
