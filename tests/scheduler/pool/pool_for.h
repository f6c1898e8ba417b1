/* A parallel loop straight on a pool. It needs no Criterion, so that torture.c can use it. */
#ifndef TESTS_POOL_FOR_H
#define TESTS_POOL_FOR_H

#include "scheduler/pool/jobs.h"

typedef struct pool_for_body {
    void (*run)(void *context, uint32_t index);
    void *context;
} pool_for_body;

static inline void pool_for_job(void *context, uint32_t job, wf_worker *worker,
                                unsigned worker_index) {
    (void)worker;
    (void)worker_index;
    const pool_for_body *body = context;
    body->run(body->context, job);
}

/* Calls `run` once for each index below `count`, and returns when all calls have ended. If
 * wf_pool_run refuses the work, the caller makes all the calls, in order. */
static inline void pool_for(weft_pool *pool, uint32_t count, unsigned width,
                            void (*run)(void *context, uint32_t index), void *context) {
    pool_for_body body = {run, context};
    const wf_work work = {.run = pool_for_job, .context = &body, .count = count, .width = width};
    if (count > 1 && width > 1 && wf_pool_run(pool, &work)) return;
    for (uint32_t index = 0; index < count; index++)
        run(context, index);
}

#endif
