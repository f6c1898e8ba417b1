/*
 * A helper is a task of the host's that works for one crew. It never sleeps: when jobs run out it
 * spins for a moment and returns, and whoever queues more asks for another. The caller can run
 * every job itself, so the work ends whenever, and wherever, the host runs the helpers.
 *
 * A helper that leaves gives up its seat and its place in `helpers`, and then looks once more. A
 * thread that queues a job looks at `helpers` afterwards. All of that is sequentially consistent,
 * so the helper sees the job, or the other thread sees the room for a new helper.
 */
#include "scheduler/pool/host.h"

#include "scheduler/pool/crew.h"
#include "scheduler/pool/idle.h"
#include "scheduler/pool/nesting.h"

_Static_assert(WF_CREWS == WEFT_HOST_BACKGROUND_GROUP, "each crew is one of the host's groups");

unsigned wf_vacant_seat(const wf_crew *crew) {
    const unsigned width = atomic_load(&crew->width);
    for (unsigned seat = 1; seat < width; seat++)
        if (!atomic_load(&crew->queues[seat].taken)) return seat;
    return 0;
}

/* `taken` hands the seat's ring, and all that jobs keep by seat, from one thread to the next. */
unsigned wf_take_seat(wf_crew *crew) {
    unsigned seat = wf_vacant_seat(crew);
    while (seat && atomic_exchange(&crew->queues[seat].taken, true))
        seat = wf_vacant_seat(crew);
    return seat;
}

void wf_vacate_seat(wf_crew *crew, unsigned seat) {
    atomic_store(&crew->queues[seat].taken, false);
}

static bool enlist(wf_crew *crew) {
    const unsigned most = atomic_load(&crew->width) - 1;
    unsigned helpers = atomic_load(&crew->helpers);
    while (helpers < most)
        if (atomic_compare_exchange_weak(&crew->helpers, &helpers, helpers + 1)) return true;
    return false;
}

static void work_from_a_vacant_seat(wf_crew *crew) {
    weft_pool *pool = crew->pool;
    const unsigned seat = wf_take_seat(crew);
    if (!seat) return;
    wf_worker helper = {
        .pool = pool,
        .seat = seat,
        .scope = crew->bit,
        .shaker = wf_shaker_make(pool->shake, (uint64_t)crew->uses << 32 | crew->bit << 8 | seat),
    };
    const wf_fp_mode own_mode = wf_fp_mode_get();
    while (atomic_load(&crew->pending) != 0)
        if (!wf_crew_help(&helper, crew) && !wf_visit_nested(&helper) && !wf_idle_helper(&helper))
            break;
    wf_fp_mode_set(&own_mode);
    wf_shake(&helper.shaker);
    wf_vacate_seat(crew, seat);
}

/* A host may run a task inside `enqueue`, or on a thread that waits in `finish`. If that thread has
 * a seat already, the helper's jobs would run in the middle of another job, so it does nothing. */
static void help(void *data) {
    wf_crew *crew = data;
    const bool welcome = !wf_has_seat(crew->pool);
    do {
        if (welcome) work_from_a_vacant_seat(crew);
        atomic_fetch_sub(&crew->helpers, 1);
    } while (welcome && wf_waiting_jobs(crew, 1) && wf_vacant_seat(crew) && enlist(crew));
}

static unsigned group_of(const weft_pool *pool, const wf_crew *crew) {
    return (unsigned)(crew - pool->crews);
}

void wf_host_call(weft_pool *pool, wf_crew *crew, uint64_t jobs) {
    /* Helpers that leave at once make room for more, so the width must bound the loop too. */
    const unsigned most = atomic_load(&crew->width) - 1;
    for (unsigned called = 0; called < jobs && called < most && enlist(crew); called++)
        pool->host.enqueue(group_of(pool, crew), help, crew, pool->host.context);
}

void wf_host_finish(weft_pool *pool, const wf_crew *crew) {
    pool->host.finish(group_of(pool, crew), pool->host.context);
}
