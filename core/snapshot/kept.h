/* Which resources and events are a part of the world's state, as snapshots and files have it. */
#ifndef WF_KEPT_H
#define WF_KEPT_H

#include "core/events/mailbox.h"

static inline bool wf_has_kept_resource(const wf_type *type) {
    return type->resource && !type->borrowed && !type->own.type.transient;
}

static inline wf_mailbox *wf_first_mailbox(const weft_world *world) {
    return world->events ? world->events->mailboxes : NULL;
}

/* How many events wait at the port. Those of a presentation, or of a transient type, do not count.
 */
static inline size_t wf_kept_lag(const wf_port *port) {
    const bool counts =
        wf_port_reads(port) && !port->actor->presents && !wf_mailbox_type(port->mailbox)->transient;
    return counts ? (size_t)(port->mailbox->end - port->cursor) : 0;
}

static inline wf_letters wf_kept_letters(const wf_mailbox *mailbox) {
    size_t count = 0;
    for (const wf_port *port = mailbox->ports; port; port = port->next)
        count = wf_max(count, wf_kept_lag(port));
    const wf_letters held = mailbox->log.held;
    return wf_letters_after(held, held.count - count, wf_mailbox_type(mailbox)->size);
}

#endif
