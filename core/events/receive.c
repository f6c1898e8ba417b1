/* What a reader can ask of its view. */
#include "core/events/queues.h"

#include <weft/event.h>

typedef struct request {
    const char *function;
    const weft_type *type;
    wf_reach reach;
    size_t *count;
} request;

static inline bool grants(const wf_port *port, wf_reach reach) {
    return port && port->open && (reach == WF_INBOX ? port->has_inbox : port->receives);
}

static void report_refusal(const wf_call *call, request asked) {
    wf_type *known;
    const char *term = asked.reach == WF_INBOX ? "READ_INBOX" : "READ_EVENTS";
    if (call->actor->ended || call->actor->in_range)
        wf_refuse_ended(call->world, asked.function, call->actor, asked.type);
    else if (!asked.count)
        (void)WF_FAIL_NULL(call->world, asked.function, "pointer to the count");
    else if (wf_type_look_up(call->world, asked.function, asked.type, &known) != WEFT_OK)
        return;
    else if (call->actor->name && call->actor->terms.count)
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: reading the events \"%s\" in this way is not declared; add WEFT_%s(%s) to "
                  ".terms",
                  asked.function, asked.type->name, term, asked.type->name);
    else
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: only the .each or .run of a system with WEFT_%s(%s) can read those events",
                  asked.function, term, asked.type->name);
}

__attribute__((noinline)) static const wf_port *find_port(const wf_call *call, request asked) {
    const wf_port *port = call ? wf_port_of(call->actor, wf_key_of(asked.type)) : NULL;
    if (asked.count && grants(port, asked.reach)) return port;
    if (asked.count) *asked.count = 0;
    if (call)
        report_refusal(call, asked);
    else
        (void)WF_FAIL_NULL(NULL, asked.function, "view");
    return NULL;
}

/* On NULL it has said why, and set the count to 0. */
WF_ALWAYS_INLINE const wf_port *port_for(const weft_view *view, request asked) {
    const wf_call *call = (const wf_call *)(const void *)view;
    const wf_port *port = call ? wf_port_of(call->actor, wf_cached_key(asked.type)) : NULL;
    return WF_LIKELY(asked.count && grants(port, asked.reach)) ? port : find_port(call, asked);
}

const void *weft_events(const weft_view *view, const weft_type *type, size_t *count) {
    const wf_port *port = port_for(view, (request){__func__, type, WF_RECEIVED, count});
    if (!port) return NULL;
    *count = port->shown.count;
    return port->shown.values;
}

const weft_entity *weft_event_targets(const weft_view *view, const weft_type *type) {
    size_t count;
    const wf_port *port = port_for(view, (request){__func__, type, WF_RECEIVED, &count});
    return port ? port->shown.to : NULL;
}

const void *weft_inbox(const weft_view *view, weft_entity entity, const weft_type *type,
                       size_t *count) {
    const wf_port *port = port_for(view, (request){__func__, type, WF_INBOX, count});
    if (!port) return NULL;
    const wf_inbox *inbox = &port->inbox;
    const wf_inbox_slot slot =
        wf_inbox_may_have(inbox, entity) ? *wf_inbox_find(inbox, entity) : (wf_inbox_slot){0};
    *count = slot.count;
    /* So that they are not held for the next turn, should its spawn be queued. */
    if (slot.count && WF_UNLIKELY(entity >= inbox->first_unborn))
        wf_set_group_state(inbox, &slot, WF_GROUP_READ);
    return slot.count ? inbox->values + (slot.end - slot.count) * inbox->size : NULL;
}
