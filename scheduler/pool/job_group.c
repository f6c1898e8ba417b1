/*
 * A job group: one call of wf_pool_run, from the claim of a group to its release.
 *
 * Termination. `pending` counts a job from before it is queued until the thread that ran it settles
 * its credit, so it reaches 0 only when every job has ended. The caller then closes the group, and
 * waits for no worker to leave: workers do not register with a group.
 *
 * Reuse. A job that has been taken and not settled keeps `pending` above 0, and so keeps the group
 * from being reused. A slow worker may however take a job from later work than it checked for,
 * which may not be open yet, or may be too narrow for it. So it checks again once it holds the job,
 * and gives the job back if it may not run it.
 *
 * Nesting. Work that a job starts is part of that job's work. A thread's root index is its worker
 * index in the outermost group. A nested group's caller needs index 0, so there it swaps indices
 * with the root's caller, and all other threads keep theirs. On a host's job system root indices
 * are unused, and a thread claims any free index.
 *
 * A caller with no job in its own group helps the groups that are nested in it, and no others. It
 * could not give a job back, since its index in later work may be another thread's. So it first
 * takes a credit, which keeps the group from being reused, and only then checks that the group is
 * nested.
 */
#include "scheduler/pool/pool.h"

/* Relaxed: a thread only ever searches for its own id. */
static void set_thread(wf_job_group *group, unsigned index, uintptr_t thread) {
    atomic_store_explicit(&group->queues[index].thread, thread, memory_order_relaxed);
}

/* A group that this thread is working in, and its worker index there. */
typedef struct membership {
    wf_job_group *group;
    unsigned index;
} membership;

static int depth_of(const wf_job_group *group) {
    return __builtin_popcount(wf_enclosing_groups(group));
}

/* Finds the most deeply nested of `groups` that this thread is working in. Those groups cannot
 * change meanwhile, though others may. They form a chain, since a thread that is working in one
 * group joins another only if that is nested in it. */
static membership innermost_membership(weft_pool *pool, uint32_t groups) {
    /* Relaxed, here and for `groups`: only the groups that this thread is working in count, and it
     * saw those opened before it joined them. */
    const uintptr_t self = wf_this_thread();
    membership found = {0};
    while (groups) {
        wf_job_group *group = wf_next_group(pool, &groups);
        if (found.group && depth_of(group) <= depth_of(found.group)) continue;
        const unsigned width = atomic_load_explicit(&group->width, memory_order_relaxed);
        for (unsigned index = 0; index < width; index++)
            if (atomic_load_explicit(&group->queues[index].thread, memory_order_relaxed) == self) {
                found = (membership){group, index};
                break;
            }
    }
    return found;
}

/* Relaxed, as above. Not `open`: a caller is still in its group while it waits for the host. */
bool wf_in_any_job_group(weft_pool *pool) {
    return innermost_membership(pool, atomic_load_explicit(&pool->claimed, memory_order_relaxed))
        .group;
}

/* Makes a group that this thread is about to open part of the work that it is doing, if any. */
static void nest(weft_pool *pool, wf_job_group *group) {
    const membership innermost =
        innermost_membership(pool, atomic_load_explicit(&pool->open, memory_order_relaxed));
    const wf_job_group *parent = innermost.group;
    const uint32_t enclosing = parent ? wf_enclosing_groups(parent) | parent->bit : 0;
    /* Relaxed: `open` and `pending` publish these. */
    atomic_store_explicit(&group->enclosing, enclosing, memory_order_relaxed);
    atomic_store_explicit(&group->caller_root_index,
                          parent ? wf_index_in(parent, innermost.index) : 0, memory_order_relaxed);
    set_thread(group, 0, wf_this_thread());
}

/* Claims the lowest free group, so that each frame finds the same lines in the cache. */
static wf_job_group *claim(weft_pool *pool) {
    uint32_t claimed = atomic_load_explicit(&pool->claimed, memory_order_relaxed);
    while (claimed != WF_ALL_JOB_GROUPS) {
        wf_job_group *group = &pool->groups[__builtin_ctz(~claimed)];
        /* Acquire: pairs with the release in close_group, after the last caller's use. */
        if (atomic_compare_exchange_weak_explicit(&pool->claimed, &claimed, claimed | group->bit,
                                                  memory_order_acquire, memory_order_relaxed))
            return group;
    }
    return NULL;
}

/* No job runs before the group is open, so no other thread can be filling the ranges. */
static void distribute_first_jobs(wf_job_group *group, const wf_work *work, unsigned width) {
    const unsigned slices = wf_at_most(work->count, width);
    uint32_t next = work->first;
    for (unsigned index = 0; index < slices; index++) {
        const uint32_t end = work->first + wf_slice_start(work->count, index + 1, slices);
        wf_queue_set_range(&group->queues[index], next, end);
        next = end;
    }
    if (group->pool->uses_hints) wf_hints_set_first(&group->hints, slices);
}

