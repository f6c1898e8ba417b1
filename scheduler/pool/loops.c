#include "scheduler/pool/loops.h"

#include "scheduler/pool/background.h"
#include "scheduler/pool/crew.h"
#include "scheduler/pool/idle.h"
#include "scheduler/pool/report.h"

static bool help_open_crews(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    bool helped = false;
    for (uint32_t open = atomic_load(&pool->open); open;)
        helped |= wf_crew_help(worker, wf_next_crew(pool, &open));
    return helped;
}

void *wf_worker_main(void *thread) {
    const wf_thread *self = thread;
    weft_pool *pool = self->pool;
    const unsigned seat = (unsigned)(self - pool->threads);
    wf_worker worker = {.pool = pool, .seat = seat, .shaker = wf_shaker_make(pool->shake, seat)};
    /* If one of its jobs forks, the child's copy of this thread is no worker, and ends with it. */
    const unsigned forks = wf_forks(pool);
    while (!atomic_load(&pool->stopping) && wf_forks(pool) == forks)
        if (!help_open_crews(&worker) && !wf_background_help(&worker)) wf_idle_worker(&worker);
    return NULL;
}

static void report_lost_work(const weft_pool *pool) {
    wf_pool_report(pool, WEFT_ERR_OS,
                   "fork: it was called in the midst of work that other threads shared, and the "
                   "child lacks their part; fork between frames or in an .exclusive system, or "
                   "end the child with exec or _exit");
}

bool wf_pool_run(weft_pool *pool, const wf_work *work) {
    wf_crew *crew = weft_pool_threads(pool) > 1 ? wf_crew_open(pool, work) : NULL;
    if (!crew) return false;
    wf_worker caller = {
        .pool = pool,
        /* Relaxed: this thread stored it. */
        .home = atomic_load_explicit(&crew->home, memory_order_relaxed),
        .scope = crew->bit,
        .owes_wakes = true, /* Nobody has been woken for the first jobs. */
        .shaker = wf_shaker_make(pool->shake, (uint64_t)crew->uses << 32 | crew->bit << 8),
    };
    /* Acquire: the caller sees what every job wrote. */
    while (atomic_load_explicit(&crew->pending, memory_order_acquire) != 0) {
        if (wf_crew_help(&caller, crew) || wf_visit_nested(&caller)) continue;
        if (wf_forks(pool)) { /* One of the jobs forked, and nobody is left to wait for. */
            report_lost_work(pool);
            break;
        }
        wf_idle_caller(&caller);
    }
    wf_crew_close(pool, crew);
    return true;
}
