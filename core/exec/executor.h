/*
 * The one way in which the world's work reaches other threads. The world starts none: it cuts a
 * loop into ranges, and an executor decides which thread runs each. A flush, the copying for a
 * snapshot, the hash, weft_parallel_for and a loop in batches all go through it.
 */
#ifndef WF_EXEC_EXECUTOR_H
#define WF_EXEC_EXECUTOR_H

#include "core/exec/thread_context.h"

/* `thread` is NULL unless the loop's `caller` is set. */
typedef void wf_range_fn(void *data, wf_thread_context *thread, size_t first, size_t count);

typedef struct wf_parallel_loop {
    size_t count;     /* Of items. */
    size_t grain;     /* The items in each range but the last. */
    wf_range_fn *run; /* Called once for each range, in any order. */
    void *data;
    /* Set if the ranges call user code, for which each thread needs a context. */
    wf_thread_context *caller;
    uintptr_t identity; /* Loops with the same identity are assumed to cost the same per item. */
} wf_parallel_loop;

typedef struct wf_executor {
    /* Runs every range, and returns when all have ended. The loop has at least one. */
    void (*run)(const struct wf_executor *executor, const wf_parallel_loop *loop);
    void *context;
    unsigned threads; /* How many are expected to take part. */
    size_t grain; /* The fewest rows that are worth a range, for a loop that picks its own grain. */
} wf_executor;

static inline size_t wf_range_count(const wf_parallel_loop *loop) {
    return wf_divide_up(loop->count, loop->grain);
}

static inline size_t wf_range_items(const wf_parallel_loop *loop, size_t range) {
    return wf_min(loop->grain, loop->count - range * loop->grain);
}

static inline void wf_range_run(const wf_parallel_loop *loop, wf_thread_context *thread,
                                size_t range) {
    WF_ASSERT(range < wf_range_count(loop));
    loop->run(loop->data, thread, range * loop->grain, wf_range_items(loop, range));
}

/* With no executor, the caller runs the ranges in order. */
static inline void wf_parallel_for(const wf_executor *executor, const wf_parallel_loop *loop) {
    WF_ASSERT(loop->grain);
    if (executor && loop->count) executor->run(executor, loop);
    for (size_t range = 0; !executor && range < wf_range_count(loop); range++)
        wf_range_run(loop, loop->caller, range);
}

/* executor.c: work between frames, on the threads that the world's modules offer. */

/* The executor with the most threads, or NULL if none has more than one. */
const wf_executor *wf_widest_executor(const weft_world *world);

typedef uint64_t wf_sum_fn(const void *data, size_t first, size_t count);

/* Adds up `term` over ranges that cover `count` items, modulo 2^64. The ranges depend on the
 * threads, so `term` must itself be a sum over its items. It reads `item_size` bytes for each, and
 * must call no user's code. */
uint64_t wf_parallel_sum(const weft_world *world, size_t count, size_t item_size, wf_sum_fn *term,
                         const void *data);

/* parallel_for.c: a loop within a system's call, on that system's executor. Errors count as the
 * system's, in the order of the ranges, and the first is returned. A grain of 0 is the default. */
weft_status wf_system_parallel_for(const wf_system_context *system, wf_parallel_loop loop);

#endif
