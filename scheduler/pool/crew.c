/*
 * Workers do not sign in to a crew, so its caller has nobody to wait for but those who hold jobs.
 * A job that has been taken and not settled keeps `pending` above 0, and so keeps the crew as it
 * is. The price is that a worker can be slow enough to take a job from a later piece of work than
 * it came for, which may not be open yet, or may be too narrow for it. It then gives the job back.
 *
 * A visitor could not do that, since its seat in the later work may be another thread's. So it
 * first takes a credit, which keeps the crew as it is, and only then decides whether it belongs.
 */
#include "scheduler/pool/crew.h"

#include "scheduler/pool/host.h"
#include "scheduler/pool/idle.h"
#include "scheduler/pool/nesting.h"

/* Always the lowest that is free, so that frame after frame finds the same lines in cache. */
static wf_crew *claim(weft_pool *pool) {
    uint32_t claimed = atomic_load_explicit(&pool->claimed, memory_order_relaxed);
    while (claimed != WF_ALL_CREWS) {
        wf_crew *crew = &pool->crews[__builtin_ctz(~claimed)];
        /* Acquire: the crew's last caller has done with it. */
        if (atomic_compare_exchange_weak_explicit(&pool->claimed, &claimed, claimed | crew->bit,
                                                  memory_order_acquire, memory_order_relaxed))
            return crew;
    }
    return NULL;
}

/* No job runs before the crew is open, so nobody else can be filling the ranges. */
static void deal_first_jobs(wf_crew *crew, const wf_work *work, unsigned width) {
    const unsigned slices = wf_at_most(work->count, width);
    uint32_t next = work->first;
    for (unsigned seat = 0; seat < slices; seat++) {
        const uint32_t end = work->first + wf_slice_start(work->count, seat + 1, slices);
        wf_queue_set_range(&crew->queues[seat], next, end);
        next = end;
    }
}

wf_crew *wf_crew_open(weft_pool *pool, const wf_work *work) {
    wf_crew *crew = claim(pool);
    if (!crew) return NULL;
    const unsigned width = work->width ? wf_at_most(work->width, pool->seats) : 1;
    crew->run = work->run;
    crew->context = work->context;
    crew->fp_mode = wf_fp_mode_get();
    crew->uses++;
    wf_nest(pool, crew);
    /* Relaxed: the ranges publish these to a thread that takes a job, and `open` to the rest. */
    atomic_store_explicit(&crew->width, width, memory_order_relaxed);
    atomic_store_explicit(&crew->reach, width, memory_order_relaxed);
    /* Release: a visitor that takes a credit sees which work it has taken it from. */
    atomic_store_explicit(&crew->pending, work->count, memory_order_release);
    deal_first_jobs(crew, work, width);
    /* This publishes the crew, and comes before the look for sleepers. See idle.c. */
    atomic_fetch_or(&pool->open, crew->bit);
    if (wf_is_hosted(pool) && work->count) wf_host_call(pool, crew, work->count - 1);
    return crew;
}

void wf_crew_close(weft_pool *pool, wf_crew *crew) {
    atomic_fetch_and(&pool->open, ~crew->bit);
    if (wf_is_hosted(pool)) wf_host_finish(pool, crew);
    wf_set_occupant(crew, 0, 0);
    /* Release: for the crew's next caller, in `claim`. */
    atomic_fetch_and_explicit(&pool->claimed, ~crew->bit, memory_order_release);
}

/* Jobs are counted before they are queued, or one could end the work by ending first. */
static void ensure_credit(wf_worker *worker, uint32_t jobs) {
    if (worker->credit >= jobs) return;
    /* Relaxed: the running job keeps the count above 0, and queuing publishes the new jobs. */
    atomic_fetch_add_explicit(&worker->crew->pending, jobs - worker->credit, memory_order_relaxed);
    worker->credit = jobs;
}

