/*
 * The pool under load.
 * What the jobs share is not atomic, so that a missing ordering in the pool shows as a race.
 * A lost wake-up shows as a hang, which the alarm turns into a failure.
 */
#include "scheduler/pool/pool.h"
#include "stress/model/hosts.h"
#include "tests/scheduler/pool/pool_for.h"

#include <float.h>
#include <inttypes.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WF_THREAD_SANITIZER
enum { MILLION = 40000, THOUSAND = 200 };
#else
enum { MILLION = 1000000, THOUSAND = 1000 };
#endif
enum { SECONDS_TO_HANG = 200, CALLERS = WF_JOB_GROUPS + 4 };

#define CHECK(condition) check(condition, #condition, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static void check(bool holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, condition);
    _exit(1);
}

static void report_hang(int number) {
    static const char message[] = "failed: the pool hangs\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(1);
}

static void on_threads(unsigned count, void *(*body)(void *), void *argument) {
    pthread_t threads[CALLERS];
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, argument) == 0);
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* Jobs below `roots` are ready at the start; each job then submits `fan` more, up to `size`. */
typedef struct forest {
    uint32_t roots, fan, size;
    unsigned width;
    pthread_t caller;
    uint8_t *runs;
    uint32_t depth_by_worker[WEFT_MAX_THREADS];
} forest;

static void grow(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    forest *trees = context;
    CHECK(job < trees->size && worker_index < trees->width);
    CHECK((worker_index == 0) == (pthread_equal(pthread_self(), trees->caller) != 0));
    CHECK(job < trees->roots || trees->runs[(job - trees->roots) / trees->fan] == 1);
    const uint32_t depth = trees->depth_by_worker[worker_index]++;
    trees->runs[job]++;
    const uint64_t first = trees->roots + (uint64_t)job * trees->fan;
    if (first < trees->size) {
        const uint32_t count = wf_at_most(trees->fan, trees->size - (uint32_t)first);
        for (uint32_t i = wf_submit(worker, (uint32_t)first, count); i < count; i++)
            grow(trees, (uint32_t)first + i, worker, worker_index);
    }
    CHECK(--trees->depth_by_worker[worker_index] == depth);
}

/* Returns whether the pool took the work. */
static bool run_forest(weft_pool *pool, forest trees) {
    trees.caller = pthread_self();
    trees.runs = calloc(trees.size, 1);
    CHECK(trees.runs != NULL);
    const bool ran = wf_pool_run(pool, &(wf_work){grow, &trees, 0, trees.roots, trees.width});
    for (uint32_t job = 0; job < trees.size; job++)
        CHECK(trees.runs[job] == ran);
    free(trees.runs);
    return ran;
}

/* One range; then chains, more than the rings hold; then trees, which find the ranges taken. */
static void each_job_runs_once(weft_pool *pool) {
    const uint32_t size = wf_pool_shake(pool) ? MILLION / 20 : MILLION / 2;
    const uint32_t shapes[][2] = {{size, 1}, {5000, 1}, {1, 2}, {3, 7}, {100, 3 * WF_RING_SIZE}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const uint32_t roots = wf_at_most(shapes[i][0], size);
        CHECK(run_forest(pool, (forest){.roots = roots,
                                        .fan = shapes[i][1],
                                        .size = size,
                                        .width = weft_pool_threads(pool)}));
    }
}

static forest small_forest(const weft_pool *pool, uint32_t round) {
    const unsigned threads = weft_pool_threads(pool);
    const unsigned width = round % 2 ? threads : 1 + round / 2 % threads;
    return (forest){.roots = 1 + round % 5, .fan = 1 + round % 3, .size = 12, .width = width};
}

/* Workers that come late for a wide run meet the narrow one that follows it. */
static void small_runs_keep_to_their_width(weft_pool *pool) {
    for (uint32_t round = 0; round < 3 * THOUSAND; round++)
        CHECK(run_forest(pool, small_forest(pool, round)));
}

static void *call_repeatedly(void *pool) {
    for (uint32_t round = 0; round < THOUSAND / 10;)
        round += run_forest(pool, small_forest(pool, round));
    return NULL;
}

static void callers_share_the_pool(weft_pool *pool) {
    on_threads(CALLERS, call_repeatedly, pool);
}

