/* Which threads help with work that a job starts. */
#include "scheduler/pool/pool.h"
#include "tests/scheduler/pool/pool_for.h"
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>

TestSuite(nesting, .timeout = 60);

typedef struct descent {
    weft_pool *pool;
    unsigned levels;
    atomic_uint indices_seen; /* At the bottom. */
} descent;

/* The last worker nests further, so that each level has another caller than the one above. */
static void descend(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    (void)worker;
    descent *down = context;
    const unsigned threads = weft_pool_threads(down->pool);
    down->indices_seen |= 1U << worker_index;
    if (worker_index != threads - 1 || down->levels == 0) return;
    descent below = {.pool = down->pool, .levels = down->levels - 1};
    on_each_worker(down->pool, threads, descend, &below);
    cr_expect_eq(below.indices_seen, (1U << threads) - 1);
}

Test(nesting, every_thread_takes_part_at_every_level) {
    for (unsigned threads = 2; threads <= 4; threads++) {
        descent top = {make_pool((weft_pool_desc){.threads = threads}), 4, 0};
        on_each_worker(top.pool, threads, descend, &top);
        weft_pool_destroy(top.pool);
    }
}

static void await_sleeping_caller(const wf_job_group *group) {
    while (!group->caller_asleep || !ck_ec32_has_waiters(&group->caller_wakeup.count))
        nap_ms(1);
}

static void expect_rounding_down(void *context, uint32_t job, wf_worker *worker,
                                 unsigned worker_index) {
    (void)context;
    (void)job;
    (void)worker;
    (void)worker_index;
    cr_expect_eq(fegetround(), FE_DOWNWARD);
}

static void nest_rounding_down(void *pool, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    if (worker_index == 0) return;
    await_sleeping_caller(worker->group);
    fesetround(FE_DOWNWARD);
    on_each_worker(pool, 2, expect_rounding_down, NULL);
}

Test(nesting, a_sleeping_caller_is_woken_and_borrows_the_nested_fp_mode) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 2});
    on_each_worker(pool, 2, nest_rounding_down, pool);
    cr_expect_eq(fegetround(), FE_TONEAREST);
    weft_pool_destroy(pool);
}

/* One thread waits for a job that is held up, while another has a loop that it must leave alone. */
typedef struct blocked_wait {
    weft_pool *pool;
    _Atomic(wf_job_group *) awaited;
    atomic_bool over;
    pthread_t owner;
} blocked_wait;

static void block_worker(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    blocked_wait *state = context;
    if (worker_index == 0) return;
    state->awaited = worker->group;
    while (!state->over)
        nap_ms(1);
}

static void expect_owner(void *context, uint32_t index) {
    (void)index;
    const blocked_wait *state = context;
    cr_expect(pthread_equal(pthread_self(), state->owner));
    nap_ms(1);
}

static void *loop_alone(void *context) {
    blocked_wait *state = context;
    while (!state->awaited)
        nap_ms(1);
    await_sleeping_caller(state->awaited);
    wf_wake_caller(state->awaited);
    state->owner = pthread_self();
    pool_for(state->pool, 20, WEFT_MAX_THREADS, expect_owner, state);
    state->over = true;
    return NULL;
}

Test(nesting, a_caller_leaves_another_callers_work_alone) {
    blocked_wait state = {.pool = make_pool((weft_pool_desc){.threads = 2})};
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, loop_alone, &state), 0);
    on_each_worker(state.pool, 2, block_worker, &state);
    pthread_join(other, NULL);
    weft_pool_destroy(state.pool);
}

static void wait_or_loop(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    (void)worker;
    blocked_wait *state = context;
    if (worker_index == 0) on_each_worker(state->pool, 2, block_worker, state);
    if (worker_index == 2) loop_alone(state);
}

Test(nesting, a_nested_wait_leaves_its_siblings_work_alone) {
    blocked_wait state = {.pool = make_pool((weft_pool_desc){.threads = 3})};
    on_each_worker(state.pool, 3, wait_or_loop, &state);
    weft_pool_destroy(state.pool);
}
