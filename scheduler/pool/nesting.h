/*
 * Work that a job starts is part of that job's work. A root crew and all that is nested in it are
 * a family, in which each thread has one home: 0 for the root's caller, and its seat for a worker.
 * A crew's caller needs seat 0, so it swaps with the root's caller; all others sit at home.
 *
 * A caller with nothing to do in its own crew *visits* those that are nested in it, and no others.
 * On a host's job system homes mean nothing, and a visitor takes any seat that is vacant.
 */
#ifndef WF_POOL_NESTING_H
#define WF_POOL_NESTING_H

#include "scheduler/pool/state.h"

static inline uintptr_t wf_self(void) {
    return (uintptr_t)pthread_self();
}

/* Relaxed: a thread looks only for itself. */
static inline void wf_set_occupant(wf_crew *crew, unsigned seat, uintptr_t thread) {
    atomic_store_explicit(&crew->queues[seat].occupant, thread, memory_order_relaxed);
}

/* The seat for a home. Since that is a swap, it is also the home for a seat. */
static inline unsigned wf_seat_in(const wf_crew *crew, unsigned home) {
    /* Relaxed, as below: `open` and `pending` publish both. See wf_nest. */
    const unsigned callers = atomic_load_explicit(&crew->home, memory_order_relaxed);
    if (home == callers) return 0;
    return home == 0 ? callers : home;
}

static inline uint32_t wf_enclosing_crews(const wf_crew *crew) {
    return atomic_load_explicit(&crew->enclosing, memory_order_relaxed);
}

static inline bool wf_in_scope(const wf_crew *crew, uint32_t scope) {
    return wf_enclosing_crews(crew) & scope;
}

/* Whether this thread is the caller of any crew, or is running a job of one. */
bool wf_has_seat(weft_pool *pool);

/* Makes a crew that this thread is about to open part of the work that the thread is in, if any. */
void wf_nest(weft_pool *pool, wf_crew *crew);

#endif
