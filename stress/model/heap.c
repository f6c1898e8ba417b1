#include "heap.h"

#include <stdio.h>
#include <stdlib.h>

static void *or_abort(void *memory) {
    if (memory) return memory;
    (void)fputs("model check: out of memory\n", stderr);
    abort();
}

void *heap_zeroed(size_t size) {
    return or_abort(calloc(1, size ? size : 1));
}

void *heap_grow(void *items, size_t count, size_t item_size) {
    /* Doubling at each power of two needs no stored capacity. */
    if (count & (count - 1)) return items;
    return or_abort(realloc(items, (count ? 2 * count : 1) * item_size));
}
