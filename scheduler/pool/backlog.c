/*
 * A record is spare when it is neither waiting, running nor queued, and whoever clears the last of
 * those bits puts it on the stack. Each change of state releases and acquires, so a thread that
 * sees a job ended, or its record in a later use, sees all that the job wrote.
 */
#include "scheduler/pool/backlog.h"

#include "scheduler/pool/queue.h"

#include <stdlib.h>

enum {
    WAITING = 1,
    RUNNING = 2,
    STOPPING = 4,
    QUEUED = 8,
    LOST = 16, /* For good, so that the job's handle never seems to have ended. */
    /* A handle has the record's number where the state has the bits above. */
    USE_SHIFT = 20,
    NUMBER_MASK = (1 << USE_SHIFT) - 1,
    /* Pools take turns with this many series of handles, which begin 2^32 uses apart. */
    SERIES = 2048,
    PAGE_SIZE = WF_RECORDS_PER_PAGE * sizeof(wf_job_record),
};
_Static_assert((int)WF_MOST_RECORDS <= (int)NUMBER_MASK, "a handle holds a record's number");
_Static_assert(PAGE_SIZE % WF_CACHE_LINE == 0, "aligned_alloc takes only multiples");

static uint64_t use_of(uint64_t state_or_job) {
    return state_or_job >> USE_SHIFT;
}

static uint32_t number_of(weft_job job) {
    return (uint32_t)(job & NUMBER_MASK);
}

static uint64_t with_use(uint64_t use, uint32_t number_or_bits) {
    return use << USE_SHIFT | number_or_bits;
}

static wf_job_record *record_at(const wf_backlog *backlog, uint32_t number) {
    wf_job_record *page = atomic_load(&backlog->pages[(number - 1) / WF_RECORDS_PER_PAGE]);
    return &page[(number - 1) % WF_RECORDS_PER_PAGE];
}

/* Relaxed: the head of the list, or the lock, orders its links. */
static uint32_t next_of(const wf_backlog *backlog, uint32_t number) {
    return atomic_load_explicit(&record_at(backlog, number)->next, memory_order_relaxed);
}

static void link_to(wf_backlog *backlog, uint32_t number, uint32_t next) {
    atomic_store_explicit(&record_at(backlog, number)->next, next, memory_order_relaxed);
}

wf_job_record *wf_backlog_record(const wf_backlog *backlog, weft_job job) {
    return record_at(backlog, number_of(job));
}

