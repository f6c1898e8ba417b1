/*
 * Software prefetching for the step loop.
 *
 * A small archetype's arrays end before the hardware prefetcher notices that they are read in
 * order. So if the systems use a good part of such an archetype, all of it is prefetched. A share
 * is fetched before each step of the previous extent, so that waiting overlaps with work.
 *
 * That suits rows in the shared cache. From main memory, a large share is more lines than a core
 * can have in flight, and stalls it. In that case each step prefetches only the heads of the next
 * step's columns, and leaves the rest to the hardware.
 */
#ifndef WF_PREFETCH_H
#define WF_PREFETCH_H

#include "scheduler/plan/plan.h"

/* Chooses what to prefetch, for a plan that has just been built. */
void wf_plan_choose_prefetch(wf_plan *plan, size_t cache_size);

/* Lines are fetched in groups: a loop over single lines costs three more instructions for each. */
enum { WF_FETCHED_LINES = 4, WF_FETCHED_BYTES = WF_FETCHED_LINES * WF_CACHE_LINE };

/* Addresses are integers, because the last prefetch may reach past the segment. */
typedef struct wf_prefetcher {
    uint32_t extent;
    uintptr_t next;
    uintptr_t end;
    size_t per_step;
} wf_prefetcher;

#define WF_NEW_PREFETCHER ((wf_prefetcher){.extent = UINT32_MAX})

WF_ALWAYS_INLINE void wf_prefetch_extents(wf_prefetcher *ahead, const wf_plan *plan,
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

enum { WF_HEAD_LINES = 8, WF_STEPS_AHEAD = 16, WF_COLUMNS_AHEAD = 12 };

/* The plan is out of cache too, so this first prefetches later steps and their column pointers. */
WF_ALWAYS_INLINE void wf_prefetch_heads(const wf_step *step, const wf_step *end) {
    if (end - step > WF_STEPS_AHEAD) {
        __builtin_prefetch(step + WF_STEPS_AHEAD);
        __builtin_prefetch(step[WF_COLUMNS_AHEAD].rows.columns);
    }
    if (step + 1 == end || !step[1].plain) return;
    const wf_rows *next = &step[1].rows;
    for (size_t i = 0; i < next->query->binding_count; i++)
        for (size_t line = 0; line < WF_HEAD_LINES; line++)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through. */
            __builtin_prefetch((const void *)((uintptr_t)next->columns[i] + line * WF_CACHE_LINE));
}

#endif
