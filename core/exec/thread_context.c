/* A world's seats, and which thread has which. */
#include "core/commands/commands.h"
#include "core/exec/run.h"

#include <weft/parallel.h>

#include <sched.h>

bool wf_threads_reserve(weft_world *world, unsigned count) {
    for (unsigned i = wf_thread_count(&world->threads); i < count; i++) {
        wf_thread_context *thread =
            wf_alloc(&world->allocator, sizeof *thread, _Alignof(wf_thread_context));
        if (!thread) return false;
        memset(thread, 0, sizeof *thread);
        thread->index = i;
        thread->call.thread = thread;
        thread->call.world = thread->call.commands.world = world;
        thread->call.commands.writer = &thread->writer;
        wf_call_end(&thread->call, NULL);
        world->threads.logs[i] = &thread->log;
        /* Release publishes the seat to wf_thread_count. */
        atomic_store_explicit(&world->threads.count, i + 1, memory_order_release);
    }
    return true;
}

bool wf_threads_reserve_shared(weft_world *world, unsigned count) {
    if (wf_thread_count(&world->threads) >= count) return true;
    /* Acquire and release put the threads that add seats one after another. */
    if (count > WF_MAX_THREAD_CONTEXTS ||
        atomic_exchange_explicit(&world->threads.adding, true, memory_order_acquire))
        return false;
    const bool added = wf_threads_reserve(world, count);
    atomic_store_explicit(&world->threads.adding, false, memory_order_release);
    return added;
}

wf_thread_context *wf_thread_begin_stage(weft_world *world, unsigned index) {
    wf_thread_context *thread = wf_thread_at(world, index);
    /* The caller's seat is taken for the whole run. Relaxed here and in wf_thread_end_stage: the
     * pool hands a stage's seats on, and a thread looks only for itself. */
    if (index) atomic_store_explicit(&thread->log.thread, wf_thread_id(), memory_order_relaxed);
    return thread;
}

void wf_thread_end_stage(wf_thread_context *thread) {
    wf_call_end(&thread->call, NULL);
    thread->log.system = NULL;
    thread->log.chunk = 0;
    if (thread != wf_caller_thread(thread->call.world))
        atomic_store_explicit(&thread->log.thread, 0, memory_order_relaxed);
}

static bool claim(wf_thread_context *thread) {
    uintptr_t nobody = 0;
    /* Acquire, with the release in wf_thread_release, hands on all that the seat holds. */
    return !atomic_load_explicit(&thread->log.thread, memory_order_relaxed) &&
           atomic_compare_exchange_strong_explicit(&thread->log.thread, &nobody, wf_thread_id(),
                                                   memory_order_acquire, memory_order_relaxed);
}

wf_thread_context *wf_thread_acquire(weft_world *world, unsigned first, bool *borrowed) {
    wf_error_log *own = wf_log_of_this_thread(world);
    *borrowed = !own;
    if (own) return wf_thread_of_log(own);
    for (;;) {
        const unsigned count = wf_thread_count(&world->threads);
        for (unsigned i = first; i < count; i++)
            if (claim(wf_thread_at(world, i))) return wf_thread_at(world, i);
        if (!wf_threads_reserve_shared(world, count + 1)) sched_yield();
    }
}

void wf_thread_release(wf_thread_context *thread, bool borrowed) {
    /* Release: see claim. */
    if (borrowed) atomic_store_explicit(&thread->log.thread, 0, memory_order_release);
}

weft_status wf_thread_leave(wf_thread_context *thread, wf_thread_state outer) {
    if (WF_UNLIKELY(thread->dummies)) wf_dummies_release(thread);
    thread->dummies = outer.dummies;
    thread->arena.used = outer.scratch_used;
    thread->log.system = outer.system;
    thread->log.chunk = outer.chunk;
    return wf_log_resume(&thread->log, outer.status);
}

void wf_threads_release(weft_world *world) {
    /* An iterator that was never ended may still hold scratch. */
    if (wf_thread_count(&world->threads)) wf_caller_thread(world)->arena.used = 0;
    wf_arenas_trim(world);
    for (unsigned i = wf_thread_count(&world->threads); i-- > 0;) {
        wf_dummies_release(wf_thread_at(world, i));
        wf_free(&world->allocator, wf_thread_at(world, i), sizeof(wf_thread_context));
    }
}

