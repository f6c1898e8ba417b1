/*
 * Work that a job starts is part of that job's work. A root crew and all that is nested in it are
 * a family, in which each thread has one home: 0 for the root's caller, and its seat for a worker.
 * A crew's caller needs seat 0, so it swaps with the root's caller; all others sit at home.
 */
#ifndef WF_POOL_NESTING_H
#define WF_POOL_NESTING_H

#include "scheduler/pool/state.h"

static inline uintptr_t wf_this_thread(void) {
    return (uintptr_t)pthread_self();
}

/* Relaxed: a thread looks only for itself. */
static inline void wf_set_occupant(wf_crew *crew, unsigned seat, uintptr_t thread) {
    atomic_store_explicit(&crew->queues[seat].occupant, thread, memory_order_relaxed);
}

/* The seat for a home. Since that is a swap, it is also the home for a seat. */
static inline unsigned wf_seat_in(const wf_crew *crew, unsigned home) {
    const unsigned callers = atomic_load_explicit(&crew->home, memory_order_relaxed);
    if (home == callers) return 0;
    return home == 0 ? callers : home;
}

/* The bit in the lineage of all the crews of a family, the root included. */
static inline uint32_t wf_family_bit(const wf_crew *root) {
    return root->bit << WF_CREWS;
}

static inline uint32_t wf_enclosing_crews(const wf_crew *crew) {
    return atomic_load_explicit(&crew->lineage, memory_order_relaxed) & WF_ALL_CREWS;
}

static inline bool wf_in_scope(const wf_crew *crew, uint32_t scope) {
    return atomic_load_explicit(&crew->lineage, memory_order_relaxed) & scope;
}

/* Makes a crew that this thread is about to open part of the work that the thread is in, if any. */
void wf_nest(weft_pool *pool, wf_crew *crew);

#endif
