/* Sending an event: to the thread's page in a stage, and otherwise straight to the log. */
#include "core/baseline.h"
#include "core/events/queues.h"
#include "core/types/values.h"

#include <weft/event.h>

typedef struct sending {
    const char *function;
    weft_entity to;
    weft_value value;
} sending;

static weft_status discard(weft_world *world, sending event, weft_status status) {
    wf_values_discard(world, &event.value, 1);
    return status;
}

/* There is room behind `events`. Returns where the value goes. */
static inline char *add_event(wf_event_span *events, weft_entity to, size_t size) {
    events->to[events->count] = to;
    return events->values + events->count++ * size;
}

static void write_event(weft_world *world, const wf_event_queue *queue, wf_event_span *events,
                        sending event) {
    const weft_type *type = wf_event_type(queue);
    char *value = add_event(events, event.to, type->size);
    wf_store(value, event.value.data, type->size);
    if (!event.value.data) wf_value_init(world, type, value);
}

/* Before the first run an event also waits for readers that have yet to be added. */
static bool is_starting(const weft_world *world) {
    return !world->run.has_begun && !world->ending;
}

static weft_status check_presenter(const weft_world *world, const wf_event_queue *queue,
                                   sending event) {
    if (world->role != WF_PRESENTING || queue->readers == queue->presenters) return WEFT_OK;
    const wf_port *port = queue->ports;
    while (!wf_port_reads(port) || port->actor->presents)
        port = port->next;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: a presentation may not send \"%s\", since the game's system \"%s\" reads "
                   "it; send it between runs, as input",
                   event.function, event.value.type->name, port->actor->name);
}

static weft_status make_room_in_log(weft_world *world, sending event, wf_event_queue **queue) {
    wf_type *type;
    const weft_status status = wf_type_admit(world, event.function, event.value.type, &type);
    if (status != WEFT_OK) return status;
    *queue = wf_event_queue_of(world, type);
    if (*queue && wf_origins_reserve(world, *queue) &&
        wf_event_buffer_reserve(&(*queue)->log, &world->allocator, &type->own.type, 1))
        return WEFT_OK;
    if (*queue) wf_event_queue_drop_if_unused(world, *queue);
    return WF_FAIL_MEMORY(world, event.function);
}

static weft_status send_directly(weft_world *world, sending event) {
    wf_type *type = NULL;
    weft_status status = wf_enter(world, WF_HOOKED, event.function);
    if (status == WEFT_OK) status = wf_type_look_up(world, event.function, event.value.type, &type);
    wf_event_queue *queue = type ? type->event_queue : NULL;
    if (queue) status = check_presenter(world, queue, event);
    if (status == WEFT_OK && queue && queue->readers != queue->presenters)
        status = wf_check_game_change(world, event.function);
    if (status != WEFT_OK || world->role == WF_DISCARDING ||
        !(is_starting(world) || (queue && queue->readers)))
        return discard(world, event, status);
    const wf_baseline baseline = wf_baseline_of(world);
    status = wf_retract_on_failure(world, baseline, make_room_in_log(world, event, &queue));
    if (status != WEFT_OK || !queue) return discard(world, event, status);
    wf_origins_note_sent(world, queue);
    write_event(world, queue, &queue->log.held, event);
    queue->end++;
    if (wf_event_queue_enforce_limit(world, queue, queue->end)) wf_event_queue_sweep(world, queue);
    return WEFT_OK;
}

/* A page has a batch, then addressees, then values. The batch is for a chunk that overflows. */
static bool turn_page(weft_world *world, wf_event_queue *queue, wf_event_pen *pen,
                      wf_event_batch *last) {
    const weft_type *type = wf_event_type(queue);
    const size_t overhead = sizeof(wf_event_batch) + type->align;
    const size_t each = sizeof(weft_entity) + type->size;
    const size_t room = wf_max((WF_PAGE_SIZE - sizeof(wf_page) - overhead) / each, 1);
    wf_page *page = wf_page_take(&queue->pages, &world->allocator, overhead + room * each);
    if (!page) return false;
    wf_event_batch *own = (wf_event_batch *)(void *)(page + 1);
    weft_entity *to = (weft_entity *)(void *)(own + 1);
    pen->batch = last->events.count ? (last->next = own) : last;
    *pen->batch = (wf_event_batch){
        .events = {to, wf_align_pointer((char *)(to + room), type->align), 0}, .page = page};
    pen->room = room;
    return true;
}

