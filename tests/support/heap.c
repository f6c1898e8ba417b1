#include "tests/support/heap.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { JUNK = 0xA5 };

/* Lies just before the memory that is handed out. */
typedef struct block_header {
    const test_heap *owner;
    void *start;
    size_t size;
} block_header;

static bool must_fail(test_heap *heap, size_t size) {
    const size_t call = atomic_fetch_add(&heap->calls, 1);
    if (call >= heap->fail_from && call < heap->fail_until) return true;
    return heap->cap && (size > heap->cap || heap->bytes + size > heap->cap);
}

static void *heap_alloc(size_t size, size_t align, void *context) {
    test_heap *heap = context;
    if (size == 0 || align == 0 || (align & (align - 1))) {
        heap->misuses++;
        return NULL;
    }
    /* An odd multiple of the alignment, from a start that is aligned to an even one. */
    const size_t offset = (((sizeof(block_header) + align - 1) / align) | 1) * align;
    const size_t start_align = align < sizeof(void *) ? sizeof(void *) : 2 * align;
    block_header header = {.owner = heap, .size = size};
    if (must_fail(heap, size) || posix_memalign(&header.start, start_align, offset + size) != 0) {
        heap->failures++;
        return NULL;
    }
    char *memory = (char *)header.start + offset;
    memcpy(memory - sizeof header, &header, sizeof header);
    heap->bytes += size;
    return memset(memory, JUNK, size);
}

static void heap_free(void *memory, size_t size, void *context) {
    test_heap *heap = context;
    block_header header = {0};
    if (memory) memcpy(&header, (char *)memory - sizeof header, sizeof header);
    if (!memory || header.owner != heap || header.size != size) {
        heap->misuses++;
        return;
    }
    heap->bytes -= size;
    memset((char *)memory - sizeof header, JUNK, sizeof header + size);
    free(header.start);
}

weft_allocator heap_allocator(test_heap *heap) {
    return (weft_allocator){.alloc = heap_alloc, .free = heap_free, .context = heap};
}

void heap_fail_once(test_heap *heap, size_t successes) {
    heap->fail_from = heap->calls + successes;
    heap->fail_until = heap->fail_from + 1;
}

void heap_fail_permanently(test_heap *heap, size_t successes) {
    heap->fail_from = heap->calls + successes;
    heap->fail_until = SIZE_MAX;
}

void heap_recover(test_heap *heap) {
    heap->fail_until = 0;
}
