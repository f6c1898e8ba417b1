/* A pool in the child of a fork. */
#include "tests/scheduler/pool/pool_for.h"
#include "tests/scheduler/pool/pools.h"
#include "tests/support/child.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 20000, THREADS = 4 };

/*
 * A test whose child starts a thread, as it does to run a new job. ThreadSanitizer ends such a
 * child if the parent had several threads, so that build leaves these tests out.
 */
#ifdef WF_THREAD_SANITIZER
#define THREADED_CHILD_TEST(name) Test(fork, name, .disabled = true)
#else
#define THREADED_CHILD_TEST(name) Test(fork, name)
#endif

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static atomic_size_t items_seen;

static void count_items(weft_view *range) {
    items_seen += range->count;
}

static void start_ranges(weft_view *view) {
    weft_parallel_for(view, ROWS, 0, count_items, NULL);
}

static weft_entity first;

static void open_with(weft_pool_desc desc) {
    fixture_open((fixture_desc){0});
    desc.on_error = record_error;
    desc.error_context = &errors;
    pool = make_pool(desc);
    /* A thread that is starting may hold a sanitizer's lock, which the child would wait for. */
    if (desc.threads > 1 && !desc.host.enqueue) find_thread_ids(pool, (pid_t[THREADS]){0});
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    first = spawn_crowd(ROWS);
}

static void open_game(weft_pool_desc desc) {
    open_with(desc);
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "ranges", .run = start_ranges);
    ASSERT_OK(run_frame());
}

static const weft_pool_desc shaken = {.threads = THREADS, .shake = 1};

static void require_healed(int32_t points) {
    for (int32_t i = 0; i < ROWS; i++)
        REQUIRE(WEFT_GET(world, first + (weft_entity)i, Health)->points == i + points);
}

static void require_error(weft_status status, const char *words) {
    const recorded_error *error = errors_take(&errors);
    REQUIRE(error && error->status == status && strstr(error->message, words));
}

static void play(void) {
    const int32_t before = WEFT_GET(world, first, Health)->points;
    weft_snapshot *snapshot = weft_snapshot_create(world);
    REQUIRE(snapshot);
    items_seen = 0;
    REQUIRE(run_frame() == WEFT_OK && items_seen == ROWS);
    REQUIRE(weft_query_each_on(QUERY(WEFT_WRITE(Health)), pool, 0, heal, NULL) == WEFT_OK);
    require_healed(before + 2);
    REQUIRE(weft_snapshot_restore(world, snapshot) == WEFT_OK);
    require_healed(before);
    weft_snapshot_destroy(snapshot);
}

static void destroy_all(void) {
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    REQUIRE(errors_unread(&errors) == 0);
}

static void count_run(weft_pool *own, weft_job job, void *runs) {
    (void)own, (void)job;
    ++*(int *)runs;
}

static void stay_until_stopped(weft_pool *own, weft_job job, void *started) {
    rendezvous_arrive(started);
    while (!weft_job_should_stop(own, job))
        nap_ms(1);
}

static weft_job start_endless_job(void) {
    static rendezvous started;
    const unsigned before = started.arrived;
    const weft_job job = weft_job_submit(pool, stay_until_stopped, &started);
    rendezvous_await(&started, before + 1);
    REQUIRE(rendezvous_met(&started, before + 1));
    return job;
}

static void use_new_jobs(void) {
    int runs = 0;
    const weft_job polled = weft_job_submit(pool, count_run, &runs);
    while (!weft_job_ended(pool, polled))
        nap_ms(1);
    REQUIRE(runs == 1);
    const weft_job endless = start_endless_job();
    REQUIRE(weft_job_wait(pool, weft_job_submit(pool, count_run, &runs)) == WEFT_OK && runs == 2);
    REQUIRE(!weft_job_cancel(pool, endless) && weft_job_wait(pool, endless) == WEFT_OK);
}

static void use_everything(void) {
    REQUIRE(weft_pool_threads(pool) == 1);
    play();
    use_new_jobs();
    play();
    destroy_all();
}

THREADED_CHILD_TEST(frames_loops_snapshots_and_jobs_work_in_the_child_and_the_parent) {
    const weft_pool_desc descs[] = {shaken, {.threads = THREADS}, {.threads = 1}};
    for (size_t i = 0; i < LENGTH(descs); i++) {
        open_game(descs[i]);
        use_new_jobs();
        ASSERT_EQ(in_child(use_everything), 0);
        ASSERT_EQ(weft_pool_threads(pool), descs[i].threads);
        play();
        use_new_jobs();
        fixture_close();
    }
}

