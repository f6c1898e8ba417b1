/* Pools that run on a host's job system. */
#include "stress/model/hosts.h"
#include "stress/scenes/scene.h"
#include "tests/scheduler/pool/pool_for.h"
#include "tests/scheduler/pool/pools.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

TestSuite(host, .timeout = 120);

static int expect_no_thread(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*body)(void *), void *argument) {
    cr_expect_fail("Weft started a thread of its own");
    return pthread_create(thread, attributes, body, argument);
}

static weft_pool *try_pool(weft_pool_desc desc) {
    wf_platform platform = plain_platform();
    platform.start_thread = expect_no_thread;
    desc.on_error = record_error;
    desc.error_context = &errors;
    return wf_pool_create_on(&platform, &desc);
}

/* With no host, it runs on the caller alone. */
static uint64_t hash_of_scene(const scene *played, const weft_host *host, unsigned threads) {
    fixture_open((fixture_desc){0});
    if (host)
        pool = try_pool((weft_pool_desc){.threads = threads, .shake = threads, .host = *host});
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    ASSERT_OK(played->create(world, schedule, &(scene_params){.entities = 300, .seed = 1}));
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(scene_run_frame(schedule));
    const uint64_t hash = weft_world_hash(world);
    fixture_close();
    return hash;
}

Test(host, every_scene_gives_the_serial_result_on_every_host) {
    for (const scene *const *played = all_scenes; *played; played++) {
        const uint64_t expected = hash_of_scene(*played, NULL, 1);
        for (unsigned kind = 0; kind < HOST_KINDS; kind++) {
            const weft_host host = host_open(host_kinds[kind]);
            const unsigned threads = (const unsigned[]){2, 3, 8}[kind % 3];
            cr_expect_eq(hash_of_scene(*played, &host, threads), expected, "%s on \"%s\"",
                         (*played)->name, host_kinds[kind].name);
            cr_expect_gt(host_task_count(host), 0);
            host_close(host);
        }
    }
}

static void on_every_host(void (*test)(void), unsigned threads) {
    for (unsigned kind = 0; kind < HOST_KINDS; kind++) {
        const weft_host host = host_open(host_kinds[kind]);
        fixture_open((fixture_desc){0});
        pool = try_pool((weft_pool_desc){.threads = threads, .shake = 1 + kind, .host = host});
        schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
        test();
        fixture_close();
        host_close(host);
    }
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void heal_on_caller(weft_view *view) {
    cr_expect(pthread_equal(pthread_self(), *(pthread_t *)view->context));
    heal(view);
}

static void alternate_with_the_main_thread(void) {
    const weft_entity first = spawn_crowd(20);
    pthread_t caller = pthread_self();
    SYSTEM(.name = "before", .each = heal, .terms = {WEFT_WRITE(Health)}, .grain = 2);
    SYSTEM(.name = "main", .each = heal_on_caller, .terms = {WEFT_WRITE(Health)},
           .main_thread = true, .context = &caller);
    SYSTEM(.name = "after", .each = heal, .terms = {WEFT_WRITE(Health)}, .grain = 2);
    for (int frame = 0; frame < 5; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(first), 15);
}

Test(host, main_thread_systems_stay_on_the_caller) {
    on_every_host(alternate_with_the_main_thread, 3);
}

/* The levels of the jobs that one thread is inside must rise. */
static void descend(void *context, uint32_t index) {
    (void)index;
    static _Thread_local const atomic_uint *innermost;
    atomic_uint *level = context;
    const atomic_uint *outer = innermost;
    cr_expect(!outer || outer < level);
    innermost = level;
    ++*level;
    if (level[1] != UINT32_MAX) pool_for(pool, 5, WEFT_MAX_THREADS, descend, level + 1);
    innermost = outer;
}

static void nest_three_deep(void) {
    atomic_uint calls[] = {0, 0, 0, UINT32_MAX};
    pool_for(pool, 5, WEFT_MAX_THREADS, descend, calls);
    cr_expect(calls[0] == 5 && calls[1] == 25 && calls[2] == 125);
}

Test(host, nested_work_ends_and_a_wait_runs_no_outer_job) {
    on_every_host(nest_three_deep, 4);
}

static void number_slots(weft_view *range) {
    int32_t *slots = range->context;
    for (size_t i = range->first; i < range->first + range->count; i++)
        slots[i] += (int32_t)i;
}

static void heal_by_a_parallel_sum(weft_view *view) {
    enum { SLOTS = 10 };
    int32_t *slots = WEFT_SCRATCH(view, int32_t, SLOTS);
    cr_assert_eq(weft_parallel_for(view, SLOTS, 1, number_slots, slots), WEFT_OK);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < SLOTS; i++)
        health[0].points += slots[i];
}

static void loop_in_each_chunk(void) {
    const weft_entity first = spawn_crowd(20);
    SYSTEM(.name = "heal", .each = heal_by_a_parallel_sum, .terms = {WEFT_WRITE(Health)},
           .grain = 1);
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    for (weft_entity i = 0; i < 20; i++)
        ASSERT_EQ(health_of(first + i), i + 135);
}

