#include "core/snapshot/stash.h"
#include "core/types/values.h"

static bool reserve(wf_stash *stash, const weft_allocator *allocator, size_t needed) {
    return needed <= stash->capacity || wf_grow_aligned(allocator, &stash->bytes, &stash->capacity,
                                                        stash->used, needed, 1, WEFT_MAX_ALIGN);
}

/* NULL if there is no memory. */
static wf_stash_run *run_for(wf_stash *stash, const weft_allocator *allocator,
                             const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(stash->used, type->align);
    if (!reserve(stash, allocator, offset + count * type->size)) return NULL;
    const bool goes_on = stash->runs.count && stash->runs.items[stash->runs.count - 1].type == type;
    if (!goes_on && !WF_PUSH(allocator, &stash->runs, (wf_stash_run){type, offset, 0})) return NULL;
    stash->used = offset;
    return &stash->runs.items[stash->runs.count - 1];
}

weft_status wf_stash_copy(wf_stash *stash, weft_world *world, const char *call,
                          const weft_type *type, const void *values, size_t count) {
    wf_stash_run *run = run_for(stash, &world->allocator, type, count);
    if (!run) return WF_FAIL_MEMORY(world, call);
    char *copies = stash->bytes + stash->used;
    size_t made = 0;
    while (made < count && wf_value_copy(world, type, copies + made * type->size,
                                         (const char *)values + made * type->size))
        made++;
    run->count += made;
    stash->used += made * type->size;
    return made == count ? WEFT_OK : wf_refuse_copy(world, call, type);
}

const void *wf_stash_take(wf_stash *stash, const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(stash->taken, type->align);
    stash->taken = offset + count * type->size;
    return stash->bytes + offset;
}

void wf_stash_reset(wf_stash *stash, weft_world *world) {
    for (size_t i = 0; !stash->taken && i < stash->runs.count; i++) {
        const wf_stash_run *run = &stash->runs.items[i];
        wf_values_destroy(world, run->type, stash->bytes + run->offset, run->count);
    }
    stash->used = stash->taken = stash->runs.count = 0;
}

void wf_stash_release(wf_stash *stash, const weft_allocator *allocator) {
    wf_free(allocator, stash->bytes, stash->capacity);
    WF_RELEASE(allocator, &stash->runs);
    *stash = (wf_stash){0};
}