wf_job_group *wf_job_group_open(weft_pool *pool, const wf_work *work) {
    wf_job_group *group = claim(pool);
    if (!group) return NULL;
    const unsigned width = work->width ? wf_at_most(work->width, pool->thread_count) : 1;
    group->run = work->run;
    group->context = work->context;
    group->fp_mode = wf_fp_mode_get();
    group->times_opened++;
    nest(pool, group);
    /* Relaxed: the ranges publish these to a thread that takes a job, and `open` to the rest. */
    atomic_store_explicit(&group->width, width, memory_order_relaxed);
    atomic_store_explicit(&group->queues_in_use, width, memory_order_relaxed);
    /* Release: a thread that succeeds in take_credit sees which work the group now holds. */
    atomic_store_explicit(&group->pending, work->count, memory_order_release);
    distribute_first_jobs(group, work, width);
    /* Publishes the group, and comes before the check for sleepers. See idle.c. */
    atomic_fetch_or(&pool->open, group->bit);
    if (wf_is_hosted(pool) && work->count) wf_host_request_helpers(pool, group, work->count - 1);
    return group;
}

/* For the caller, once nothing is pending, or in the child of a fork. */
static void close_group(weft_pool *pool, wf_job_group *group) {
    WF_ASSERT(!atomic_load_explicit(&group->pending, memory_order_relaxed) || wf_pool_forks(pool));
    /* Comes before the next work's ranges, so a worker that takes from those sees this. */
    atomic_fetch_and(&pool->open, ~group->bit);
    if (wf_is_hosted(pool)) wf_host_finish(pool, group);
    set_thread(group, 0, 0);
    /* Release: this caller's use of the group comes before the next one's, in `claim`. */
    atomic_fetch_and_explicit(&pool->claimed, ~group->bit, memory_order_release);
}

/* Jobs are counted before they are queued. Otherwise one could end first, and so end the work. */
static void ensure_credit(wf_worker *worker, uint32_t jobs) {
    if (worker->credit >= jobs) return;
    /* Relaxed: the running job keeps the count above 0, and queuing publishes the new jobs. */
    atomic_fetch_add_explicit(&worker->group->pending, jobs - worker->credit, memory_order_relaxed);
    worker->credit = jobs;
}

static void settle_credit(wf_worker *worker) {
    const uint64_t credit = worker->credit;
    worker->credit = 0;
    wf_shake(&worker->shaker);
    /* Releases the jobs' writes to the caller, and comes before the check of `caller_asleep`. */
    if (atomic_fetch_sub(&worker->group->pending, credit) == credit) wf_wake_caller(worker->group);
}

static uint32_t push_own(const wf_worker *worker, uint32_t first, uint32_t end) {
    const uint32_t left_out = wf_queue_push(&worker->group->queues[worker->index], first, end);
    if (worker->pool->uses_hints) wf_hint_set(&worker->group->hints, worker->index);
    return left_out;
}

/* Queues each slice as its worker's range. If that range is in use, the slice goes to this thread's
 * ring, and what does not fit there joins the next slice. Returns how many jobs were queued. */
static uint32_t distribute(wf_worker *worker, uint32_t first, uint32_t count) {
    wf_job_group *group = worker->group;
    /* Relaxed: the width cannot change while this thread holds a job. */
    const unsigned width = atomic_load_explicit(&group->width, memory_order_relaxed);
    const unsigned slices = wf_at_most(count, width);
    uint32_t next = first;
    for (unsigned index = 0; index < slices; index++) {
        const uint32_t end = first + wf_slice_start(count, index + 1, slices);
        const bool in_range = count > 1 && wf_queue_offer_range(&group->queues[index], next, end);
        next = in_range ? end : push_own(worker, next, end);
    }
    if (count > 1 && worker->pool->uses_hints) wf_hints_set_first(&group->hints, slices);
    return next - first;
}

uint32_t wf_submit(wf_worker *worker, uint32_t first, uint32_t count) {
    ensure_credit(worker, count);
    const uint32_t accepted = distribute(worker, first, count);
    worker->credit -= accepted;
    wf_wake_for(worker, accepted);
    return accepted;
}

void wf_submit_to_caller(wf_worker *worker, uint32_t job) {
    WF_ASSERT(atomic_load_explicit(&worker->group->mailbox, memory_order_relaxed) == WF_NO_JOB);
    ensure_credit(worker, 1);
    worker->credit--;
    /* Publishes the job's inputs, and comes before the check of `caller_asleep`. */
    atomic_store(&worker->group->mailbox, job);
    wf_shake(&worker->shaker);
    wf_wake_caller(worker->group);
}

