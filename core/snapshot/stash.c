#include "core/snapshot/stash.h"

static bool reserve(wf_stash *stash, const weft_allocator *allocator, size_t needed) {
    if (needed <= stash->capacity) return true;
    const size_t capacity = wf_max(2 * stash->capacity, needed + needed / 4);
    char *bytes = wf_alloc(allocator, capacity, WEFT_MAX_ALIGN);
    if (!bytes) return false;
    if (stash->used) memcpy(bytes, stash->bytes, stash->used);
    wf_free(allocator, stash->bytes, stash->capacity);
    stash->bytes = bytes;
    stash->capacity = capacity;
    return true;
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
    char *copies = memset(stash->bytes + stash->used, 0, count * type->size);
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    size_t made = 0;
    while (made < count && type->copy(copies + made * type->size,
                                      (const char *)values + made * type->size, type->context))
        made++;
    wf_restore_phase(world, phase);
    run->count += made;
    stash->used += made * type->size;
    if (made == count) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_NO_MEMORY,
                   "%s: the .copy of \"%s\" failed; free some memory and try again", call,
                   type->name);
}

const void *wf_stash_take(wf_stash *stash, const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(stash->taken, type->align);
    stash->taken = offset + count * type->size;
    return stash->bytes + offset;
}

void wf_stash_reset(wf_stash *stash, weft_world *world) {
    for (size_t i = 0; !stash->taken && i < stash->runs.count; i++) {
        const wf_stash_run *run = &stash->runs.items[i];
        for (size_t k = 0; k < run->count; k++)
            wf_value_destroy(world, run->type, stash->bytes + run->offset + k * run->type->size);
    }
    stash->used = stash->taken = stash->runs.count = 0;
}

void wf_stash_release(wf_stash *stash, const weft_allocator *allocator) {
    wf_free(allocator, stash->bytes, stash->capacity);
    WF_RELEASE(allocator, &stash->runs);
    *stash = (wf_stash){0};
}
