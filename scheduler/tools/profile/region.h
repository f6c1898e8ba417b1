/* Memory that is handed out piece by piece and freed as a whole. A failure is remembered, so that
 * its user can check once, at the end. */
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

/* "" on failure. */
__attribute__((format(printf, 2, 3))) const char *wf_region_printf(wf_region *region,
                                                                   const char *format, ...);
/* Leaves the heap ready for use again. */
void wf_region_release(wf_region *region);

#endif