Test(host, systems_may_use_a_parallel_for) {
    on_every_host(loop_in_each_chunk, 4);
}

static void count_run(weft_pool *own, weft_job job, void *runs) {
    (void)own;
    (void)job;
    ++*(unsigned *)runs;
}

static void wait_cancel_and_leave(void) {
    unsigned runs[3] = {0};
    weft_job jobs[3];
    for (size_t i = 0; i < LENGTH(jobs); i++)
        jobs[i] = weft_job_submit(pool, count_run, &runs[i]);
    ASSERT_OK(weft_job_wait(pool, jobs[2]));
    ASSERT_EQ(runs[2], 1);
    const bool cancelled = weft_job_cancel(pool, jobs[1]);
    weft_pool_destroy(pool);
    pool = NULL;
    cr_expect(runs[0] == 1 && runs[1] == !cancelled && runs[2] == 1);
    ASSERT_OK(run_frame());
}

Test(host, background_jobs_end_on_every_host) {
    on_every_host(wait_cancel_and_leave, 1);
    on_every_host(wait_cancel_and_leave, 3);
}

Test(host, a_hosts_thread_runs_a_background_job_that_nobody_waits_for) {
    const weft_host host = host_open((host_config){.threads = 1});
    pool = try_pool((weft_pool_desc){.threads = 2, .host = host});
    unsigned runs = 0;
    for (const weft_job job = weft_job_submit(pool, count_run, &runs); !weft_job_ended(pool, job);)
        nap_ms(1);
    ASSERT_EQ(runs, 1);
    weft_pool_destroy(pool);
    host_close(host);
}

static void expect_rounding_down(void *context, uint32_t job, wf_worker *worker,
                                 unsigned worker_index) {
    (void)context;
    (void)job;
    (void)worker;
    (void)worker_index;
    cr_expect_eq(fegetround(), FE_DOWNWARD);
}

static void note_rounding(void *rounding) {
    *(atomic_int *)rounding = fegetround();
}

Test(host, its_threads_get_their_fp_mode_back) {
    const weft_host host = host_open((host_config){.threads = 1});
    pool = try_pool((weft_pool_desc){.threads = 2, .host = host});
    fesetround(FE_DOWNWARD);
    on_each_worker(pool, 2, expect_rounding_down, NULL);
    atomic_int rounding = -1;
    host.enqueue(WEFT_HOST_BACKGROUND_GROUP, note_rounding, &rounding, host.context);
    while (rounding == -1)
        nap_ms(1);
    ASSERT_EQ(rounding, FE_TONEAREST);
    weft_pool_destroy(pool);
    host_close(host);
}

Test(host, half_a_host_or_a_setting_for_wefts_threads_is_refused) {
    const weft_host host = host_open(host_kinds[0]);
    ASSERT_REFUSED(try_pool((weft_pool_desc){.host.enqueue = host.enqueue}), WEFT_ERR_INVALID,
                   "weft_pool_create", "`finish`", "set both");
    ASSERT_REFUSED(try_pool((weft_pool_desc){.host.finish = host.finish}), WEFT_ERR_INVALID,
                   "`enqueue`");
    ASSERT_REFUSED(try_pool((weft_pool_desc){.host.context = host.context}), WEFT_ERR_INVALID,
                   "`enqueue`");
    ASSERT_REFUSED(try_pool((weft_pool_desc){.host = host, .pin = true}), WEFT_ERR_INVALID, "`pin`",
                   "leave it out");
    ASSERT_REFUSED(try_pool((weft_pool_desc){.host = host, .background_threads = 1}),
                   WEFT_ERR_INVALID, "`background_threads`");
    host_close(host);
}

/* A host that is slow in `enqueue`, to see whether `finish` comes meanwhile. */
typedef struct slow_host {
    rendezvous enqueuing, finishing;
    bool overtaken;
} slow_host;

static void enqueue_slowly(unsigned group, void (*task)(void *), void *data, void *context) {
    (void)group;
    slow_host *host = context;
    rendezvous_arrive(&host->enqueuing);
    host->overtaken = rendezvous_wait_briefly(&host->finishing, 1);
    task(data);
}

static void note_finish(unsigned group, void *context) {
    (void)group;
    rendezvous_arrive(&((slow_host *)context)->finishing);
}

static void *submit_one(void *runs) {
    weft_job_submit(pool, count_run, runs);
    return NULL;
}

Test(host, the_end_of_a_pool_waits_for_a_submit_that_is_under_way) {
    slow_host host = {0};
    unsigned runs = 0;
    pthread_t submitter;
    pool = try_pool((weft_pool_desc){.threads = 2, .host = {enqueue_slowly, note_finish, &host}});
    wf_pool_retain(pool); /* As the schedule of a system that submits would. */
    ASSERT_EQ(pthread_create(&submitter, NULL, submit_one, &runs), 0);
    rendezvous_await(&host.enqueuing, 1);
    weft_pool_destroy(pool);
    ASSERT_EQ(pthread_join(submitter, NULL), 0);
    cr_expect(runs == 1 && !host.overtaken);
    wf_pool_release(pool);
}
