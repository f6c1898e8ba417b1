/* The events' part in snapshots and files: which of them count, and how far each reader lags. */
#ifndef WF_EVENTS_SAVED_H
#define WF_EVENTS_SAVED_H

#include "core/events/queues.h"
#include "core/snapshot/ledger.h"

/* The events that wait for the game's readers; for a snapshot also those of start-up, which wait
 * for readers yet to be added. Those of a transient type do not count. */
wf_event_span wf_saved_events(const weft_world *world, const wf_event_queue *queue, bool for_file);
/* Tells which of those wait for whom. */
uint64_t wf_readers_hash(const wf_event_queue *queue);
/* Covers the events that wait, and for whom. 0 if none do. */
uint64_t wf_events_hash(const weft_world *world);

/* The ledger's entries for a game system's ports, as a keeper gives, prepares and takes them. */
bool wf_ports_give(const wf_giving *giving, uint64_t system_key, const wf_actor *actor);
bool wf_ports_prepare(const wf_taking *taking, uint64_t system_key, const wf_actor *actor);
void wf_ports_take(const wf_taking *taking, uint64_t system_key, const wf_actor *actor);

/* The entries for the world itself. False if there is no memory. */
bool wf_events_give(const wf_giving *giving);
/* Whether some events of this type wait there for readers yet to be added. */
bool wf_has_unclaimed_events(const wf_ledger *ledger, const weft_type *type);

/* Whether the restore will put the world back before its first run. */
bool wf_events_go_back_to_start(const wf_taking *taking);

bool wf_event_queue_reserve_restore(const weft_world *world, wf_event_queue *queue, size_t count);

/* A restore's second half: this, then the next for each queue, and then the keepers. */
void wf_events_take_time(const wf_taking *taking);
/* Replaces the events that wait for the game, for which there is room, and leaves its readers at
 * the end. The caller gives up their values. */
void wf_event_queue_restore(const wf_taking *taking, wf_event_queue *queue, wf_event_span events);

#endif
