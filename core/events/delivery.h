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
#ifndef WF_DELIVERY_H
#define WF_DELIVERY_H

#include "core/events/queues.h"

bool wf_actor_reads_events(const wf_actor *actor);

/* False, with nothing reported, if there is no memory. */
bool wf_delivery_prepare(weft_world *world, const wf_actor *actor, size_t chunk_count);
/* With no memory it reports that, and the events wait for the reader's next turn. */
void wf_delivery_open(wf_seat *seat, const wf_actor *actor);
void wf_delivery_settle(weft_world *world);

/* unborn.c */

/* Before a stage: no entity with a lower id can have a spawn queued when it ends. */
weft_entity wf_first_unborn_id(const weft_world *world);
/* At the end of a turn: sets the port's `held`. False, with none held, if there is no memory. */
bool wf_port_hold_for_unborn(const weft_world *world, wf_port *port);

#endif
