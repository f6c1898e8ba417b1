/* A pool has no world's allocator, so these tests fail its allocations through its platform. */
#include "scheduler/pool/pool.h"
#include "tests/support/fixture.h"

#include <stdlib.h>

TestSuite(background_memory, .timeout = 60);

static bool failing;
static atomic_uint runs;

static void *allocate(size_t alignment, size_t size) {
    return failing ? NULL : memset(aligned_alloc(alignment, size), 0xA5, size);
}

static void count_run(weft_pool *own, weft_job job, void *context) {
    (void)own;
    (void)job;
    (void)context;
    runs++;
}

static void *do_not_work(void *unused) {
    return unused;
}

static int start_idler(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                       void *argument) {
    (void)body;
    return pthread_create(thread, attributes, do_not_work, argument);
}

/* Its worker never runs, so jobs stay in the queue. */
static void open_pool(void) {
    pool = wf_pool_create_on(
        &(wf_platform){allocate, start_idler, ""},
        &(weft_pool_desc){.threads = 2, .on_error = record_error, .error_context = &errors});
    cr_assert_not_null(pool);
}

Test(background_memory, a_job_without_memory_is_refused_and_the_rest_are_kept) {
    open_pool();
    const unsigned jobs = 2 * WF_RECORDS_PER_PAGE + 1;
    unsigned refusals = 0;
    for (unsigned i = 0; i < jobs; i++) {
        failing = true;
        if (weft_job_submit(pool, count_run, NULL) != WEFT_NO_JOB) continue;
        ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "weft_job_submit", "memory", "try again");
        refusals++;
        failing = false;
        cr_assert_neq(weft_job_submit(pool, count_run, NULL), WEFT_NO_JOB);
    }
    ASSERT_EQ(refusals, 3);
    failing = true;
    weft_pool_destroy(pool);
    ASSERT_EQ(runs, jobs);
}

Test(background_memory, jobs_that_leave_the_queue_out_of_turn_use_up_no_memory) {
    open_pool();
    const weft_job oldest = weft_job_submit(pool, count_run, NULL);
    failing = true;
    const unsigned rounds = 4 * WF_RECORDS_PER_PAGE;
    for (unsigned round = 0; round < rounds; round++) {
        cr_assert(weft_job_cancel(pool, weft_job_submit(pool, count_run, NULL)));
        ASSERT_OK(weft_job_wait(pool, weft_job_submit(pool, count_run, NULL)));
    }
    cr_expect_not(weft_job_ended(pool, oldest));
    weft_pool_destroy(pool);
    ASSERT_EQ(runs, rounds + 1);
}
