/*
 * Sleeping and waking, such that no job waits while a thread that could run it sleeps.
 *
 * A sleeper reads its event count, marks itself asleep, checks for jobs once more, and only then
 * waits. A waker queues its jobs, and then checks for marks. Both pairs of steps are sequentially
 * consistent, so the sleeper sees the job or the waker sees the mark. The waker that clears a mark
 * signals the event count, which then differs from what the sleeper read, however late it comes to
 * wait. Every load in the functions that check for jobs or marks is one half of that argument.
 *
 * A waker wakes only a few threads, however many jobs it has, and a woken thread may take another
 * job than it was woken for. So a thread that has been marked asleep owes wakes: when it next takes
 * a job, and before it runs it, it wakes others for the jobs that still wait, in any group.
 *
 * A caller can also run the jobs of the groups that are nested in its own. So it checks for those
 * too, and whoever queues one checks the marks of the enclosing groups' callers. The background
 * queue is treated as one more group, which has the last workers and no caller.
 *
 * tests/scheduler/pool/sleep.pml is a model of this, and must change with it.
 */
#include "scheduler/pool/pool.h"

#include "core/base/clock.h"

enum {
    /* Long enough to cover the serial parts of a frame. A wake-up would take about as long. */
    SPIN_NS = 100000,
    CHECKS_PER_CLOCK = 8,
    /* The most futex calls that one thread makes before it returns to its job. A call takes a small
     * part of the time until the woken thread runs, so a flat tree is quicker: this one reaches 21
     * threads in two wake-ups, 85 in three and all in four. */
    FAN_OUT = 4,
};

typedef bool reason_fn(const wf_worker *worker);

uint64_t wf_waiting_jobs(const wf_job_group *group, uint64_t enough) {
    const unsigned queues_in_use = atomic_load(&group->queues_in_use);
    uint64_t jobs = 0;
    for (unsigned index = 0; index < queues_in_use && jobs < enough; index++)
        jobs += wf_queue_length(&group->queues[index]);
    return jobs;
}

static bool sees_job(const wf_worker *worker, const wf_job_group *group) {
    if (worker->about_to_sleep || !worker->pool->uses_hints) return wf_waiting_jobs(group, 1);
    const unsigned queues_in_use = atomic_load(&group->queues_in_use);
    for (unsigned word = 0; word * WF_HINTS_PER_WORD < queues_in_use; word++)
        for (unsigned bits = wf_hints_read(&group->hints, word, queues_in_use); bits;
             bits &= bits - 1)
            if (wf_queue_length(
                    &group->queues[word * WF_HINTS_PER_WORD + (unsigned)__builtin_ctz(bits)]))
                return true;
    return false;
}

static bool worker_is_needed(const wf_worker *worker) {
    weft_pool *pool = worker->pool;
    for (uint32_t open = atomic_load(&pool->open); open;) {
        const wf_job_group *group = wf_next_group(pool, &open);
        if (worker->index < atomic_load(&group->width) && sees_job(worker, group)) return true;
    }
    return wf_has_background_job_for(pool, worker->index) || atomic_load(&pool->stopping);
}

static bool has_index_for(const wf_job_group *group, unsigned root_index) {
    if (wf_is_hosted(group->pool)) return wf_host_free_index(group);
    return wf_index_in(group, root_index) < atomic_load(&group->width);
}

bool wf_has_nested_job(const wf_job_group *group, const wf_worker *outer) {
    return wf_in_scope(group, outer->scope) && has_index_for(group, outer->root_index) &&
           sees_job(outer, group);
}

static bool nested_job_waits(const wf_worker *outer) {
    weft_pool *pool = outer->pool;
    for (uint32_t open = atomic_load(&pool->open); open;)
        if (wf_has_nested_job(wf_next_group(pool, &open), outer)) return true;
    return false;
}

static bool caller_is_needed(const wf_worker *caller) {
    const wf_job_group *group = caller->group;
    return atomic_load(&group->pending) == 0 || atomic_load(&group->mailbox) != WF_NO_JOB ||
           sees_job(caller, group) || nested_job_waits(caller);
}

static bool helper_is_needed(const wf_worker *helper) {
    const wf_job_group *group = helper->group;
    return atomic_load(&group->pending) == 0 || sees_job(helper, group) || nested_job_waits(helper);
}

/* Returns whether the thread is needed. With more `threads` than CPUs it does not spin, since it
 * would keep a thread that holds a job from running. */
static bool spin_until(reason_fn *is_needed, wf_worker *worker, unsigned threads) {
    if (!worker->pool->spins || threads > worker->pool->cpus) return false;
    if (wf_shaker_on(&worker->shaker) && wf_shaker_below(&worker->shaker, 4) == 0) return false;
    const uint64_t end = wf_now_ns() + SPIN_NS;
    do {
        for (unsigned check = 0; check < CHECKS_PER_CLOCK; check++) {
            if (is_needed(worker)) return true;
            ck_pr_stall();
        }
    } while (wf_now_ns() < end);
    return false;
}

static void wait_unless(reason_fn *is_needed, wf_worker *worker, wf_event_count *wakeup,
                        uint32_t key) {
    wf_shake(&worker->shaker);
    worker->about_to_sleep = true;
    const bool needed = is_needed(worker);
    worker->about_to_sleep = false;
    if (!needed) {
        wf_shake(&worker->shaker);
        wf_event_count_wait(wakeup, key);
    }
    worker->owes_wakes = true;
}