typedef struct nest {
    weft_pool *pool;
    uint32_t fan, depth;
    uint32_t leaves[12]; /* Under each index. */
} nest;

static uint32_t count_leaves(nest level);

/* More than three levels from the bottom, only the last index nests further. */
static void descend(void *context, uint32_t index) {
    nest *above = context;
    const bool leaf = above->depth == 1 || (above->depth > 3 && index + 1 < above->fan);
    const nest below = {.pool = above->pool, .fan = above->fan, .depth = above->depth - 1};
    above->leaves[index] += leaf ? 1 : count_leaves(below);
}

static uint32_t count_leaves(nest level) {
    pool_for(level.pool, level.fan, WEFT_MAX_THREADS, descend, &level);
    uint32_t sum = 0;
    for (uint32_t index = 0; index < level.fan; index++)
        sum += level.leaves[index];
    return sum;
}

static void nested_waits_end(weft_pool *pool) {
    for (unsigned round = 0; round < THOUSAND / 100; round++) {
        CHECK(count_leaves((nest){.pool = pool, .fan = 12, .depth = 3}) == 12 * 12 * 12);
        CHECK(count_leaves((nest){.pool = pool, .fan = 2, .depth = 3 + 2 * WF_JOB_GROUPS}) ==
              2 * 2 * 2 + 2 * WF_JOB_GROUPS);
    }
}

/* As many jobs as workers, none of which ends until all have begun. */
typedef enum arrival { AT_THE_START, AS_A_RANGE, ONE_BY_ONE, IN_A_CHAIN, ARRIVALS } arrival;

typedef struct meeting {
    arrival arrival;
    unsigned width;
    void (*visit)(void *context, unsigned worker_index);
    void *context;
    pthread_barrier_t barrier;
} meeting;

static void attend(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    meeting *all = context;
    const uint32_t later = all->width - 1 - job;
    if (all->arrival == AS_A_RANGE && job == 0) CHECK(wf_submit(worker, 1, later) == later);
    if (all->arrival == IN_A_CHAIN && later) CHECK(wf_submit(worker, job + 1, 1) == 1);
    for (uint32_t i = 1; all->arrival == ONE_BY_ONE && job == 0 && i <= later; i++)
        CHECK(wf_submit(worker, i, 1) == 1);
    pthread_barrier_wait(&all->barrier);
    if (all->visit) all->visit(all->context, worker_index);
}

static void meet(weft_pool *pool, meeting all) {
    CHECK(pthread_barrier_init(&all.barrier, NULL, all.width) == 0);
    const uint32_t count = all.arrival == AT_THE_START ? all.width : 1;
    CHECK(wf_pool_run(pool, &(wf_work){attend, &all, 0, count, all.width}));
    pthread_barrier_destroy(&all.barrier);
}

static void every_idle_thread_is_reached(weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    for (unsigned round = 0; round < 2 * ARRIVALS + THOUSAND / threads; round++) {
        const unsigned width = round / ARRIVALS % 2 ? 1 + round % threads : threads;
        meet(pool, (meeting){.arrival = (arrival)(round % ARRIVALS), .width = width});
    }
}

/* A worker opens the inner meeting, which cannot end without the caller of the outer one. */
static void meet_again(void *pool, unsigned worker_index) {
    const unsigned threads = weft_pool_threads(pool);
    if (worker_index != threads - 1) return;
    for (unsigned round = 0; round < ARRIVALS; round++)
        meet(pool, (meeting){.arrival = (arrival)round, .width = threads});
}

static void callers_help_with_nested_work(weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    for (unsigned round = 0; round < 1 + THOUSAND / 4 / threads; round++)
        meet(pool, (meeting){.width = threads, .visit = meet_again, .context = pool});
}

/* Worker 1 is all that a narrow meeting has, whatever else it is woken for. */
static void *meet_narrowly(void *pool) {
    for (unsigned round = 0; round < THOUSAND / 5; round++) {
        meet(pool, (meeting){.arrival = (arrival)(round % ARRIVALS), .width = 2});
        CHECK(run_forest(pool, small_forest(pool, round)));
    }
    return NULL;
}

static void job_groups_do_not_starve_each_other(weft_pool *pool) {
    on_threads(3, meet_narrowly, pool);
}

typedef struct sums {
    float third, underflow, from_denormal;
    long double long_third;
} sums;

