/* Background jobs that share a program's pool. They must change nothing in its frames. */
#ifndef STRESS_MODEL_ERRANDS_H
#define STRESS_MODEL_ERRANDS_H

#include "stress/rng.h"

#include <weft/background.h>

/** All zero has none under way. It must outlast the pool. */
struct errands {
    struct errand {
        weft_job job;
        uint64_t seed, result;
        size_t rounds, rounds_done, calls;
        bool cancelled;
    } items[4];
    size_t faults; /**< Jobs that did not run exactly as Weft said, or whose writes were unseen. */
};

/** Submits a job, or polls, cancels or waits for one. */
void errands_tend(struct errands *errands, weft_pool *pool, struct rng *rng);

/** After weft_pool_destroy: returns the faults. */
size_t errands_close(struct errands *errands);

#endif
