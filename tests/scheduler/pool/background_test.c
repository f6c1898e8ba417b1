/* Background jobs: order, waiting, cancelling, handles and limits. */
#include "tests/scheduler/pool/pools.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <errno.h>

TestSuite(background, .timeout = 60);

static void open_pool(weft_pool_desc desc) {
    desc.on_error = record_error;
    desc.error_context = &errors;
    pool = make_pool(desc);
}

static void close_pool(void) {
    weft_pool_destroy(pool);
    ASSERT_EQ(errors_unread(&errors), 0);
}

static weft_job submit(weft_job_fn *run, void *context) {
    const weft_job job = weft_job_submit(pool, run, context);
    cr_assert_neq(job, WEFT_NO_JOB);
    return job;
}

static void poll_until_ended(weft_job job) {
    while (!weft_job_ended(pool, job))
        nap_ms(1);
}

typedef struct run_record {
    unsigned runs;
    unsigned turn;
    pthread_t thread;
    weft_job job;
    int rounding;
    bool told_to_stop;
} run_record;

static void record_run(weft_pool *own, weft_job job, void *context) {
    static atomic_uint turns;
    run_record *record = context;
    *record = (run_record){record->runs + 1, turns++,
                           pthread_self(),   job,
                           fegetround(),     weft_job_should_stop(own, job)};
}

static void stay_until_stopped(weft_pool *own, weft_job job, void *started) {
    rendezvous_arrive(started);
    while (!weft_job_should_stop(own, job))
        nap_ms(1);
}

/* Keeps a thread until the job is cancelled. */
static weft_job occupy_worker(void) {
    static rendezvous started;
    const unsigned before = started.arrived;
    const weft_job job = submit(stay_until_stopped, &started);
    rendezvous_await(&started, before + 1);
    cr_assert(rendezvous_met(&started, before + 1));
    return job;
}

static void stop(weft_job job) {
    cr_assert_not(weft_job_cancel(pool, job));
    ASSERT_OK(weft_job_wait(pool, job));
}

Test(background, a_job_runs_once_on_another_thread_even_in_a_pool_of_one) {
    for (unsigned threads = 1; threads <= 3; threads++) {
        open_pool((weft_pool_desc){.threads = threads});
        run_record record = {0};
        const weft_job job = submit(record_run, &record);
        poll_until_ended(job);
        ASSERT_EQ(record.job, job);
        cr_expect_not(pthread_equal(record.thread, pthread_self()) || record.told_to_stop);
        ASSERT_EQ(weft_pool_threads(pool), threads);
        close_pool();
        ASSERT_EQ(record.runs, 1);
    }
}

Test(background, jobs_start_in_order_but_for_those_that_are_cancelled) {
    open_pool((weft_pool_desc){.threads = 2});
    const weft_job first = occupy_worker();
    static run_record records[3 * WF_RECORDS_PER_PAGE];
    weft_job last = WEFT_NO_JOB;
    for (size_t i = 0; i < LENGTH(records); i++) {
        last = submit(record_run, &records[i]);
        cr_assert_not(weft_job_ended(pool, last));
        if (i % 3 == 2) continue;
        cr_assert(weft_job_cancel(pool, last));
        cr_assert(weft_job_ended(pool, last));
        cr_assert_not(weft_job_cancel(pool, last));
    }
    stop(first);
    poll_until_ended(last);
    for (size_t i = 0; i < LENGTH(records); i++) {
        ASSERT_EQ(records[i].runs, i % 3 == 2);
        if (records[i].runs) ASSERT_EQ(records[i].turn, i / 3);
    }
    close_pool();
}

Test(background, a_wait_runs_its_own_job_and_no_other) {
    open_pool((weft_pool_desc){.threads = 2});
    occupy_worker();
    run_record earlier = {0};
    run_record awaited = {0};
    submit(record_run, &earlier);
    ASSERT_OK(weft_job_wait(pool, submit(record_run, &awaited)));
    cr_expect(pthread_equal(awaited.thread, pthread_self()));
    ASSERT_EQ(earlier.runs, 0);
    close_pool();
    ASSERT_EQ(awaited.runs, 1);
}

static void *wait_for(void *job) {
    const weft_job awaited = *(weft_job *)job;
    cr_expect(weft_job_wait(pool, awaited) == WEFT_OK && weft_job_ended(pool, awaited));
    return NULL;
}

Test(background, several_threads_may_wait_for_one_job) {
    open_pool((weft_pool_desc){.threads = 2});
    weft_job job = occupy_worker();
    pthread_t waiters[3];
    for (size_t i = 0; i < LENGTH(waiters); i++)
        cr_assert_eq(pthread_create(&waiters[i], NULL, wait_for, &job), 0);
    while (!ck_ec32_has_waiters(&pool->background.ended.count))
        nap_ms(1);
    stop(job);
    for (size_t i = 0; i < LENGTH(waiters); i++)
        pthread_join(waiters[i], NULL);
    close_pool();
}