static void *stay(void *unused) {
    pause();
    return unused;
}

/* They get the stacks and the ids of the parent's workers. */
static void start_threads_and_destroy_all(void) {
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&(pthread_t){0}, NULL, stay, NULL) == 0);
    destroy_all();
}

THREADED_CHILD_TEST(the_child_destroys_the_pool_beside_its_own_threads_and_the_parents_job) {
    open_game(shaken);
    start_endless_job();
    ASSERT_EQ(in_child(destroy_all), 0);
    ASSERT_EQ(in_child(start_threads_and_destroy_all), 0);
    fixture_close();
}

static weft_job ended, running, queued;
static int old_runs;

static void require_lost(weft_job job) {
    REQUIRE(weft_job_ended(pool, job));
    require_error(WEFT_ERR_INVALID, "fork");
    REQUIRE(weft_job_wait(pool, job) == WEFT_ERR_INVALID);
    require_error(WEFT_ERR_INVALID, "fork");
    REQUIRE(!weft_job_cancel(pool, job));
    require_error(WEFT_ERR_INVALID, "fork");
}

static void use_old_jobs(void) {
    use_new_jobs();
    REQUIRE(weft_job_ended(pool, ended) && weft_job_wait(pool, ended) == WEFT_OK);
    require_lost(running);
    require_lost(queued);
    destroy_all();
    REQUIRE(old_runs == 1);
}

static void use_old_jobs_here_and_in_a_grandchild(void) {
    const weft_job own = start_endless_job();
    const pid_t grandchild = child_fork();
    if (!grandchild) {
        require_lost(own);
        play();
        use_old_jobs();
        return;
    }
    REQUIRE(child_result(grandchild) == 0);
    weft_job_cancel(pool, own);
    use_old_jobs();
}

THREADED_CHILD_TEST(a_job_that_had_not_ended_is_the_parents_alone) {
    open_game((weft_pool_desc){.threads = 2});
    ended = weft_job_submit(pool, count_run, &old_runs);
    ASSERT_OK(weft_job_wait(pool, ended));
    running = start_endless_job();
    queued = weft_job_submit(pool, count_run, &old_runs);
    ASSERT_EQ(in_child(use_old_jobs), 0);
    ASSERT_EQ(in_child(use_old_jobs_here_and_in_a_grandchild), 0);
    ASSERT_OK(weft_job_wait(pool, queued));
    ASSERT_EQ(old_runs, 2);
    fixture_close();
}

static void meet(void *point, uint32_t index) {
    (void)index;
    rendezvous_meet(point, THREADS);
}

static void make_a_new_pool(void) {
    weft_pool *own = weft_pool_create(&(weft_pool_desc){.threads = THREADS});
    rendezvous point = {0};
    pool_for(own, THREADS, THREADS, meet, &point);
    REQUIRE(rendezvous_met(&point, THREADS));
    destroy_all();
    weft_pool_destroy(own);
}

THREADED_CHILD_TEST(a_pool_that_the_child_makes_has_all_its_threads) {
    open_game(shaken);
    ASSERT_EQ(in_child(make_a_new_pool), 0);
    fixture_close();
}

static atomic_bool enough;

static void do_nothing(void *context, uint32_t index) {
    (void)context, (void)index;
}

static void *keep_pool_busy(void *started) {
    rendezvous_arrive(started);
    int runs[8] = {0};
    while (!enough) {
        weft_job jobs[LENGTH(runs)];
        for (size_t i = 0; i < LENGTH(jobs); i++)
            jobs[i] = weft_job_submit(pool, count_run, &runs[i]);
        weft_job_cancel(pool, jobs[LENGTH(jobs) - 1]);
        pool_for(pool, 64, THREADS, do_nothing, NULL);
        for (size_t i = 0; i < LENGTH(jobs); i++)
            weft_job_wait(pool, jobs[i]);
    }
    return NULL;
}

static void use_jobs_and_destroy_all(void) {
    use_new_jobs();
    destroy_all();
}

