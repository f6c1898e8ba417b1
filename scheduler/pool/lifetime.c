#include "scheduler/pool/lifetime.h"

#include "scheduler/pool/background.h"
#include "scheduler/pool/fork.h"
#include "scheduler/pool/idle.h"
#include "scheduler/pool/loops.h"
#include "scheduler/pool/quota.h"
#include "scheduler/pool/report.h"
#include "scheduler/pool/topology.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A pool in the making. A failure is kept until all has been undone, and reported then. */
typedef struct builder {
    const wf_platform *platform;
    const weft_pool_desc *desc;
    wf_topology topology;
    weft_pool *pool;
    weft_status status;
    char message[WF_POOL_MESSAGE_SIZE];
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

static bool fail_in_system(builder *build, int error, const char *action, const char *mend) {
    char text[64];
    return fail(build, error == ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_OS,
                "weft_pool_create: cannot %s (%s); %s", action,
                strerror_r(error, text, sizeof text), mend);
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

static bool allocate_pool(builder *build, size_t seats) {
    weft_pool *pool = build->pool = allocate(build, sizeof *pool);
    if (!pool) return false;
    *pool = (weft_pool){
        .threads = allocate(build, (seats + 1) * sizeof(wf_thread)),
        .queues = allocate(build, seats * WF_CREWS * sizeof(wf_queue)),
        .steal_orders = allocate(build, seats * seats),
    };
    wf_backlog_init(&pool->background.backlog, build->platform->allocate);
    return pool->threads && pool->queues && pool->steal_orders;
}

static void init_crews(weft_pool *pool) {
    for (size_t i = 0; i < WF_CREWS; i++) {
        wf_crew *crew = &pool->crews[i];
        crew->pool = pool;
        crew->bit = UINT32_C(1) << i;
        crew->queues = &pool->queues[i * pool->seats];
        atomic_init(&crew->mailbox, WF_NO_JOB);
        for (unsigned seat = 0; seat < pool->seats; seat++)
            wf_queue_init(&crew->queues[seat]);
    }
}

static unsigned first_background_seat(unsigned seats, unsigned wanted) {
    const unsigned count = wanted ? wanted : seats / 2;
    return count && count < seats ? seats - count : 1;
}

static bool make_pool(builder *build) {
    const weft_pool_desc *desc = build->desc;
    const wf_topology *topology = &build->topology;
    const unsigned quota = wf_cpu_quota(build->platform->root);
    const unsigned seats = desc->threads ? desc->threads : wf_at_most(topology->cores, quota);
    if (!allocate_pool(build, seats))
        return fail(build, WEFT_ERR_NO_MEMORY,
                    "weft_pool_create: no memory for %u threads; free some, or ask for fewer",
                    seats);
    weft_pool *pool = build->pool;
    pool->seats = seats;
    pool->cpus = wf_at_most(seats, wf_at_most(topology->cpus, quota));
    pool->cache_size = wf_topology_cache_size(topology);
    pool->spins = !desc->no_spin;
    pool->shake = desc->shake;
    pool->first_background_seat = first_background_seat(seats, desc->background_threads);
    pool->starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->platform = *build->platform;
    pool->host = desc->host;
    pool->on_error = desc->on_error;
    pool->error_context = desc->error_context;
    atomic_init(&pool->holds, 1);
    init_crews(pool);
    for (unsigned seat = 0; seat < seats; seat++)
        wf_topology_steal_order(topology, seat, seats, &pool->steal_orders[(size_t)seat * seats]);
    /* One more than the seats, for wf_ensure_worker. */
    for (unsigned seat = 0; seat <= seats; seat++)
        pool->threads[seat] = (wf_thread){.pool = pool};
    return true;
}

/* The host's handlers are to run on the host's threads. A fault must still reach the thread that
 * caused it. A new thread inherits its creator's mask, so it is never open to the others. */
static int start_without_signals(const weft_pool *pool, wf_thread *thread) {
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pool->platform.start_thread(&thread->handle, NULL, wf_worker_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void name_thread(pthread_t thread, unsigned seat) {
    char name[16];
    (void)snprintf(name, sizeof name, "weft-%u", seat);
    (void)pthread_setname_np(thread, name); /* Only debuggers and profilers miss it. */
}

static int start_thread(weft_pool *pool, unsigned seat) {
    const int error = start_without_signals(pool, &pool->threads[seat]);
    if (error) return error;
    name_thread(pool->threads[seat].handle, seat);
    atomic_store(&pool->workers, seat);
    return 0;
}

bool wf_ensure_worker(weft_pool *pool) {
    if (wf_is_hosted(pool) || atomic_load(&pool->workers)) return true;
    pthread_mutex_lock(&pool->starting);
    const bool started = atomic_load(&pool->workers) || start_thread(pool, 1) == 0;
    pthread_mutex_unlock(&pool->starting);
    return started;
}

static bool start_worker(builder *build, unsigned seat) {
    const wf_thread *thread = &build->pool->threads[seat];
    int error = start_thread(build->pool, seat);
    if (error)
        return fail_in_system(build, error, "start a thread",
                              "ask for fewer, or raise the limits on threads and address space");
    if (build->desc->pin)
        error = wf_topology_pin(&build->topology, seat, thread->handle);
    else
        wf_topology_unpin(&build->topology, thread->handle);
    return !error || fail_in_system(build, error, "bind a thread to its core", "leave `pin` off");
}

static bool start_workers(builder *build) {
    if (wf_is_hosted(build->pool)) return true;
    for (unsigned seat = 1; seat < build->pool->seats; seat++)
        if (!start_worker(build, seat)) return false;
    return true;
}

static void end_pool(weft_pool *pool) {
    wf_stop_workers(pool);
    for (unsigned seat = atomic_load(&pool->workers); seat; seat--)
        pthread_join(pool->threads[seat].handle, NULL);
    if (pool->never_freed) return;
    wf_fork_list_remove(pool);
    wf_backlog_free(&pool->background.backlog);
    free(pool->threads);
    free(pool->queues);
    free(pool->steal_orders);
    free(pool);
}

weft_pool *wf_pool_create_on(const wf_platform *platform, const weft_pool_desc *desc) {
    builder build = {.platform = platform, .desc = desc};
    const bool made = check_limit(&build) && check_host(&build) && check_fork_setup(&build) &&
                      load_topology(&build) && make_pool(&build) && start_workers(&build);
    wf_topology_free(&build.topology);
    if (made) {
        wf_fork_list_add(build.pool);
        return build.pool;
    }

    if (build.pool) end_pool(build.pool);
    wf_pool_deliver(desc->on_error, desc->error_context, build.status, build.message);
    return NULL;
}

weft_pool *weft_pool_create(const weft_pool_desc *desc) {
    static const wf_platform real = {aligned_alloc, pthread_create, ""};
    static const weft_pool_desc defaults = {0};
    return wf_pool_create_on(&real, desc ? desc : &defaults);
}

void wf_pool_retain(weft_pool *pool) {
    /* Relaxed: the caller has a hold already, so the pool cannot end meanwhile. */
    if (pool) atomic_fetch_add_explicit(&pool->holds, 1, memory_order_relaxed);
}

void wf_pool_release(weft_pool *pool) {
    /* Whoever lets go last must see all that the other holders did. */
    if (pool && atomic_fetch_sub_explicit(&pool->holds, 1, memory_order_acq_rel) == 1)
        end_pool(pool);
}

void weft_pool_destroy(weft_pool *pool) {
    if (pool && wf_background_close(pool)) wf_pool_release(pool);
}

unsigned weft_pool_threads(const weft_pool *pool) {
    return pool && !wf_forks(pool) ? pool->seats : 1;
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
