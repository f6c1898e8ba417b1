/* Sending an event: to the thread's page in a stage, and otherwise straight to the log. */
#include "core/features/events/events.h"
#include "core/types/values.h"

#include <weft/event.h>

typedef struct outgoing_event {
    const char *function;
    weft_entity to;
    weft_value value;
} outgoing_event;

static weft_status discard(weft_world *world, outgoing_event event, weft_status status) {
    wf_values_discard(world, &event.value, 1);
    return status;
}

/* Appends an event, for which `events` must have capacity. Returns where its value goes. */
static inline char *add_event(wf_event_span *events, weft_entity to, size_t size) {
    events->to[events->count] = to;
    return events->values + events->count++ * size;
}

static void write_event(weft_world *world, const wf_event_queue *queue, wf_event_span *events,
                        outgoing_event event) {
    const weft_type *type = wf_event_type(queue);
    char *value = add_event(events, event.to, type->size);
    wf_store(value, event.value.data, type->size);
    if (!event.value.data) wf_value_init(world, type, value);
}

/* Outside a stage, and in an exclusive system. */

/* Before the first run an event also waits for readers that have yet to be added. */
static bool is_starting(const weft_world *world) {
    return !world->run.has_begun && !world->destroying;
}

static weft_status check_presenter(const weft_world *world, const wf_event_queue *queue,
                                   outgoing_event event) {
    if (world->role != WF_PRESENTING || queue->readers == queue->presenters) return WEFT_OK;
    const wf_port *port = queue->ports;
    while (!wf_port_reads(port) || port->system->presents)
        port = port->next;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: a presentation may not send \"%s\", since the game's system \"%s\" reads "
                   "it; send it between runs, as input",
                   event.function, event.value.type->name, port->system->name);
}

static weft_status reserve_in_log(weft_world *world, outgoing_event event, wf_event_queue **queue) {
    wf_type *type;
    const weft_status status = wf_type_register(world, event.function, event.value.type, &type);
    if (status != WEFT_OK) return status;
    *queue = wf_event_queue_of(world, type);
    if (*queue && wf_origins_reserve(world, *queue) &&
        wf_event_buffer_reserve(&(*queue)->log, &world->allocator, &type->descriptor.type, 1))
        return WEFT_OK;
    if (*queue) wf_event_queue_drop_if_unused(world, *queue);
    return WF_FAIL_MEMORY(world, event.function);
}

static weft_status send_directly(weft_world *world, outgoing_event event) {
    wf_type *type = NULL;
    weft_status status = wf_enter(world, WF_HOOKED, event.function);
    if (status == WEFT_OK) status = wf_type_look_up(world, event.function, event.value.type, &type);
    wf_event_queue *queue = type ? wf_event_queue_find(world, type) : NULL;
    if (queue) status = check_presenter(world, queue, event);
    if (status == WEFT_OK && queue && queue->readers != queue->presenters)
        status = wf_check_game_change(world, event.function);
    if (status != WEFT_OK || world->role == WF_DISCARDING ||
        !(is_starting(world) || (queue && queue->readers)))
        return discard(world, event, status);
    const wf_savepoint savepoint = wf_savepoint_of(world);
    status = wf_roll_back_on_failure(world, savepoint, reserve_in_log(world, event, &queue));
    if (status != WEFT_OK || !queue) return discard(world, event, status);
    wf_origins_add_sent(world, queue);
    write_event(world, queue, &queue->log.events, event);
    queue->end++;
    if (wf_event_queue_enforce_limit(world, queue, queue->end)) wf_event_queue_sweep(world, queue);
    return WEFT_OK;
}

/* In a stage. */

/* A page holds a packet, then targets, then values. The packet is used when a chunk's events
 * overflow from its previous page. */
