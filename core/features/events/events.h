/*
 * Event queues. Each type that a system sends or reads has a queue, and the system has a port to
 * that queue. A type's events are numbered in the order of sending, and a reader's port has a
 * cursor into those numbers. The queue's log holds the events from the oldest that any reader
 * needs. At start-up, before the first run, it also keeps them for readers that have yet to be
 * added.
 *
 * The log does not change while a stage runs. Each thread writes events to its own pages, and each
 * chunk has a chain of packets in those pages, so the order of events does not depend on which
 * thread wrote them. delivery.c passes them on to readers and to the log.
 */
#ifndef WF_EVENTS_EVENTS_H
#define WF_EVENTS_EVENTS_H

#include "core/commands/commands.h"
#include "core/exec/thread_context.h"
#include "core/features/events/inbox.h"

/* A FIFO of events in one allocation. It moves bytes, and destroys no value. */
typedef struct wf_event_buffer {
    wf_event_span events;
    char *memory;
    size_t capacity;
} wf_event_buffer;

/* When the events from number `first` up to the next origin's were sent. See replay.c. */
typedef struct wf_event_origin {
    uint64_t first;
    uint64_t tick;
    wf_stamp stamp; /* 0 if a presentation sent them, which no restore undoes. */
    /* Presentations do not get them: a restore has undone them, or brought them back for
     * the game. */
    bool hidden;
} wf_event_origin;

typedef struct wf_event_origins {
    WF_VECTOR(wf_event_origin) all;
    size_t expired; /* How many at the front describe events that have left the log. */
} wf_event_origins;

/* An event that a presentation has received, by which it knows the same event in a replay. */
typedef struct wf_fingerprint {
    uint64_t hash; /* Of the event's tick, target and value. */
    union {
        wf_stamp stamp;
        uint64_t count; /* While undone ones are matched: how many have this hash. */
    };
} wf_fingerprint;

typedef struct wf_fingerprints {
    WF_VECTOR(wf_fingerprint) all; /* Sorted by stamp. */
    size_t valid_count;            /* Those from this index on are of undone events. */
    wf_stamp undone_at;            /* The stamp of the restore that first undid any of them. */
} wf_fingerprints;

/* Consecutive events of one chunk in one page. */
typedef struct wf_event_packet {
    wf_event_span events;
    struct wf_event_packet *next;
    wf_page *page; /* Set in the first packet of a page, which returns the page to the pool. */
    /* Against false sharing with the next array item, which another thread writes. */
    char padding[WF_CACHE_LINE];
} wf_event_packet;

/* One thread's place in its current page. */
typedef struct wf_event_writer {
    const wf_event_packet *chain; /* Of the chunk that it last wrote for. */
    wf_event_packet *packet;      /* The last of that chain. */
    size_t remaining;             /* How many more events fit in the page, after that packet. */
    char padding[WF_CACHE_LINE];
} wf_event_writer;

/* One system's connection to one queue. */
typedef struct wf_port {
    wf_key key;
    struct wf_event_queue *queue;
    const wf_system_context *system;
    struct wf_port *next;          /* Of its queue, in the order of adding. */
    struct wf_port **link;         /* The pointer that points to this port. */
    struct wf_port *next_in_stage; /* In serial order. */
    bool sends;
    bool receives;
    bool has_inbox;
    WF_VECTOR(wf_event_packet) chains; /* The first packet of each chunk. Empty between stages. */

    uint64_t cursor; /* The number of the first event that it has not received. */
    /* The numbers, in rising order, of earlier events whose target's spawn was still queued. */
    WF_VECTOR(uint64_t) postponed;
    uint64_t lost;   /* Events dropped by the limit. */
    uint64_t missed; /* Dropped at start-up, before it was added. Not yet counted in `lost`. */
    wf_fingerprints history; /* Only a presentation has one. */

    bool open;            /* Its system is running, or has run in this stage. */
    bool succeeded;       /* There was memory to deliver its events. */
    uint64_t next_cursor; /* The cursor's value once the stage has ended. */
    /* This run's events are these, and then all from some number up to `next_cursor`. */
    WF_VECTOR(uint64_t) picked;
    /* Those events except the postponed ones: in the log, or in `copy`. */
    wf_event_span delivered;
    wf_event_buffer copy; /* It owns none of its values, nor does the inbox. */
    wf_inbox inbox;
    uint64_t checksum; /* In a checked world, a hash of the delivered bytes. */
} wf_port;

typedef struct wf_ports {
    size_t count;
    wf_port items[];
} wf_ports;

