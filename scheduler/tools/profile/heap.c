#include "scheduler/tools/profile/heap.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct wf_piece {
    _Alignas(max_align_t) struct wf_piece *next;
    size_t size;
} wf_piece;

void *wf_heap_alloc(wf_heap *heap, size_t count, size_t item_size) {
    size_t size;
    const bool fits = !__builtin_mul_overflow(count, item_size, &size) &&
                      !__builtin_add_overflow(size, sizeof(wf_piece), &size);
    wf_piece *piece = fits && !heap->failed ? wf_alloc_zeroed(heap->allocator, size) : NULL;
    if (!piece) {
        heap->failed = true;
        return NULL;
    }
    *piece = (wf_piece){heap->pieces, size};
    heap->pieces = piece;
    return piece + 1;
}

const char *wf_heap_text(wf_heap *heap, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = wf_heap_alloc(heap, size, 1);
    if (!text) return "";
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void wf_heap_release(wf_heap *heap) {
    while (heap->pieces) {
        wf_piece *piece = heap->pieces;
        heap->pieces = piece->next;
        wf_free(heap->allocator, piece, piece->size);
    }
    heap->failed = false;
}
