/* The random stream of a shaken pool, and the delays that it chooses. */
#include "scheduler/pool/shake.h"

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "scheduler/pool/ck.h"

#include <sched.h>

enum {
    /* Out of DRAWS, how many lead to each kind of delay. The rest lead to none. */
    DRAWS = 256,
    YIELDS = 3,
    LONG_STALLS = 2,
    SHORT_STALLS = 32,

    LONG_STALL_NS = 60000, /* Enough for a sleeper to wake, or a spinner to give up. */
    SHORT_STALL_NS = 1500,
};

static const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 32) * golden_ratio;
    bits = (bits ^ bits >> 29) * golden_ratio;
    return bits ^ bits >> 32;
}

wf_shaker wf_shaker_make(uint64_t seed, uint64_t stream) {
    return (wf_shaker){seed ? scramble(scramble(seed) + stream) | 1 : 0};
}

uint32_t wf_shaker_below(wf_shaker *shaker, uint32_t bound) {
    WF_ASSERT(wf_shaker_on(shaker));
    shaker->state += 2 * golden_ratio; /* An even step keeps the state odd. */
    return (uint32_t)((scramble(shaker->state) >> 32) * bound >> 32);
}

static void stall(wf_shaker *shaker, uint32_t longest_ns) {
    const uint64_t end = wf_now_ns() + wf_shaker_below(shaker, longest_ns);
    while (wf_now_ns() < end)
        ck_pr_stall();
}

void wf_shaker_delay(wf_shaker *shaker) {
    const uint32_t draw = wf_shaker_below(shaker, DRAWS);
    if (draw < YIELDS)
        sched_yield();
    else if (draw < YIELDS + LONG_STALLS)
        stall(shaker, LONG_STALL_NS);
    else if (draw < YIELDS + LONG_STALLS + SHORT_STALLS)
        stall(shaker, SHORT_STALL_NS);
}
