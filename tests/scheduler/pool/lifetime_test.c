/* Creating and destroying pools, with each step failing in turn. */
#include "tests/scheduler/pool/pools.h"
#include "tests/support/errors.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>

TestSuite(lifetime, .timeout = 60);

static error_log errors;
static unsigned calls_before_failure;
static atomic_uint threads_alive;

static weft_pool *try_create(const wf_platform *platform, unsigned threads) {
    const weft_pool_desc desc = {
        .threads = threads, .on_error = record_error, .error_context = &errors};
    return wf_pool_create_on(platform, &desc);
}

static void expect_one_error(weft_status status, const char *cause, const char *fix) {
    cr_assert_eq(errors_unread(&errors), 1);
    const recorded_error *error = errors_take(&errors);
    cr_expect_eq(error->status, status);
    cr_expect(strstr(error->message, cause) && strstr(error->message, fix), "%s", error->message);
}

static void *allocate_until_failure(size_t alignment, size_t size) {
    cr_assert_eq(size % alignment, 0);
    return calls_before_failure-- ? memset(aligned_alloc(alignment, size), 0xA5, size) : NULL;
}

static void *(*thread_body)(void *);

static void *run_counted(void *argument) {
    thread_body(argument);
    threads_alive--;
    return NULL;
}

static int start_until_failure(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*body)(void *), void *argument) {
    if (calls_before_failure-- == 0) return EAGAIN;
    if (!thread_body) thread_body = body;
    threads_alive++;
    return pthread_create(thread, attributes, run_counted, argument);
}

static wf_platform platform_with_threads(unsigned available) {
    wf_platform platform = plain_platform();
    platform.start_thread = start_until_failure;
    calls_before_failure = available;
    return platform;
}

Test(lifetime, a_thread_that_cannot_start_leaves_none_behind) {
    for (unsigned available = 0; available < 7; available++) {
        const wf_platform platform = platform_with_threads(available);
        cr_assert_null(try_create(&platform, 8));
        cr_expect_eq(threads_alive, 0);
        expect_one_error(WEFT_ERR_OS, strerror(EAGAIN), "ask for fewer");
    }
}

Test(lifetime, each_allocation_may_fail) {
    wf_platform platform = plain_platform();
    platform.allocate = allocate_until_failure;
    weft_pool *pool = NULL;
    unsigned failures = 0;
    for (; calls_before_failure = failures, !(pool = try_create(&platform, 3)); failures++)
        expect_one_error(WEFT_ERR_NO_MEMORY, "no memory for 3 threads", "ask for fewer");
    cr_expect_gt(failures, 1);
    cr_expect_eq(errors_unread(&errors), 0);
    pid_t ids[3];
    find_thread_ids(pool, ids); /* It works, although its memory held junk. */
    weft_pool_destroy(pool);
}

Test(lifetime, the_workers_end_with_the_last_reference) {
    const wf_platform platform = platform_with_threads(3);
    weft_pool *pool = try_create(&platform, 4);
    wf_pool_retain(pool);
    weft_pool_destroy(pool);
    cr_expect_eq(threads_alive, 3);
    wf_pool_release(pool);
    cr_expect_eq(threads_alive, 0);
}

Test(lifetime, the_limit_on_threads_is_exact) {
    const wf_platform platform = plain_platform();
    weft_pool *pool = try_create(&platform, WEFT_MAX_THREADS);
    cr_expect_eq(weft_pool_threads(pool), WEFT_MAX_THREADS);
    weft_pool_destroy(pool);
    cr_expect_null(try_create(&platform, WEFT_MAX_THREADS + 1));
    expect_one_error(WEFT_ERR_LIMIT, "257 threads", "at most 256");
}

static void ask_for_too_many(void) {
    cr_expect_null(weft_pool_create(&(weft_pool_desc){.threads = UINT32_MAX}));
}

Test(lifetime, errors_go_to_stderr_by_default) {
    cr_expect_not_null(strstr(stderr_of(ask_for_too_many), "WEFT_MAX_THREADS"));
}

Test(lifetime, no_descriptor_means_the_defaults) {
    weft_pool *pool = weft_pool_create(NULL);
    cr_assert_not_null(pool);
    cr_expect_eq(wf_pool_cpus(pool), weft_pool_threads(pool));
    cr_expect_eq(wf_pool_shake(pool), 0);
    weft_pool_destroy(pool);
}

Test(lifetime, no_pool_is_the_caller_alone) {
    wf_pool_retain(NULL);
    weft_pool_destroy(NULL);
    cr_expect_eq(weft_pool_threads(NULL), 1);
    cr_expect_eq(wf_pool_cpus(NULL), 1);
    cr_expect_eq(wf_pool_shake(NULL), 0);
}
