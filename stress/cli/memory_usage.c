#include "stress/cli/memory_usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void *counted_alloc(size_t size, size_t align, void *context) {
    allocation_counter *counter = context;
    void *memory = NULL;
    if (posix_memalign(&memory, align < sizeof(void *) ? sizeof(void *) : align, size) != 0)
        return NULL;
    /* Relaxed: the total is read only between frames. */
    atomic_fetch_add_explicit(&counter->bytes, size, memory_order_relaxed);
    return memory;
}

static void counted_free(void *memory, size_t size, void *context) {
    allocation_counter *counter = context;
    atomic_fetch_sub_explicit(&counter->bytes, size, memory_order_relaxed);
    free(memory);
}

weft_allocator counting_allocator(allocation_counter *counter) {
    return (weft_allocator){.alloc = counted_alloc, .free = counted_free, .context = counter};
}

void resident_prepare(void) {
#ifdef __GLIBC__
    /* malloc_trim does not trim the top of per-thread arenas, which then grow unpredictably. */
    mallopt(M_ARENA_MAX, 1);
#endif
}

size_t resident_bytes(void) {
    /* A sanitizer holds on to freed memory, and keeps records of its own. */
#ifdef STRESS_SANITIZED
    return 0;
#endif
#ifdef __GLIBC__
    malloc_trim(0); /* Otherwise the largest world so far would set the figure. */
#endif
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) return 0;
    char line[128];
    const char *second_field = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    if (!second_field) return 0;
    return strtoul(second_field, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

void trend_add(memory_trend *trend, size_t bytes, bool late) {
    size_t *peak = late ? &trend->late_peak : &trend->early_peak;
    if (bytes > *peak) *peak = bytes;
}

bool trend_is_level(const memory_trend *trend, size_t slack) {
    return trend->late_peak <= trend->early_peak + trend->early_peak / 4 + slack;
}
