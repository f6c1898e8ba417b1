/* The slots of partial results, and their fold. See reduction.h. */
#include "core/exec/reduction.h"

#include "core/types/values.h"

#include <string.h>

static size_t slot_align(const wf_type *type) {
    return wf_max(wf_align_of(&type->descriptor.type), WF_CACHE_LINE);
}

static weft_status check_term(const weft_world *world, const char *subject, const wf_clause *leaf,
                              const wf_reduction *list) {
    const char *name = wf_type_name(leaf->term.type);
    if (!leaf->reducer || !leaf->reducer->merge)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: WEFT_REDUCE(%s) has no reducer with a .merge; give it one", subject,
                       name);
    if (!leaf->term.type->descriptor.type.size)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: \"%s\" is a tag, and has no value to reduce; use a component", subject,
                       name);
    for (; list; list = list->next)
        if (list->type == leaf->term.type)
            return WF_FAIL(world, WEFT_ERR_INVALID, "%s: two terms reduce \"%s\"; keep one",
                           subject, name);
    return WEFT_OK;
}

weft_status wf_reductions_create(const weft_world *world, const char *subject, const wf_tree *tree,
                                 wf_reduction **list) {
    wf_reduction **end = list;
    for (const wf_clause *leaf = tree->clauses; leaf < tree->clauses + tree->count; leaf++) {
        if (leaf->term.reach != WF_PARTIAL) continue;
        const weft_status status = check_term(world, subject, leaf, *list);
        if (status != WEFT_OK) return status;
        *end = wf_alloc_zeroed(&world->allocator, sizeof **end);
        if (!*end) return WF_FAIL_MEMORY(world, subject);
        const wf_type *type = leaf->term.type;
        **end =
            (wf_reduction){.type = type,
                           .reducer = *leaf->reducer,
                           .stride = wf_round_up(type->descriptor.type.size + 1, slot_align(type))};
        end = &(*end)->next;
    }
    return WEFT_OK;
}

static void replace_slots(const weft_world *world, wf_reduction *reduction, char *slots,
                          size_t capacity) {
    wf_free(&world->allocator, reduction->slots, reduction->capacity * reduction->stride);
    reduction->slots = slots;
    reduction->capacity = capacity;
}

void wf_reductions_trim(const weft_world *world, wf_reduction *list) {
    for (; list; list = list->next)
        replace_slots(world, list, NULL, 0);
}

void wf_reductions_destroy(const weft_world *world, wf_reduction *list) {
    wf_reductions_trim(world, list);
    while (list) {
        wf_reduction *next = list->next;
        wf_free(&world->allocator, list, sizeof *list);
        list = next;
    }
}

static char *slot_of(const wf_reduction *reduction, size_t chunk) {
    WF_ASSERT(chunk < reduction->capacity);
    return reduction->slots + chunk * reduction->stride;
}

static char *initialized_flag(const wf_reduction *reduction, size_t chunk) {
    return slot_of(reduction, chunk) + reduction->type->descriptor.type.size;
}

static bool grow(const weft_world *world, wf_reduction *reduction, size_t chunks) {
    const size_t capacity = chunks + chunks / 2;
    size_t size;
    if (__builtin_mul_overflow(capacity, reduction->stride, &size)) return false;
    char *slots = wf_alloc(&world->allocator, size, slot_align(reduction->type));
    if (!slots) return false;
    replace_slots(world, reduction, slots, capacity);
    for (size_t chunk = 0; chunk < capacity; chunk++)
        *initialized_flag(reduction, chunk) = false;
    return true;
}

bool wf_reductions_reserve(const weft_world *world, wf_reduction *list, size_t chunks) {
    for (; list; list = list->next)
        if (chunks > list->capacity && !grow(world, list, chunks)) return false;
    return true;
}

static void make_identity(const wf_reduction *reduction, void *value) {
    memset(value, 0, reduction->type->descriptor.type.size);
    if (reduction->reducer.identity) reduction->reducer.identity(value, reduction->reducer.context);
}

void *wf_reductions_partial(const wf_reduction *list, wf_key key, size_t chunk) {
    while (list && list->type->descriptor.key != key)
        list = list->next;
    if (!list) return NULL;
    if (!*initialized_flag(list, chunk)) {
        make_identity(list, slot_of(list, chunk));
        *initialized_flag(list, chunk) = true;
    }
    return slot_of(list, chunk);
}

const void *wf_reduction_peek(const wf_reduction *reduction, size_t chunk) {
    return *initialized_flag(reduction, chunk) ? slot_of(reduction, chunk) : NULL;
}

/* There is no world to seal, since an epilogue runs in a stage. */
static void destroy_value(const wf_reduction *reduction, void *value) {
    wf_value_destroy(NULL, &reduction->type->descriptor.type, value);
}

static void fold(const weft_world *world, const wf_reduction *reduction, size_t chunks) {
    const weft_reducer *reducer = &reduction->reducer;
    void *resource = reduction->type->resource;
    if (!resource) {
        wf_report(world, WEFT_ERR_ABSENT,
                  "WEFT_REDUCE: the resource \"%s\" was never set; call WEFT_RESOURCE_SET first",
                  wf_type_name(reduction->type));
    } else if (reducer->restart) {
        destroy_value(reduction, resource);
        make_identity(reduction, resource);
    }
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        if (!*initialized_flag(reduction, chunk)) continue;
        if (resource) reducer->merge(resource, slot_of(reduction, chunk), reducer->context);
        destroy_value(reduction, slot_of(reduction, chunk));
        *initialized_flag(reduction, chunk) = false;
    }
}

void wf_reductions_fold(const weft_world *world, const wf_reduction *list, size_t chunks) {
    for (; list; list = list->next)
        fold(world, list, chunks);
}
