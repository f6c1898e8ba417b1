/* Work between frames, on the threads that the world's modules offer. */
#include "core/exec/executor.h"

#include "core/state/module.h"

/* An executor's grain is in rows of a flush, and summing BYTES_PER_ROW bytes counts as one such
 * row. */
enum { BYTES_PER_ROW = 32, MIN_RANGES = 4, MAX_RANGES_PER_THREAD = 8 };

const wf_executor *wf_widest_executor(const weft_world *world) {
    const wf_executor *widest = NULL;
    WF_EACH_MODULE(module, world, executor) {
        const wf_executor *offered = module->type->executor(module);
        if (offered->threads > (widest ? widest->threads : 1)) widest = offered;
    }
    return widest;
}

typedef struct shared_sum {
    wf_sum_fn *term;
    const void *data;
    _Atomic uint64_t total;
} shared_sum;

static void add_range(void *data, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    shared_sum *sum = data;
    /* Relaxed: the total is read only after the executor has seen all ranges end. */
    atomic_fetch_add_explicit(&sum->total, sum->term(sum->data, first, count),
                              memory_order_relaxed);
}

uint64_t wf_parallel_sum(const weft_world *world, size_t count, size_t item_size, wf_sum_fn *term,
                         const void *data) {
    const wf_executor *executor = wf_widest_executor(world);
    const size_t min_grain =
        executor ? wf_divide_up(executor->grain * BYTES_PER_ROW, item_size) : 0;
    if (!executor || count < MIN_RANGES * min_grain) return term(data, 0, count);
    shared_sum sum = {.term = term, .data = data};
    const size_t grain =
        wf_max(min_grain, wf_divide_up(count, (size_t)executor->threads * MAX_RANGES_PER_THREAD));
    wf_parallel_for(executor, &(wf_parallel_loop){
                                  .count = count, .grain = grain, .run = add_range, .data = &sum});
    return atomic_load_explicit(&sum.total, memory_order_relaxed);
}
