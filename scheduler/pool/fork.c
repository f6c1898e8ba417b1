/*
 * What becomes of a pool in the child of a fork.
 *
 * The child has only the thread that called fork. The others may have stopped anywhere: with a lock
 * held, or half way through a list. So before fork returns in the child, a handler makes each pool
 * a pool of one thread, which opens no job group, and leaves its background jobs to the parent.
 *
 * The lock on the list of pools is held across the fork, so the list is intact. The handler runs on
 * the child's only thread, so it needs no lock of a pool's, its atomic operations order nothing,
 * and no frame has to ask which process it is in. It allocates nothing and starts no thread, since
 * most children only go on to exec.
 */
#include "scheduler/pool/pool.h"

#include <pthread.h>

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static weft_pool *pools;
static int setup_error;

static void lock_list(void) {
    pthread_mutex_lock(&list_lock);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&list_lock);
}

void wf_fork_list_add(weft_pool *pool) {
    lock_list();
    pool->next = pools;
    pools = pool;
    unlock_list();
}

void wf_fork_list_remove(const weft_pool *pool) {
    lock_list();
    weft_pool **link = &pools;
    while (*link && *link != pool)
        link = &(*link)->next;
    if (*link) *link = pool->next;
    unlock_list();
}

static void enqueue_nothing(unsigned group, weft_host_task_fn *task, void *data, void *context) {
    (void)group, (void)task, (void)data, (void)context;
}

static void finish_nothing(unsigned group, void *context) {
    (void)group, (void)context;
}

/* The host's threads are gone too, so a call of its functions might never return. Its groups cannot
 * be finished either, so it may still hold tasks that point into the pool. */
static void drop_host(weft_pool *pool) {
    pool->host = (weft_host){enqueue_nothing, finish_nothing, NULL};
    pool->never_freed = true;
}

static void drop_workers(weft_pool *pool) {
    /* A worker that forked still reads the pool when its job returns, and nobody joins it. */
    for (unsigned index = atomic_exchange(&pool->workers, 0); index; index--)
        if (pthread_equal(pool->threads[index].handle, pthread_self())) pool->never_freed = true;
    for (size_t i = 0; i < sizeof pool->asleep / sizeof *pool->asleep; i++)
        atomic_store(&pool->asleep[i], 0);
    /* The worker that the first background job starts must not find the parent's work. */
    atomic_store(&pool->open, 0);
    pool->first_background_worker = 1;
    pool->starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void reset_pools_in_child(void) {
    for (weft_pool *pool = pools; pool; pool = pool->next) {
        atomic_fetch_add(&pool->forks, 1);
        if (wf_is_hosted(pool)) drop_host(pool);
        drop_workers(pool);
        atomic_store(&pool->background.unfinished,
                     wf_background_queue_after_fork(&pool->background.queue, wf_this_thread()));
    }
    unlock_list();
}

/* Runs at load time, so that the program's own handlers run later and find the child's pools
 * usable. The C library drops the handlers of a library that it unloads. */
__attribute__((constructor)) static void register_fork_handlers(void) {
    setup_error = pthread_atfork(lock_list, unlock_list, reset_pools_in_child);
}

int wf_fork_setup_error(void) {
    return setup_error;
}
