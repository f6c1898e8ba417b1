/* What can be shown step by step. torture.c has the races. */
#include "scheduler/pool/pool.h"
#include "tests/scheduler/pool/pool_for.h"
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>

TestSuite(jobs, .timeout = 60);

enum { MOST_JOBS = 2 * WF_RING_SIZE };

typedef struct job_log {
    uint32_t jobs[MOST_JOBS];
    uint32_t count;
    uint32_t burst;    /* How many jobs job 0 submits, from 1 on. */
    uint32_t accepted; /* How many of those the pool took. */
} job_log;

static void log_job(void *context, uint32_t job) {
    job_log *log = context;
    log->jobs[log->count++] = job;
}

static void log_job_and_submit(void *context, uint32_t job, wf_worker *worker,
                               unsigned worker_index) {
    (void)worker_index;
    job_log *log = context;
    log_job(log, job);
    if (job == 0) log->accepted = wf_submit(worker, 1, log->burst);
}

static void expect_jobs(const job_log *log, const uint32_t *jobs, size_t size) {
    cr_assert_eq(log->count * sizeof *jobs, size);
    cr_expect_arr_eq(log->jobs, jobs, size);
}

#define EXPECT_JOBS(log, ...) \
    expect_jobs(log, (uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__})

static void *do_not_work(void *unused) {
    return unused;
}

static int start_idler(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                       void *argument) {
    (void)body;
    return pthread_create(thread, attributes, do_not_work, argument);
}

/* Its workers never run, so the test can act as any of them. */
static weft_pool *pool_without_help(unsigned threads, uint64_t shake) {
    pretend_machine("pack:2 [numa] core:2 pu:1");
    wf_platform platform = plain_platform();
    platform.start_thread = start_idler;
    return wf_pool_create_on(&platform, &(weft_pool_desc){.threads = threads, .shake = shake});
}

static void run_alone(job_log *log, uint32_t first, uint32_t count, unsigned width,
                      uint64_t shake) {
    weft_pool *pool = pool_without_help(4, shake);
    cr_assert_eq(wf_pool_shake(pool), shake);
    cr_assert(wf_pool_run(pool, &(wf_work){log_job_and_submit, log, first, count, width}));
    weft_pool_destroy(pool);
}

Test(jobs, the_caller_does_not_wait_for_workers_that_never_come) {
    job_log log = {0};
    run_alone(&log, 10, 8, 4, 0);
    EXPECT_JOBS(&log, 10, 11, 13, 12, 15, 14, 17, 16);
}

Test(jobs, a_worker_takes_its_own_slice_and_then_the_nearest) {
    weft_pool *pool = pool_without_help(4, 0);
    job_log log = {0};
    wf_job_group *group = wf_job_group_open(pool, &(wf_work){log_job_and_submit, &log, 10, 8, 4});
    cr_assert(wf_job_group_help(&(wf_worker){.pool = pool, .index = 3}, group));
    EXPECT_JOBS(&log, 16, 17, 15, 14, 11, 10, 13, 12);
    cr_expect_eq(group->pending, 0);
    weft_pool_destroy(pool);
}

Test(jobs, a_worker_past_the_width_takes_nothing) {
    weft_pool *pool = pool_without_help(4, 0);
    job_log log = {0};
    wf_job_group *group = wf_job_group_open(pool, &(wf_work){log_job_and_submit, &log, 10, 8, 3});
    cr_expect_not(wf_job_group_help(&(wf_worker){.pool = pool, .index = 3}, group));
    cr_expect_eq(log.count, 0);
    weft_pool_destroy(pool);
}

Test(jobs, a_submitted_range_is_cut_like_the_first) {
    job_log log = {.burst = 8};
    run_alone(&log, 0, 1, 4, 0);
    EXPECT_JOBS(&log, 0, 1, 2, 4, 3, 6, 5, 8, 7);
}

Test(jobs, a_full_ring_takes_jobs_from_the_front) {
    job_log log = {.burst = MOST_JOBS};
    run_alone(&log, 0, 2, 1, 0); /* The first range is still there when job 0 submits. */
    cr_assert_eq(log.accepted, WF_RING_SIZE - 1);
    cr_assert_eq(log.count, 2 + log.accepted);
    for (uint32_t job = 0; job <= log.accepted; job++)
        cr_expect_eq(log.jobs[job], job);
}

Test(jobs, the_highest_numbers_are_jobs_too) {
    job_log log = {0};
    run_alone(&log, UINT32_MAX - 2, 2, 0, 0);
    EXPECT_JOBS(&log, UINT32_MAX - 2, UINT32_MAX - 1);
}

Test(jobs, work_may_be_empty) {
    job_log log = {0};
    run_alone(&log, 5, 0, 4, 0);
    cr_expect_eq(log.count, 0);
}

Test(jobs, the_seed_decides_the_disorder) {
    static job_log logs[4];
    const uint64_t seeds[] = {0, 1, 1, 2};
    for (size_t i = 0; i < 4; i++)
        run_alone(&logs[i], 1, 64, 4, seeds[i]);
    cr_expect_arr_neq(logs[0].jobs, logs[1].jobs, sizeof logs->jobs);
    cr_expect_arr_eq(logs[1].jobs, logs[2].jobs, sizeof logs->jobs);
    cr_expect_arr_neq(logs[2].jobs, logs[3].jobs, sizeof logs->jobs);
}

static void expect_refusal(weft_pool *pool) {
    job_log log = {0};
    cr_expect_not(wf_pool_run(pool, &(wf_work){log_job_and_submit, &log, 1, 3, 2}));
    pool_for(pool, 4, 2, log_job, &log);
    EXPECT_JOBS(&log, 0, 1, 2, 3);
    weft_pool_destroy(pool);
}

Test(jobs, without_workers_the_work_is_refused) {
    expect_refusal(NULL);
    expect_refusal(make_pool((weft_pool_desc){.threads = 1}));
}

Test(jobs, without_a_free_job_group_the_work_is_refused) {
    weft_pool *pool = pool_without_help(2, 0);
    for (unsigned i = 0; i < WF_JOB_GROUPS; i++)
        cr_assert_not_null(wf_job_group_open(pool, &(wf_work){0}));
    expect_refusal(pool);
}
