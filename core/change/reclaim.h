/*
 * Gives back memory that has long been unused: empty archetypes, spare capacity, and buffers.
 *
 * Time is counted in periods. One ends after a number of sync points, or once the archetypes have
 * grown by a good part of their size, so that waste stays in proportion however fast it is made.
 * What was not needed in two whole periods goes. If it is soon needed again, as by a crowd that
 * cycles through several archetypes, periods get longer until they span the cycle. A steady frame
 * therefore comes to lose nothing that it uses, and no result depends on any of this.
 */
#ifndef WF_CHANGE_RECLAIM_H
#define WF_CHANGE_RECLAIM_H

#include "core/storage/catalog.h"
#include "core/storage/hierarchy.h"

enum { WF_SYNCS_PER_PERIOD = 1024 };

/* The world must be idle, and nothing may hold an archetype or a savepoint. It cannot fail. */
void wf_end_period(weft_world *world);
/* Frees what an idle world keeps only for later stages and flushes to reuse. */
void wf_release_buffers(weft_world *world);

static inline void wf_reclaim_if_grown(weft_world *world) {
    if (WF_UNLIKELY(world->catalog.period.grown > world->catalog.period.budget))
        wf_end_period(world);
}

/* The last step of an instant structural change, since a program need never flush. Returns
 * `status`. A change that is made from a callback leaves this to the call around it. */
static inline weft_status wf_reclaim_after(weft_world *world, weft_status status) {
    if (status == WEFT_OK && !world->errors.scopes) wf_reclaim_if_grown(world);
    return status;
}

static inline void wf_reclaim_at_sync_point(weft_world *world) {
    if (WF_UNLIKELY(world->entities.resize != WF_NOT_RESIZING))
        wf_entities_advance(&world->entities, &world->allocator);
    if (world->hierarchy && WF_UNLIKELY(world->hierarchy->index.resize != WF_NOT_RESIZING))
        wf_entities_advance(&world->hierarchy->index, &world->allocator);
    if (WF_UNLIKELY(++world->catalog.period.syncs == WF_SYNCS_PER_PERIOD))
        wf_end_period(world);
    else
        wf_reclaim_if_grown(world);
}

#endif
