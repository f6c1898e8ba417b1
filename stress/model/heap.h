/* Memory for the harness itself, which cannot go on without it. */
#ifndef STRESS_MODEL_HEAP_H
#define STRESS_MODEL_HEAP_H

#include <stddef.h>

/** Zeroed, and never NULL, even for 0 bytes. */
void *heap_zeroed(size_t size);

/** Returns `items` with room for one more than `count`. */
void *heap_grow(void *items, size_t count, size_t item_size);

/** A growing array. All zero is empty; `free(list.items)` ends it. */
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