static bool aim_pen(weft_world *world, wf_event_queue *queue, wf_event_pen *pen,
                    wf_event_batch *chain) {
    if (pen->chain == chain) return pen->room || turn_page(world, queue, pen, pen->batch);
    if (pen->room && !chain->events.count) {
        const wf_event_span before = pen->batch->events;
        chain->events.to = before.to + before.count;
        chain->events.values = before.values + before.count * wf_event_type(queue)->size;
        pen->batch = chain;
    } else {
        wf_event_batch *last = chain;
        while (last->next)
            last = last->next;
        if (!turn_page(world, queue, pen, last)) return false;
    }
    pen->chain = chain;
    return true;
}

static weft_status refuse(const wf_call *call, sending event) {
    weft_world *world = call->world;
    if (call->actor->ended || call->actor->in_range)
        return wf_refuse_ended(world, event.function, call->actor, event.value.type);
    wf_type *known;
    const weft_status status = wf_type_look_up(world, event.function, event.value.type, &known);
    if (status != WEFT_OK) return status;
    const char *name = event.value.type->name;
    if (!call->actor->name)
        return WF_FAIL(world, WEFT_ERR_ACCESS,
                       "%s: a batch may not send \"%s\"; use a system with WEFT_SEND_EVENTS(%s)",
                       event.function, name, name);
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: sending \"%s\" is not declared; add WEFT_SEND_EVENTS(%s) to .terms",
                   event.function, name, name);
}

__attribute__((noinline)) static weft_status send_with_care(const wf_call *call, sending event) {
    if (!call) return discard(NULL, event, WF_FAIL_NULL(NULL, event.function, "view"));
    weft_world *world = call->world;
    if (call->actor->direct) return send_directly(world, event);
    const wf_port *port = wf_port_of(call->actor, wf_key_of(event.value.type));
    if (!port || !port->sends) return discard(world, event, refuse(call, event));
    const weft_status status = check_presenter(world, port->queue, event);
    if (status != WEFT_OK) return discard(world, event, status);
    wf_event_pen *pen = &port->queue->pens.items[call->seat->index];
    if (!aim_pen(world, port->queue, pen, &port->chains.items[call->seat->log.chunk]))
        return discard(world, event, WF_FAIL_MEMORY(world, event.function));
    pen->room--;
    write_event(world, port->queue, &pen->batch->events, event);
    return WEFT_OK;
}

WF_ALWAYS_INLINE weft_status send(weft_view *view, sending event) {
    const wf_call *call = (const wf_call *)(const void *)view;
    const wf_port *port = call ? wf_port_of(call->actor, wf_cached_key(event.value.type)) : NULL;
    /* Only a sender in a stage has chains. */
    if (WF_LIKELY(port && port->chains.count && event.value.data)) {
        wf_event_pen *pen = &port->queue->pens.items[call->seat->index];
        if (WF_LIKELY(pen->chain == &port->chains.items[call->seat->log.chunk] && pen->room)) {
            const size_t size = event.value.type->size;
            pen->room--;
            wf_copy(add_event(&pen->batch->events, event.to, size), event.value.data, size);
            return WEFT_OK;
        }
    }
    return send_with_care(call, event);
}

weft_status weft_view_send(weft_view *view, weft_entity to, const weft_type *type,
                           const void *data) {
    return send(view, (sending){__func__, to, {type, data}});
}

weft_status weft_send(weft_world *world, weft_entity to, const weft_type *type, const void *data) {
    return send_directly(world, (sending){__func__, to, {type, data}});
}