THREADED_CHILD_TEST(other_threads_may_be_anywhere_in_the_pool) {
    open_game((weft_pool_desc){.threads = THREADS});
    /* A sanitizer's allocator may stay locked in the child, so nothing is left to allocate. */
    use_new_jobs();
    pthread_t thread;
    rendezvous started = {0};
    ASSERT_EQ(pthread_create(&thread, NULL, keep_pool_busy, &started), 0);
    rendezvous_await(&started, 1);
    for (int i = 0; i < 100; i++)
        ASSERT_EQ(in_child(use_jobs_and_destroy_all), 0);
    enough = true;
    pthread_join(thread, NULL);
    fixture_close();
}

static pid_t forked = -1;

static void fork_in_job(weft_pool *own, weft_job job, void *context) {
    (void)context;
    forked = child_fork();
    REQUIRE(!weft_job_ended(own, job) && errors_unread(&errors) == 0);
}

/* exit would run the test runner's handlers. */
static void leave_at_once(void) {
    if (!forked) _exit(EXIT_SUCCESS);
}

Test(fork, the_child_of_a_workers_job_ends_with_the_job) {
    open_game(shaken);
    ASSERT_EQ(atexit(leave_at_once), 0);
    const weft_job job = weft_job_submit(pool, fork_in_job, NULL);
    while (!weft_job_ended(pool, job))
        nap_ms(1);
    ASSERT_EQ(child_result(forked), 0);
    fixture_close();
}

static pid_t host_process;

static void enqueue_here(unsigned group, weft_host_task_fn *task, void *data, void *context) {
    (void)group, (void)context;
    REQUIRE(getpid() == host_process);
    task(data);
}

static void finish_here(unsigned group, void *context) {
    (void)group, (void)context;
    REQUIRE(getpid() == host_process);
}

Test(fork, the_child_never_calls_the_host) {
    host_process = getpid();
    open_game((weft_pool_desc){
        .threads = THREADS, .shake = 1, .host = {enqueue_here, finish_here, NULL}});
    const weft_job job = weft_job_submit(pool, fork_in_job, NULL);
    if (!forked) {
        REQUIRE(weft_job_wait(pool, job) == WEFT_OK);
        play();
        REQUIRE(weft_job_submit(pool, count_run, &old_runs) == WEFT_NO_JOB);
        require_error(WEFT_ERR_OS, "new pool");
        destroy_all();
        _exit(EXIT_SUCCESS);
    }
    ASSERT_EQ(child_result(forked), 0);
    fixture_close();
}

static void fork_in_system(weft_view *view) {
    (void)view;
    forked = child_fork();
}

Test(fork, the_child_of_an_exclusive_system_finishes_the_frame) {
    open_game(shaken);
    SYSTEM(.name = "fork", .run = fork_in_system, .exclusive = true, .layer = "begin");
    const weft_status status = run_frame();
    if (!forked) {
        REQUIRE(status == WEFT_OK);
        require_healed(2);
        destroy_all();
        _exit(EXIT_SUCCESS);
    }
    ASSERT_EQ(child_result(forked), 0);
    fixture_close();
}

static rendezvous both_began, has_forked;

/* Of the two chunks, the one that the caller has forks while a worker is in the other. */
static void fork_beside_another(weft_view *view) {
    rendezvous_meet(&both_began, 2);
    if (!pthread_equal(*(pthread_t *)view->context, pthread_self())) {
        rendezvous_await(&has_forked, 1);
        return;
    }
    fork_in_system(view);
    rendezvous_arrive(&has_forked);
}

Test(fork, the_child_of_a_shared_stage_is_told_of_the_work_that_it_lacks) {
    open_with((weft_pool_desc){.threads = 2, .shake = 1});
    pthread_t caller = pthread_self();
    WEFT_SPAWN(world, WEFT_VALUE(Score, 0));
    WEFT_SPAWN(world, WEFT_VALUE(Score, 0));
    SYSTEM(.name = "fork", .each = fork_beside_another, .terms = {WEFT_READ(Score)}, .grain = 1,
           .context = &caller);
    const weft_status status = run_frame();
    if (!forked) {
        require_error(WEFT_ERR_OS, "fork");
        _exit(EXIT_SUCCESS);
    }
    ASSERT_OK(status);
    cr_assert(rendezvous_met(&both_began, 2));
    ASSERT_EQ(child_result(forked), 0);
    fixture_close();
}
