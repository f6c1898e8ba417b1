/*
 * The jobs that wait at one seat of a crew: a range, which any thread may fill while it is empty,
 * and a ring, which only the seat's own thread may add to. Any thread may take from both.
 *
 * Neither is ever reset, and the range word is its whole state, so a thread that comes late, even
 * by many pieces of work, takes a real job or none.
 */
#ifndef WF_POOL_QUEUE_H
#define WF_POOL_QUEUE_H

#include "scheduler/pool/ck.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#define WF_NO_JOB UINT32_MAX

enum {
    WF_CACHE_LINE = 64,
    WF_RING_SIZE = 256, /* The ring holds one less. */
};
_Static_assert((WF_RING_SIZE & (WF_RING_SIZE - 1)) == 0, "ck loses jobs at any other size");

struct wf_ring_slot {
    uint32_t job;
};

typedef struct wf_queue {
    /* The next job in the low half, the end in the high half. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t range;
    /* ck's stores lie outside C11's total order; a change to this stands for them in it. */
    atomic_uint announcements;
    alignas(WF_CACHE_LINE) ck_ring_t ring;
    alignas(WF_CACHE_LINE) struct wf_ring_slot slots[WF_RING_SIZE];
    /* The thread that is at work from this seat, or 0. */
    alignas(WF_CACHE_LINE) _Atomic uintptr_t occupant;
    atomic_bool taken; /* Only on a host's job system, where no thread has a seat of its own. */
} wf_queue;

typedef enum wf_end { WF_FRONT, WF_BACK } wf_end;

void wf_queue_init(wf_queue *queue);

/* Sets a range that is empty, and that no other thread can be filling. */
void wf_queue_set_range(wf_queue *queue, uint32_t first, uint32_t end);

/* Sets the range if it is empty. */
bool wf_queue_offer_range(wf_queue *queue, uint32_t first, uint32_t end);

/* Adds jobs to the ring until it is full, and returns the first that it left out, or `end`. */
uint32_t wf_queue_push(wf_queue *queue, uint32_t first, uint32_t end);

/* These two return WF_NO_JOB only if there was none, never because of contention. */
uint32_t wf_queue_take_from_range(wf_queue *queue, wf_end side);
uint32_t wf_queue_take_from_ring(wf_queue *queue);

/* Sequentially consistent with wf_queue_offer_range and wf_queue_push. */
uint64_t wf_queue_length(const wf_queue *queue);

#endif
