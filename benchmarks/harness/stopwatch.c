#include "harness/stopwatch.h"

#include "harness/machine.h"
#include "workloads/support.h"

#include <sys/resource.h>
#include <time.h>

enum { CACHE_LINE = 64, FRAME_NANOSECONDS = 1000000000 / 60 };

static const volatile unsigned char *ballast;
static size_t ballast_size;

void stopwatch_go_cold(void) {
    ballast_size = machine_eviction_bytes();
    ballast = bench_array(ballast_size, 1);
}

static double time_steps(const bench_play *play, unsigned steps) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    for (unsigned i = 0; i < steps; i++)
        play->step();
    return bench_seconds_on(CLOCK_MONOTONIC) - start;
}

double stopwatch_steps(const bench_play *play, unsigned steps) {
    /* Where it can, it reads the clock only twice: that costs as much as the shortest steps. */
    if (!play->prepare && !ballast) return time_steps(play, steps);
    double seconds = 0;
    for (unsigned i = 0; i < steps; i++) {
        if (play->prepare) play->prepare();
        for (size_t at = 0; ballast && at < ballast_size; at += CACHE_LINE)
            (void)ballast[at];
        seconds += time_steps(play, 1);
    }
    return seconds;
}

static void sleep_frames(unsigned frames) {
    const long long nanoseconds = (long long)frames * FRAME_NANOSECONDS;
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

double stopwatch_loop_load(const bench_play *play, unsigned frames) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    const double used = bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (unsigned i = 0; i < frames; i++) {
        play->step();
        sleep_frames(1);
    }
    return (bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID) - used) /
           (bench_seconds_on(CLOCK_MONOTONIC) - start);
}

static double other_threads_seconds(void) {
    const double own = bench_seconds_on(CLOCK_THREAD_CPUTIME_ID);
    return bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID) - own;
}

double stopwatch_paused_load(unsigned frames) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    const double before = other_threads_seconds();
    sleep_frames(frames);
    const double used = other_threads_seconds() - before;
    return used > 0 ? used / (bench_seconds_on(CLOCK_MONOTONIC) - start) : 0;
}

size_t stopwatch_peak_resident(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * 1024;
}