static sums do_sums(void) {
    volatile float one = 1;
    volatile float least_normal = FLT_MIN;
    volatile float denormal = FLT_MIN / 4;
    volatile sums results = {one / 3, least_normal / 2, denormal * 8, (long double)one / 3};
    return results;
}

static void check_sums(void *context, unsigned worker_index) {
    (void)worker_index;
    const sums *expected = context;
    const sums found = do_sums();
    CHECK(found.third == expected->third && found.long_third == expected->long_third);
    /* Scaled, since denormals-are-zero also makes a denormal compare equal to 0. */
    CHECK(found.underflow * 4 == expected->underflow * 4);
    CHECK(found.from_denormal == expected->from_denormal);
}

static sums sums_on_every_worker(weft_pool *pool) {
    sums expected = do_sums();
    meet(pool,
         (meeting){.width = weft_pool_threads(pool), .visit = check_sums, .context = &expected});
    return expected;
}

static void jobs_follow_the_callers_fp_mode(weft_pool *pool) {
    const sums usual = sums_on_every_worker(pool);
    CHECK(fesetround(FE_DOWNWARD) == 0);
    CHECK(sums_on_every_worker(pool).third < usual.third);
    CHECK(fesetround(FE_TONEAREST) == 0);
#if defined(__x86_64__)
    enum { FLUSH_TO_ZERO = 1 << 15, DENORMALS_ARE_ZERO = 1 << 6 };
    const unsigned controls = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(controls | FLUSH_TO_ZERO);
    CHECK(sums_on_every_worker(pool).underflow == 0);
    __builtin_ia32_ldmxcsr(controls | DENORMALS_ARE_ZERO);
    CHECK(sums_on_every_worker(pool).from_denormal == 0);
    __builtin_ia32_ldmxcsr(controls);
#endif
    CHECK(sums_on_every_worker(pool).underflow > 0);
}

typedef struct ping_pong {
    uint32_t length, turns;
    sem_t taken;
} ping_pong;

/* Even jobs are the caller's. Left alone it takes most odd ones too, racing the worker that it
 * has just woken, so at times it waits until a worker has taken one. */
static void take_turn(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    ping_pong *state = context;
    const bool wait_for_worker = job / 2 % 4 == 0;
    CHECK(state->turns++ == job);
    if (job % 2 == 0) {
        CHECK(worker_index == 0);
        if (job == state->length) return;
        CHECK(wf_submit(worker, job + 1, 1) == 1);
        if (wait_for_worker) CHECK(sem_wait(&state->taken) == 0);
    } else {
        if (wait_for_worker) CHECK(worker_index != 0 && sem_post(&state->taken) == 0);
        wf_submit_to_caller(worker, job + 1);
    }
}

static void start_or_take_turn(void *context, uint32_t job, wf_worker *worker,
                               unsigned worker_index) {
    if (job == WF_NO_JOB - 1)
        wf_submit_to_caller(worker, 0);
    else
        take_turn(context, job, worker, worker_index);
}

static void run_ping_pong(weft_pool *pool, uint32_t length) {
    ping_pong state = {.length = length};
    CHECK(sem_init(&state.taken, 0, 0) == 0);
    CHECK(wf_pool_run(
        pool, &(wf_work){start_or_take_turn, &state, WF_NO_JOB - 1, 1, weft_pool_threads(pool)}));
    CHECK(state.turns == length + 1);
    sem_destroy(&state.taken);
}

static void caller_and_workers_alternate(weft_pool *pool) {
    run_ping_pong(pool, 2 * THOUSAND);
}

static void they_alternate_a_million_times(weft_pool *pool) {
    run_ping_pong(pool, MILLION);
}

typedef struct counted_job {
    weft_job job;
    uint32_t round;
    uint32_t runs;
} counted_job;

static void run_counted_job(weft_pool *pool, weft_job job, void *context) {
    counted_job *task = context;
    task->runs++;
    if (weft_job_should_stop(pool, job)) return;
    if (task->round % 7 == 0) run_forest(pool, small_forest(pool, task->round));
    if (task->round % 5 != 0) return;
    counted_job inner = {.round = task->round + 1};
    CHECK(weft_job_wait(pool, weft_job_submit(pool, run_counted_job, &inner)) == WEFT_OK);
    CHECK(inner.runs == 1);
}

