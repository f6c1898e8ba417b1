#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEFAULT_ALIGN = _Alignof(max_align_t), MIN_CAPACITY = 4 };

/* From this size on a block is aligned by hand. Its slack would hide overruns from a sanitizer. */
#ifdef WF_ASSERTIONS
#define LARGE_SIZE WF_HUGE_PAGE
#else
#define LARGE_SIZE ((size_t)32 << 10)
#endif

static size_t whole_pages(size_t size) {
    return wf_round_up(size, (size_t)sysconf(_SC_PAGESIZE));
}

/* The kernel gives huge pages only to aligned ranges, so map too much and cut the ends off. */
static void *map_huge(size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    const size_t length = whole_pages(size);
    char *mapped = mmap(NULL, length + WF_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    char *memory = wf_align_pointer(mapped, WF_HUGE_PAGE);
    const size_t lead = (size_t)(memory - mapped);
    if (lead) munmap(mapped, lead);
    munmap(memory + length, WF_HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(memory, length, MADV_HUGEPAGE);
#endif
    return memory;
}

/* glibc's posix_memalign cannot reuse a freed block for a request of the same size, so each new
 * world would take fresh pages. This aligns by hand, and keeps malloc's pointer in front. */
static void *alloc_large(size_t size, size_t align) {
    align = wf_max(align, DEFAULT_ALIGN);
    char *block = malloc(align + size);
    if (!block) return NULL;
    char *memory = wf_align_pointer(block + sizeof block, align);
    memcpy(memory - sizeof block, (const void *)&block, sizeof block);
    return memory;
}

static void free_large(const char *memory) {
    void *block;
    memcpy((void *)&block, memory - sizeof block, sizeof block);
    free(block);
}

static void *default_alloc(size_t size, size_t align, void *context) {
    (void)context;
    if (size >= WF_HUGE_PAGE) return map_huge(size);
    if (size >= LARGE_SIZE) return alloc_large(size, align);
    if (align <= DEFAULT_ALIGN) return malloc(size);
    void *memory = NULL;
    return posix_memalign(&memory, align, size) == 0 ? memory : NULL;
}

static void default_free(void *memory, size_t size, void *context) {
    (void)context;
    if (size >= WF_HUGE_PAGE)
        munmap(memory, whole_pages(size));
    else if (size >= LARGE_SIZE)
        free_large(memory);
    else
        free(memory);
}

weft_allocator wf_default_allocator(void) {
    return (weft_allocator){.alloc = default_alloc, .free = default_free};
}

void *wf_alloc_zeroed(const weft_allocator *allocator, size_t size) {
    void *memory = wf_alloc(allocator, size, DEFAULT_ALIGN);
    return memory ? memset(memory, 0, size) : NULL;
}

static bool reallocate(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
                       size_t wanted, size_t item_size, size_t align) {
    wanted = wf_max(wanted, MIN_CAPACITY);
    void *fresh = wf_alloc(allocator, wanted * item_size, align);
    if (!fresh) return false;
    void *old;
    memcpy(&old, items, sizeof old);
    if (count) memcpy(fresh, old, count * item_size);
    wf_free(allocator, old, *capacity * item_size);
    memcpy(items, &fresh, sizeof fresh);
    *capacity = wanted;
    return true;
}

bool wf_grow_aligned(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
                     size_t needed, size_t item_size, size_t align) {
    if (needed > SIZE_MAX / 4 / item_size) return false;
    /* The extra quarter stops a size that fluctuates between frames from reallocating again. */
    const size_t wanted = wf_max(*capacity * 2, needed + needed / 4);
    return reallocate(allocator, items, capacity, count, wanted, item_size, align);
}

bool wf_grow(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
             size_t needed, size_t item_size) {
    return wf_grow_aligned(allocator, items, capacity, count, needed, item_size, DEFAULT_ALIGN);
}

void wf_shrink(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
               size_t needed, size_t item_size) {
    if (*capacity > 2 * wf_max(needed, MIN_CAPACITY))
        reallocate(allocator, items, capacity, count, needed, item_size, DEFAULT_ALIGN);
}