static uint32_t take_from_mailbox(wf_job_group *group) {
    /* Acquire: the job sees all that its submitter wrote. */
    const uint32_t job = atomic_load_explicit(&group->mailbox, memory_order_acquire);
    /* Relaxed: the next sender must already know that this job has started. */
    if (job != WF_NO_JOB) atomic_store_explicit(&group->mailbox, WF_NO_JOB, memory_order_relaxed);
    return job;
}

/* The owner tries its ring first: those jobs follow from ones that have just warmed its cache. A
 * thief takes the job that the owner would have reached last. */
static uint32_t take_from(wf_queue *queue, bool as_owner) {
    uint32_t job = as_owner ? wf_queue_take_from_ring(queue) : WF_NO_JOB;
    if (job == WF_NO_JOB) job = wf_queue_take_from_range(queue, as_owner ? WF_FRONT : WF_BACK);
    if (job == WF_NO_JOB && !as_owner) job = wf_queue_take_from_ring(queue);
    return job;
}

static uint32_t take_at_random(wf_worker *worker, unsigned queues_in_use) {
    wf_shaker *shaker = &worker->shaker;
    wf_shake(shaker);
    const unsigned index = wf_shaker_below(shaker, queues_in_use);
    worker->stole = index != worker->index;
    return take_from(&worker->group->queues[index], wf_shaker_below(shaker, 2));
}

/* `order` has every queue, nearest first, and begins with the thief's own. */
static uint32_t steal_from_any(wf_job_group *group, const uint8_t *order, unsigned queues_in_use) {
    uint32_t job = WF_NO_JOB;
    for (unsigned tried = 1; job == WF_NO_JOB && tried < group->pool->thread_count; tried++)
        if (order[tried] < queues_in_use) job = take_from(&group->queues[order[tried]], false);
    return job;
}

static uint32_t steal_by_hints(wf_job_group *group, const uint8_t *order, unsigned queues_in_use) {
    unsigned hinted[WF_HINT_WORDS] = {0};
    int left = 0;
    for (unsigned word = 0; word * WF_HINTS_PER_WORD < queues_in_use; word++) {
        hinted[word] = wf_hints_read(&group->hints, word, queues_in_use);
        left += __builtin_popcount(hinted[word]);
    }
    for (; left; order++) {
        const unsigned index = *order;
        if (!(hinted[index / WF_HINTS_PER_WORD] & wf_hint_bit(index))) continue;
        const uint32_t job = take_from(&group->queues[index], false);
        if (job != WF_NO_JOB) return job;
        wf_hint_clear(&group->hints, index, &group->queues[index]);
        left--;
    }
    return WF_NO_JOB;
}

static uint32_t take(wf_worker *worker) {
    const weft_pool *pool = worker->pool;
    wf_job_group *group = worker->group;
    /* Relaxed: if a stale value hides a job, the last check before sleeping finds it. */
    const unsigned queues_in_use =
        atomic_load_explicit(&group->queues_in_use, memory_order_relaxed);
    uint32_t job =
        wf_shaker_on(&worker->shaker) ? take_at_random(worker, queues_in_use) : WF_NO_JOB;
    if (job != WF_NO_JOB) return job;
    if (worker->index == 0) job = take_from_mailbox(group);
    if (job == WF_NO_JOB && worker->index < queues_in_use)
        job = take_from(&group->queues[worker->index], true);
    worker->stole = job == WF_NO_JOB;
    if (job != WF_NO_JOB) return job;
    const uint8_t *order = &pool->steal_orders[(size_t)worker->index * pool->thread_count];
    return pool->uses_hints ? steal_by_hints(group, order, queues_in_use)
                            : steal_from_any(group, order, queues_in_use);
}

bool wf_job_was_stolen(const wf_worker *worker) {
    return worker->stole;
}

static bool may_run_jobs(const wf_worker *worker) {
    /* Acquire: the first jobs have all been queued, so this thread may submit more. That also
     * publishes `width`, whose load can therefore be relaxed. */
    return (atomic_load_explicit(&worker->pool->open, memory_order_acquire) & worker->group->bit) &&
           worker->index < atomic_load_explicit(&worker->group->width, memory_order_relaxed);
}

/* Requeues a job that this thread may not run. Its ring has room: it has run no job of this work,
 * and will take no other while it may not. */
static void give_back(wf_worker *worker, uint32_t job) {
    wf_job_group *group = worker->group;
    /* Raised before the push, so that a sleeper's last check covers this queue. */
    unsigned queues_in_use = atomic_load(&group->queues_in_use);
    while (queues_in_use <= worker->index)
        if (atomic_compare_exchange_weak(&group->queues_in_use, &queues_in_use, worker->index + 1))
            break;
    const uint32_t left_out = push_own(worker, job, job + 1);
    WF_ASSERT(left_out == job + 1);
    (void)left_out;
    wf_wake_for(worker, 1);
}

