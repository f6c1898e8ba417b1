/*
 * What the benchmark programs need from the system: clocks, fatal errors and facts on the machine.
 */
#ifndef BENCH_HARNESS_PLATFORM_H
#define BENCH_HARNESS_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Prints the message, and ends this process with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

static inline void bench_require(bool condition, const char *failure) {
    if (!condition) bench_fail("%s", failure);
}

double bench_seconds_on(clockid_t clock);

static inline double bench_now_ms(void) {
    return 1e3 * bench_seconds_on(CLOCK_MONOTONIC);
}

/** The processor's model, in static storage. It needs no escaping in JSON or XML. */
const char *machine_cpu(void);

/** How many processors this process may use. */
unsigned machine_processors(void);

/** Binds the calling thread to one of the parent process's processors, chosen by `round`. */
void machine_move_to(unsigned round);

/** Reading this many bytes pushes everything else out of the caches. */
size_t machine_eviction_bytes(void);

/** The compiler, its version and the build type. */
const char *machine_compiler(void);

#ifdef __cplusplus
}
#endif

#endif
