/*
 * Where events wait. Each type that a system sends or reads has a queue, and the system has a
 * port to it. A type's events are numbered in the order of sending. The queue's log holds those
 * from the first that any reader needs on. At start-up it also keeps them for readers yet to come.
 *
 * While a stage runs the log does not change. Each thread writes events to pages of its own, and
 * each chunk has a chain of batches in them, so their order owes nothing to who wrote them.
 * delivery.h takes them from there.
 */
#ifndef WF_EVENT_QUEUES_H
#define WF_EVENT_QUEUES_H

#include "core/attachment.h"
#include "core/events/inbox.h"
#include "core/events/replay.h"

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

    uint64_t cursor; /* The number of the first event that it has not had. */
    /* The rising numbers of earlier events whose addressees had yet to be spawned. */
    WF_VECTOR(uint64_t) held;
    uint64_t lost;           /* To the limit. */
    uint64_t missed;         /* At start-up, before it was added; not yet counted as lost. */
    wf_fingerprints history; /* In a presentation. */

    bool open;        /* Its turn is under way. */
    bool served;      /* And there was memory for it. */
    uint64_t reached; /* Where the cursor goes at the settlement. */
    /* The turn's events are these, and then all from some number up to `reached`. */
    WF_VECTOR(uint64_t) picked;
    wf_event_span shown;  /* Less the held ones: in the log, or in `copy`. */
    wf_event_buffer copy; /* It owns none of its values, nor does the inbox. */
    wf_inbox inbox;
    uint64_t seal; /* In a checked world, a hash of the bytes that it is shown. */
} wf_port;

typedef struct wf_ports {
    size_t count;
    wf_port items[];
} wf_ports;

/* It lasts while it has a port, a limit or events. */
typedef struct wf_event_queue {
    wf_type *type;
    struct wf_event_queue *next; /* Of its world, by name. */
    wf_port *ports;
    size_t readers;
    size_t presenters; /* Those of them that are in presentations. */
    wf_event_buffer log;
    uint64_t end; /* The number of the next event. */
    size_t limit; /* 0 for the default. */
    wf_origins origins;
    /* The numbers of the events that the latest restore brought back for the game's readers. */
    uint64_t restored;
    uint64_t restored_end;
    /* At start-up: the number of the first event for a new reader, how many before it the limit has
     * dropped, and whether a presentation has sent any. */
    uint64_t unclaimed;
    uint64_t unclaimed_lost;
    bool has_presented;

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

static inline uint64_t wf_first_needed(const wf_port *port) {
    return port->held.count ? port->held.items[0] : port->cursor;
}

static inline uint64_t wf_first_logged(const wf_event_queue *queue) {
    return queue->end - queue->log.held.count;
}

static inline wf_event_span wf_logged_from(const wf_event_queue *queue, uint64_t number) {
    return wf_event_span_after(queue->log.held, (size_t)(number - wf_first_logged(queue)),
                               wf_event_type(queue)->size);
}

static inline wf_event_queue *wf_first_event_queue(const weft_world *world) {
    return world->events ? world->events->queues : NULL;
}

static inline size_t wf_port_count(const wf_actor *actor) {
    return actor->ports ? actor->ports->count : 0;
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

/* Hands what waits for a system over to the one that replaces it. */
void wf_ports_inherit(const wf_actor *heir, const wf_actor *former);

/* Finds or makes it. NULL if there is no memory. */
wf_event_queue *wf_event_queue_of(weft_world *world, wf_type *type);
void wf_event_queue_drop_if_unused(weft_world *world, wf_event_queue *queue);
/* The number of the first event that is still needed, of those before `end`; or else `end`. */
uint64_t wf_event_queue_first_needed(const weft_world *world, const wf_event_queue *queue,
                                     uint64_t end);
/* Destroys the events in the log that no reader needs. */
void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue);
/* The same for all queues, and ends those that are then unused. */
void wf_events_sweep(weft_world *world);
/* The game's first run begins. */
void wf_events_end_start_up(weft_world *world);

/* limit.c */

/* `end` counts the events that are about to be logged too. True if the log may need a sweep. */
bool wf_event_queue_enforce_limit(weft_world *world, wf_event_queue *queue, uint64_t end);
/* Reports the port's first loss. */
void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count);

/* audit.c: what is wrong, or NULL. */
const char *wf_events_fault(const weft_world *world);

#endif