/* So that no sum of sizes can overflow. */
#define MOST_BYTES (SIZE_MAX / 8)

/* It fills the first cache line of its allocation. */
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

/* For one that is not in use. */
static void resize(wf_arena *arena, const weft_allocator *allocator, size_t size) {
    free_spills(arena, allocator);
    wf_free(allocator, arena->memory, arena->size);
    arena->memory = size ? wf_alloc(allocator, size, WF_CACHE_LINE) : NULL;
    arena->size = arena->memory ? size : 0;
}

/* Relaxed here and below: it is a hint, and read for good only when all threads have left. */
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

void wf_arenas_level(weft_world *world) {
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

static char *add_spill(wf_arena *arena, const weft_allocator *allocator, size_t size) {
    wf_spill *spill = wf_alloc(allocator, WF_CACHE_LINE + size, WF_CACHE_LINE);
    if (!spill) return NULL;
    *spill = (wf_spill){arena->spills, arena->used, WF_CACHE_LINE + size};
    arena->spills = spill;
    return (char *)spill + WF_CACHE_LINE;
}

/* `size` is whole cache lines, and at least one. */
static char *take(weft_world *world, wf_arena *arena, size_t size) {
    const weft_allocator *allocator = &world->allocator;
    free_spills(arena, allocator);
    if (!arena->used && arena->size < wanted_size(world))
        resize(arena, allocator, wanted_size(world));
    const size_t end = arena->used + size;
    char *room =
        end <= arena->size ? arena->memory + arena->used : add_spill(arena, allocator, size);
    if (!room) return NULL;
    arena->used = end;
    note_demand(world, arena->elsewhere + end);
    return room;
}

static weft_status check_request(const wf_call *call, const char *function, size_t count,
                                 size_t size, size_t align) {
    if (!call) return WF_FAIL_NULL(NULL, function, "view");
    if (call->system->ended) return wf_refuse_stale_view(call->world, function, call->system, NULL);
    if (align > WEFT_MAX_ALIGN || (align & (align - 1)))
        return WF_FAIL(call->world, WEFT_ERR_INVALID,
                       "%s: the alignment is %zu; use 0, or a power of two up to %d", function,
                       align, WEFT_MAX_ALIGN);
    if (size && count > MOST_BYTES / size)
        return WF_FAIL(
            call->world, WEFT_ERR_LIMIT,
            "%s: the count times the size is more than memory can hold; correct the count",
            function);
    return WEFT_OK;
}

void *weft_scratch(weft_view *view, size_t count, size_t size, size_t align) {
    const wf_call *call = (const wf_call *)(const void *)view;
    if (check_request(call, __func__, count, size, align) != WEFT_OK) return NULL;
    align = wf_max(align, WF_CACHE_LINE);
    const size_t lines = wf_round_up(wf_max(count * size, 1), WF_CACHE_LINE);
    char *room = take(call->world, &call->thread->arena, lines + align - WF_CACHE_LINE);
    /* Zeroed, since what an earlier call left there depends on who ran it. */
    if (room) return memset(wf_align_pointer(room, align), 0, count * size);
    (void)WF_FAIL_MEMORY(call->world, __func__);
    return NULL;
}

/* What a callback gets in place of a value that it may not have, so that it can finish. The memory
 * that it asks for with weft_scratch is in arena.c. */

typedef struct wf_dummy {
    struct wf_dummy *next;
    wf_key key;
    size_t size;
    void *memory;
} wf_dummy;

void *wf_dummy_for(wf_thread_context *thread, const weft_type *type, size_t count) {
    const weft_allocator *allocator = &thread->call.world->allocator;
    const wf_key key = wf_key_of(type);
    size_t size;
    if (__builtin_mul_overflow(wf_max(type->size, 1), wf_max(count, 1), &size)) return NULL;
    /* A mistake inside a loop over rows must not allocate for each. */
    wf_dummy *scratch = thread->dummies;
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
    *scratch = (wf_dummy){thread->dummies, key, size, memory};
    thread->dummies = scratch;
    return memset(memory, 0, size);
}

void wf_dummies_release(wf_thread_context *thread) {
    const weft_allocator *allocator = &thread->call.world->allocator;
    while (thread->dummies) {
        wf_dummy *scratch = thread->dummies;
        thread->dummies = scratch->next;
        wf_free(allocator, scratch->memory, scratch->size);
        wf_free(allocator, scratch, sizeof *scratch);
    }
}
