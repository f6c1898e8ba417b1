/*
 * Where events wait. Each type that a system sends or reads has a queue, and the system has a
 * port to it. A type's events are numbered in the order of sending. The queue's log holds those
 * from the first that any reader needs on. At start-up it also keeps them for readers yet to come.
 *
 * While a stage runs the log does not change. Each thread writes events to pages of its own, and
 * each chunk has a chain of batches in them, so their order owes nothing to who wrote them.
 * delivery.h takes them from there.
 */
#ifndef WF_EVENTS_EVENTS_H
#define WF_EVENTS_EVENTS_H

#include "core/commands/commands.h"
#include "core/exec/thread_context.h"
#include "core/features/events/inbox.h"

/*
 * Events and presentations across a restore. A presentation is not rolled back, so it must keep the
 * waiting events of ticks that stand, lose those of undone ticks, and not get again from a replay
 * what it has had.
 *
 * Change stamps never go back, so an event is undone exactly if its stamp is above the snapshot's.
 * Each queue notes the stamp and tick of its events, and each presentation's port remembers a
 * fingerprint of those that it has had since the oldest snapshot.
 */

/* When the events from number `first` up to the next origin's were sent. */
typedef struct wf_origin {
    uint64_t first;
    uint64_t tick;
    wf_stamp stamp; /* 0 if a presentation sent them, which no restore undoes. */
    bool hidden;    /* From presentations: they are undone, or a snapshot's copies. */
} wf_origin;

typedef struct wf_origins {
    WF_VECTOR(wf_origin) all;
    size_t expired; /* So many at the front are of events that have left the log. */
} wf_origins;

typedef struct wf_fingerprint {
    uint64_t hash; /* Of the event's tick, addressee and value. */
    union {
        wf_stamp stamp;
        uint64_t count; /* While undone ones are matched: how many have this hash. */
    };
} wf_fingerprint;

typedef struct wf_fingerprints {
    WF_VECTOR(wf_fingerprint) all; /* By stamp. */
    size_t standing;               /* The rest are undone. */
    wf_stamp undone_at;            /* When the first of those was. */
} wf_fingerprints;

struct wf_event_queue;
struct wf_port;

/* Makes room for the next of the two calls below. */
bool wf_origins_reserve(const weft_world *world, struct wf_event_queue *queue);
/* Before events that are being sent now go to the log. */
void wf_origins_note_sent(const weft_world *world, struct wf_event_queue *queue);
/* Before a snapshot's copies do. */
void wf_origins_note_restored(const weft_world *world, struct wf_event_queue *queue);
/* After events have left the front of the log. */
void wf_origins_expire(struct wf_event_queue *queue);
/* How many of the events from `first` up to `end` are hidden. */
size_t wf_origins_count_hidden(const struct wf_event_queue *queue, uint64_t first, uint64_t end);

/* For a snapshot: refuses a type whose replayed events could not be told from new ones. */
weft_status wf_replay_check(const weft_world *world, const char *function);

/* Hides the events that were sent after `stamp`, and marks them as undone in each history. With 0
 * the world takes another's past, so that nothing will be replayed. Returns a number below which
 * it has hidden none. */
uint64_t wf_replay_undo(const weft_world *world, struct wf_event_queue *queue, wf_stamp stamp);

/* For the turn of a presentation's reader: makes room, and then appends the logged events that it
 * is to get to its `picked`. */
bool wf_replay_reserve(const weft_world *world, struct wf_port *port);
void wf_replay_pick(const weft_world *world, struct wf_port *port);

/* Consecutive events of one chunk in one page. */
typedef struct wf_event_packet {
    wf_event_span events;
    struct wf_event_packet *next;
    wf_page *page;             /* Set in the first batch of a page, which gives the page back. */
    char apart[WF_CACHE_LINE]; /* From its neighbour in an array, which another thread writes. */
} wf_event_packet;

/* One thread's place in its current page. */
typedef struct wf_event_writer {
    const wf_event_packet *chain; /* Of the chunk that it last wrote for. */
    wf_event_packet *packet;      /* The last of that chain. */
    size_t room;                  /* For events, behind that batch. */
    char apart[WF_CACHE_LINE];
} wf_event_writer;

typedef struct wf_port {
    wf_key key;
    struct wf_event_queue *queue;
    const wf_system_context *system;
    struct wf_port *next;          /* Of its queue, in the order of adding. */
    struct wf_port *next_in_stage; /* In serial order. */
    bool sends;
    bool receives;
    bool has_inbox;
    WF_VECTOR(wf_event_packet) chains; /* The first batch for each chunk. Empty between stages. */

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
    WF_VECTOR(wf_event_writer) writers; /* One for each seat. */
    wf_pages pages;
} wf_event_queue;

typedef struct wf_events {
    wf_module module;
    wf_event_queue *queues;
    WF_VECTOR(wf_event_queue *) by_type; /* By type id, as far as any has had a queue. */
    wf_event_queue *first_in_stage;      /* In the order in which its systems name them. */
    wf_event_queue *last_in_stage;
} wf_events;

#define WF_EACH_EVENT_PACKET(packet, port)                                          \
    for (size_t chunk_ = 0; chunk_ < (port)->chains.count; chunk_++)                \
        for (const wf_event_packet *packet = &(port)->chains.items[chunk_]; packet; \
             packet = packet->next)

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

extern const wf_module_type wf_events_module;

static inline wf_events *wf_events_of(const weft_world *world) {
    return wf_built_in(world, &wf_events_module);
}

