#include "core/exec/thread_context.h"

#include "core/types/descriptor.h"

#include <sched.h>
#include <string.h>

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

void wf_threads_destroy(weft_world *world) {
    /* An iterator that was never ended may still hold scratch. */
    if (wf_thread_count(&world->threads)) wf_caller_thread(world)->arena.used = 0;
    wf_arenas_trim(world);
    for (unsigned i = wf_thread_count(&world->threads); i-- > 0;) {
        wf_dummies_release(wf_thread_at(world, i));
        wf_free(&world->allocator, wf_thread_at(world, i), sizeof(wf_thread_context));
    }
}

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
