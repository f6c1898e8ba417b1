/* Allocation for the random programs and the model. It aborts if memory runs out. */
#ifndef STRESS_MODEL_HEAP_H
#define STRESS_MODEL_HEAP_H

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

static inline void *heap_or_abort(void *memory) {
    if (memory) return memory;
    (void)fputs("model check: out of memory\n", stderr);
    abort();
}

/** Returns zeroed memory, and never NULL, even for 0 bytes. */
static inline void *heap_zeroed(size_t size) {
    return heap_or_abort(calloc(1, size ? size : 1));
}

/** Returns `items` with room for one more than `count`. */
static inline void *heap_grow(void *items, size_t count, size_t item_size) {
    /* Doubling at each power of two needs no stored capacity. */
    if (count & (count - 1)) return items;
    return heap_or_abort(realloc(items, (count ? 2 * count : 1) * item_size));
}

/** A growable array. All zero is empty. Free it with `free(list.items)`. */
#define LIST(T)               \
    struct {                  \
        __typeof__(T) *items; \
        size_t count;         \
    }

#define LIST_PUSH(list, item)                                                                    \
    do {                                                                                         \
        (list).items = heap_grow((list).items, (list).count, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (item);                                                     \
        (list).count++;                                                                          \
    } while (0)

#endif
