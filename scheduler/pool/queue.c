#include "scheduler/pool/queue.h"

CK_RING_PROTOTYPE(job, wf_ring_slot)

static uint64_t pack(uint32_t next, uint32_t end) {
    return (uint64_t)end << 32 | next;
}

static uint32_t next_of(uint64_t range) {
    return (uint32_t)range;
}

static uint32_t end_of(uint64_t range) {
    return (uint32_t)(range >> 32);
}

void wf_queue_init(wf_queue *queue) {
    atomic_init(&queue->range, 0);
    atomic_init(&queue->announcements, 0);
    atomic_init(&queue->occupant, 0);
    atomic_init(&queue->taken, false);
    ck_ring_init(&queue->ring, WF_RING_SIZE);
}

void wf_queue_set_range(wf_queue *queue, uint32_t first, uint32_t end) {
    /* Release: whoever takes one of these jobs goes on to read the crew's work. */
    atomic_store_explicit(&queue->range, pack(first, end), memory_order_release);
}

bool wf_queue_offer_range(wf_queue *queue, uint32_t first, uint32_t end) {
    uint64_t range = atomic_load_explicit(&queue->range, memory_order_relaxed);
    /* The load is only a guess. The swap publishes the jobs, and precedes the look for sleepers. */
    return next_of(range) == end_of(range) &&
           atomic_compare_exchange_strong(&queue->range, &range, pack(first, end));
}

uint32_t wf_queue_push(wf_queue *queue, uint32_t first, uint32_t end) {
    struct wf_ring_slot slot = {first};
    while (slot.job < end && ck_ring_enqueue_spmc_job(&queue->ring, queue->slots, &slot))
        slot.job++;
    atomic_fetch_add(&queue->announcements, 1);
    return slot.job;
}

uint32_t wf_queue_take_from_range(wf_queue *queue, wf_end side) {
    uint64_t range = atomic_load_explicit(&queue->range, memory_order_relaxed);
    while (next_of(range) != end_of(range)) {
        const uint32_t next = next_of(range);
        const uint32_t end = end_of(range);
        const uint64_t rest = side == WF_FRONT ? pack(next + 1, end) : pack(next, end - 1);
        /* Acquire: the job sees all that its submitter wrote. */
        if (atomic_compare_exchange_weak_explicit(&queue->range, &range, rest, memory_order_acquire,
                                                  memory_order_relaxed))
            return side == WF_FRONT ? next : end - 1;
    }
    return WF_NO_JOB;
}

uint32_t wf_queue_take_from_ring(wf_queue *queue) {
    struct wf_ring_slot slot;
    /* Not trydequeue, which also fails under contention. */
    return ck_ring_dequeue_spmc_job(&queue->ring, queue->slots, &slot) ? slot.job : WF_NO_JOB;
}

uint64_t wf_queue_length(const wf_queue *queue) {
    const uint64_t range = atomic_load(&queue->range);
    (void)atomic_load(&queue->announcements);
    /* Not ck_ring_size: its answer wraps to 0 if the ring goes round between its two loads. */
    const unsigned head = ck_pr_load_uint(&queue->ring.c_head);
    ck_pr_fence_load();
    const unsigned in_ring = ck_pr_load_uint(&queue->ring.p_tail) - head;
    return (uint64_t)(end_of(range) - next_of(range)) + in_ring;
}
