/* Which resources and events are a part of the world's state, as snapshots and files have it. */
#ifndef WF_KEPT_H
#define WF_KEPT_H

#include "core/events/queues.h"

static inline bool wf_has_kept_resource(const wf_type *type) {
    return type->resource && !type->borrowed && !type->own.type.transient;
}

static inline wf_event_queue *wf_first_event_queue(const weft_world *world) {
    return world->events ? world->events->queues : NULL;
}

/* How many events wait at the port. Those of a presentation, or of a transient type, do not count.
 */
static inline size_t wf_kept_lag(const wf_port *port) {
    const bool counts =
        wf_port_reads(port) && !port->actor->presents && !wf_event_type(port->queue)->transient;
    return counts ? (size_t)(port->queue->end - port->cursor) : 0;
}

static inline wf_event_span wf_kept_events(const wf_event_queue *queue) {
    size_t count = 0;
    for (const wf_port *port = queue->ports; port; port = port->next)
        count = wf_max(count, wf_kept_lag(port));
    const wf_event_span held = queue->log.held;
    return wf_event_span_after(held, held.count - count, wf_event_type(queue)->size);
}

#endif
