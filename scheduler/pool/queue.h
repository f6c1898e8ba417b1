/*
 * The jobs that wait for one worker of a job group: a range, which any thread may fill while it is
 * empty, and a Concurrency Kit SPMC ring, to which only that worker may add. Any thread may take
 * from both.
 *
 * A job is taken by one compare-and-swap, on the range or on the ring's head, so only one thread
 * gets it. Neither is ever reset, and the range word is the range's whole state, so a thread that
 * is late, even by many pieces of work, takes a job that is really queued or none.
 */
#ifndef WF_POOL_QUEUE_H
#define WF_POOL_QUEUE_H

#include "core/base/memory.h"
#include "scheduler/pool/ck.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#define WF_NO_JOB UINT32_MAX

enum { WF_RING_SIZE = 256 }; /* The ring holds one less. */
_Static_assert((WF_RING_SIZE & (WF_RING_SIZE - 1)) == 0, "ck loses jobs at any other size");

struct wf_ring_slot {
    uint32_t job;
};

typedef struct wf_queue {
    /* The next job in the low half, the end in the high half. */
    alignas(WF_CACHE_LINE) _Atomic uint64_t range;
    /* ck's stores lie outside C11's total order. Each push increments this afterwards, and so has a
     * place in that order. */
    atomic_uint pushes;
    alignas(WF_CACHE_LINE) ck_ring_t ring;
    alignas(WF_CACHE_LINE) struct wf_ring_slot slots[WF_RING_SIZE];
    /* The thread that is running jobs with this worker index, or 0. */
    alignas(WF_CACHE_LINE) _Atomic uintptr_t thread;
    atomic_bool index_claimed; /* Only on a host's job system, where no thread owns an index. */
} wf_queue;

typedef enum wf_end { WF_FRONT, WF_BACK } wf_end;

CK_RING_PROTOTYPE(job, wf_ring_slot)

static inline uint64_t wf_job_range(uint32_t next, uint32_t end) {
    return (uint64_t)end << 32 | next;
}

static inline uint32_t wf_job_range_next(uint64_t range) {
    return (uint32_t)range;
}

static inline uint32_t wf_job_range_end(uint64_t range) {
    return (uint32_t)(range >> 32);
}

static inline bool wf_job_range_is_empty(uint64_t range) {
    return wf_job_range_next(range) == wf_job_range_end(range);
}

static inline void wf_queue_init(wf_queue *queue) {
    atomic_init(&queue->range, 0);
    atomic_init(&queue->pushes, 0);
    atomic_init(&queue->thread, 0);
    atomic_init(&queue->index_claimed, false);
    ck_ring_init(&queue->ring, WF_RING_SIZE);
}

/* Sets a range that is empty, and that no other thread can be filling. */
static inline void wf_queue_set_range(wf_queue *queue, uint32_t first, uint32_t end) {
    WF_ASSERT(wf_job_range_is_empty(atomic_load_explicit(&queue->range, memory_order_relaxed)));
    /* Release: whoever takes one of these jobs goes on to read the group's work. */
    atomic_store_explicit(&queue->range, wf_job_range(first, end), memory_order_release);
}

/* Sets the range if it is empty, and returns whether it did. */
static inline bool wf_queue_offer_range(wf_queue *queue, uint32_t first, uint32_t end) {
    uint64_t range = atomic_load_explicit(&queue->range, memory_order_relaxed);
    /* The load is only a guess. The swap publishes the jobs, and comes before the check for
     * sleepers. */
    return wf_job_range_is_empty(range) &&
           atomic_compare_exchange_strong(&queue->range, &range, wf_job_range(first, end));
}

/* Adds jobs to the ring until it is full, and returns the first that it left out, or `end`. */
static inline uint32_t wf_queue_push(wf_queue *queue, uint32_t first, uint32_t end) {
    struct wf_ring_slot slot = {first};
    while (slot.job < end && ck_ring_enqueue_spmc_job(&queue->ring, queue->slots, &slot))
        slot.job++;
    /* Orders the ring's stores before the check for sleepers. Pairs with wf_queue_length. */
    atomic_fetch_add(&queue->pushes, 1);
    return slot.job;
}

/* This and the next return WF_NO_JOB only if there was no job, never because of contention. */
static inline uint32_t wf_queue_take_from_range(wf_queue *queue, wf_end side) {
    uint64_t range = atomic_load_explicit(&queue->range, memory_order_relaxed);
    while (!wf_job_range_is_empty(range)) {
        const uint32_t next = wf_job_range_next(range);
        const uint32_t end = wf_job_range_end(range);
        const uint64_t rest =
            side == WF_FRONT ? wf_job_range(next + 1, end) : wf_job_range(next, end - 1);
        /* Acquire: the job sees all that its submitter wrote. */
        if (atomic_compare_exchange_weak_explicit(&queue->range, &range, rest, memory_order_acquire,
                                                  memory_order_relaxed))
            return side == WF_FRONT ? next : end - 1;
    }
    return WF_NO_JOB;
}

static inline uint32_t wf_queue_take_from_ring(wf_queue *queue) {
    struct wf_ring_slot slot;
    /* Not trydequeue, which also fails under contention. */
    return ck_ring_dequeue_spmc_job(&queue->ring, queue->slots, &slot) ? slot.job : WF_NO_JOB;
}

/* Sequentially consistent with wf_queue_offer_range and wf_queue_push, as idle.c needs. */
static inline uint64_t wf_queue_length(const wf_queue *queue) {
    const uint64_t range = atomic_load(&queue->range);
    /* Acquires the ring's stores of every push that is earlier in the total order. */
    (void)atomic_load(&queue->pushes);
    /* Not ck_ring_size: its answer wraps to 0 if the ring goes round between its two loads. The
     * fence keeps the head's load first, so that the tail is never behind it. */
    const unsigned head = ck_pr_load_uint(&queue->ring.c_head);
    ck_pr_fence_load();
    const unsigned in_ring = ck_pr_load_uint(&queue->ring.p_tail) - head;
    return (uint64_t)(wf_job_range_end(range) - wf_job_range_next(range)) + in_ring;
}

#endif
