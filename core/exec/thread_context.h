/*
 * A thread context is what one thread needs to make calls on a world: a call, a command writer,
 * scratch memory and an error log. The world owns them. The first is the caller's, and any other
 * thread takes one for a stage or borrows one for a loop.
 */
#ifndef WF_EXEC_THREAD_CONTEXT_H
#define WF_EXEC_THREAD_CONTEXT_H

#include "core/exec/call.h"

/* The memory behind weft_scratch: a stack, which a callback's end pops by restoring `used`. A
 * request that does not fit gets an allocation of its own, a spill, until the stack can grow. */
typedef struct wf_arena {
    size_t used; /* Includes the spills, so it may exceed `size`. */
    /* What the enclosing calls hold on other threads. This thread may have to make those calls in a
     * later frame, so it counts towards the size that is needed. */
    size_t used_elsewhere;
    size_t peaks[2]; /* The most needed in this period (change/reclaim.h), and in the last. */
    char *memory;
    size_t size;
    struct wf_spill *spills; /* The latest first. */
} wf_arena;

struct wf_thread_context {
    _Alignas(WF_CACHE_LINE) wf_call call; /* Used for the calls of systems. */
    wf_command_writer writer;
    wf_arena arena;
    struct wf_dummy *dummies; /* Those of the current callback. See wf_dummy_for. */
    unsigned index;           /* Among the world's thread contexts. */
    unsigned open_ranges;     /* How many ranges of parallel loops it is inside. */
    wf_error_log log;
};

/* The most contexts that a run needs: one for each thread, and one more for each but the caller, to
 * borrow when it helps with another call's ranges. */
static inline unsigned wf_threads_with_helpers(unsigned threads) {
    return 2 * threads - 1;
}

static inline wf_thread_context *wf_thread_of_log(wf_error_log *log) {
    return (wf_thread_context *)(void *)((char *)log - offsetof(wf_thread_context, log));
}

static inline wf_thread_context *wf_thread_at(const weft_world *world, unsigned index) {
    WF_ASSERT(index < wf_thread_count(&world->threads));
    return wf_thread_of_log(world->threads.logs[index]);
}

/* The context of the thread that runs the world. */
static inline wf_thread_context *wf_caller_thread(const weft_world *world) {
    return wf_thread_at(world, 0);
}

/* Adds contexts until there are `count`. False if there is no memory. */
bool wf_threads_reserve(weft_world *world, unsigned count);
/* The same while threads share the world. It also fails while another thread is adding some. */
bool wf_threads_reserve_shared(weft_world *world, unsigned count);
/* Before a stage of `calls` calls on a pool of `threads`. It adds a context for each thread that
 * could get a call, whatever the timing, so that a steady frame does not allocate. Failure is
 * harmless: the stage gets fewer threads. */
void wf_threads_reserve_for_stage(weft_world *world, unsigned threads, size_t calls);

/* How many of `threads` may take part in a stage. They have the first contexts. */
static inline unsigned wf_stage_threads(const weft_world *world, unsigned threads) {
    return (unsigned)wf_min(threads, wf_max(world->threads.for_stages, 1));
}

void wf_threads_destroy(weft_world *world);

/* Around one thread's part in a stage, in which it has the context at `index`. */
wf_thread_context *wf_thread_begin_stage(weft_world *world, unsigned index);
void wf_thread_end_stage(wf_thread_context *thread);

/* Returns the calling thread's context. A thread that has none borrows a free one from the index
 * `first` on, or adds one. The context at `first` must exist, so that a thread that cannot add one
 * has one to wait for. */
wf_thread_context *wf_thread_acquire(weft_world *world, unsigned first, bool *borrowed);
void wf_thread_release(wf_thread_context *thread, bool borrowed);

/* The members of a thread context that belong to the callback that is running. */
typedef struct wf_thread_state {
    const wf_system_context *system;
    size_t chunk;
    weft_status status;
    size_t scratch_used;
    struct wf_dummy *dummies;
} wf_thread_state;

/* These go around a callback that may be nested in another on the same thread. Its errors count as
 * those of `system` at `chunk`, and wf_thread_leave returns the first of them. */
static inline wf_thread_state wf_thread_enter(wf_thread_context *thread,
                                              const wf_system_context *system, size_t chunk) {
    wf_error_log *log = &thread->log;
    const wf_thread_state outer = {log->system, log->chunk, wf_log_restart(log), thread->arena.used,
                                   thread->dummies};
    log->system = system;
    log->chunk = chunk;
    thread->dummies = NULL;
    return outer;
}

weft_status wf_thread_leave(wf_thread_context *thread, wf_thread_state outer);

/* Returns `count` zeroed values, or NULL, to give a callback in place of values that it was
 * refused, so that it can finish without a crash. They last until wf_dummies_release. */
void *wf_dummy_for(wf_thread_context *thread, const weft_type *type, size_t count);
void wf_dummies_release(wf_thread_context *thread);

/* scratch.c */

/* After a run or a parallel loop, grows every arena to the largest size that any has needed: which
 * thread makes a call varies, and a steady frame must not allocate. Failure is harmless. */
void wf_arenas_equalize(weft_world *world);
/* Frees the arenas that are not in use. */
void wf_arenas_trim(weft_world *world);
/* A period ends. Frees them if they are far larger than any call has needed of late. */
void wf_arenas_reclaim(weft_world *world);

#endif
