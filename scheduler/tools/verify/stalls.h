/*
 * Injected stalls, which provoke races. A shaken pool's delays are short, and on few or busy cores
 * one thread may still make every call in the serial order. So some calls, chosen by the seed,
 * sleep until every call that can overtake them has done so.
 */
#ifndef WF_VERIFY_STALLS_H
#define WF_VERIFY_STALLS_H

#include "core/exec/thread_context.h"

/* The counts are relaxed: they publish nothing, and so hide no race from a sanitizer. */
typedef struct wf_stalls {
    unsigned threads;
    /* Set before each frame. */
    uint64_t seed;
    size_t systems;  /* How many systems the serial frame called. */
    size_t calls;    /* How many calls it made. */
    bool waits_long; /* Wait long for a thread that is slow to wake. */

    _Atomic uint64_t ranks[WEFT_MAX_THREADS]; /* Of the stalled calls; 0 in a free slot. */
    atomic_uint running;
    _Atomic uint64_t ended;
} wf_stalls;

/* Before a call. It may stall the call. */
void wf_stalls_enter(wf_stalls *stalls, const wf_call *call);
/* After a call. Returns how many calls ended earlier. */
uint64_t wf_stalls_leave(wf_stalls *stalls);

#endif
