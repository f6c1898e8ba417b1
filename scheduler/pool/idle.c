/*
 * A sleeper reads its bell's ticket, marks itself asleep, looks for jobs once more, and only then
 * waits. A waker queues its jobs, and then looks for marks. Both pairs of steps are sequentially
 * consistent, so the sleeper sees the job or the waker sees the mark. The waker that clears a
 * mark rings the bell, which is then past the ticket, however late the sleeper comes to wait.
 *
 * A waker rings for few threads, however many jobs it has, and a woken thread may take some other
 * job than it was woken for. So a thread that has been marked asleep owes wakes: when it next takes
 * a job, and before it runs it, it wakes others for the jobs that still wait, in any crew.
 *
 * A caller can also run the jobs of the crews that are nested in its own. So it looks for those
 * too, and whoever queues one looks for the marks of the enclosing crews' callers. The queue of
 * background jobs is treated like one more crew, which has the last seats and no caller.
 *
 * tests/scheduler/pool/sleep.pml is a model of this, and must change with it.
 */
#include "scheduler/pool/idle.h"

#include "core/base/clock.h"
#include "scheduler/pool/host.h"
#include "scheduler/pool/nesting.h"

enum {
    /* Bridges the serial stretches of a frame, after which a wake-up would take about as long. */
    SPIN_NS = 100000,
    LOOKS_PER_CLOCK = 8,
    FAN_OUT = 2, /* The most futex calls that one thread pays for before it gets on with its job. */
};

typedef bool reason_fn(const wf_worker *worker);

uint64_t wf_waiting_jobs(const wf_crew *crew, uint64_t enough) {
    const unsigned reach = atomic_load(&crew->reach);
    uint64_t jobs = 0;
    for (unsigned seat = 0; seat < reach && jobs < enough; seat++)
        jobs += wf_queue_length(&crew->queues[seat]);
    return jobs;
}

static bool worker_is_needed(const wf_worker *worker) {
    weft_pool *pool = worker->pool;
    for (uint32_t open = atomic_load(&pool->open); open;) {
        const wf_crew *crew = wf_next_crew(pool, &open);
        if (worker->seat < atomic_load(&crew->width) && wf_waiting_jobs(crew, 1)) return true;
    }
    return wf_has_background_job_for(pool, worker->seat) || atomic_load(&pool->stopping);
}

static bool has_seat_for(const wf_crew *crew, unsigned home) {
    if (wf_is_hosted(crew->pool)) return wf_vacant_seat(crew);
    return wf_seat_in(crew, home) < atomic_load(&crew->width);
}

bool wf_has_job_for_visitor(const wf_crew *crew, const wf_worker *visitor) {
    return wf_in_scope(crew, visitor->scope) && has_seat_for(crew, visitor->home) &&
           wf_waiting_jobs(crew, 1);
}

static bool visitor_is_needed(const wf_worker *visitor) {
    weft_pool *pool = visitor->pool;
    for (uint32_t open = atomic_load(&pool->open); open;)
        if (wf_has_job_for_visitor(wf_next_crew(pool, &open), visitor)) return true;
    return false;
}

static bool caller_is_needed(const wf_worker *caller) {
    const wf_crew *crew = caller->crew;
    return atomic_load(&crew->pending) == 0 || atomic_load(&crew->mailbox) != WF_NO_JOB ||
           wf_waiting_jobs(crew, 1) || visitor_is_needed(caller);
}

static bool helper_is_needed(const wf_worker *helper) {
    const wf_crew *crew = helper->crew;
    return atomic_load(&crew->pending) == 0 || wf_waiting_jobs(crew, 1) ||
           visitor_is_needed(helper);
}

/* With more `rivals` than CPUs, a spinner would keep a thread that holds a job from running. */
static bool spin_until(reason_fn *is_needed, wf_worker *worker, unsigned rivals) {
    if (!worker->pool->spins || rivals > worker->pool->cpus) return false;
    if (wf_shaker_on(&worker->shaker) && wf_shaker_below(&worker->shaker, 4) == 0) return false;
    const uint64_t end = wf_now_ns() + SPIN_NS;
    do {
        for (unsigned look = 0; look < LOOKS_PER_CLOCK; look++) {
            if (is_needed(worker)) return true;
            ck_pr_stall();
        }
    } while (wf_now_ns() < end);
    return false;
}

static void wait_unless(reason_fn *is_needed, wf_worker *worker, wf_bell *bell, uint32_t ticket) {
    wf_shake(&worker->shaker);
    if (!is_needed(worker)) {
        wf_shake(&worker->shaker);
        wf_bell_wait(bell, ticket);
    }
    worker->owes_wakes = true;
}

static uint64_t seat_bit(unsigned seat) {
    return UINT64_C(1) << seat % WF_SEATS_PER_WORD;
}

static bool clear_mark(weft_pool *pool, unsigned seat) {
    const uint64_t bit = seat_bit(seat);
    return atomic_fetch_and(&pool->asleep[seat / WF_SEATS_PER_WORD], ~bit) & bit;
}

