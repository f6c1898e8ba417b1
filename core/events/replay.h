/*
 * Events and presentations across a restore. A presentation is not rolled back, so it must keep the
 * waiting events of ticks that stand, lose those of undone ticks, and not get again from a replay
 * what it has had.
 *
 * Change stamps never go back, so an event is undone exactly if its stamp is above the snapshot's.
 * Each queue notes the stamp and tick of its events, and each presentation's port remembers a
 * fingerprint of those that it has had since the oldest snapshot.
 */
#ifndef WF_REPLAY_H
#define WF_REPLAY_H

#include "core/world.h"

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
weft_status wf_replay_check(const weft_world *world, const char *call);

/* Hides the events that were sent after `stamp`, and marks them as undone in each history. With 0
 * the world takes another's past, so that nothing will be replayed. Returns a number below which
 * it has hidden none. */
uint64_t wf_replay_undo(const weft_world *world, struct wf_event_queue *queue, wf_stamp stamp);

/* For the turn of a presentation's reader: makes room, and then appends the logged events that it
 * is to get to its `picked`. */
bool wf_replay_reserve(const weft_world *world, struct wf_port *port);
void wf_replay_pick(const weft_world *world, struct wf_port *port);

#endif