static inline wf_event_queue *wf_first_event_queue(const weft_world *world) {
    return wf_events_of(world)->queues;
}

/* NULL if the type has none. */
static inline wf_event_queue *wf_event_queue_find(const weft_world *world, const wf_type *type) {
    const wf_events *events = wf_events_of(world);
    return type->id < events->by_type.count ? events->by_type.items[type->id] : NULL;
}

static inline size_t wf_port_count(const wf_system_context *system) {
    return system->ports ? system->ports->count : 0;
}

/* NULL if the actor has none for this type. */
static inline wf_port *wf_port_of(const wf_system_context *system, wf_key key) {
    wf_ports *ports = system->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        if (ports->items[i].key == key) return &ports->items[i];
    return NULL;
}

/* Gives a new system the ports that its `own` terms ask for. Even after a failure they are to be
 * destroyed. */
weft_status wf_ports_create(weft_world *world, const char *subject, wf_terms own,
                            wf_system_context *system);
/* The system reads no more, and the events that waited for it alone are destroyed. */
void wf_ports_stop_reading(weft_world *world, const wf_system_context *system);
void wf_ports_destroy(weft_world *world, wf_system_context *system);

/* Hands what waits for a system over to the one that replaces it. */
void wf_ports_inherit(const wf_system_context *heir, const wf_system_context *former);

/* Finds or makes it. NULL if there is no memory. */
wf_event_queue *wf_event_queue_of(weft_world *world, wf_type *type);
void wf_event_queue_drop_if_unused(weft_world *world, wf_event_queue *queue);
/* The number of the first event that is still needed, of those before `end`; or else `end`. */
uint64_t wf_event_queue_first_needed(const weft_world *world, const wf_event_queue *queue,
                                     uint64_t end);
/* Destroys the events in the log that no reader needs. */
void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue);

/* The module's callbacks for its lifetime and validation. */
void wf_events_trim(wf_module *module);
void wf_events_empty(wf_module *module);
void wf_events_destroy(wf_module *module);
const char *wf_events_validate(const wf_module *module);

/* The same for all queues, and ends those that are then unused. */
void wf_events_sweep(weft_world *world);
/* The game's first run begins. */
void wf_events_end_start_up(weft_world *world);

/* limit.c */

/* `end` counts the events that are about to be logged too. True if the log may need a sweep. */
bool wf_event_queue_enforce_limit(weft_world *world, wf_event_queue *queue, uint64_t end);
/* Reports the port's first loss. */
void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count);

/*
 * The way of events through a stage:
 *
 *     wf_delivery_prepare     on the caller, for each enabled system with ports, in serial order
 *         wf_delivery_open    on any thread, before a reader's first call
 *     wf_delivery_settle      on the caller, with the world to itself; also if the stage never
 * began
 *
 * The graph ends all earlier senders of a type before a reader opens, and starts no later one until
 * that reader has ended. An opening writes only to its own port, so readers run side by side. An
 * event that all readers have had within its own stage never reaches the log.
 */

bool wf_system_reads_events(const wf_system_context *system);

/* False, with nothing reported, if there is no memory. */
bool wf_delivery_prepare(weft_world *world, const wf_system_context *system, size_t chunk_count);
/* With no memory it reports that, and the events wait for the reader's next turn. */
void wf_delivery_open(wf_thread_context *thread, const wf_system_context *system);
void wf_delivery_settle(weft_world *world);

/* unborn.c */

/* Before a stage: no entity with a lower id can have a spawn queued when it ends. */
weft_entity wf_first_unborn_id(const weft_world *world);
/* At the end of a turn: sets the port's `held`. False, with none held, if there is no memory. */
bool wf_port_hold_for_unborn(const weft_world *world, wf_port *port);

/* The events' part in snapshots and files: which of them count, and how far each reader lags. */

/* The events that wait for the game's readers; for a snapshot also those of start-up, which wait
 * for readers yet to be added. Those of a transient type do not count. */
wf_event_span wf_saved_events(const weft_world *world, const wf_event_queue *queue, bool for_file);
/* Tells which of those wait for whom. */
uint64_t wf_readers_hash(const wf_event_queue *queue);

/* The ledger's entries for a game system's ports, as a keeper gives, prepares and takes them. */
bool wf_ports_save(const wf_save_context *saving, uint64_t system_key,
                   const wf_system_context *system);
bool wf_ports_prepare_load(const wf_load_context *loading, uint64_t system_key,
                           const wf_system_context *system);
void wf_ports_load(const wf_load_context *loading, uint64_t system_key,
                   const wf_system_context *system);

/* The entries for the world itself. False if there is no memory. */
bool wf_events_save(wf_module *module, const wf_save_context *saving);
/* Whether some events of this type wait there for readers yet to be added. */
bool wf_has_unclaimed_events(const wf_saved_state *saved_state, const weft_type *type);

/* Whether the restore will put the world back before its first run. */
bool wf_events_go_back_to_start(const wf_load_context *loading);

bool wf_event_queue_reserve_restore(const weft_world *world, wf_event_queue *queue, size_t count);

/* A restore's second half: this, then the next for each queue, and then the keepers. */
void wf_events_load_time(const wf_load_context *loading);
/* Replaces the events that wait for the game, for which there is room, and leaves its readers at
 * the end. The caller gives up their values. */
void wf_event_queue_restore(const wf_load_context *loading, wf_event_queue *queue,
                            wf_event_span events);

#endif
