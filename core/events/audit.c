/* The event queues' part in validating a world. */
#include "core/events/queues.h"

static const char *queue_fault(const weft_world *world, const wf_event_queue *queue) {
    if (queue->type->event_queue != queue) return "an event queue is not that of its type";
    size_t readers = 0;
    size_t presenters = 0;
    for (const wf_port *port = queue->ports; port; port = port->next) {
        if (port->queue != queue || port->key != queue->type->own.key)
            return "a system is listed at the wrong event queue";
        if (port->chains.count) return "events have outlasted their stage";
        if (wf_port_reads(port) && port->cursor > queue->end)
            return "a reader is ahead of its events";
        if (port->held.count && port->held.items[port->held.count - 1] >= port->cursor)
            return "a reader holds an event that it has yet to get";
        readers += wf_port_reads(port);
        presenters += wf_port_reads(port) && port->actor->presents;
    }
    if (readers != queue->readers || presenters != queue->presenters)
        return "an event queue miscounts its readers";
    if (wf_first_logged(queue) != wf_event_queue_first_needed(world, queue, queue->end))
        return "an event queue holds other events than its readers need";
    return queue->log.held.count > queue->log.capacity ? "an event queue overflows" : NULL;
}

const char *wf_events_fault(const weft_world *world) {
    const char *fault = NULL;
    const wf_event_queue *queue = wf_first_event_queue(world);
    for (; queue && !fault; queue = queue->next)
        fault = queue_fault(world, queue);
    return fault;
}