static void run_until_empty(wf_worker *worker, uint32_t job) {
    const wf_job_group *group = worker->group;
    for (; job != WF_NO_JOB; job = take(worker)) {
        wf_shake(&worker->shaker);
        group->run(group->context, job, worker, worker->index);
        worker->credit++;
    }
}

bool wf_job_group_help(wf_worker *worker, wf_job_group *group) {
    worker->group = group;
    if (!may_run_jobs(worker)) return false;
    const uint32_t job = take(worker);
    if (job == WF_NO_JOB) return false;
    if (!may_run_jobs(worker)) {
        give_back(worker, job);
        return true;
    }
    if (worker->index != 0) {
        set_thread(group, worker->index, wf_this_thread());
        wf_fp_mode_set(&group->fp_mode);
    }
    if (worker->owes_wakes) wf_pass_on_wakes(worker);
    run_until_empty(worker, job);
    if (worker->index != 0) set_thread(group, worker->index, 0);
    settle_credit(worker);
    return true;
}

/* Fails if the work has ended, since its caller may then have left. Success acquires what
 * wf_job_group_open wrote before `pending`. */
static bool take_credit(wf_job_group *group) {
    uint64_t pending = atomic_load(&group->pending);
    while (pending != 0)
        if (atomic_compare_exchange_weak(&group->pending, &pending, pending + 1)) return true;
    return false;
}

/* This thread holds a credit, so the group cannot be reused. */
static bool help_nested_group(wf_worker *inner, wf_job_group *group) {
    weft_pool *pool = inner->pool;
    const bool hosted = wf_is_hosted(pool);
    inner->index = hosted ? wf_host_claim_index(group) : wf_index_in(group, inner->root_index);
    if (!inner->index) return false;
    const wf_fp_mode own_mode = wf_fp_mode_get();
    const bool helped = wf_job_group_help(inner, group);
    wf_fp_mode_set(&own_mode);
    if (hosted) {
        wf_host_release_index(group, inner->index);
        /* A helper may have come meanwhile, found no free index and left. */
        if (may_run_jobs(inner)) wf_host_request_helpers(pool, group, wf_waiting_jobs(group, 1));
    }
    return helped;
}

static bool help_if_nested(wf_worker *outer, wf_job_group *group) {
    /* Without this check, idle threads could take credits in turn, and the work never end. */
    if (!wf_has_nested_job(group, outer)) return false;
    wf_shake(&outer->shaker);
    if (!take_credit(group)) return false;
    wf_worker inner = *outer;
    inner.group = group;
    const bool helped = wf_in_scope(group, outer->scope) && help_nested_group(&inner, group);
    inner.credit = 1;
    settle_credit(&inner);
    outer->owes_wakes = inner.owes_wakes;
    outer->shaker = inner.shaker;
    return helped;
}

bool wf_help_nested_groups(wf_worker *outer) {
    weft_pool *pool = outer->pool;
    for (uint32_t open = atomic_load(&pool->open); open;)
        if (help_if_nested(outer, wf_next_group(pool, &open))) return true;
    return false;
}

static void report_lost_work(const weft_pool *pool) {
    wf_pool_report(pool, WEFT_ERR_OS,
                   "fork: it was called in the midst of work that other threads shared, and the "
                   "child lacks their part; fork between frames or in an .exclusive system, or "
                   "end the child with exec or _exit");
}

bool wf_pool_run(weft_pool *pool, const wf_work *work) {
    wf_job_group *group = weft_pool_threads(pool) > 1 ? wf_job_group_open(pool, work) : NULL;
    if (!group) return false;
    wf_worker caller = {
        .pool = pool,
        /* Relaxed: this thread stored it. */
        .root_index = atomic_load_explicit(&group->caller_root_index, memory_order_relaxed),
        .scope = group->bit,
        .owes_wakes = true, /* Nobody has been woken for the first jobs. */
        .shaker =
            wf_shaker_make(pool->shake, (uint64_t)group->times_opened << 32 | group->bit << 8),
    };
    /* Acquire: the caller sees what every job wrote. */
    while (atomic_load_explicit(&group->pending, memory_order_acquire) != 0) {
        if (wf_job_group_help(&caller, group) || wf_help_nested_groups(&caller)) continue;
        if (wf_pool_forks(
                pool)) { /* A job forked, and this is the child: no other thread is left. */
            report_lost_work(pool);
            break;
        }
        wf_idle_caller(&caller);
    }
    close_group(pool, group);
    return true;
}