static void settle_credit(wf_worker *worker) {
    const uint64_t credit = worker->credit;
    worker->credit = 0;
    wf_shake(&worker->shaker);
    /* This releases the jobs' writes to the caller, and comes before the look at its mark. */
    if (atomic_fetch_sub(&worker->crew->pending, credit) == credit) wf_wake_caller(worker->crew);
}

/* A slice whose seat is taken goes to the ring; what does not fit there joins the next slice. */
static uint32_t deal(wf_worker *worker, uint32_t first, uint32_t count) {
    wf_crew *crew = worker->crew;
    /* Relaxed: it cannot change while this thread holds a job. */
    const unsigned width = atomic_load_explicit(&crew->width, memory_order_relaxed);
    const unsigned slices = wf_at_most(count, width);
    uint32_t next = first;
    for (unsigned seat = 0; seat < slices; seat++) {
        const uint32_t end = first + wf_slice_start(count, seat + 1, slices);
        const bool seated = count > 1 && wf_queue_offer_range(&crew->queues[seat], next, end);
        next = seated ? end : wf_queue_push(&crew->queues[worker->seat], next, end);
    }
    return next - first;
}

uint32_t wf_submit(wf_worker *worker, uint32_t first, uint32_t count) {
    ensure_credit(worker, count);
    const uint32_t accepted = deal(worker, first, count);
    worker->credit -= accepted;
    wf_wake_for(worker, accepted);
    return accepted;
}

void wf_submit_to_caller(wf_worker *worker, uint32_t job) {
    ensure_credit(worker, 1);
    worker->credit--;
    /* This publishes the job's inputs, and comes before the look at the caller's mark. */
    atomic_store(&worker->crew->mailbox, job);
    wf_shake(&worker->shaker);
    wf_wake_caller(worker->crew);
}

static uint32_t take_mail(wf_crew *crew) {
    /* Acquire: the job sees all that its submitter wrote. */
    const uint32_t job = atomic_load_explicit(&crew->mailbox, memory_order_acquire);
    /* Relaxed: the next sender must already know that this job has started. */
    if (job != WF_NO_JOB) atomic_store_explicit(&crew->mailbox, WF_NO_JOB, memory_order_relaxed);
    return job;
}

/* A seat's own ring goes first: its jobs follow from ones that have just warmed this cache. A
 * thief takes the job that the owner would have come to last. */
static uint32_t take_from(wf_queue *queue, bool as_owner) {
    uint32_t job = as_owner ? wf_queue_take_from_ring(queue) : WF_NO_JOB;
    if (job == WF_NO_JOB) job = wf_queue_take_from_range(queue, as_owner ? WF_FRONT : WF_BACK);
    if (job == WF_NO_JOB && !as_owner) job = wf_queue_take_from_ring(queue);
    return job;
}

static uint32_t take_at_random(wf_worker *worker, unsigned reach) {
    wf_shaker *shaker = &worker->shaker;
    wf_shake(shaker);
    const unsigned seat = wf_shaker_below(shaker, reach);
    worker->stole = seat != worker->seat;
    return take_from(&worker->crew->queues[seat], wf_shaker_below(shaker, 2));
}

static uint32_t take(wf_worker *worker) {
    const weft_pool *pool = worker->pool;
    wf_crew *crew = worker->crew;
    /* Relaxed: a job that an old value hides is seen by the last look before sleeping. */
    const unsigned reach = atomic_load_explicit(&crew->reach, memory_order_relaxed);
    uint32_t job = wf_shaker_on(&worker->shaker) ? take_at_random(worker, reach) : WF_NO_JOB;
    if (job != WF_NO_JOB) return job;
    if (worker->seat == 0) job = take_mail(crew);
    const uint8_t *order = &pool->steal_orders[(size_t)worker->seat * pool->seats];
    unsigned tried = 0;
    for (; job == WF_NO_JOB && tried < pool->seats; tried++)
        if (order[tried] < reach) job = take_from(&crew->queues[order[tried]], tried == 0);
    worker->stole = tried > 1;
    return job;
}

