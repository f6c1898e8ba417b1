/*
 * Software prefetching for the step loop.
 *
 * A small archetype's arrays end before the hardware prefetcher notices that they are read in
 * order. So if the systems use a good part of such an archetype, all of it is prefetched. A share
 * is fetched before each visit to the previous one, so that waiting overlaps with work.
 *
 * That suits rows in the shared cache. From main memory, a large share is more lines than a core
 * can have in flight, and stalls it. In that case each visit prefetches only the heads of the next
 * visit's columns, and leaves the rest to the hardware.
 */
#ifndef WF_PREFETCH_H
#define WF_PREFETCH_H

#include "scheduler/plan/plan.h"

/* Chooses what to prefetch, for a plan that has just been built. */
void wf_plan_choose_prefetch(wf_plan *plan, const wf_coverage *coverage, size_t cache_size);

/* Lines are fetched in groups: a loop over single lines costs three more instructions for each. */
enum { WF_FETCHED_LINES = 4, WF_FETCHED_BYTES = WF_FETCHED_LINES * WF_CACHE_LINE };

/* Addresses are integers, because the last prefetch may reach past the segment. */
typedef struct wf_prefetcher {
    uintptr_t next;
    uintptr_t end;
    size_t per_visit;
} wf_prefetcher;

/* Fetches the extent `next` in the course of some visits to the one before. */
WF_ALWAYS_INLINE wf_prefetcher wf_prefetcher_for(const wf_extent *next, uint32_t visits) {
    const uintptr_t first = (uintptr_t)next->first_segment;
    const uint32_t size = next->prefetch_size;
    return (wf_prefetcher){first, first + size, size ? size / visits + 1 : 0};
}

WF_ALWAYS_INLINE void wf_prefetch_some(wf_prefetcher *ahead) {
    const uintptr_t stop = wf_min(ahead->next + ahead->per_visit, ahead->end);
    for (; ahead->next < stop; ahead->next += WF_FETCHED_BYTES)
        for (size_t line = 0; line < WF_FETCHED_LINES; line++)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through. */
            WF_PREFETCH_OUTER((const void *)(ahead->next + line * WF_CACHE_LINE));
}

enum { WF_HEAD_LINES = 8 };

WF_ALWAYS_INLINE void wf_prefetch_heads(const wf_coverage *coverage, const wf_visit *visit) {
    char *const *columns = &coverage->columns.items[visit->first_column];
    const size_t count = coverage->shares.items[visit->share].system->query->binding_count;
    for (size_t i = 0; i < count; i++)
        for (size_t line = 0; line < WF_HEAD_LINES; line++)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through. */
            __builtin_prefetch((const void *)((uintptr_t)columns[i] + line * WF_CACHE_LINE));
}

#endif