/* A queue exists while it has a port, a limit or events. */
typedef struct wf_event_queue {
    wf_type *type;
    struct wf_event_queue *next; /* Of its world, by name. */
    wf_port *ports;
    wf_port **ports_end; /* The last one's `next`, or else `ports`. */
    size_t readers;
    size_t presenters; /* Those of them that are in presentations. */
    wf_event_buffer log;
    uint64_t end; /* The number of the next event. */
    size_t limit; /* 0 for the default. */
    wf_event_origins origins;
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
    WF_VECTOR(wf_event_writer) writers; /* One for each thread context. */
    wf_pages pages;

    size_t peaks[2]; /* The most events that it has held in this period, and in the last. */
    size_t room;     /* How many events its memory, and that of its ports, has grown for. */
    bool kept;       /* A clear has emptied it, and so promised to keep its memory until a trim. */
} wf_event_queue;

typedef struct wf_events {
    wf_module module;
    wf_event_queue *queues;
    WF_VECTOR(wf_event_queue *) by_name; /* The same, for a binary search. */
    WF_VECTOR(wf_event_queue *) by_type; /* By type id, as far as any has had a queue. */
    wf_event_queue *first_in_stage;      /* In the order in which its systems name them. */
    wf_event_queue *last_in_stage;
} wf_events;

#define WF_EACH_EVENT_PACKET(packet, port)                                          \
    for (size_t chunk_ = 0; chunk_ < (port)->chains.count; chunk_++)                \
        for (const wf_event_packet *packet = &(port)->chains.items[chunk_]; packet; \
             packet = packet->next)

static inline const weft_type *wf_event_type(const wf_event_queue *queue) {
    return &queue->type->descriptor.type;
}

static inline bool wf_port_reads(const wf_port *port) {
    return port->receives || port->has_inbox;
}

/* The number of the oldest event that a reader still needs. */
static inline uint64_t wf_first_needed(const wf_port *port) {
    return port->postponed.count ? port->postponed.items[0] : port->cursor;
}

static inline uint64_t wf_first_logged(const wf_event_queue *queue) {
    return queue->end - queue->log.events.count;
}