Test(background, an_old_handle_does_not_reach_a_later_job) {
    open_pool((weft_pool_desc){.threads = 2});
    const weft_job old = occupy_worker();
    stop(old);
    while (pool->background.unfinished)
        nap_ms(1);
    const weft_job later = occupy_worker();
    ASSERT_EQ(pool->background.queue.record_count, 1);
    const weft_job ended[] = {old, WEFT_NO_JOB};
    for (size_t i = 0; i < LENGTH(ended); i++) {
        stop(ended[i]);
        cr_expect(weft_job_ended(pool, ended[i]));
        cr_expect_not(weft_job_should_stop(pool, ended[i]));
    }
    cr_expect_not(weft_job_ended(pool, later) || weft_job_should_stop(pool, later));
    close_pool();
}

Test(background, a_job_runs_in_its_submitters_fp_mode) {
    open_pool((weft_pool_desc){.threads = 2});
    const weft_job first = occupy_worker();
    run_record on_worker = {0};
    run_record on_waiter = {0};
    fesetround(FE_DOWNWARD);
    const weft_job left_alone = submit(record_run, &on_worker);
    const weft_job awaited = submit(record_run, &on_waiter);
    fesetround(FE_UPWARD);
    ASSERT_OK(weft_job_wait(pool, awaited));
    stop(first);
    poll_until_ended(left_alone);
    cr_expect(on_worker.rounding == FE_DOWNWARD && on_waiter.rounding == FE_DOWNWARD);
    ASSERT_EQ(fegetround(), FE_UPWARD);
    close_pool();
}

static void do_nothing(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)context;
    (void)job;
    (void)worker;
    (void)worker_index;
}

static void expect_workers_left(unsigned threads, unsigned wanted, unsigned expected) {
    open_pool((weft_pool_desc){.threads = threads, .background_threads = wanted});
    for (unsigned i = 0; i < expected; i++)
        occupy_worker();
    static rendezvous one_more;
    one_more.arrived = 0;
    submit(stay_until_stopped, &one_more);
    on_each_worker(pool, threads - expected, do_nothing, NULL);
    cr_expect_not(rendezvous_wait_briefly(&one_more, 1));
    close_pool();
}

Test(background, jobs_keep_to_their_share_of_the_workers) {
    expect_workers_left(2, 0, 1);
    expect_workers_left(5, 0, 2);
    expect_workers_left(4, 1, 1);
    expect_workers_left(3, 9, 2);
}

Test(background, the_end_of_the_pool_runs_and_stops_every_job) {
    open_pool((weft_pool_desc){.threads = 2});
    const weft_job running = occupy_worker();
    run_record queued = {0};
    submit(record_run, &queued);
    wf_pool_retain(pool); /* As a schedule would. */
    close_pool();
    cr_expect(weft_job_ended(pool, running) && queued.runs == 1 && queued.told_to_stop);
    ASSERT_REFUSED(weft_job_submit(pool, record_run, &queued), WEFT_ERR_INVALID, "weft_job_submit",
                   "weft_pool_destroy", "later");
    wf_pool_release(pool);
}

static void count_run(weft_pool *own, weft_job job, void *runs) {
    (void)own;
    (void)job;
    ++*(atomic_uint *)runs;
}

Test(background, the_limit_on_jobs_is_exact) {
    open_pool((weft_pool_desc){.threads = 2});
    occupy_worker();
    atomic_uint runs = 0;
    weft_job last = WEFT_NO_JOB;
    for (unsigned i = 1; i < WEFT_MAX_JOBS; i++)
        last = weft_job_submit(pool, count_run, &runs);
    ASSERT_EQ(errors_unread(&errors), 0);
    ASSERT_REFUSED(weft_job_submit(pool, count_run, &runs), WEFT_ERR_LIMIT, "WEFT_MAX_JOBS",
                   "cancel");
    cr_assert(weft_job_cancel(pool, last));
    submit(count_run, &runs);
    close_pool();
    ASSERT_EQ(runs, WEFT_MAX_JOBS - 1);
}

static void wait_for_itself(weft_pool *own, weft_job job, void *status) {
    *(weft_status *)status = weft_job_wait(own, job);
    weft_pool_destroy(own);
}

Test(background, a_job_cannot_wait_for_itself_or_end_its_pool) {
    open_pool((weft_pool_desc){.threads = 2});
    weft_status status = WEFT_OK;
    poll_until_ended(submit(wait_for_itself, &status));
    ASSERT_FAILS(status, WEFT_ERR_INVALID, "weft_job_wait", "itself", "outside");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_pool_destroy", "itself", "outside");
    stop(occupy_worker());
    close_pool();
}

