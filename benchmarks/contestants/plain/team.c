#include "contestants/plain/team.h"

#include "workloads/support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { SPINS_TO_A_YIELD = 1 << 16 };

typedef struct share {
    _Alignas(64) atomic_size_t next_block;
    size_t first_block, end_block;
} share;

static struct {
    unsigned threads;
    size_t rows, block_rows;
    team_block_fn *work;
    share *shares;
    _Alignas(64) atomic_uint started; /* Runs so far. */
    atomic_bool parked;
    _Alignas(64) atomic_uint working; /* Threads, the caller aside, that are still in this run. */
} team;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unparked = PTHREAD_COND_INITIALIZER;

/* A rare yield, since a thread that has just woken may share a processor with the one it awaits. */
static void spin(unsigned *spins) {
    if (++*spins % SPINS_TO_A_YIELD == 0) sched_yield();
}

static void drain(share *from) {
    while (atomic_load(&from->next_block) < from->end_block) {
        const size_t block = atomic_fetch_add(&from->next_block, 1);
        if (block >= from->end_block) return;
        const size_t first = block * team.block_rows;
        const size_t left = team.rows - first;
        team.work(first, left < team.block_rows ? left : team.block_rows);
    }
}

static void work_from(size_t own) {
    for (size_t i = 0; i < team.threads; i++)
        drain(&team.shares[(own + i) % team.threads]);
}

static void sleep_while_parked(void) {
    pthread_mutex_lock(&lock);
    while (atomic_load(&team.parked))
        pthread_cond_wait(&unparked, &lock);
    pthread_mutex_unlock(&lock);
}

static void *member(void *own) {
    for (unsigned finished = 0;; finished++) {
        for (unsigned spins = 0; atomic_load(&team.started) == finished; spin(&spins)) {
            if (atomic_load(&team.parked)) sleep_while_parked();
        }
        work_from((size_t)((share *)own - team.shares));
        atomic_fetch_sub(&team.working, 1);
    }
    return NULL;
}

void team_start(unsigned threads, size_t rows, size_t block_rows, team_block_fn *work) {
    team.threads = threads;
    team.rows = rows;
    team.block_rows = block_rows;
    team.work = work;
    team.shares = bench_array(threads, sizeof(share));
    team_park();
    const size_t blocks = (rows + block_rows - 1) / block_rows;
    for (size_t i = 0; i < threads; i++) {
        team.shares[i].first_block = blocks * i / threads;
        team.shares[i].end_block = blocks * (i + 1) / threads;
        pthread_t thread;
        if (i > 0 && pthread_create(&thread, NULL, member, &team.shares[i]))
            bench_fail("cannot start a thread");
    }
}

static void unpark(void) {
    pthread_mutex_lock(&lock);
    atomic_store(&team.parked, false);
    pthread_cond_broadcast(&unparked);
    pthread_mutex_unlock(&lock);
}

void team_run(void) {
    if (atomic_load(&team.parked)) unpark();
    /* Relaxed: the increment of `started` publishes these stores. */
    for (size_t i = 0; i < team.threads; i++) {
        atomic_store_explicit(&team.shares[i].next_block, team.shares[i].first_block,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&team.working, team.threads - 1, memory_order_relaxed);
    atomic_fetch_add(&team.started, 1);
    work_from(0);
    for (unsigned spins = 0; atomic_load(&team.working) != 0;)
        spin(&spins);
}

void team_park(void) {
    atomic_store(&team.parked, true);
}
