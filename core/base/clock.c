#include "core/base/clock.h"

#include <time.h>

uint64_t wf_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t wf_clock_cost_ns(void) {
    const uint64_t readings = 16;
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        const uint64_t start = wf_now_ns();
        for (uint64_t i = 1; i < readings; i++)
            wf_now_ns();
        const uint64_t each = (wf_now_ns() - start) / readings;
        if (each < least) least = each;
    }
    return least;
}
