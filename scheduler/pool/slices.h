/* How a range of `count` jobs is cut among the first `width` seats. Each takes its slice from the
 * front. Places count from the range's start. */
#ifndef WF_POOL_SLICES_H
#define WF_POOL_SLICES_H

#include <stdint.h>

static inline uint32_t wf_slice_start(uint32_t count, unsigned seat, unsigned slices) {
    return (uint32_t)((uint64_t)count * seat / slices);
}

typedef struct wf_slice {
    unsigned seat;
    unsigned slices; /* Of the whole range. */
    uint32_t first;
    uint32_t end;
} wf_slice;

static inline wf_slice wf_slice_around(uint32_t place, uint32_t count, unsigned width) {
    const unsigned slices = count < width ? count : width;
    const unsigned seat = (unsigned)((((uint64_t)place + 1) * slices - 1) / count);
    return (wf_slice){seat, slices, wf_slice_start(count, seat, slices),
                      wf_slice_start(count, seat + 1, slices)};
}

/* How many jobs begin before the one at `place`, if the seats take theirs by turns. */
static inline uint64_t wf_turn_of(uint32_t place, uint32_t count, unsigned width) {
    const wf_slice slice = wf_slice_around(place, count, width);
    return (uint64_t)(place - slice.first) * slice.slices + slice.seat;
}

/* The place that is as far from the end of its slice as `place` is from the start. */
static inline uint32_t wf_mirror_of(uint32_t place, uint32_t count, unsigned width) {
    const wf_slice slice = wf_slice_around(place, count, width);
    return slice.end - 1 - (place - slice.first);
}

#endif
