#include "core/base/clock.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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

/* The kernel keeps its time by the counter only if that runs at one rate, and agrees on all cores.
 */
wf_tick_source wf_best_tick_source(void) {
    const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          O_RDONLY | O_CLOEXEC);
    if (file < 0) return WF_TICKS_OF_CLOCK;
    char name[8] = {0};
    const bool is_counter = read(file, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0;
    close(file);
    return is_counter ? WF_TICKS_OF_COUNTER : WF_TICKS_OF_CLOCK;
}
