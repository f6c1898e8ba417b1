/* Memory that is handed out piece by piece and freed as a whole. A failure is remembered, so that
 * its user can check once, at the end. */
#ifndef WF_PROFILE_HEAP_H
#define WF_PROFILE_HEAP_H

#include "core/base/memory.h"

typedef struct wf_heap {
    const weft_allocator *allocator;
    struct wf_piece *pieces;
    bool failed;
} wf_heap;

/* Zeroed, or NULL on failure. */
void *wf_heap_alloc(wf_heap *heap, size_t count, size_t item_size);
#define WF_HEAP_ARRAY(heap, T, count) ((T *)wf_heap_alloc(heap, count, sizeof(T)))

/* "" on failure. */
__attribute__((format(printf, 2, 3))) const char *wf_heap_text(wf_heap *heap, const char *format,
                                                               ...);
/* Leaves the heap ready for use again. */
void wf_heap_release(wf_heap *heap);

#endif
