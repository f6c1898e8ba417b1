/*
 * An event count: Concurrency Kit's, on a futex. Threads sleep on it until another signals it,
 * which wakes them all.
 *
 * A waiter reads the count as its key, checks its condition, and waits only while the count equals
 * the key. A signaller makes the condition true and then increments the count. So a signal that
 * comes after the read is never lost, and a read that sees a signal acquires what came before it.
 */
#ifndef WF_POOL_EVENT_COUNT_H
#define WF_POOL_EVENT_COUNT_H

#include "scheduler/pool/ck.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All zero is its initial state. */
typedef struct wf_event_count {
    struct ck_ec32 count;
} wf_event_count;

static inline int wf_futex_clock(const struct ck_ec_ops *ops, struct timespec *now) {
    (void)ops;
    return clock_gettime(CLOCK_MONOTONIC, now);
}

/* Ignores the deadline. ck spends its first second in timed waits, in case a single-producer
 * increment has erased its waiter flag. Multi-producer increments never do, so the deadlines would
 * only wake an idle pool. */
static inline void wf_futex_wait(const struct ck_ec_wait_state *state, const uint32_t *word,
                                 uint32_t expected, const struct timespec *deadline) {
    (void)state;
    (void)deadline;
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

static inline void wf_futex_wake(const struct ck_ec_ops *ops, const uint32_t *word) {
    (void)ops;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static const struct ck_ec_ops wf_futex_ops = {
    .gettime = wf_futex_clock,
    .wait32 = wf_futex_wait,
    .wake32 = wf_futex_wake,
    .busy_loop_iter = 1, /* The pool does its own spinning; 0 would mean 100. */
};

static const struct ck_ec_mode wf_multi_producer = {.ops = &wf_futex_ops, .single_producer = false};

/* Returns the key for a wait. Call it before the last check for a reason to stay awake. */
static inline uint32_t wf_event_count_read(const wf_event_count *event_count) {
    return ck_ec32_value(&event_count->count);
}

/* Returns once there has been a signal since `key` was read. There is no timeout. */
static inline void wf_event_count_wait(wf_event_count *event_count, uint32_t key) {
    /* ThreadSanitizer cannot see into libck, so this read shows it the acquire. */
    while (wf_event_count_read(event_count) == key)
        ck_ec32_wait(&event_count->count, &wf_multi_producer, key, NULL);
}

static inline void wf_event_count_signal(wf_event_count *event_count) {
    /* Not ck_ec32_inc, which is assembly even under ThreadSanitizer. */
    ck_ec32_add(&event_count->count, &wf_multi_producer, 1);
}

#endif
