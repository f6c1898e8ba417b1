#include "scheduler/pool/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static int read_clock(const struct ck_ec_ops *ops, struct timespec *now) {
    (void)ops;
    return clock_gettime(CLOCK_MONOTONIC, now);
}

/* ck spends its first second in timed waits, in case a single-producer increment has erased its
 * flag. Multi-producer increments never do, so its deadlines would only wake an idle pool. */
static void futex_wait(const struct ck_ec_wait_state *state, const uint32_t *word,
                       uint32_t expected, const struct timespec *deadline) {
    (void)state;
    (void)deadline;
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

static void futex_wake(const struct ck_ec_ops *ops, const uint32_t *word) {
    (void)ops;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static const struct ck_ec_ops futex_ops = {
    .gettime = read_clock,
    .wait32 = futex_wait,
    .wake32 = futex_wake,
    .busy_loop_iter = 1, /* The pool does its own spinning; 0 would mean 100. */
};

static const struct ck_ec_mode multi_producer = {.ops = &futex_ops, .single_producer = false};

uint32_t wf_bell_ticket(const wf_bell *bell) {
    return ck_ec32_value(&bell->rings);
}

void wf_bell_wait(wf_bell *bell, uint32_t ticket) {
    /* ThreadSanitizer cannot see into libck: the load here gives it the ordering. */
    while (wf_bell_ticket(bell) == ticket)
        ck_ec32_wait(&bell->rings, &multi_producer, ticket, NULL);
}

void wf_bell_ring(wf_bell *bell) {
    /* Not ck_ec32_inc, which is assembly in every build. */
    ck_ec32_add(&bell->rings, &multi_producer, 1);
}
