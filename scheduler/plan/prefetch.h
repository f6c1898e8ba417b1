/*
 * An archetype's short arrays end before the processor has noticed that they are read in order. So
 * one that is small, and of which the systems use a good part, is fetched ahead as a whole: a share
 * of it before each step of the extent before, so that waiting overlaps with work.
 */
#ifndef WF_PREFETCH_H
#define WF_PREFETCH_H

#include "scheduler/plan/plan.h"

/* Chooses the extents to fetch, once the steps have their rows. */
void wf_plan_prefetching(wf_plan *plan);

/* A loop over single lines would spend three instructions on itself for each one that it fetches.
 */
enum { WF_FETCHED_LINES = 4, WF_FETCHED_BYTES = WF_FETCHED_LINES * WF_CACHE_LINE };

/* Addresses are numbers, since the last fetch may reach past the segment. */
typedef struct wf_prefetcher {
    uint32_t extent;
    uintptr_t next;
    uintptr_t end;
    size_t per_step;
} wf_prefetcher;

#define WF_NEW_PREFETCHER ((wf_prefetcher){.extent = UINT32_MAX})

WF_ALWAYS_INLINE void wf_prefetch_for(wf_prefetcher *ahead, const wf_plan *plan,
                                      const wf_step *step) {
    if (step->extent != ahead->extent && step->extent + 1 < plan->extents.count) {
        const wf_extent *current = &plan->extents.items[step->extent];
        const uintptr_t first = (uintptr_t)current[1].first_segment;
        const uint32_t size = current[1].prefetch_size;
        *ahead = (wf_prefetcher){step->extent, first, first + size,
                                 size ? size / current->step_count + 1 : 0};
    }
    const uintptr_t stop = wf_min(ahead->next + ahead->per_step, ahead->end);
    for (; ahead->next < stop; ahead->next += WF_FETCHED_BYTES)
        for (size_t line = 0; line < WF_FETCHED_LINES; line++)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through. */
            WF_PREFETCH_OUTER((const void *)(ahead->next + line * WF_CACHE_LINE));
}

#endif
