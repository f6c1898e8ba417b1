/* weft_scratch, and the arena in each thread context that serves it. */
#include "core/commands/commands.h"
#include "core/exec/thread_context.h"

#include <weft/parallel.h>

#include <string.h>

/* So that no sum of sizes can overflow. */
#define MAX_BYTES (SIZE_MAX / 8)

enum { MIN_KEPT_BYTES = 16 << 10 };

/* The header of a spill. It has the first cache line of the allocation. */
typedef struct wf_spill {
    struct wf_spill *next;
    size_t start; /* The arena's `used` before it. */
    size_t size;
} wf_spill;

static void free_spills(wf_arena *arena, const weft_allocator *allocator) {
    while (arena->spills && arena->spills->start >= arena->used) {
        wf_spill *spill = arena->spills;
        arena->spills = spill->next;
        wf_free(allocator, spill, spill->size);
    }
}

static void resize(wf_arena *arena, const weft_allocator *allocator, size_t size) {
    WF_ASSERT(!arena->used);
    free_spills(arena, allocator);
    wf_free(allocator, arena->memory, arena->size);
    arena->memory = size ? wf_alloc(allocator, size, WF_CACHE_LINE) : NULL;
    arena->size = arena->memory ? size : 0;
}

/* Relaxed here and below: the size is only a hint until all threads have left the stage. */
static size_t wanted_size(const weft_world *world) {
    return atomic_load_explicit(&world->threads.arena_size, memory_order_relaxed);
}

static void note_demand(weft_world *world, size_t demand) {
    size_t wanted = wanted_size(world);
    while (wanted < demand && !atomic_compare_exchange_weak_explicit(
                                  &world->threads.arena_size, &wanted, demand + demand / 2,
                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}

void wf_arenas_equalize(weft_world *world) {
    const size_t wanted = wanted_size(world);
    for (unsigned i = 0; wanted && i < wf_thread_count(&world->threads); i++) {
        wf_arena *arena = &wf_thread_at(world, i)->arena;
        if (!arena->used && arena->size < wanted) resize(arena, &world->allocator, wanted);
    }
}

void wf_arenas_trim(weft_world *world) {
    atomic_store_explicit(&world->threads.arena_size, 0, memory_order_relaxed);
    for (unsigned i = 0; i < wf_thread_count(&world->threads); i++) {
        wf_arena *arena = &wf_thread_at(world, i)->arena;
        if (!arena->used) resize(arena, &world->allocator, 0);
    }
}

void wf_arenas_reclaim(weft_world *world) {
    size_t needed = 0;
    for (unsigned i = 0; i < wf_thread_count(&world->threads); i++) {
        wf_arena *arena = &wf_thread_at(world, i)->arena;
        needed = wf_max(needed, wf_max(arena->peaks[0], arena->peaks[1]));
        arena->peaks[1] = arena->peaks[0];
        arena->peaks[0] = arena->used;
    }
    if (wanted_size(world) / 4 <= wf_max(needed, MIN_KEPT_BYTES)) return;
    wf_arenas_trim(world);
    note_demand(world, needed);
}

static char *add_spill(wf_arena *arena, const weft_allocator *allocator, size_t size) {
    wf_spill *spill = wf_alloc(allocator, WF_CACHE_LINE + size, WF_CACHE_LINE);
    if (!spill) return NULL;
    *spill = (wf_spill){arena->spills, arena->used, WF_CACHE_LINE + size};
    arena->spills = spill;
    return (char *)spill + WF_CACHE_LINE;
}

static char *push(weft_world *world, wf_arena *arena, size_t size) {
    WF_ASSERT(size && size % WF_CACHE_LINE == 0);
    const weft_allocator *allocator = &world->allocator;
    free_spills(arena, allocator);
    if (!arena->used && arena->size < wanted_size(world))
        resize(arena, allocator, wanted_size(world));
    const size_t end = arena->used + size;
    char *memory =
        end <= arena->size ? arena->memory + arena->used : add_spill(arena, allocator, size);
    if (!memory) return NULL;
    arena->used = end;
    arena->peaks[0] = wf_max(arena->peaks[0], arena->used_elsewhere + end);
    note_demand(world, arena->used_elsewhere + end);
    return memory;
}

static weft_status check_request(const wf_call *call, const char *function, size_t count,
                                 size_t size, size_t align) {
    if (!call) return WF_FAIL_NULL(NULL, function, "view");
    if (call->system->ended) return wf_refuse_stale_view(call->world, function, call->system, NULL);
    if (align > WEFT_MAX_ALIGN || (align & (align - 1)))
        return WF_FAIL(call->world, WEFT_ERR_INVALID,
                       "%s: the alignment is %zu; use 0, or a power of two up to %d", function,
                       align, WEFT_MAX_ALIGN);
    if (size && count > MAX_BYTES / size)
        return WF_FAIL(
            call->world, WEFT_ERR_LIMIT,
            "%s: the count times the size is more than memory can hold; correct the count",
            function);
    return WEFT_OK;
}

void *weft_scratch(weft_view *view, size_t count, size_t size, size_t align) {
    const wf_call *call = wf_call_of(view);
    if (check_request(call, __func__, count, size, align) != WEFT_OK) return NULL;
    align = wf_max(align, WF_CACHE_LINE);
    const size_t lines = wf_round_up(wf_max(count * size, 1), WF_CACHE_LINE);
    char *memory = push(call->world, &call->thread->arena, lines + align - WF_CACHE_LINE);
    /* Zeroed, since what an earlier call left there depends on which thread ran it. */
    if (memory) return memset(wf_align_pointer(memory, align), 0, count * size);
    (void)WF_FAIL_MEMORY(call->world, __func__);
    return NULL;
}