/* Cancels and waits race with the workers for each job, and records are soon used again. */
static void submit_and_wait(void *pool, uint32_t round) {
    counted_job tasks[6];
    for (uint32_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = (counted_job){.round = round + i};
        tasks[i].job = weft_job_submit(pool, run_counted_job, &tasks[i]);
        CHECK(tasks[i].job != WEFT_NO_JOB);
    }
    if (round % 2) sched_yield();
    for (uint32_t i = COUNT_OF(tasks); i--;) {
        const bool cancelled = (round + i) % 3 == 0 && weft_job_cancel(pool, tasks[i].job);
        if (!weft_job_ended(pool, tasks[i].job))
            CHECK(weft_job_wait(pool, tasks[i].job) == WEFT_OK);
        CHECK(tasks[i].runs == !cancelled && weft_job_ended(pool, tasks[i].job));
    }
}

static void *submit_and_wait_in_jobs(void *pool) {
    for (unsigned round = 0; round < THOUSAND / 100; round++)
        pool_for(pool, 30, WEFT_MAX_THREADS, submit_and_wait, pool);
    return NULL;
}

static void background_jobs_run_once(weft_pool *pool) {
    on_threads(3, submit_and_wait_in_jobs, pool);
}

static void post(weft_pool *pool, weft_job job, void *semaphore) {
    (void)pool;
    (void)job;
    CHECK(sem_post(semaphore) == 0);
}

/* Not weft_job_wait, which would run the job and so hide a lost wake-up. */
static void workers_wake_for_background_jobs(weft_pool *pool) {
    sem_t ran;
    CHECK(sem_init(&ran, 0, 0) == 0);
    for (uint32_t round = 0; round < THOUSAND; round++) {
        const weft_job job = weft_job_submit(pool, post, &ran);
        if (round % 2) run_forest(pool, small_forest(pool, round / 2));
        CHECK(sem_wait(&ran) == 0);
        CHECK(weft_job_wait(pool, job) == WEFT_OK);
    }
    sem_destroy(&ran);
}

static void count_when_stopped(weft_pool *pool, weft_job job, void *runs) {
    while (!weft_job_should_stop(pool, job))
        sched_yield();
    ++*(unsigned *)runs;
}

static void the_end_of_a_pool_stops_its_jobs(weft_pool *other_pool) {
    for (unsigned round = 0; round < THOUSAND / 20; round++) {
        weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 1 + round % 4});
        unsigned runs[4] = {0};
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            CHECK(weft_job_submit(pool, count_when_stopped, &runs[i]) != WEFT_NO_JOB);
        if (round % 3) submit_and_wait(other_pool, round);
        weft_pool_destroy(pool);
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            CHECK(runs[i] == 1);
    }
}

/* ThreadSanitizer would end a child that started a thread, or report one that joined a parent's. */
static void a_child_uses_and_ends_the_pool(weft_pool *pool) {
    every_idle_thread_is_reached(pool); /* One that is starting may hold a sanitizer's lock. */
    unsigned runs = 0;
    const weft_job job = weft_job_submit(pool, count_when_stopped, &runs);
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_HANG);
        CHECK(!run_forest(pool, small_forest(pool, 2)));
        CHECK(weft_job_wait(pool, job) == WEFT_ERR_INVALID);
        const bool submitted = weft_job_submit(pool, count_when_stopped, &runs) != WEFT_NO_JOB;
        weft_pool_destroy(pool);
        _exit(runs != submitted);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    weft_job_cancel(pool, job);
    CHECK(weft_job_wait(pool, job) == WEFT_OK);
}

static void *use_and_release(void *pool) {
    CHECK(run_forest(pool, small_forest(pool, 1)));
    wf_pool_release(pool);
    return NULL;
}

/* Some end before their workers have started, and some on whichever thread releases them last. */
static void *create_and_destroy(void *unused) {
    for (unsigned round = 0; round < THOUSAND / 10; round++) {
        const weft_pool_desc desc = {.threads = 2 + round % 7, .shake = round % 2 ? round : 0};
        weft_pool *pool = weft_pool_create(&desc);
        CHECK(pool != NULL);
        const unsigned users = round % 3;
        for (unsigned user = 1; user < users; user++)
            wf_pool_retain(pool);
        on_threads(users, use_and_release, pool);
        if (users == 0) weft_pool_destroy(pool);
    }
    return unused;
}

