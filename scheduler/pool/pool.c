/*
 * Creating and destroying a pool, its workers' main loop, and its error reports.
 *
 * Everything that a worker reads without atomics is written before the worker starts. The pool is
 * counted by references. The thread that drops the last one stops and joins every worker before it
 * frees anything, and a failed creation takes the same path.
 */
#include "scheduler/pool/pool.h"

#include "scheduler/pool/topology.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SIZE = 256 };

static void deliver_error(weft_error_fn *on_error, void *context, weft_status status,
                          const char *message) {
    if (on_error) {
        on_error(status, message, context);
        return;
    }
    (void)fprintf(stderr, "weft: %s\n", message);
    (void)fflush(stderr); /* stderr is buffered after freopen or setvbuf, and may be lost. */
}

void wf_pool_report(const weft_pool *pool, weft_status status, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver_error(pool ? pool->on_error : NULL, pool ? pool->error_context : NULL, status, message);
}

/* A pool being created. A failure is kept here, and reported once everything has been undone. */
typedef struct builder {
    const wf_platform *platform;
    const weft_pool_desc *desc;
    wf_topology topology;
    weft_pool *pool;
    weft_status status;
    char message[MESSAGE_SIZE];
} builder;

__attribute__((format(printf, 3, 4))) static bool fail(builder *build, weft_status status,
                                                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(build->message, sizeof build->message, format, arguments);
    va_end(arguments);
    build->status = status;
    return false;
}

static bool fail_in_system(builder *build, int error, const char *action, const char *fix) {
    char text[64];
    return fail(build, error == ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_OS,
                "weft_pool_create: cannot %s (%s); %s", action,
                strerror_r(error, text, sizeof text), fix);
}

static bool check_limit(builder *build) {
    return build->desc->threads <= WEFT_MAX_THREADS ||
           fail(build, WEFT_ERR_LIMIT,
                "weft_pool_create: %u threads are more than WEFT_MAX_THREADS; ask for at most %d, "
                "or for 0 to suit the machine",
                build->desc->threads, WEFT_MAX_THREADS);
}

static bool check_host(builder *build) {
    const weft_pool_desc *desc = build->desc;
    const weft_host *host = &desc->host;
    if (!host->enqueue && !host->finish && !host->context) return true;
    if (!host->enqueue || !host->finish)
        return fail(build, WEFT_ERR_INVALID,
                    "weft_pool_create: the host has no `%s`; set both of its functions",
                    host->enqueue ? "finish" : "enqueue");
    return (!desc->pin && !desc->background_threads) ||
           fail(build, WEFT_ERR_INVALID,
                "weft_pool_create: `%s` has no effect on the threads of a host; leave it out",
                desc->pin ? "pin" : "background_threads");
}

static bool check_fork_setup(builder *build) {
    const int error = wf_fork_setup_error();
    return !error || fail_in_system(build, error, "register the handlers for fork",
                                    "start the program with more free memory");
}

static bool load_topology(builder *build) {
    const int error = wf_topology_load(&build->topology);
    return !error || fail_in_system(build, error, "find the CPUs that the process may use",
                                    "check its free memory and any HWLOC_ environment variables");
}

/* Whole cache lines, since aligned_alloc takes only multiples of the alignment. */
static void *allocate(const builder *build, size_t size) {
    const size_t lines = (size + WF_CACHE_LINE - 1) / WF_CACHE_LINE;
    return build->platform->allocate(WF_CACHE_LINE, lines * WF_CACHE_LINE);
}

static bool allocate_pool(builder *build, size_t thread_count) {
    weft_pool *pool = build->pool = allocate(build, sizeof *pool);
    if (!pool) return false;
    *pool = (weft_pool){
        .threads = allocate(build, (thread_count + 1) * sizeof(wf_thread)),
        .queues = allocate(build, thread_count * WF_JOB_GROUPS * sizeof(wf_queue)),
        .steal_orders = allocate(build, thread_count * thread_count),
    };
    wf_background_queue_init(&pool->background.queue, build->platform->allocate);
    return pool->threads && pool->queues && pool->steal_orders;
}