static uint64_t worker_bit(unsigned index) {
    return UINT64_C(1) << index % WF_WORKERS_PER_WORD;
}

/* Returns whether the mark was set. Only one of several wakers gets true, and it must signal. */
static bool clear_mark(weft_pool *pool, unsigned index) {
    const uint64_t bit = worker_bit(index);
    return atomic_fetch_and(&pool->asleep[index / WF_WORKERS_PER_WORD], ~bit) & bit;
}

void wf_idle_worker(wf_worker *worker) {
    weft_pool *pool = worker->pool;
    const unsigned index = worker->index;
    if (spin_until(worker_is_needed, worker, index + 1)) return;
    wf_event_count *wakeup = &pool->threads[index].wakeup;
    const uint32_t key = wf_event_count_read(wakeup);
    /* The mark comes after the read of the key, and before the last check for jobs. */
    atomic_fetch_or(&pool->asleep[index / WF_WORKERS_PER_WORD], worker_bit(index));
    wait_unless(worker_is_needed, worker, wakeup, key);
    clear_mark(pool, index);
}

void wf_idle_caller(wf_worker *caller) {
    wf_job_group *group = caller->group;
    if (spin_until(caller_is_needed, caller, atomic_load(&group->width))) return;
    const uint32_t key = wf_event_count_read(&group->caller_wakeup);
    /* The mark comes after the read of the key, and before the last check for jobs. */
    atomic_store(&group->caller_asleep, true);
    wait_unless(caller_is_needed, caller, &group->caller_wakeup, key);
    atomic_store(&group->caller_asleep, false);
}

bool wf_idle_helper(wf_worker *helper) {
    return spin_until(helper_is_needed, helper, helper->index + 1);
}

bool wf_wake_caller(wf_job_group *group) {
    if (!atomic_load(&group->caller_asleep) || !atomic_exchange(&group->caller_asleep, false))
        return false;
    wf_event_count_signal(&group->caller_wakeup);
    return true;
}

/* The lowest index within the group's width whose worker is marked asleep, or 0. */
static unsigned first_sleeper(const weft_pool *pool, const wf_job_group *group) {
    const unsigned width = atomic_load(&group->width);
    for (unsigned base = 0; base < width; base += WF_WORKERS_PER_WORD) {
        const uint64_t marks = atomic_load(&pool->asleep[base / WF_WORKERS_PER_WORD]);
        if (!marks) continue;
        const unsigned index = base + (unsigned)__builtin_ctzll(marks);
        return index < width ? index : 0;
    }
    return 0;
}

static bool wake_worker(wf_worker *waker, const wf_job_group *group) {
    weft_pool *pool = waker->pool;
    for (unsigned index = first_sleeper(pool, group); index; index = first_sleeper(pool, group)) {
        if (!clear_mark(pool, index)) continue;
        wf_shake(&waker->shaker);
        wf_event_count_signal(&pool->threads[index].wakeup);
        return true;
    }
    return false;
}

static bool wake_enclosing_caller(weft_pool *pool, const wf_job_group *group) {
    for (uint32_t enclosing = wf_enclosing_groups(group); enclosing;) {
        wf_job_group *parent = wf_next_group(pool, &enclosing);
        if (has_index_for(group, atomic_load(&parent->caller_root_index)) && wf_wake_caller(parent))
            return true;
    }
    return false;
}

/* Callers go first, since they have to wake before the work can end in any case. */
static void wake_some(wf_worker *waker, wf_job_group *group, uint64_t jobs) {
    for (unsigned woken = 0; woken < jobs && woken < FAN_OUT; woken++)
        if (!wf_wake_caller(group) && !wake_enclosing_caller(waker->pool, group) &&
            !wake_worker(waker, group))
            return;
}

void wf_wake_for(wf_worker *waker, uint64_t jobs) {
    wf_shake(&waker->shaker);
    wake_some(waker, waker->group, jobs);
    if (wf_is_hosted(waker->pool)) wf_host_request_helpers(waker->pool, waker->group, jobs);
}

/* Searches from the last worker down, since narrow work needs the first ones. */
void wf_wake_for_background(weft_pool *pool) {
    for (unsigned index = atomic_load(&pool->workers); index >= pool->first_background_worker;
         index--) {
        const bool marked =
            atomic_load(&pool->asleep[index / WF_WORKERS_PER_WORD]) & worker_bit(index);
        if (!marked || !clear_mark(pool, index)) continue;
        wf_event_count_signal(&pool->threads[index].wakeup);
        return;
    }
}

void wf_pass_on_wakes(wf_worker *waker) {
    weft_pool *pool = waker->pool;
    waker->owes_wakes = false;
    for (uint32_t open = atomic_load(&pool->open); open;) {
        wf_job_group *group = wf_next_group(pool, &open);
        /* Counting jobs would pull the queues' cache lines away from the threads at work. */
        if (atomic_load(&group->caller_asleep) || wf_enclosing_groups(group) ||
            first_sleeper(pool, group))
            wake_some(waker, group, wf_waiting_jobs(group, FAN_OUT));
    }
    if (wf_has_background_job_for(pool, waker->index)) wf_wake_for_background(pool);
}

void wf_stop_workers(weft_pool *pool) {
    /* Before the signals: a worker sees this in its last check, or holds a key that goes stale. */
    atomic_store(&pool->stopping, true);
    for (unsigned index = atomic_load(&pool->workers); index; index--)
        wf_event_count_signal(&pool->threads[index].wakeup);
}
