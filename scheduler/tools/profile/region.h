/*
 * A region allocator: many allocations that are freed together. It remembers a failure, so that its
 * user can check once, at the end.
 */
#ifndef WF_PROFILE_REGION_H
#define WF_PROFILE_REGION_H

#include "core/base/memory.h"

typedef struct wf_region {
    const weft_allocator *allocator;
    struct wf_allocation *allocations;
    bool failed;
} wf_region;

/* Zeroed, or NULL on failure. */
void *wf_region_alloc(wf_region *region, size_t count, size_t item_size);
#define WF_REGION_ARRAY(region, T, count) ((T *)wf_region_alloc(region, count, sizeof(T)))

/* Returns the formatted string, or "" on failure. */
__attribute__((format(printf, 2, 3))) const char *wf_region_printf(wf_region *region,
                                                                   const char *format, ...);
/* Frees every allocation, and leaves the region ready for reuse. */
void wf_region_release(wf_region *region);

#endif