static inline wf_event_span wf_logged_from(const wf_event_queue *queue, uint64_t number) {
    WF_ASSERT(number >= wf_first_logged(queue) && number <= queue->end);
    return wf_event_span_after(queue->log.events, (size_t)(number - wf_first_logged(queue)),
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

/* NULL if the system has none for this type. */
static inline wf_port *wf_port_of(const wf_system_context *system, wf_key key) {
    wf_ports *ports = system->ports;
    for (size_t i = 0; ports && i < ports->count; i++)
        if (ports->items[i].key == key) return &ports->items[i];
    return NULL;
}

/* Creating and destroying ports and queues (queues.c). */

/* Gives a new system the ports that its terms ask for. `own` are the terms of its descriptor alone.
 * Call wf_ports_destroy even after a failure. */
weft_status wf_ports_create(weft_world *world, const char *subject, wf_terms own,
                            wf_system_context *system);
/* Ends the system's reading, and destroys the events that only it was waiting for. */
void wf_ports_stop_reading(weft_world *world, const wf_system_context *system);
void wf_ports_destroy(weft_world *world, wf_system_context *system);

/* Hands a system's waiting events over to the system that replaces it. */
void wf_ports_inherit(const wf_system_context *replacement, const wf_system_context *former);

/* Finds or creates the type's queue. NULL if there is no memory. */
wf_event_queue *wf_event_queue_of(weft_world *world, wf_type *type);
void wf_event_queue_drop_if_unused(weft_world *world, wf_event_queue *queue);

/* The module's callbacks for its lifetime and validation. */
void wf_events_trim(wf_module *module);
void wf_events_reclaim(wf_module *module, wf_period_end end);
void wf_events_clear(wf_module *module);
void wf_events_destroy(wf_module *module);
const char *wf_events_validate(const wf_module *module);

/* Sweeps every queue, and destroys those that are then unused. */
void wf_events_sweep(weft_world *world);
/* Called when the game's first run begins. */
void wf_events_end_start_up(weft_world *world);

/* Event buffers and the log (log.c). Each `type` is the world's own descriptor. */

/* Reserves capacity to append `extra` events. On failure the buffer is unchanged. */
bool wf_event_buffer_reserve(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type, size_t extra);

void wf_event_buffer_append(wf_event_buffer *buffer, const weft_type *type, wf_event_span events);

/* Removes the first `count` events. */
void wf_event_buffer_drop(wf_event_buffer *buffer, const weft_type *type, size_t count);

/* Shrinks the buffer if less than half is in use, and the smaller allocation succeeds. */
void wf_event_buffer_trim(wf_event_buffer *buffer, const weft_allocator *allocator,
                          const weft_type *type);

void wf_event_buffer_release(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type);

/* The number of the first event that is still needed, of those before `end`; or else `end`. */
uint64_t wf_event_queue_first_needed(const weft_world *world, const wf_event_queue *queue,
                                     uint64_t end);

/* Destroys the events in the log that no reader needs. */
void wf_event_queue_sweep(weft_world *world, wf_event_queue *queue);

/* A reader that lags by more than the limit loses its oldest events. `end` includes the events that
 * are about to be logged. True if the log may need a sweep. */
bool wf_event_queue_enforce_limit(weft_world *world, wf_event_queue *queue, uint64_t end);

/* Adds to the port's lost events, and reports the first loss. */
void wf_port_count_lost(weft_world *world, wf_port *port, uint64_t count);

/* Removes the events that no presentation may get, so that they do not count towards its limit. A
 * restore calls this before it logs the game's events anew. No event before number `from` is
 * hidden. */
void wf_event_queue_compact(weft_world *world, wf_event_queue *queue, uint64_t from);

/*
 * Delivery (delivery.c). A stage calls these in order:
 *
 *     wf_delivery_prepare   on the caller, for each enabled system with ports, in serial order
 *     wf_delivery_open      on any thread, before a reader's first call
 *     wf_delivery_settle    on the caller, with no system running; also if the stage never began
 *
 * The graph ends all earlier senders of a type before a reader opens, and starts no later sender
 * until that reader has ended. Opening writes only to the reader's own port, so readers run in
 * parallel. An event that all readers get within its own stage never reaches the log.
 */

bool wf_system_reads_events(const wf_system_context *system);

/* False, with nothing reported, if there is no memory. */
bool wf_delivery_prepare(weft_world *world, const wf_system_context *system, size_t chunk_count);
/* If there is no memory it reports that, and the events wait for the reader's next run. */
void wf_delivery_open(wf_thread_context *thread, const wf_system_context *system);
void wf_delivery_settle(weft_world *world);

/* Presentations across a restore (replay.c). */

/* Reserves capacity for one call of either function below. */
bool wf_origins_reserve(const weft_world *world, wf_event_queue *queue);

/* Call before appending newly sent events to the log. */
void wf_origins_add_sent(const weft_world *world, wf_event_queue *queue);

/* Call before appending a snapshot's events to the log. */
void wf_origins_add_restored(const weft_world *world, wf_event_queue *queue);

/* Call after removing events from the front of the log. */
void wf_origins_expire(wf_event_queue *queue);

/* How many of the events from `first` up to `end` are hidden. */
size_t wf_origins_count_hidden(const wf_event_queue *queue, uint64_t first, uint64_t end);

/* For a snapshot: refuses a type whose replayed events could not be told from new ones. */
weft_status wf_replay_check(const weft_world *world, const char *function);

/* Hides the events that were sent after `stamp`, and marks them as undone in each history. Pass 0
 * for another world's state, after which nothing is replayed. Returns a number below which it has
 * hidden none. */
uint64_t wf_replay_undo(const weft_world *world, wf_event_queue *queue, wf_stamp stamp);

/* Before a presentation's reader runs: the first reserves memory, and the second appends to
 * `picked` the logged events that it is to get. */
bool wf_replay_reserve(const weft_world *world, wf_port *port);
void wf_replay_pick(const weft_world *world, wf_port *port);

/* Snapshots and files (saved.c): which events are saved, and how far each reader lags. */

/* The events that wait for the game's readers; for a snapshot also those of start-up, which wait
 * for readers yet to be added. Those of a transient type do not count. */
wf_event_span wf_saved_events(const weft_world *world, const wf_event_queue *queue, bool for_file);
/* A hash of which of those events wait for which reader. */
uint64_t wf_readers_hash(const wf_event_queue *queue);

/* The saved state of a game system's ports. The schedule's module calls these from its own `save`,
 * `prepare_load` and `load`. */
bool wf_ports_save(const wf_save_context *saving, uint64_t system_key,
                   const wf_system_context *system);
bool wf_ports_prepare_load(const wf_load_context *loading, uint64_t system_key,
                           const wf_system_context *system);
void wf_ports_load(const wf_load_context *loading, uint64_t system_key,
                   const wf_system_context *system);

/* The module's `save`: the tick, and the events of start-up. False if there is no memory. */
bool wf_events_save(wf_module *module, const wf_save_context *saving);
/* Whether the saved state has events of this type for readers yet to be added. */
bool wf_has_unclaimed_events(const wf_saved_state *saved_state, const weft_type *type);

/* Whether the restore will put the world back before its first run. */
bool wf_events_go_back_to_start(const wf_load_context *loading);

bool wf_event_queue_reserve_restore(const weft_world *world, wf_event_queue *queue, size_t count);

/* A restore applies this, then wf_event_queue_restore for each queue, and then wf_ports_load. */
void wf_events_load_time(const wf_load_context *loading);
/* Replaces the events that wait for the game, and leaves the game's readers at the end of the log.
 * The capacity must have been reserved. The log takes ownership of the values. */
void wf_event_queue_restore(const wf_load_context *loading, wf_event_queue *queue,
                            wf_event_span events);

#endif