static void init_groups(weft_pool *pool) {
    pool->uses_hints = pool->thread_count > WF_MAX_UNHINTED_QUEUES;
    for (size_t i = 0; i < WF_JOB_GROUPS; i++) {
        wf_job_group *group = &pool->groups[i];
        group->pool = pool;
        group->bit = UINT32_C(1) << i;
        group->queues = &pool->queues[i * pool->thread_count];
        atomic_init(&group->mailbox, WF_NO_JOB);
        for (unsigned index = 0; index < pool->thread_count; index++)
            wf_queue_init(&group->queues[index]);
    }
}

static unsigned first_background_worker(unsigned thread_count, unsigned wanted) {
    const unsigned count = wanted ? wanted : thread_count / 2;
    return count && count < thread_count ? thread_count - count : 1;
}

static bool make_pool(builder *build) {
    const weft_pool_desc *desc = build->desc;
    const wf_topology *topology = &build->topology;
    const unsigned quota = wf_cpu_quota(build->platform->root);
    const unsigned thread_count =
        desc->threads ? desc->threads : wf_at_most(topology->cores, quota);
    if (!allocate_pool(build, thread_count))
        return fail(build, WEFT_ERR_NO_MEMORY,
                    "weft_pool_create: no memory for %u threads; free some, or ask for fewer",
                    thread_count);
    weft_pool *pool = build->pool;
    pool->thread_count = thread_count;
    pool->cpus = wf_at_most(thread_count, wf_at_most(topology->cpus, quota));
    pool->cache_size = wf_topology_cache_size(topology);
    pool->spins = !desc->no_spin;
    pool->shake = desc->shake;
    pool->first_background_worker = first_background_worker(thread_count, desc->background_threads);
    pool->starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->platform = *build->platform;
    pool->host = desc->host;
    pool->on_error = desc->on_error;
    pool->error_context = desc->error_context;
    atomic_init(&pool->references, 1);
    init_groups(pool);
    for (unsigned index = 0; index < thread_count; index++)
        wf_topology_steal_order(topology, index, thread_count,
                                &pool->steal_orders[(size_t)index * thread_count]);
    /* One extra, for the worker that wf_ensure_worker starts in a pool of one thread. */
    for (unsigned index = 0; index <= thread_count; index++)
        pool->threads[index] = (wf_thread){.pool = pool};
    return true;
}

static bool help_open_groups(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    bool helped = false;
    /* Acquires what each group's caller set up before it opened the group. */
    for (uint32_t open = atomic_load(&pool->open); open;)
        helped |= wf_job_group_help(worker, wf_next_group(pool, &open));
    return helped;
}

static void *worker_main(void *thread) {
    const wf_thread *self = thread;
    weft_pool *pool = self->pool;
    const unsigned index = (unsigned)(self - pool->threads);
    wf_worker worker = {.pool = pool, .index = index, .shaker = wf_shaker_make(pool->shake, index)};
    /* If a job forks, the child's copy of this thread is not a worker, and ends after that job. */
    const unsigned forks = wf_pool_forks(pool);
    while (!atomic_load(&pool->stopping) && wf_pool_forks(pool) == forks)
        if (!help_open_groups(&worker) && !wf_background_help(&worker)) wf_idle_worker(&worker);
    return NULL;
}

/* The application's signal handlers must run on its own threads, so workers block all signals but
 * those that a fault sends to the thread that caused it. A new thread inherits its creator's mask,
 * so blocking them here leaves no moment in which a worker could get one. */
