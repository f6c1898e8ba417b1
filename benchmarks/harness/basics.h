/* What all three benchmark programs need: a clock, and a way to give up. */
#ifndef BENCH_BASICS_H
#define BENCH_BASICS_H

#include <stdbool.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Prints the message, and ends this process with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

static inline void bench_require(bool holds, const char *failure) {
    if (!holds) bench_fail("%s", failure);
}

double bench_seconds_on(clockid_t clock);

static inline double bench_now_ms(void) {
    return 1e3 * bench_seconds_on(CLOCK_MONOTONIC);
}

#ifdef __cplusplus
}
#endif

#endif
