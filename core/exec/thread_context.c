/* Adding thread contexts, handing them to threads, and their dummy values. */
#include "core/exec/thread_context.h"

#include "core/types/descriptor.h"

#include <sched.h>
#include <string.h>

bool wf_threads_reserve(weft_world *world, unsigned count) {
    WF_ASSERT(count <= WF_MAX_THREAD_CONTEXTS);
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
        /* Release publishes the context to wf_thread_count. */
        atomic_store_explicit(&world->threads.count, i + 1, memory_order_release);
    }
    return true;
}

bool wf_threads_reserve_shared(weft_world *world, unsigned count) {
    if (wf_thread_count(&world->threads) >= count) return true;
    /* A try-lock: acquire and release order the threads that add contexts. */
    if (count > WF_MAX_THREAD_CONTEXTS ||
        atomic_exchange_explicit(&world->threads.adding, true, memory_order_acquire))
        return false;
    const bool added = wf_threads_reserve(world, count);
    atomic_store_explicit(&world->threads.adding, false, memory_order_release);
    return added;
}

void wf_threads_reserve_for_stage(weft_world *world, unsigned threads, size_t calls) {
    const unsigned wanted = (unsigned)wf_min(threads, calls);
    if (wanted <= world->threads.for_stages) return;
    (void)wf_threads_reserve(world, wanted);
    world->threads.for_stages = (unsigned)wf_min(wanted, wf_thread_count(&world->threads));
    world->pages.threads = world->threads.for_stages;
}

wf_thread_context *wf_thread_begin_stage(weft_world *world, unsigned index) {
    wf_thread_context *thread = wf_thread_at(world, index);
    /* The caller has its context for the whole run. Relaxed here and in wf_thread_end_stage: the
     * pool orders one owner of a context before the next, and a thread searches only for its own
     * id. */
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
    uintptr_t unowned = 0;
    /* Acquire, with the release in wf_thread_release, hands over all that the context holds. */
    return !atomic_load_explicit(&thread->log.thread, memory_order_relaxed) &&
           atomic_compare_exchange_strong_explicit(&thread->log.thread, &unowned, wf_thread_id(),
                                                   memory_order_acquire, memory_order_relaxed);
}

wf_thread_context *wf_thread_acquire(weft_world *world, unsigned first, bool *borrowed) {
    wf_error_log *own = wf_log_of_this_thread(world);
    *borrowed = !own;
    if (own) return wf_thread_of_log(own);
    WF_ASSERT(first < wf_thread_count(&world->threads));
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
    /* Reuses one, so that a mistake inside a loop over rows does not allocate for each row. */
    wf_dummy *dummy = thread->dummies;
    while (dummy && (dummy->key != key || dummy->size < size))
        dummy = dummy->next;
    if (dummy) return memset(dummy->memory, 0, size);

    dummy = wf_alloc_zeroed(allocator, sizeof *dummy);
    if (!dummy) return NULL;
    void *memory = wf_alloc(allocator, size, wf_max(wf_align_of(type), WF_CACHE_LINE));
    if (!memory) {
        wf_free(allocator, dummy, sizeof *dummy);
        return NULL;
    }
    *dummy = (wf_dummy){thread->dummies, key, size, memory};
    thread->dummies = dummy;
    return memset(memory, 0, size);
}

void wf_dummies_release(wf_thread_context *thread) {
    const weft_allocator *allocator = &thread->call.world->allocator;
    while (thread->dummies) {
        wf_dummy *dummy = thread->dummies;
        thread->dummies = dummy->next;
        wf_free(allocator, dummy->memory, dummy->size);
        wf_free(allocator, dummy, sizeof *dummy);
    }
}