static bool take_page(weft_world *world, wf_event_queue *queue, wf_event_writer *writer,
                      wf_event_packet *last) {
    const weft_type *type = wf_event_type(queue);
    const size_t overhead = sizeof(wf_event_packet) + type->align;
    const size_t each = sizeof(weft_entity) + type->size;
    wf_page *page = wf_page_take(&queue->pages, &world->allocator, overhead + each);
    if (!page) return false;
    /* A large page holds one event, so that the number of them is the same on any threads. */
    const size_t capacity = page->size_class ? 1 : (page->size - sizeof *page - overhead) / each;
    wf_event_packet *own = (wf_event_packet *)(void *)(page + 1);
    weft_entity *to = (weft_entity *)(void *)(own + 1);
    writer->packet = last->events.count ? (last->next = own) : last;
    *writer->packet = (wf_event_packet){
        .events = {to, wf_align_pointer((char *)(to + capacity), type->align), 0}, .page = page};
    writer->remaining = capacity;
    return true;
}

/* Points the writer at the end of a chunk's chain, with capacity for one event. False if there is
 * no memory. */
static bool select_chain(weft_world *world, wf_event_queue *queue, wf_event_writer *writer,
                         wf_event_packet *chain) {
    if (writer->chain == chain)
        return writer->remaining || take_page(world, queue, writer, writer->packet);
    if (writer->remaining && !chain->events.count) {
        const wf_event_span before = writer->packet->events;
        chain->events.to = before.to + before.count;
        chain->events.values = before.values + before.count * wf_event_type(queue)->size;
        writer->packet = chain;
    } else {
        wf_event_packet *last = chain;
        while (last->next)
            last = last->next;
        if (!take_page(world, queue, writer, last)) return false;
    }
    writer->chain = chain;
    return true;
}

static weft_status refuse(const wf_call *call, outgoing_event event) {
    weft_world *world = call->world;
    if (call->system->ended || call->system->in_range)
        return wf_refuse_stale_view(world, event.function, call->system, event.value.type);
    wf_type *known;
    const weft_status status = wf_type_look_up(world, event.function, event.value.type, &known);
    if (status != WEFT_OK) return status;
    const char *name = event.value.type->name;
    if (!call->system->name)
        return WF_FAIL(world, WEFT_ERR_ACCESS,
                       "%s: a batch may not send \"%s\"; use a system with WEFT_SEND_EVENTS(%s)",
                       event.function, name, name);
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: sending \"%s\" is not declared; add WEFT_SEND_EVENTS(%s) to .terms",
                   event.function, name, name);
}

__attribute__((noinline)) static weft_status send_slow(const wf_call *call, outgoing_event event) {
    if (!call) return discard(NULL, event, WF_FAIL_NULL(NULL, event.function, "view"));
    weft_world *world = call->world;
    if (call->system->direct) return send_directly(world, event);
    const wf_port *port = wf_port_of(call->system, wf_key_of(event.value.type));
    if (!port || !port->sends) return discard(world, event, refuse(call, event));
    const weft_status status = check_presenter(world, port->queue, event);
    if (status != WEFT_OK) return discard(world, event, status);
    wf_event_writer *writer = &port->queue->writers.items[call->thread->index];
    if (!select_chain(world, port->queue, writer, &port->chains.items[call->thread->log.chunk]))
        return discard(world, event, WF_FAIL_MEMORY(world, event.function));
    writer->remaining--;
    write_event(world, port->queue, &writer->packet->events, event);
    return WEFT_OK;
}

WF_ALWAYS_INLINE weft_status send(weft_view *view, outgoing_event event) {
    const wf_call *call = (const wf_call *)(const void *)view;
    const wf_port *port = call ? wf_port_of(call->system, wf_cached_key(event.value.type)) : NULL;
    /* Only a sender in a stage has chains. */
    if (WF_LIKELY(port && port->chains.count && event.value.data)) {
        wf_event_writer *writer = &port->queue->writers.items[call->thread->index];
        if (WF_LIKELY(writer->chain == &port->chains.items[call->thread->log.chunk] &&
                      writer->remaining)) {
            const size_t size = event.value.type->size;
            writer->remaining--;
            wf_copy(add_event(&writer->packet->events, event.to, size), event.value.data, size);
            return WEFT_OK;
        }
    }
    return send_slow(call, event);
}

weft_status weft_view_send(weft_view *view, weft_entity to, const weft_type *type,
                           const void *data) {
    return send(view, (outgoing_event){__func__, to, {type, data}});
}

weft_status weft_send(weft_world *world, weft_entity to, const weft_type *type, const void *data) {
    return send_directly(world, (outgoing_event){__func__, to, {type, data}});
}