static int start_without_signals(const weft_pool *pool, wf_thread *thread) {
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pool->platform.start_thread(&thread->handle, NULL, worker_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void name_thread(pthread_t thread, unsigned index) {
    char name[16];
    (void)snprintf(name, sizeof name, "weft-%u", index);
    (void)pthread_setname_np(thread, name); /* The name is only for debuggers and profilers. */
}

static int start_thread(weft_pool *pool, unsigned index) {
    const int error = start_without_signals(pool, &pool->threads[index]);
    if (error) return error;
    name_thread(pool->threads[index].handle, index);
    /* Publishes the handle to whoever joins the thread, and lets wakers find the worker. */
    atomic_store(&pool->workers, index);
    return 0;
}

bool wf_ensure_worker(weft_pool *pool) {
    if (wf_is_hosted(pool) || atomic_load(&pool->workers)) return true;
    pthread_mutex_lock(&pool->starting);
    const bool started = atomic_load(&pool->workers) || start_thread(pool, 1) == 0;
    pthread_mutex_unlock(&pool->starting);
    return started;
}

static bool start_worker(builder *build, unsigned index) {
    const wf_thread *thread = &build->pool->threads[index];
    int error = start_thread(build->pool, index);
    if (error)
        return fail_in_system(build, error, "start a thread",
                              "ask for fewer, or raise the limits on threads and address space");
    if (build->desc->pin)
        error = wf_topology_pin(&build->topology, index, thread->handle);
    else
        wf_topology_unpin(&build->topology, thread->handle);
    return !error || fail_in_system(build, error, "bind a thread to its core", "leave `pin` off");
}

static bool start_workers(builder *build) {
    if (wf_is_hosted(build->pool)) return true;
    for (unsigned index = 1; index < build->pool->thread_count; index++)
        if (!start_worker(build, index)) return false;
    return true;
}

static void free_pool(weft_pool *pool) {
    wf_stop_workers(pool);
    for (unsigned index = atomic_load(&pool->workers); index; index--)
        pthread_join(pool->threads[index].handle, NULL);
    if (pool->never_freed) return;
    wf_fork_list_remove(pool);
    wf_background_queue_free(&pool->background.queue);
    free(pool->threads);
    free(pool->queues);
    free(pool->steal_orders);
    free(pool);
}

weft_pool *wf_pool_create_on(const wf_platform *platform, const weft_pool_desc *desc) {
    builder build = {.platform = platform, .desc = desc};
    const bool created = check_limit(&build) && check_host(&build) && check_fork_setup(&build) &&
                         load_topology(&build) && make_pool(&build) && start_workers(&build);
    wf_topology_free(&build.topology);
    if (created) {
        wf_fork_list_add(build.pool);
        return build.pool;
    }

    if (build.pool) free_pool(build.pool);
    deliver_error(desc->on_error, desc->error_context, build.status, build.message);
    return NULL;
}

weft_pool *weft_pool_create(const weft_pool_desc *desc) {
    static const wf_platform real = {aligned_alloc, pthread_create, ""};
    static const weft_pool_desc defaults = {0};
    return wf_pool_create_on(&real, desc ? desc : &defaults);
}

void wf_pool_retain(weft_pool *pool) {
    /* Relaxed: the caller has a reference already, so the pool cannot be freed meanwhile. */
    if (pool) atomic_fetch_add_explicit(&pool->references, 1, memory_order_relaxed);
}

void wf_pool_release(weft_pool *pool) {
    /* Release and acquire: the thread that frees the pool sees all that the other holders did. */
    if (pool && atomic_fetch_sub_explicit(&pool->references, 1, memory_order_acq_rel) == 1)
        free_pool(pool);
}

void weft_pool_destroy(weft_pool *pool) {
    if (pool && wf_background_close(pool)) wf_pool_release(pool);
}

unsigned weft_pool_threads(const weft_pool *pool) {
    return pool && !wf_pool_forks(pool) ? pool->thread_count : 1;
}

unsigned wf_pool_cpus(const weft_pool *pool) {
    return pool ? pool->cpus : 1;
}

size_t wf_pool_cache_size(const weft_pool *pool) {
    return pool ? pool->cache_size : SIZE_MAX;
}

unsigned wf_pool_full_width(const weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    return wf_pool_shake(pool) ? threads : wf_at_most(threads, wf_pool_cpus(pool));
}

bool wf_pool_is_hosted(const weft_pool *pool) {
    return pool && wf_is_hosted(pool);
}

uint64_t wf_pool_shake(const weft_pool *pool) {
    return pool ? pool->shake : 0;
}
