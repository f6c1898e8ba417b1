/* Random choices and delays for a shaken pool. Each thread has its own seeded stream. */
#ifndef WF_POOL_SHAKE_H
#define WF_POOL_SHAKE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct wf_shaker {
    uint64_t state; /* 0 in a pool that is not shaken, and never otherwise. */
} wf_shaker;

wf_shaker wf_shaker_make(uint64_t seed, uint64_t stream);

/* These two need a shaker that is on. The first returns a random number below `bound`. */
uint32_t wf_shaker_below(wf_shaker *shaker, uint32_t bound);
void wf_shaker_delay(wf_shaker *shaker);

static inline bool wf_shaker_on(const wf_shaker *shaker) {
    return __builtin_expect(shaker->state != 0, 0);
}

/* Marks a point where threads race. A shaken pool may delay the thread here. */
static inline void wf_shake(wf_shaker *shaker) {
    if (wf_shaker_on(shaker)) wf_shaker_delay(shaker);
}

#endif