Test(background, a_made_up_handle_or_no_function_is_refused) {
    open_pool((weft_pool_desc){.threads = 2});
    ASSERT_REFUSED(weft_job_submit(pool, NULL, NULL), WEFT_ERR_INVALID, "weft_job_submit", "NULL");
    const weft_job real = occupy_worker();
    const weft_job fakes[] = {1, real + 1, real - 1, real | UINT64_C(1) << 50, UINT64_MAX};
    for (size_t i = 0; i < LENGTH(fakes); i++) {
        ASSERT_FAILS(weft_job_wait(pool, fakes[i]), WEFT_ERR_INVALID, "weft_job_wait", "no such");
        ASSERT_REFUSED(weft_job_cancel(pool, fakes[i]), WEFT_ERR_INVALID, "weft_job_cancel");
        ASSERT_REFUSED(weft_job_should_stop(pool, fakes[i]), WEFT_ERR_INVALID, "should_stop");
        ASSERT_REFUSED(!weft_job_ended(pool, fakes[i]), WEFT_ERR_INVALID, "weft_job_ended");
    }
    cr_expect_not(weft_job_should_stop(pool, real));
    close_pool();
}

Test(background, a_handle_of_an_earlier_or_a_later_pool_is_refused) {
    weft_pool *pools[3];
    weft_job jobs[LENGTH(pools)];
    for (size_t i = 0; i < LENGTH(pools); i++) {
        open_pool((weft_pool_desc){.threads = 2});
        pools[i] = pool;
        jobs[i] = occupy_worker();
    }
    ASSERT_REFUSED(weft_job_cancel(pools[1], jobs[0]), WEFT_ERR_INVALID, "no such job");
    ASSERT_REFUSED(weft_job_cancel(pools[1], jobs[2]), WEFT_ERR_INVALID, "no such job");
    cr_expect_not(weft_job_should_stop(pools[1], jobs[1]));
    for (size_t i = 0; i < LENGTH(pools); i++)
        weft_pool_destroy(pools[i]);
}

static void call_without_a_pool(void) {
    cr_expect_eq(weft_job_submit(NULL, record_run, NULL), WEFT_NO_JOB);
    cr_expect_eq(weft_job_wait(NULL, WEFT_NO_JOB), WEFT_ERR_INVALID);
    cr_expect(weft_job_ended(NULL, 1) && !weft_job_cancel(NULL, 1) &&
              !weft_job_should_stop(NULL, 1));
}

Test(background, a_null_pool_is_reported) {
    ASSERT_MENTIONS(stderr_of(call_without_a_pool), "weft_job_submit: the pool is NULL",
                    "weft_job_wait", "weft_job_ended", "weft_job_cancel", "weft_job_should_stop");
}

static int start_at_the_second_try(pthread_t *thread, const pthread_attr_t *attributes,
                                   void *(*body)(void *), void *argument) {
    static unsigned tries;
    return tries++ == 1 ? pthread_create(thread, attributes, body, argument) : EAGAIN;
}

Test(background, a_pool_of_one_starts_one_thread_when_it_must) {
    wf_platform platform = plain_platform();
    platform.start_thread = start_at_the_second_try;
    pool = wf_pool_create_on(
        &platform,
        &(weft_pool_desc){.threads = 1, .on_error = record_error, .error_context = &errors});
    ASSERT_REFUSED(weft_job_submit(pool, record_run, NULL), WEFT_ERR_OS, "start a thread");
    stop(occupy_worker());
    stop(occupy_worker());
    close_pool();
}

typedef struct submitted_jobs {
    weft_job jobs[40];
    run_record records[40];
} submitted_jobs;

static void submit_for_each_row(weft_view *view) {
    submitted_jobs *sent = view->context;
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        const int32_t index = health[i].points;
        if (sent->jobs[index] == WEFT_NO_JOB)
            sent->jobs[index] = weft_job_submit(pool, record_run, &sent->records[index]);
    }
}

static void submit_in_frames(submitted_jobs *sent) {
    spawn_crowd(LENGTH(sent->jobs));
    SYSTEM(.name = "send", .each = submit_for_each_row, .terms = {WEFT_READ(Health)},
           .context = sent, .grain = 1);
    for (int frame = 0; frame < 10; frame++)
        ASSERT_OK(run_frame());
}

Test(background, frames_go_on_and_their_caller_never_takes_a_job) {
    const unsigned sizes[] = {1, 2, 3, 8};
    for (size_t size = 0; size < LENGTH(sizes); size++) {
        fixture_open((fixture_desc){0});
        open_pool((weft_pool_desc){.threads = sizes[size], .shake = size, .background_threads = 1});
        schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
        const weft_job long_job = occupy_worker();
        submitted_jobs sent = {0};
        submit_in_frames(&sent);
        weft_schedule_destroy(schedule);
        cr_assert_not(weft_job_should_stop(pool, long_job));
        for (size_t i = 0; i < LENGTH(sent.jobs); i++)
            cr_assert_not(weft_job_ended(pool, sent.jobs[i]));
        stop(long_job);
        for (size_t i = 0; i < LENGTH(sent.jobs); i++) {
            poll_until_ended(sent.jobs[i]);
            ASSERT_EQ(sent.records[i].runs, 1);
        }
        fixture_close();
    }
}
