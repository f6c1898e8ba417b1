#include "adapters/plain/spin_pool.h"

#include "workloads/workloads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { SPINS_PER_YIELD = 1 << 16 };

typedef struct share {
    _Alignas(64) atomic_size_t next_block;
    size_t first_block, end_block;
} share;

static struct {
    unsigned threads;
    size_t rows, block_rows;
    spin_pool_block_fn *work;
    share *shares;
    _Alignas(64) atomic_uint started; /* Runs so far. */
    atomic_bool parked;
    /* Threads other than the caller that are still in this run. */
    _Alignas(64) atomic_uint working;
} pool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unparked = PTHREAD_COND_INITIALIZER;

/*
 * Yields rarely, since a thread that has just woken may share a processor with the one it awaits.
 */
static void spin(unsigned *spins) {
    if (++*spins % SPINS_PER_YIELD == 0) sched_yield();
}

static void drain(share *from) {
    while (atomic_load(&from->next_block) < from->end_block) {
        const size_t block = atomic_fetch_add(&from->next_block, 1);
        if (block >= from->end_block) return;
        const size_t first = block * pool.block_rows;
        const size_t left = pool.rows - first;
        pool.work(first, left < pool.block_rows ? left : pool.block_rows);
    }
}

static void work_from(size_t own) {
    for (size_t i = 0; i < pool.threads; i++)
        drain(&pool.shares[(own + i) % pool.threads]);
}

static void sleep_while_parked(void) {
    pthread_mutex_lock(&lock);
    while (atomic_load(&pool.parked))
        pthread_cond_wait(&unparked, &lock);
    pthread_mutex_unlock(&lock);
}

static void *worker_main(void *own) {
    for (unsigned finished = 0;; finished++) {
        for (unsigned spins = 0; atomic_load(&pool.started) == finished; spin(&spins)) {
            if (atomic_load(&pool.parked)) sleep_while_parked();
        }
        work_from((size_t)((share *)own - pool.shares));
        atomic_fetch_sub(&pool.working, 1);
    }
    return NULL;
}

void spin_pool_start(unsigned threads, size_t rows, size_t block_rows, spin_pool_block_fn *work) {
    pool.threads = threads;
    pool.rows = rows;
    pool.block_rows = block_rows;
    pool.work = work;
    pool.shares = bench_array(threads, sizeof(share));
    spin_pool_park();
    const size_t blocks = (rows + block_rows - 1) / block_rows;
    for (size_t i = 0; i < threads; i++) {
        pool.shares[i].first_block = blocks * i / threads;
        pool.shares[i].end_block = blocks * (i + 1) / threads;
        pthread_t thread;
        if (i > 0 && pthread_create(&thread, NULL, worker_main, &pool.shares[i]))
            bench_fail("cannot start a thread");
    }
}

static void unpark(void) {
    pthread_mutex_lock(&lock);
    atomic_store(&pool.parked, false);
    pthread_cond_broadcast(&unparked);
    pthread_mutex_unlock(&lock);
}

void spin_pool_run(void) {
    if (atomic_load(&pool.parked)) unpark();
    /* Relaxed: the increment of `started` publishes these stores. */
    for (size_t i = 0; i < pool.threads; i++) {
        atomic_store_explicit(&pool.shares[i].next_block, pool.shares[i].first_block,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&pool.working, pool.threads - 1, memory_order_relaxed);
    atomic_fetch_add(&pool.started, 1);
    work_from(0);
    for (unsigned spins = 0; atomic_load(&pool.working) != 0;)
        spin(&spins);
}

void spin_pool_park(void) {
    atomic_store(&pool.parked, true);
}
