/* Compiler macros, allocation through the user's allocator, and growable vectors. */
#ifndef WF_BASE_MEMORY_H
#define WF_BASE_MEMORY_H

#include <weft/world.h>

#include <string.h>

#define WF_CACHE_LINE 64
#define WF_HUGE_PAGE ((size_t)2 << 20)

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* States what a caller inside the library must ensure. It is checked in sanitizer builds alone: a
 * user's mistake gets an error instead, since the library never aborts. */
#ifdef WF_ASSERTIONS
#include <stdio.h>
#include <stdlib.h>
#define WF_ASSERT(condition)                                                                   \
    ((condition) ? (void)0                                                                     \
                 : ((void)fprintf(stderr, "%s:%d: assertion failed: %s\n", __FILE__, __LINE__, \
                                  #condition),                                                 \
                    abort()))
#else
#define WF_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

/* Keeps a rare path out of the hot function that calls it. */
#define WF_COLD __attribute__((cold, noinline))

/* gcc takes a function that only prefetches for one with no effect, and drops calls to it. */
#define WF_ALWAYS_INLINE static inline __attribute__((always_inline))
/* Prefetches a line to write to. Compilers fetch it only for reading unless they are told of the
 * instruction, which every x86-64 has or ignores; another core's copy would then be a second miss.
 */
#ifdef __x86_64__
#define WF_PREFETCH(address) __asm__ volatile("prefetchw {(%0)|[%0]}" : : "r"(address))
#else
#define WF_PREFETCH(address) __builtin_prefetch(address, 1)
#endif
/* Prefetches into the L2 cache, which allows more outstanding misses than L1. */
#define WF_PREFETCH_OUTER(address) __builtin_prefetch(address, 0, 2)

weft_allocator wf_default_allocator(void);

static inline void *wf_alloc(const weft_allocator *allocator, size_t size, size_t align) {
    return allocator->alloc(size, align, allocator->context);
}

/* Aligned as by malloc, which is not enough for structs that are aligned to cache lines. */
void *wf_alloc_zeroed(const weft_allocator *allocator, size_t size);

static inline void wf_free(const weft_allocator *allocator, void *memory, size_t size) {
    if (memory) allocator->free(memory, size, allocator->context);
}

static inline size_t wf_round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

static inline char *wf_align_pointer(char *pointer, size_t align) {
    return pointer + (-(uintptr_t)pointer & (align - 1));
}

static inline size_t wf_divide_up(size_t count, size_t size) {
    return count / size + (count % size != 0);
}

static inline size_t wf_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t wf_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* memcpy for one value. Most are a few words, for which the call would cost more than the copy. */
static inline void wf_copy(char *to, const char *from, size_t size) {
    if (__builtin_constant_p(size) && size) {
        memcpy(to, from, size);
        return;
    }
    if (size == 12) {
        /* Loads that overlap would stall on a value that was just stored member by member. */
        memcpy(to, from, 8);
        memcpy(to + 8, from + 8, 4);
    } else if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size) {
        memcpy(to, from, size);
    }
}

/* Copies a value, or stores zeros if `from` is NULL. */
static inline void wf_store(char *to, const void *from, size_t size) {
    if (from)
        wf_copy(to, from, size);
    else if (size)
        memset(to, 0, size);
}

/* Copies a string to `*cursor`, which it advances. */
static inline const char *wf_copy_text(char **cursor, const char *text) {
    const size_t size = strlen(text) + 1;
    const char *copy = memcpy(*cursor, text, size);
    *cursor += size;
    return copy;
}

#define WF_VECTOR(T)     \
    struct {             \
        T *items;        \
        size_t count;    \
        size_t capacity; \
    }

/* Grows a vector to at least `needed` items. `items` is the address of its pointer. On failure the
 * vector is unchanged. */
bool wf_grow(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
             size_t needed, size_t item_size);

/* The same for items that need more alignment than malloc gives. */
bool wf_grow_aligned(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
                     size_t needed, size_t item_size, size_t align);
/* Shrinks a vector to `needed` items, if that saves over half and the allocation succeeds. */
void wf_shrink(const weft_allocator *allocator, void *items, size_t *capacity, size_t count,
               size_t needed, size_t item_size);

#define WF_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

#define WF_RESERVE(allocator, vector, needed)                                                    \
    ((needed) <= (vector)->capacity || wf_grow(allocator, &(vector)->items, &(vector)->capacity, \
                                               (vector)->count, needed, WF_ITEM_SIZE(vector)))

#define WF_SHRINK(allocator, vector, needed)                                             \
    wf_shrink(allocator, &(vector)->items, &(vector)->capacity, (vector)->count, needed, \
              WF_ITEM_SIZE(vector))

/* Appends to a vector that is known to have room. */
#define WF_PUT(vector, ...)                           \
    (WF_ASSERT((vector)->count < (vector)->capacity), \
     (vector)->items[(vector)->count++] = (__VA_ARGS__))

#define WF_PUSH(allocator, vector, ...) \
    (WF_RESERVE(allocator, vector, (vector)->count + 1) && (WF_PUT(vector, __VA_ARGS__), true))

#define WF_RELEASE(allocator, vector)                                                \
    (wf_free(allocator, (vector)->items, (vector)->capacity * WF_ITEM_SIZE(vector)), \
     (void)memset(vector, 0, sizeof *(vector)))

#endif
