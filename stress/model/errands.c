#include "errands.h"

#include <sched.h>

enum { MOST_ROUNDS = 12, ROLLS_IN_A_ROUND = 200 };

static uint64_t play_round(uint64_t state) {
    struct rng rng = {state};
    for (size_t i = 0; i < ROLLS_IN_A_ROUND; i++)
        rng_next(&rng);
    return rng.state;
}

/* It yields, and so lasts into the frames without using up their time. */
static void run(weft_pool *pool, weft_job job, void *context) {
    struct errand *errand = context;
    errand->calls++;
    errand->result = errand->seed;
    for (; errand->rounds_done < errand->rounds; errand->rounds_done++) {
        if (weft_job_should_stop(pool, job)) return;
        errand->result = play_round(errand->result);
        sched_yield();
    }
}

static void judge(struct errands *errands, struct errand *errand, bool was_to_run) {
    uint64_t expected = errand->seed;
    for (size_t i = 0; i < errand->rounds_done; i++)
        expected = play_round(expected);
    errands->faults += errand->calls != was_to_run || (was_to_run && errand->result != expected) ||
                       (!errand->cancelled && errand->rounds_done != errand->rounds);
    errand->job = WEFT_NO_JOB;
}

static void submit(struct errands *errands, struct errand *errand, weft_pool *pool,
                   struct rng *rng) {
    *errand = (struct errand){.seed = rng_next(rng)};
    errand->rounds = rng_below(rng, MOST_ROUNDS);
    errand->job = weft_job_submit(pool, run, errand);
    errands->faults += errand->job == WEFT_NO_JOB;
}

void errands_tend(struct errands *errands, weft_pool *pool, struct rng *rng) {
    struct errand *errand = &RNG_PICK(rng, errands->items);
    if (errand->job == WEFT_NO_JOB) {
        submit(errands, errand, pool, rng);
    } else if (rng_one_in(rng, 3)) {
        errand->cancelled = true;
        if (weft_job_cancel(pool, errand->job)) judge(errands, errand, false);
    } else if (rng_one_in(rng, 3)) {
        errands->faults += weft_job_wait(pool, errand->job) != WEFT_OK;
        judge(errands, errand, true);
    } else if (weft_job_ended(pool, errand->job)) {
        judge(errands, errand, true);
    }
}

size_t errands_close(struct errands *errands) {
    for (size_t i = 0; i < COUNT_OF(errands->items); i++) {
        struct errand *errand = &errands->items[i];
        errand->cancelled = true;
        if (errand->job != WEFT_NO_JOB) judge(errands, errand, true);
    }
    return errands->faults;
}
