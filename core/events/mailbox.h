/*
 * Where events wait. Each type that a system sends or reads has a mailbox, and the system has a
 * port to it. A type's events are numbered in the order of sending. The mailbox's log holds those
 * from the lowest cursor of any reader on.
 *
 * While a stage runs the log does not change. Each thread writes events to pages of its own, and
 * each chunk has a chain of parcels in them, so their order owes nothing to who wrote them.
 * delivery.h takes them from there.
 *
 * Between stages, all that can affect a later frame is each mailbox's `log`, `end` and `limit`,
 * and each reader's `cursor`.
 */
#ifndef WF_MAILBOX_H
#define WF_MAILBOX_H

#include "core/events/inbox.h"
#include "core/world.h"

/* Consecutive events of one chunk in one page. */
typedef struct wf_parcel {
    wf_letters letters;
    struct wf_parcel *next;
    wf_page *page;             /* Set in the first parcel of a page, which gives the page back. */
    char apart[WF_CACHE_LINE]; /* From its neighbour in an array, which another thread writes. */
} wf_parcel;

/* One thread's place in its current page. */
typedef struct wf_quill {
    const wf_parcel *chain; /* Of the chunk that it last wrote for. */
    wf_parcel *parcel;      /* The last of that chain. */
    size_t room;            /* For events, behind that parcel. */
    char apart[WF_CACHE_LINE];
} wf_quill;

typedef struct wf_port {
    wf_key key;
    struct wf_mailbox *mailbox;
    const wf_actor *actor;
    struct wf_port *next;          /* Of its mailbox, in the order of adding. */
    struct wf_port *next_in_stage; /* In serial order. */
    bool sends;
    bool receives;
    bool has_inbox;
    WF_VECTOR(wf_parcel) chains; /* The first parcel for each chunk. Empty between stages. */

    uint64_t cursor;  /* The number of the first event that it has not had. */
    uint64_t reached; /* Where the cursor goes at the settlement. */
    bool open;        /* Its turn is under way. */
    wf_letters shown; /* In this turn: in the log, or in `copy`. */
    wf_tray copy;     /* It owns none of its values, nor does the inbox. */
    wf_inbox inbox;
    uint64_t seal; /* In a checked world, a hash of the bytes that it is shown. */
} wf_port;

typedef struct wf_ports {
    size_t count;
    wf_port items[];
} wf_ports;

/* It lasts while it has a port or a limit. */
typedef struct wf_mailbox {
    wf_type *type;
    struct wf_mailbox *next; /* Of its world, by name. */
    wf_port *ports;
    size_t readers;
    wf_tray log;
    uint64_t end; /* The number of the next event. */
    size_t limit; /* 0 for the default. */

    struct wf_mailbox *next_in_stage;
    wf_port *first_in_stage;
    wf_port *last_in_stage;
    WF_VECTOR(wf_quill) quills; /* One for each seat. */
    wf_pages pages;
} wf_mailbox;

typedef struct wf_events {
    wf_attachment attachment;
    weft_world *world;
    wf_mailbox *mailboxes;
    wf_mailbox *first_in_stage; /* In the order in which its systems name them. */
    wf_mailbox *last_in_stage;
} wf_events;

#define WF_EACH_PARCEL(parcel, port)                                 \
    for (size_t chunk_ = 0; chunk_ < (port)->chains.count; chunk_++) \
        for (const wf_parcel *parcel = &(port)->chains.items[chunk_]; parcel; parcel = parcel->next)

static inline const weft_type *wf_mailbox_type(const wf_mailbox *mailbox) {
    return &mailbox->type->own.type;
}

static inline bool wf_port_reads(const wf_port *port) {
    return port->receives || port->has_inbox;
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
void wf_ports_deafen(weft_world *world, const wf_actor *actor);
void wf_ports_destroy(weft_world *world, wf_actor *actor);

size_t wf_mailbox_limit(const wf_mailbox *mailbox);
/* The first of the readers that are furthest behind, or NULL. */
const wf_port *wf_mailbox_laggard(const wf_mailbox *mailbox);
/* Destroys the events in the log that no reader needs. */
void wf_mailbox_sweep(weft_world *world, wf_mailbox *mailbox);
void wf_letters_destroy(weft_world *world, const wf_mailbox *mailbox, wf_letters letters);

/* mailbox_audit.c */

/* Covers the events that wait, and for whom. 0 if none do. */
uint64_t wf_events_hash(const weft_world *world);
/* The part of that which tells how far each reader of one type lags. */
uint64_t wf_readers_hash(const wf_mailbox *mailbox);
/* What is wrong, or NULL. */
const char *wf_events_fault(const weft_world *world);

#endif