bool wf_job_was_stolen(const wf_worker *worker) {
    return worker->stole;
}

static bool is_welcome(const wf_worker *worker) {
    /* Acquire: all the first jobs have been dealt, so this thread may submit more. */
    return (atomic_load_explicit(&worker->pool->open, memory_order_acquire) & worker->crew->bit) &&
           worker->seat < atomic_load_explicit(&worker->crew->width, memory_order_relaxed);
}

/* The ring has room: this thread has run no job of this work, and now knows better than to try. */
static void give_back(wf_worker *worker, uint32_t job) {
    wf_crew *crew = worker->crew;
    unsigned reach = atomic_load(&crew->reach);
    while (reach <= worker->seat)
        if (atomic_compare_exchange_weak(&crew->reach, &reach, worker->seat + 1)) break;
    wf_queue_push(&crew->queues[worker->seat], job, job + 1);
    wf_wake_for(worker, 1);
}

static void run_until_dry(wf_worker *worker, uint32_t job) {
    const wf_crew *crew = worker->crew;
    for (; job != WF_NO_JOB; job = take(worker)) {
        wf_shake(&worker->shaker);
        crew->run(crew->context, job, worker, worker->seat);
        worker->credit++;
    }
}

bool wf_crew_help(wf_worker *worker, wf_crew *crew) {
    worker->crew = crew;
    if (!is_welcome(worker)) return false;
    const uint32_t job = take(worker);
    if (job == WF_NO_JOB) return false;
    if (!is_welcome(worker)) {
        give_back(worker, job);
        return true;
    }
    if (worker->seat != 0) {
        wf_set_occupant(crew, worker->seat, wf_self());
        wf_fp_mode_set(&crew->fp_mode);
    }
    if (worker->owes_wakes) wf_pass_on_wakes(worker);
    run_until_dry(worker, job);
    if (worker->seat != 0) wf_set_occupant(crew, worker->seat, 0);
    settle_credit(worker);
    return true;
}

/* Fails if the work has ended, for then its caller may already have left. */
static bool take_credit(wf_crew *crew) {
    uint64_t pending = atomic_load(&crew->pending);
    while (pending != 0)
        if (atomic_compare_exchange_weak(&crew->pending, &pending, pending + 1)) return true;
    return false;
}

/* The visitor holds a credit, so the crew stays as it is. */
static bool help_as_guest(wf_worker *guest, wf_crew *crew) {
    weft_pool *pool = guest->pool;
    const bool hosted = wf_is_hosted(pool);
    guest->seat = hosted ? wf_take_seat(crew) : wf_seat_in(crew, guest->home);
    if (!guest->seat) return false;
    const wf_fp_mode own_mode = wf_fp_mode_get();
    const bool helped = wf_crew_help(guest, crew);
    wf_fp_mode_set(&own_mode);
    if (hosted) {
        wf_vacate_seat(crew, guest->seat);
        /* A helper may have come meanwhile, and found no seat. */
        if (is_welcome(guest)) wf_host_call(pool, crew, wf_waiting_jobs(crew, 1));
    }
    return helped;
}

static bool visit(wf_worker *visitor, wf_crew *crew) {
    /* Without this look, idle visitors could keep the work from ending, by turns. */
    if (!wf_has_job_for_visitor(crew, visitor)) return false;
    wf_shake(&visitor->shaker);
    if (!take_credit(crew)) return false;
    wf_worker guest = *visitor;
    guest.crew = crew;
    const bool helped = wf_in_scope(crew, visitor->scope) && help_as_guest(&guest, crew);
    guest.credit = 1;
    settle_credit(&guest);
    visitor->owes_wakes = guest.owes_wakes;
    visitor->shaker = guest.shaker;
    return helped;
}

bool wf_visit_nested(wf_worker *visitor) {
    weft_pool *pool = visitor->pool;
    for (uint32_t open = atomic_load(&pool->open); open;)
        if (visit(visitor, wf_next_crew(pool, &open))) return true;
    return false;
}
