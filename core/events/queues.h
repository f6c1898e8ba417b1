/*
 * Where events wait. Each type that a system sends or reads has a queue, and the system has a
 * port to it. A type's events are numbered in the order of sending. The queue's log holds those
 * from the lowest cursor of any reader on.
 *
 * While a stage runs the log does not change. Each thread writes events to pages of its own, and
 * each chunk has a chain of batches in them, so their order owes nothing to who wrote them.
 * delivery.h takes them from there.
 *
 * Between stages, all that can affect a later frame is each queue's `log`, `end` and `limit`,
 * and each reader's `cursor`.
 */
#ifndef WF_EVENT_QUEUES_H
#define WF_EVENT_QUEUES_H

#include "core/attachment.h"
#include "core/events/inbox.h"
#include "core/world.h"

/* Consecutive events of one chunk in one page. */
typedef struct wf_event_batch {
    wf_event_span events;
    struct wf_event_batch *next;
    wf_page *page;             /* Set in the first batch of a page, which gives the page back. */
    char apart[WF_CACHE_LINE]; /* From its neighbour in an array, which another thread writes. */
} wf_event_batch;

/* One thread's place in its current page. */
typedef struct wf_event_pen {
    const wf_event_batch *chain; /* Of the chunk that it last wrote for. */
    wf_event_batch *batch;       /* The last of that chain. */
    size_t room;                 /* For events, behind that batch. */
    char apart[WF_CACHE_LINE];
} wf_event_pen;

typedef struct wf_port {
    wf_key key;
    struct wf_event_queue *queue;
    const wf_actor *actor;
    struct wf_port *next;          /* Of its queue, in the order of adding. */
    struct wf_port *next_in_stage; /* In serial order. */
    bool sends;
    bool receives;
    bool has_inbox;
    WF_VECTOR(wf_event_batch) chains; /* The first batch for each chunk. Empty between stages. */

    uint64_t cursor;      /* The number of the first event that it has not had. */
    uint64_t reached;     /* Where the cursor goes at the settlement. */
    bool open;            /* Its turn is under way. */
    wf_event_span shown;  /* In this turn: in the log, or in `copy`. */
    wf_event_buffer copy; /* It owns none of its values, nor does the inbox. */
    wf_inbox inbox;
    uint64_t seal; /* In a checked world, a hash of the bytes that it is shown. */
} wf_port;

typedef struct wf_ports {
    size_t count;
    wf_port items[];
} wf_ports;

/* It lasts while it has a port or a limit. */
typedef struct wf_event_queue {
    wf_type *type;
    struct wf_event_queue *next; /* Of its world, by name. */
    wf_port *ports;
    size_t readers;
    wf_event_buffer log;
    uint64_t end; /* The number of the next event. */
    size_t limit; /* 0 for the default. */

    struct wf_event_queue *next_in_stage;
    wf_port *first_in_stage;
    wf_port *last_in_stage;
    WF_VECTOR(wf_event_pen) pens; /* One for each seat. */
    wf_pages pages;
} wf_event_queue;

typedef struct wf_events {
    wf_attachment attachment;
    weft_world *world;
    wf_event_queue *queues;
    wf_event_queue *first_in_stage; /* In the order in which its systems name them. */
    wf_event_queue *last_in_stage;
} wf_events;

#define WF_EACH_EVENT_BATCH(batch, port)                                         \
    for (size_t chunk_ = 0; chunk_ < (port)->chains.count; chunk_++)             \
        for (const wf_event_batch *batch = &(port)->chains.items[chunk_]; batch; \
             batch = batch->next)

static inline const weft_type *wf_event_type(const wf_event_queue *queue) {
    return &queue->type->own.type;
}

static inline bool wf_port_reads(const wf_port *port) {
    return port->receives || port->has_inbox;
}

/* Whether the queue's limit applies to what waits for it. A system that has removed itself reads on
 * until its callback returns, but has no further turn. */
static inline bool wf_port_is_limited(const wf_port *port) {
    return wf_port_reads(port) && !port->actor->removed;
}

/* NULL if the actor has none for this type. */
static inline wf_port *wf_port_of(const wf_actor *actor, wf_key key) {
    wf_ports *ports = actor->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        if (ports->items[i].key == key) return &ports->items[i];
    return NULL;
}

/* Gives a new system the ports that its `own` terms ask for. Even after a failure they are to be
 * destroyed. */
weft_status wf_ports_create(weft_world *world, const char *subject, wf_terms own, wf_actor *actor);
/* The system reads no more, and the events that waited for it alone are destroyed. */
void wf_ports_stop_reading(weft_world *world, const wf_actor *actor);
void wf_ports_destroy(weft_world *world, wf_actor *actor);

size_t wf_event_queue_limit(const wf_event_queue *queue);
/* The first of the readers that are furthest behind, or NULL. */
const wf_port *wf_slowest_reader(const wf_event_queue *queue);
/* Destroys the events in the log that no reader needs. */
void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue);
/* Destroys the whole log, and leaves every reader at its end. */
void wf_event_queue_empty(weft_world *world, wf_event_queue *queue);

/* audit.c */

/* Covers the events that wait, and for whom. 0 if none do. */
uint64_t wf_events_hash(const weft_world *world);
/* The part of that which tells how far each reader of one type lags. */
uint64_t wf_readers_hash(const wf_event_queue *queue);
/* What is wrong, or NULL. */
const char *wf_events_fault(const weft_world *world);

#endif
