/* The monotonic clock. Time may decide which thread runs a call, never what the call sees. */
#ifndef WF_BASE_CLOCK_H
#define WF_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

uint64_t wf_now_ns(void);
/* The overhead that reading the clock adds to a measurement. */
uint64_t wf_clock_cost_ns(void);

/*
 * Ticks are a cheaper clock, for many short intervals: the processor's time-stamp counter where it
 * is usable, and otherwise nanoseconds. Their rate is found by reading both clocks around a span.
 */
typedef enum wf_tick_source { WF_TICKS_OF_CLOCK, WF_TICKS_OF_COUNTER } wf_tick_source;

/* It reads a file, so keep the answer. */
wf_tick_source wf_best_tick_source(void);

/* The reading may be taken a little before earlier instructions have ended. */
static inline uint64_t wf_ticks(wf_tick_source source) {
#ifdef __x86_64__
    if (source == WF_TICKS_OF_COUNTER) return __builtin_ia32_rdtsc();
#endif
    (void)source;
    return wf_now_ns();
}

/* This one is not, so it follows the readings of any thread that this one has waited for. */
static inline uint64_t wf_ticks_in_order(wf_tick_source source) {
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return wf_ticks(source);
}

#endif