void wf_backlog_init(wf_backlog *backlog, void *(*allocate)(size_t alignment, size_t size)) {
    static atomic_uint pools;
    backlog->first_use = (uint64_t)(atomic_fetch_add(&pools, 1) % SERIES) << 32 | 1;
    backlog->allocate = allocate;
    backlog->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void wf_backlog_free(wf_backlog *backlog) {
    /* Relaxed: the pool's threads have ended. */
    for (size_t i = 0; i < sizeof backlog->pages / sizeof *backlog->pages; i++)
        free(atomic_load_explicit(&backlog->pages[i], memory_order_relaxed));
}

static uint64_t with_top(uint64_t spare, uint32_t number) {
    return ((spare >> 32) + 1) << 32 | number;
}

static void push_spare(wf_backlog *backlog, uint32_t number) {
    uint64_t spare = atomic_load(&backlog->spare);
    do
        link_to(backlog, number, (uint32_t)spare);
    while (!atomic_compare_exchange_weak(&backlog->spare, &spare, with_top(spare, number)));
}

static uint32_t pop_spare(wf_backlog *backlog) {
    uint64_t spare = atomic_load(&backlog->spare);
    while ((uint32_t)spare) {
        const uint64_t rest = with_top(spare, next_of(backlog, (uint32_t)spare));
        if (atomic_compare_exchange_weak(&backlog->spare, &spare, rest)) break;
    }
    return (uint32_t)spare;
}

static bool ensure_page(wf_backlog *backlog, uint32_t index) {
    if (atomic_load(&backlog->pages[index])) return true;
    wf_job_record *page = backlog->allocate(WF_CACHE_LINE, PAGE_SIZE);
    if (!page) return false;
    memset(page, 0, PAGE_SIZE);
    wf_job_record *none = NULL;
    if (!atomic_compare_exchange_strong(&backlog->pages[index], &none, page)) free(page);
    return true;
}

static uint32_t make_record(wf_backlog *backlog) {
    uint32_t made = atomic_load(&backlog->made);
    while (made < WF_MOST_RECORDS && ensure_page(backlog, made / WF_RECORDS_PER_PAGE))
        if (atomic_compare_exchange_weak(&backlog->made, &made, made + 1)) return made + 1;
    return 0;
}

/* Under the lock. Takes all arrivals, and returns them as a list with the oldest first. */
static uint32_t take_arrivals(wf_backlog *backlog) {
    uint32_t oldest = 0;
    for (uint32_t number = atomic_exchange(&backlog->arrivals, 0), older; number; number = older) {
        older = next_of(backlog, number);
        link_to(backlog, number, oldest);
        oldest = number;
    }
    return oldest;
}

/* For a record that has left the queue. Returns its job if that was waiting, and is now started. */
static weft_job dequeue(wf_backlog *backlog, uint32_t number) {
    _Atomic uint64_t *word = &record_at(backlog, number)->state;
    uint64_t state = atomic_load(word);
    while (!atomic_compare_exchange_weak(
        word, &state, state ^ (state & WAITING ? QUEUED | WAITING | RUNNING : QUEUED))) {
    }
    atomic_fetch_sub(&backlog->queued, 1);
    if (state & WAITING) return with_use(use_of(state), number);
    atomic_fetch_sub(&backlog->husks, 1);
    if (!(state & RUNNING)) push_spare(backlog, number);
    return WEFT_NO_JOB;
}

/* Under the lock. Moves the waiting jobs of a list behind `last`, and returns the new last. */
static uint32_t keep_waiting_jobs(wf_backlog *backlog, uint32_t list, uint32_t last) {
    for (uint32_t number = list, next; number; number = next) {
        next = next_of(backlog, number);
        if (!(atomic_load(&record_at(backlog, number)->state) & WAITING)) {
            dequeue(backlog, number);
            continue;
        }
        link_to(backlog, number, 0);
        if (last)
            link_to(backlog, last, number);
        else
            backlog->front = number;
        last = number;
    }
    return last;
}

/* Husks would pile up for as long as no thread is free to come for a job. */
static void sweep(wf_backlog *backlog) {
    const int32_t husks = atomic_load(&backlog->husks);
    if (husks <= 0 || 2 * husks < atomic_load(&backlog->queued)) return;
    if (pthread_mutex_trylock(&backlog->lock) != 0) return;
    const uint32_t front = backlog->front;
    backlog->front = 0;
    const uint32_t last = keep_waiting_jobs(backlog, front, 0);
    keep_waiting_jobs(backlog, take_arrivals(backlog), last);
    pthread_mutex_unlock(&backlog->lock);
}

static uint32_t find_record(wf_backlog *backlog) {
    uint32_t number = pop_spare(backlog);
    if (number) return number;
    sweep(backlog);
    number = pop_spare(backlog);
    return number ? number : make_record(backlog);
}

weft_job wf_backlog_add(wf_backlog *backlog, const wf_job_call *call) {
    const uint32_t number = find_record(backlog);
    if (!number) return WEFT_NO_JOB;
    wf_job_record *record = record_at(backlog, number);
    record->call = *call;
    const uint64_t last_use = use_of(atomic_load(&record->state));
    const uint64_t use = last_use ? last_use + 1 : backlog->first_use;
    atomic_store(&record->state, with_use(use, WAITING | QUEUED));
    uint32_t newest = atomic_load(&backlog->arrivals);
    do
        link_to(backlog, number, newest);
    while (!atomic_compare_exchange_weak(&backlog->arrivals, &newest, number));
    atomic_fetch_add(&backlog->queued, 1);
    return with_use(use, number);
}

wf_job_phase wf_backlog_phase(const wf_backlog *backlog, weft_job job) {
    if (job == WEFT_NO_JOB) return WF_JOB_ENDED;
    const uint32_t number = number_of(job);
    if (use_of(job) < backlog->first_use || !number || number > atomic_load(&backlog->made))
        return WF_JOB_UNKNOWN;
    const uint64_t state = atomic_load(&record_at(backlog, number)->state);
    if (use_of(job) != use_of(state))
        return use_of(job) < use_of(state) ? WF_JOB_ENDED : WF_JOB_UNKNOWN;
    if (state & LOST) return WF_JOB_LOST;
    if (state & RUNNING) return state & STOPPING ? WF_JOB_STOPPING : WF_JOB_RUNNING;
    return state & WAITING ? WF_JOB_WAITING : WF_JOB_ENDED;
}

weft_job wf_backlog_start_next(wf_backlog *backlog) {
    weft_job job = WEFT_NO_JOB;
    pthread_mutex_lock(&backlog->lock);
    while (job == WEFT_NO_JOB) {
        const uint32_t number = backlog->front ? backlog->front : take_arrivals(backlog);
        if (!number) break;
        backlog->front = next_of(backlog, number);
        job = dequeue(backlog, number);
    }
    pthread_mutex_unlock(&backlog->lock);
    return job;
}

/* Takes a job out of turn, if it still waits, and leaves its record in the queue. */
static bool withdraw(wf_backlog *backlog, weft_job job, uint32_t bits) {
    uint64_t waiting = with_use(use_of(job), WAITING | QUEUED);
    if (!atomic_compare_exchange_strong(&wf_backlog_record(backlog, job)->state, &waiting,
                                        with_use(use_of(job), QUEUED | bits)))
        return false;
    atomic_fetch_add(&backlog->husks, 1);
    return true;
}

bool wf_backlog_start(wf_backlog *backlog, weft_job job) {
    return withdraw(backlog, job, RUNNING);
}

void wf_backlog_end(wf_backlog *backlog, weft_job job) {
    if (!(atomic_fetch_and(&wf_backlog_record(backlog, job)->state, ~(uint64_t)RUNNING) & QUEUED))
        push_spare(backlog, number_of(job));
}

bool wf_backlog_cancel(wf_backlog *backlog, weft_job job) {
    if (withdraw(backlog, job, 0)) return true;
    _Atomic uint64_t *word = &wf_backlog_record(backlog, job)->state;
    uint64_t state = atomic_load(word);
    while (use_of(state) == use_of(job) && state & RUNNING)
        if (atomic_compare_exchange_weak(word, &state, state | STOPPING)) break;
    return false;
}

/* Any list may have been in the middle of a change, so only the records' states are trusted. */
uint32_t wf_backlog_after_fork(wf_backlog *backlog, uintptr_t thread) {
    backlog->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    backlog->front = 0;
    atomic_store(&backlog->spare, 0);
    atomic_store(&backlog->arrivals, 0);
    atomic_store(&backlog->queued, 0);
    atomic_store(&backlog->husks, 0);
    uint32_t running = 0;
    for (uint32_t number = atomic_load(&backlog->made); number; number--) {
        wf_job_record *record = record_at(backlog, number);
        const uint64_t state = atomic_fetch_and(&record->state, ~(uint64_t)QUEUED);
        if (atomic_load(&record->runner) == thread) {
            running++;
        } else if (state & (WAITING | RUNNING | LOST)) {
            atomic_store(&record->state, with_use(use_of(state), LOST));
            atomic_store(&record->runner, 0); /* A new thread may get the same id. */
        } else {
            push_spare(backlog, number);
        }
    }
    return running;
}

bool wf_backlog_has_runner(const wf_backlog *backlog, uintptr_t thread) {
    for (uint32_t number = atomic_load(&backlog->made); number; number--)
        if (atomic_load(&record_at(backlog, number)->runner) == thread) return true;
    return false;
}
