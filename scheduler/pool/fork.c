/*
 * The child of a fork has only the thread that called it. The others stopped anywhere: with a lock
 * held, or half way through a list. So before fork returns there, each pool is made a pool of one
 * thread, which opens no crew, and its background jobs are left to the parent.
 *
 * That handler is the child's only thread, so it needs no lock of a pool's, and nothing in a frame
 * has to ask which process it is in. It allocates nothing and starts no thread, since most children
 * only go on to exec.
 */
#include "scheduler/pool/fork.h"

#include "scheduler/pool/nesting.h"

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

/* The host's threads have gone too, so a call of its functions might never return. Nor can its
 * groups be finished, so it may still hold tasks that point into the pool. */
static void drop_host(weft_pool *pool) {
    pool->host = (weft_host){enqueue_nothing, finish_nothing, NULL};
    pool->never_freed = true;
}

static void drop_workers(weft_pool *pool) {
    /* A worker that forked leaves when its job returns, and nobody joins it. */
    for (unsigned seat = atomic_exchange(&pool->workers, 0); seat; seat--)
        if (pthread_equal(pool->threads[seat].handle, pthread_self())) pool->never_freed = true;
    for (size_t i = 0; i < sizeof pool->asleep / sizeof *pool->asleep; i++)
        atomic_store(&pool->asleep[i], 0);
    /* For the worker that the first background job starts. It must not come upon a parent's work.
     */
    atomic_store(&pool->open, 0);
    pool->first_background_seat = 1;
    pool->starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void adopt_pools(void) {
    for (weft_pool *pool = pools; pool; pool = pool->next) {
        atomic_fetch_add(&pool->forks, 1);
        if (wf_is_hosted(pool)) drop_host(pool);
        drop_workers(pool);
        atomic_store(&pool->background.unended,
                     wf_backlog_after_fork(&pool->background.backlog, wf_self()));
    }
    unlock_list();
}

/* At load, so that the program's own handlers, which come later, find the child's pools usable. The
 * C library forgets the handlers of a library that it unloads. */
__attribute__((constructor)) static void follow_forks(void) {
    setup_error = pthread_atfork(lock_list, unlock_list, adopt_pools);
}

int wf_fork_setup_error(void) {
    return setup_error;
}
