/*
 * Provokes races. A shaken pool's delays are short, and on few or busy cores one thread may still
 * make every call in the serial order. So some calls, chosen by the seed, are held asleep until
 * all that can overtake them has done so.
 */
#ifndef WF_VERIFY_HOLDS_H
#define WF_VERIFY_HOLDS_H

#include "core/exec/thread_context.h"

/* The counts are relaxed: they publish nothing, and so hide no race from a sanitizer. */
typedef struct wf_holds {
    unsigned threads;
    /* Set before each frame. */
    uint64_t seed;
    size_t systems; /* That the serial frame called, */
    size_t calls;   /* and how often. */
    bool patient;   /* Wait long for a thread that is slow to wake. */

    _Atomic uint64_t ranks[WEFT_MAX_THREADS]; /* Of the held calls; 0 in a vacant place. */
    atomic_uint running;
    _Atomic uint64_t ended;
} wf_holds;

/* Before a call, which it may hold. */
void wf_holds_enter(wf_holds *holds, const wf_call *call);
/* After it. Returns how many calls ended earlier. */
uint64_t wf_holds_leave(wf_holds *holds);

#endif
