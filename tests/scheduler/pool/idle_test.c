/* When threads sleep and are woken, and which signals workers get. */
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

TestSuite(idle, .timeout = 60);

enum { THREADS = 8 };

/* A worker that has set ck's waiter flag has nothing left to do but enter the kernel. */
static void await_worker(const weft_pool *pool, unsigned worker_index) {
    while (!ck_ec32_has_waiters(&pool->threads[worker_index].wakeup.count) ||
           !(pool->asleep[0] >> worker_index & 1))
        nap_ms(1);
}

/* How many times the workers from `first_index` on have gone to sleep, once all are asleep. */
static unsigned long sleeps_from(const weft_pool *pool, const pid_t *ids, unsigned first_index) {
    unsigned long sleeps = 0;
    for (unsigned worker_index = first_index; worker_index < THREADS; worker_index++) {
        await_worker(pool, worker_index);
        sleeps += await_sleep(ids[worker_index]);
    }
    return sleeps;
}

static void do_nothing(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)context;
    (void)job;
    (void)worker;
    (void)worker_index;
}

Test(idle, a_paused_pool_never_wakes) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = THREADS});
    pid_t ids[THREADS];
    find_thread_ids(pool, ids);
    const unsigned long before = sleeps_from(pool, ids, 1);
    nap_ms(300); /* Long enough for several of the timed waits that ck would like. */
    cr_expect_eq(sleeps_from(pool, ids, 1), before);
    weft_pool_destroy(pool);
}

Test(idle, workers_past_the_width_are_left_asleep) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = THREADS});
    pid_t ids[THREADS];
    find_thread_ids(pool, ids);
    const unsigned long before = sleeps_from(pool, ids, 3);
    for (unsigned round = 0; round < 100; round++)
        cr_assert(wf_pool_run(pool, &(wf_work){.run = do_nothing, .count = 1000, .width = 3}));
    cr_expect_eq(sleeps_from(pool, ids, 3), before);
    weft_pool_destroy(pool);
}

Test(idle, one_job_wakes_nobody) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = THREADS});
    pid_t ids[THREADS];
    find_thread_ids(pool, ids);
    const unsigned long before = sleeps_from(pool, ids, 1);
    cr_assert(wf_pool_run(pool, &(wf_work){.run = do_nothing, .count = 1, .width = THREADS}));
    cr_expect_eq(sleeps_from(pool, ids, 1), before);
    weft_pool_destroy(pool);
}

typedef struct hint_count {
    const wf_job_group *group;
    int during_job;
} hint_count;

static int count_hints(const wf_job_group *group) {
    int count = 0;
    for (unsigned word = 0; word < WF_HINT_WORDS; word++)
        count += __builtin_popcount(wf_hints_read(&group->hints, word, WEFT_MAX_THREADS));
    return count;
}

static void note_hints(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    (void)worker_index;
    *(hint_count *)context = (hint_count){worker->group, count_hints(worker->group)};
}

Test(idle, only_queues_that_were_given_jobs_are_hinted_and_only_until_found_empty) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 40});
    for (unsigned worker_index = 1; worker_index < 40; worker_index++)
        await_worker(pool, worker_index);
    hint_count seen;
    const wf_work work = {.run = note_hints, .context = &seen, .count = 1, .width = 40};
    cr_assert(wf_pool_run(pool, &work));
    cr_expect_eq(seen.during_job, 1);
    cr_expect_eq(count_hints(seen.group), 0);
    weft_pool_destroy(pool);
}

static void outlast_the_caller(void *context, uint32_t job, wf_worker *worker,
                               unsigned worker_index) {
    (void)job;
    if (worker_index == 0) return;
    while (!ck_ec32_has_waiters(&worker->group->caller_wakeup.count))
        nap_ms(1);
    pid_t *caller = context;
    *caller = await_sleep(*caller) > 0 ? 0 : *caller;
}

Test(idle, the_caller_sleeps_through_a_long_job) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 2});
    pid_t caller_if_awake = gettid();
    on_each_worker(pool, 2, outlast_the_caller, &caller_if_awake);
    cr_expect_eq(caller_if_awake, 0);
    weft_pool_destroy(pool);
}

static void note_signal_mask(void *context, uint32_t job, wf_worker *worker,
                             unsigned worker_index) {
    (void)job;
    (void)worker;
    pthread_sigmask(SIG_BLOCK, NULL, (sigset_t *)context + worker_index);
}

Test(idle, signals_go_to_the_hosts_threads_and_faults_to_their_own) {
    sigset_t masks[2];
    sigemptyset(&masks[0]);
    pthread_sigmask(SIG_SETMASK, &masks[0], NULL);
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 2});
    on_each_worker(pool, 2, note_signal_mask, masks);
    cr_expect(sigisemptyset(&masks[0]));
    cr_expect(sigismember(&masks[1], SIGINT) && sigismember(&masks[1], SIGTERM));
    cr_expect(!sigismember(&masks[1], SIGSEGV) && !sigismember(&masks[1], SIGFPE));
    weft_pool_destroy(pool);
}
