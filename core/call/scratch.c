/* What a callback gets in place of a value that it may not have, so that it can finish. The memory
 * that it asks for with weft_scratch is in arena.c. */
#include "core/world.h"

typedef struct wf_scratch {
    struct wf_scratch *next;
    wf_key key;
    size_t size;
    void *memory;
} wf_scratch;

void *wf_scratch_for(wf_seat *seat, const weft_type *type, size_t count) {
    const weft_allocator *allocator = &seat->call.world->allocator;
    const wf_key key = wf_key_of(type);
    size_t size;
    if (__builtin_mul_overflow(wf_max(type->size, 1), wf_max(count, 1), &size)) return NULL;
    /* A mistake inside a loop over rows must not allocate for each. */
    wf_scratch *scratch = seat->scratch;
    while (scratch && (scratch->key != key || scratch->size < size))
        scratch = scratch->next;
    if (scratch) return memset(scratch->memory, 0, size);

    scratch = wf_alloc_zeroed(allocator, sizeof *scratch);
    if (!scratch) return NULL;
    void *memory = wf_alloc(allocator, size, wf_max(wf_align_of(type), WF_CACHE_LINE));
    if (!memory) {
        wf_free(allocator, scratch, sizeof *scratch);
        return NULL;
    }
    *scratch = (wf_scratch){seat->scratch, key, size, memory};
    seat->scratch = scratch;
    return memset(memory, 0, size);
}

void wf_scratch_release(wf_seat *seat) {
    const weft_allocator *allocator = &seat->call.world->allocator;
    while (seat->scratch) {
        wf_scratch *scratch = seat->scratch;
        seat->scratch = scratch->next;
        wf_free(allocator, scratch->memory, scratch->size);
        wf_free(allocator, scratch, sizeof *scratch);
    }
}