void wf_idle_worker(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    const unsigned seat = worker->seat;
    if (spin_until(worker_is_needed, worker, seat + 1)) return;
    wf_bell *bell = &pool->threads[seat].bell;
    const uint32_t ticket = wf_bell_ticket(bell);
    atomic_fetch_or(&pool->asleep[seat / WF_SEATS_PER_WORD], seat_bit(seat));
    wait_unless(worker_is_needed, worker, bell, ticket);
    clear_mark(pool, seat);
}

void wf_idle_caller(wf_worker *caller) {
    wf_crew *crew = caller->crew;
    if (spin_until(caller_is_needed, caller, atomic_load(&crew->width))) return;
    const uint32_t ticket = wf_bell_ticket(&crew->caller_bell);
    atomic_store(&crew->caller_asleep, true);
    wait_unless(caller_is_needed, caller, &crew->caller_bell, ticket);
    atomic_store(&crew->caller_asleep, false);
}

bool wf_idle_helper(wf_worker *helper) {
    return spin_until(helper_is_needed, helper, helper->seat + 1);
}

bool wf_wake_caller(wf_crew *crew) {
    if (!atomic_load(&crew->caller_asleep) || !atomic_exchange(&crew->caller_asleep, false))
        return false;
    wf_bell_ring(&crew->caller_bell);
    return true;
}

/* The lowest seat within the crew's width whose worker is marked asleep, or 0. */
static unsigned first_sleeper(const weft_pool *pool, const wf_crew *crew) {
    const unsigned width = atomic_load(&crew->width);
    for (unsigned base = 0; base < width; base += WF_SEATS_PER_WORD) {
        const uint64_t marks = atomic_load(&pool->asleep[base / WF_SEATS_PER_WORD]);
        if (!marks) continue;
        const unsigned seat = base + (unsigned)__builtin_ctzll(marks);
        return seat < width ? seat : 0;
    }
    return 0;
}

static bool wake_worker(wf_worker *waker, const wf_crew *crew) {
    weft_pool *pool = waker->pool;
    for (unsigned seat = first_sleeper(pool, crew); seat; seat = first_sleeper(pool, crew)) {
        if (!clear_mark(pool, seat)) continue;
        wf_shake(&waker->shaker);
        wf_bell_ring(&pool->threads[seat].bell);
        return true;
    }
    return false;
}

static bool wake_enclosing_caller(weft_pool *pool, const wf_crew *crew) {
    for (uint32_t enclosing = wf_enclosing_crews(crew); enclosing;) {
        wf_crew *outer = wf_next_crew(pool, &enclosing);
        if (has_seat_for(crew, atomic_load(&outer->home)) && wf_wake_caller(outer)) return true;
    }
    return false;
}

/* Callers go first, since they have to wake before the work can end in any case. */
static void wake_some(wf_worker *waker, wf_crew *crew, uint64_t jobs) {
    for (unsigned woken = 0; woken < jobs && woken < FAN_OUT; woken++)
        if (!wf_wake_caller(crew) && !wake_enclosing_caller(waker->pool, crew) &&
            !wake_worker(waker, crew))
            return;
}

void wf_wake_for(wf_worker *waker, uint64_t jobs) {
    wf_shake(&waker->shaker);
    wake_some(waker, waker->crew, jobs);
    if (wf_is_hosted(waker->pool)) wf_host_call(waker->pool, waker->crew, jobs);
}

/* From the last seat down, since narrow work needs the first ones. */
void wf_wake_for_background(weft_pool *pool) {
    for (unsigned seat = atomic_load(&pool->workers); seat >= pool->first_background_seat; seat--) {
        const bool marked = atomic_load(&pool->asleep[seat / WF_SEATS_PER_WORD]) & seat_bit(seat);
        if (!marked || !clear_mark(pool, seat)) continue;
        wf_bell_ring(&pool->threads[seat].bell);
        return;
    }
}

void wf_pass_on_wakes(wf_worker *waker) {
    weft_pool *pool = waker->pool;
    waker->owes_wakes = false;
    for (uint32_t open = atomic_load(&pool->open); open;) {
        wf_crew *crew = wf_next_crew(pool, &open);
        /* Counting jobs would pull the queues' cache lines away from the threads at work. */
        if (atomic_load(&crew->caller_asleep) || wf_enclosing_crews(crew) ||
            first_sleeper(pool, crew))
            wake_some(waker, crew, wf_waiting_jobs(crew, FAN_OUT));
    }
    if (wf_has_background_job_for(pool, waker->seat)) wf_wake_for_background(pool);
}

void wf_stop_workers(weft_pool *pool) {
    atomic_store(&pool->stopping, true);
    for (unsigned seat = atomic_load(&pool->workers); seat; seat--)
        wf_bell_ring(&pool->threads[seat].bell);
}
