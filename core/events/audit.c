/* The event queues' part in comparing worlds, and in validating one. */
#include "core/base/mix.h"
#include "core/snapshot/kept.h"
#include "core/types/fields.h"

uint64_t wf_readers_hash(const wf_event_queue *queue) {
    /* A sum, since the order in which readers were added has no effect on what they get. */
    uint64_t readers = 0;
    for (const wf_port *port = queue->ports; port; port = port->next)
        if (wf_kept_lag(port))
            readers += wf_mix(wf_mix_text(0, port->actor->name), wf_kept_lag(port));
    return readers;
}

static uint64_t hash_queue(const wf_event_queue *queue) {
    const weft_type *type = wf_event_type(queue);
    const wf_event_span log = wf_kept_events(queue);
    if (!log.count) return 0;
    uint64_t hash = wf_mix_text(0, type->name);
    for (size_t i = 0; i < log.count; i++) {
        hash = wf_mix(hash, log.to[i]);
        if (type->size) hash = wf_hash_value(hash, type, log.values + i * type->size);
    }
    return wf_mix(hash, wf_readers_hash(queue));
}

uint64_t wf_events_hash(const weft_world *world) {
    uint64_t hash = 0;
    for (const wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        const uint64_t own = hash_queue(queue);
        if (own) hash = wf_mix(hash, own);
    }
    return hash;
}

static const char *queue_fault(const wf_event_queue *queue) {
    if (queue->type->event_queue != queue) return "an event queue is not that of its type";
    size_t readers = 0;
    for (const wf_port *port = queue->ports; port; port = port->next) {
        if (port->queue != queue || port->key != queue->type->own.key)
            return "a system is listed at the wrong event queue";
        if (port->chains.count) return "events have outlasted their stage";
        if (wf_port_reads(port) && port->cursor > queue->end)
            return "a reader is ahead of its events";
        readers += wf_port_reads(port);
    }
    if (readers != queue->readers) return "an event queue miscounts its readers";
    const wf_port *slowest = wf_slowest_reader(queue);
    if (queue->log.held.count != (slowest ? queue->end - slowest->cursor : 0))
        return "an event queue holds other events than its readers need";
    return queue->log.held.count > queue->log.capacity ? "an event queue overflows" : NULL;
}

const char *wf_events_fault(const weft_world *world) {
    const char *fault = NULL;
    const wf_event_queue *queue = world->events ? world->events->queues : NULL;
    for (; queue && !fault; queue = queue->next)
        fault = queue_fault(queue);
    return fault;
}
