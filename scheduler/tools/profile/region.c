#include "scheduler/tools/profile/region.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct wf_allocation {
    _Alignas(max_align_t) struct wf_allocation *next;
    size_t size;
} wf_allocation;

void *wf_region_alloc(wf_region *region, size_t count, size_t item_size) {
    size_t size;
    const bool fits = !__builtin_mul_overflow(count, item_size, &size) &&
                      !__builtin_add_overflow(size, sizeof(wf_allocation), &size);
    wf_allocation *allocation =
        fits && !region->failed ? wf_alloc_zeroed(region->allocator, size) : NULL;
    if (!allocation) {
        region->failed = true;
        return NULL;
    }
    *allocation = (wf_allocation){region->allocations, size};
    region->allocations = allocation;
    return allocation + 1;
}

const char *wf_region_printf(wf_region *region, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = wf_region_alloc(region, size, 1);
    if (!text) return "";
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void wf_region_release(wf_region *region) {
    while (region->allocations) {
        wf_allocation *allocation = region->allocations;
        region->allocations = allocation->next;
        wf_free(region->allocator, allocation, allocation->size);
    }
    region->failed = false;
}