static void pools_come_and_go(weft_pool *other_pool) {
    on_threads(2, create_and_destroy, NULL);
    CHECK(run_forest(other_pool, small_forest(other_pool, 1)));
}

#define RUN(scenario, ...) run(scenario, #scenario, __VA_ARGS__)

static void run(void (*scenario)(weft_pool *), const char *name, weft_pool_desc desc) {
    printf("%s: threads %u, no_spin %d, shake %" PRIu64 "\n", name, desc.threads, desc.no_spin,
           desc.shake);
    fflush(stdout);
    alarm(SECONDS_TO_HANG);
    weft_pool *pool = weft_pool_create(&desc);
    CHECK(pool != NULL);
    scenario(pool);
    weft_pool_destroy(pool);
}

#define RUN_ON_HOST(scenario, ...) run_on_host(scenario, #scenario, __VA_ARGS__)

static void run_on_host(void (*scenario)(weft_pool *), const char *name, host_config config,
                        weft_pool_desc desc) {
    printf("host %s, ", config.name);
    desc.host = host_open(config);
    run(scenario, name, desc);
    host_close(desc.host);
}

static void run_on_hosts(void) {
    for (unsigned i = 0; i < HOST_KINDS; i++) {
        const weft_pool_desc desc = {.threads = 2 + i % 3, .shake = 1 + i};
        RUN_ON_HOST(each_job_runs_once, host_kinds[i], desc);
        RUN_ON_HOST(callers_share_the_pool, host_kinds[i], desc);
        RUN_ON_HOST(nested_waits_end, host_kinds[i], desc);
        RUN_ON_HOST(background_jobs_run_once, host_kinds[i], desc);
    }
    /* These need a thread for every worker index. */
    for (unsigned threads = 2; threads <= 4; threads += 2) {
        const host_config prompt = {.name = "prompt", .threads = threads - 1};
        const weft_pool_desc desc = {.threads = threads, .no_spin = threads > 2, .shake = threads};
        RUN_ON_HOST(every_idle_thread_is_reached, prompt, desc);
        RUN_ON_HOST(callers_help_with_nested_work, prompt, desc);
        RUN_ON_HOST(jobs_follow_the_callers_fp_mode, prompt, desc);
        RUN_ON_HOST(caller_and_workers_alternate, prompt, desc);
    }
}

int main(void) {
    static const weft_pool_desc pools[] = {
        {.threads = 2},
        {.threads = 2, .shake = 1},
        {.threads = 3, .no_spin = true, .shake = 2},
        {.threads = 8, .no_spin = true},
        {.threads = 8, .shake = 3},
        {.threads = 64},
    };
    CHECK(signal(SIGALRM, report_hang) != SIG_ERR);
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        RUN(each_job_runs_once, pools[i]);
        RUN(small_runs_keep_to_their_width, pools[i]);
        RUN(callers_share_the_pool, pools[i]);
        RUN(nested_waits_end, pools[i]);
        RUN(every_idle_thread_is_reached, pools[i]);
        RUN(job_groups_do_not_starve_each_other, pools[i]);
        RUN(jobs_follow_the_callers_fp_mode, pools[i]);
        RUN(caller_and_workers_alternate, pools[i]);
        RUN(callers_help_with_nested_work, pools[i]);
        RUN(background_jobs_run_once, pools[i]);
        RUN(workers_wake_for_background_jobs, pools[i]);
    }
    run_on_hosts();
    RUN(background_jobs_run_once, (weft_pool_desc){.threads = 1});
    RUN(workers_wake_for_background_jobs, (weft_pool_desc){.threads = 1});
    RUN(the_end_of_a_pool_stops_its_jobs, (weft_pool_desc){.threads = 2});
    RUN(a_child_uses_and_ends_the_pool, (weft_pool_desc){.threads = 4, .shake = 1});
    RUN(each_job_runs_once, (weft_pool_desc){.threads = WEFT_MAX_THREADS});
    RUN(every_idle_thread_is_reached, (weft_pool_desc){.threads = WEFT_MAX_THREADS});
    RUN(nested_waits_end, (weft_pool_desc){.threads = 1});
    RUN(they_alternate_a_million_times, (weft_pool_desc){.threads = 2, .no_spin = true});
    RUN(pools_come_and_go, (weft_pool_desc){.threads = 2});
    return 0;
}
