#include "scheduler/pool/idle.h"
#include "tests/scheduler/pool/pool_for.h"
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>

TestSuite(nesting, .timeout = 60);

typedef struct descent {
    weft_pool *pool;
    unsigned levels;
    atomic_uint seats_seen; /* At the bottom. */
} descent;

/* The last seat goes on down, so that each level has another caller than the one above. */
static void descend(void *context, uint32_t job, wf_worker *worker, unsigned seat) {
    (void)job;
    (void)worker;
    descent *down = context;
    const unsigned threads = weft_pool_threads(down->pool);
    down->seats_seen |= 1U << seat;
    if (seat != threads - 1 || down->levels == 0) return;
    descent below = {.pool = down->pool, .levels = down->levels - 1};
    on_each_seat(down->pool, threads, descend, &below);
    cr_expect_eq(below.seats_seen, (1U << threads) - 1);
}

Test(nesting, every_thread_takes_part_at_every_level) {
    for (unsigned threads = 2; threads <= 4; threads++) {
        descent top = {make_pool((weft_pool_desc){.threads = threads}), 4, 0};
        on_each_seat(top.pool, threads, descend, &top);
        weft_pool_destroy(top.pool);
    }
}

static void await_sleeping_caller(const wf_crew *crew) {
    while (!crew->caller_asleep || !ck_ec32_has_waiters(&crew->caller_bell.rings))
        nap_ms(1);
}

static void expect_rounding_down(void *context, uint32_t job, wf_worker *worker, unsigned seat) {
    (void)context;
    (void)job;
    (void)worker;
    (void)seat;
    cr_expect_eq(fegetround(), FE_DOWNWARD);
}

static void nest_rounding_down(void *pool, uint32_t job, wf_worker *worker, unsigned seat) {
    (void)job;
    if (seat == 0) return;
    await_sleeping_caller(worker->crew);
    fesetround(FE_DOWNWARD);
    on_each_seat(pool, 2, expect_rounding_down, NULL);
}

Test(nesting, a_sleeping_caller_is_woken_and_borrows_the_nested_fp_mode) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 2});
    on_each_seat(pool, 2, nest_rounding_down, pool);
    cr_expect_eq(fegetround(), FE_TONEAREST);
    weft_pool_destroy(pool);
}

/* One thread waits for a job that is held up, while another has a loop that it must leave alone. */
typedef struct standoff {
    weft_pool *pool;
    _Atomic(wf_crew *) awaited;
    atomic_bool over;
    pthread_t owner;
} standoff;

static void hold_up(void *context, uint32_t job, wf_worker *worker, unsigned seat) {
    (void)job;
    standoff *scene = context;
    if (seat == 0) return;
    scene->awaited = worker->crew;
    while (!scene->over)
        nap_ms(1);
}

static void expect_owner(void *context, uint32_t index) {
    (void)index;
    const standoff *scene = context;
    cr_expect(pthread_equal(pthread_self(), scene->owner));
    nap_ms(1);
}

static void *loop_alone(void *context) {
    standoff *scene = context;
    while (!scene->awaited)
        nap_ms(1);
    await_sleeping_caller(scene->awaited);
    wf_wake_caller(scene->awaited);
    scene->owner = pthread_self();
    pool_for(scene->pool, 20, WEFT_MAX_THREADS, expect_owner, scene);
    scene->over = true;
    return NULL;
}

Test(nesting, a_caller_leaves_another_callers_work_alone) {
    standoff scene = {.pool = make_pool((weft_pool_desc){.threads = 2})};
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, loop_alone, &scene), 0);
    on_each_seat(scene.pool, 2, hold_up, &scene);
    pthread_join(other, NULL);
    weft_pool_destroy(scene.pool);
}

static void wait_or_loop(void *context, uint32_t job, wf_worker *worker, unsigned seat) {
    (void)job;
    (void)worker;
    standoff *scene = context;
    if (seat == 0) on_each_seat(scene->pool, 2, hold_up, scene);
    if (seat == 2) loop_alone(scene);
}

Test(nesting, a_nested_wait_leaves_its_siblings_work_alone) {
    standoff scene = {.pool = make_pool((weft_pool_desc){.threads = 3})};
    on_each_seat(scene.pool, 3, wait_or_loop, &scene);
    weft_pool_destroy(scene.pool);
}
