/*
 * A loop over ranges of numbers, begun within a call or a bracket. The world has no threads, so a
 * system's spreader decides who runs each range. Errors come out in the order of the ranges.
 */
#ifndef WF_SPREAD_H
#define WF_SPREAD_H

#include "core/call/call.h"

typedef struct wf_ranges {
    size_t total; /* Items. */
    size_t grain;
    size_t count;
    uintptr_t identity; /* Loops with the same one are taken to cost alike for each item. */
    void (*run)(const struct wf_ranges *ranges, wf_seat *seat, size_t first, size_t count);
    const void *data;
    const wf_actor *actor; /* To blame in a range. */
    wf_seat *opener;
    size_t scratch_held; /* By the opener and the calls around it. */
    atomic_flag filing;
    wf_fault_log *faults; /* Of all the ranges, by range. */
} wf_ranges;

/* The seam through which a system's loops reach its pool. */
typedef struct wf_spreader {
    /* Has wf_range_run called once for each range, and returns when all have ended. */
    void (*spread)(struct wf_spreader *spreader, wf_ranges *ranges);
} wf_spreader;

static inline size_t wf_range_items(const wf_ranges *ranges, size_t index) {
    return wf_min(ranges->grain, ranges->total - index * ranges->grain);
}

/* Runs them all, and returns their first error. `ranges` has all set that precedes `scratch_held`,
 * but for `count`. */
weft_status wf_ranges_spread(wf_ranges *ranges);
/* `seat` is this thread's. */
void wf_range_run(wf_ranges *ranges, wf_seat *seat, size_t index);

typedef void wf_range_fn(void *context, size_t first, size_t count);

/* weft_parallel_for for the library's own work, in a bracket of the system that `seat` blames. */
void wf_spread(wf_seat *seat, size_t count, size_t grain, wf_range_fn *each, void *context);

#endif
