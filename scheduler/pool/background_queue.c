/*
 * The queue of background jobs.
 *
 * Records last as long as the pool, and each has a generation that rises with every use, so a
 * handle can be checked at any time. One atomic word holds the generation and the state bits, so an
 * old handle cannot change a later job, and only one thread can clear WAITING, to start or to
 * cancel the job. Each change of that word releases and acquires, so a thread that sees a job
 * ended, or its record in a later generation, sees all that the job wrote.
 *
 * A record is free when none of WAITING, RUNNING and QUEUED is set, and the thread that clears the
 * last of them pushes it on the free list. A job that is cancelled, or started out of turn by a
 * waiter, is withdrawn: its record stays queued until a dequeue reaches it.
 *
 * Adding a job, and every change of state, waits for no lock: new records go on the stack
 * `incoming`. Only the threads that dequeue share a lock, under which they take that whole stack
 * and reverse it.
 */
#include "scheduler/pool/background_queue.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAITING = 1,
    RUNNING = 2,
    STOPPING = 4,
    QUEUED = 8,
    LOST = 16, /* Never cleared, so that the job's handle never seems to have ended. */
    /* The generation lies above this. Below it a state has the bits above, and a handle has the
       record's number. */
    GENERATION_SHIFT = 20,
    NUMBER_MASK = (1 << GENERATION_SHIFT) - 1,
    /* Pools take turns with this many series of handles, which begin 2^32 generations apart. */
    SERIES = 2048,
    PAGE_BYTES = WF_RECORDS_PER_PAGE * sizeof(wf_job_record),
};
_Static_assert((int)WF_MAX_RECORDS <= (int)NUMBER_MASK, "a handle holds a record's number");
_Static_assert(PAGE_BYTES % WF_CACHE_LINE == 0, "aligned_alloc takes only multiples");

static uint64_t generation_of(uint64_t state_or_job) {
    return state_or_job >> GENERATION_SHIFT;
}

static uint32_t number_of(weft_job job) {
    return (uint32_t)(job & NUMBER_MASK);
}

static uint64_t with_generation(uint64_t generation, uint32_t number_or_bits) {
    return generation << GENERATION_SHIFT | number_or_bits;
}

static wf_job_record *record_at(const wf_background_queue *queue, uint32_t number) {
    WF_ASSERT(number && number <= WF_MAX_RECORDS);
    /* Acquires the page that ensure_page zeroed and published. */
    wf_job_record *page = atomic_load(&queue->pages[(number - 1) / WF_RECORDS_PER_PAGE]);
    return &page[(number - 1) % WF_RECORDS_PER_PAGE];
}

/* Relaxed, in both of these: the head of a list, or the lock, orders its links. */
static uint32_t next_of(const wf_background_queue *queue, uint32_t number) {
    return atomic_load_explicit(&record_at(queue, number)->next, memory_order_relaxed);
}

static void link_to(wf_background_queue *queue, uint32_t number, uint32_t next) {
    atomic_store_explicit(&record_at(queue, number)->next, next, memory_order_relaxed);
}

wf_job_record *wf_background_queue_record(const wf_background_queue *queue, weft_job job) {
    return record_at(queue, number_of(job));
}

void wf_background_queue_init(wf_background_queue *queue,
                              void *(*allocate)(size_t alignment, size_t size)) {
    static atomic_uint pools;
    queue->first_generation = (uint64_t)(atomic_fetch_add(&pools, 1) % SERIES) << 32 | 1;
    queue->allocate = allocate;
    queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void wf_background_queue_free(wf_background_queue *queue) {
    /* Relaxed: the pool's threads have ended. */
    for (size_t i = 0; i < sizeof queue->pages / sizeof *queue->pages; i++)
        free(atomic_load_explicit(&queue->pages[i], memory_order_relaxed));
}

static uint64_t with_top(uint64_t free_list, uint32_t number) {
    return ((free_list >> 32) + 1) << 32 | number;
}

/* The swap releases the link, and the record's last use, to the thread that pops the record. */
static void push_free(wf_background_queue *queue, uint32_t number) {
    uint64_t free_list = atomic_load(&queue->free_list);
    do
        link_to(queue, number, (uint32_t)free_list);
    while (
        !atomic_compare_exchange_weak(&queue->free_list, &free_list, with_top(free_list, number)));
}

static uint32_t pop_free(wf_background_queue *queue) {
    uint64_t free_list = atomic_load(&queue->free_list);
    while ((uint32_t)free_list) {
        const uint64_t rest = with_top(free_list, next_of(queue, (uint32_t)free_list));
        if (atomic_compare_exchange_weak(&queue->free_list, &free_list, rest)) break;
    }
    return (uint32_t)free_list;
}

static bool ensure_page(wf_background_queue *queue, uint32_t index) {
    if (atomic_load(&queue->pages[index])) return true;
    wf_job_record *page = queue->allocate(WF_CACHE_LINE, PAGE_BYTES);
    if (!page) return false;
    memset(page, 0, PAGE_BYTES);
    wf_job_record *none = NULL;
    if (!atomic_compare_exchange_strong(&queue->pages[index], &none, page)) free(page);
    return true;
}

/* The page is published before the count, so a number within the count always has its page. */
static uint32_t make_record(wf_background_queue *queue) {
    uint32_t record_count = atomic_load(&queue->record_count);
    while (record_count < WF_MAX_RECORDS && ensure_page(queue, record_count / WF_RECORDS_PER_PAGE))
        if (atomic_compare_exchange_weak(&queue->record_count, &record_count, record_count + 1))
            return record_count + 1;
    return 0;
}

/* Under the lock. Takes all incoming records, and returns them as a list with the oldest first. The
 * exchange acquires their links. */
static uint32_t take_incoming(wf_background_queue *queue) {
    uint32_t oldest = 0;
    for (uint32_t number = atomic_exchange(&queue->incoming, 0), older; number; number = older) {
        older = next_of(queue, number);
        link_to(queue, number, oldest);
        oldest = number;
    }
    return oldest;
}

/* Updates a record that has left the queue. If its job was waiting, starts it and returns it. */
static weft_job dequeue(wf_background_queue *queue, uint32_t number) {
    _Atomic uint64_t *word = &record_at(queue, number)->state;
    uint64_t state = atomic_load(word);
    while (!atomic_compare_exchange_weak(
        word, &state, state ^ (state & WAITING ? QUEUED | WAITING | RUNNING : QUEUED))) {
    }
    atomic_fetch_sub(&queue->queued, 1);
    if (state & WAITING) return with_generation(generation_of(state), number);
    atomic_fetch_sub(&queue->withdrawn, 1);
    if (!(state & RUNNING)) push_free(queue, number);
    return WEFT_NO_JOB;
}

/* Under the lock. Moves the waiting jobs of a list behind `last`, and returns the new last. */
static uint32_t keep_waiting_jobs(wf_background_queue *queue, uint32_t list, uint32_t last) {
    for (uint32_t number = list, next; number; number = next) {
        next = next_of(queue, number);
        if (!(atomic_load(&record_at(queue, number)->state) & WAITING)) {
            dequeue(queue, number);
            continue;
        }
        link_to(queue, number, 0);
        if (last)
            link_to(queue, last, number);
        else
            queue->front = number;
        last = number;
    }
    return last;
}

/* Frees withdrawn records once they are half of the queue. They would otherwise pile up for as long
 * as no thread is free to dequeue. */
static void drop_withdrawn(wf_background_queue *queue) {
    const int32_t withdrawn = atomic_load(&queue->withdrawn);
    if (withdrawn <= 0 || 2 * withdrawn < atomic_load(&queue->queued)) return;
    if (pthread_mutex_trylock(&queue->lock) != 0) return;
    const uint32_t front = queue->front;
    queue->front = 0;
    const uint32_t last = keep_waiting_jobs(queue, front, 0);
    keep_waiting_jobs(queue, take_incoming(queue), last);
    pthread_mutex_unlock(&queue->lock);
}

static uint32_t find_record(wf_background_queue *queue) {
    uint32_t number = pop_free(queue);
    if (number) return number;
    drop_withdrawn(queue);
    number = pop_free(queue);
    return number ? number : make_record(queue);
}

weft_job wf_background_queue_add(wf_background_queue *queue, const wf_job_call *call) {
    const uint32_t number = find_record(queue);
    if (!number) return WEFT_NO_JOB;
    wf_job_record *record = record_at(queue, number);
    record->call = *call;
    const uint64_t last_generation = generation_of(atomic_load(&record->state));
    const uint64_t generation = last_generation ? last_generation + 1 : queue->first_generation;
    /* Publishes `call` to the thread that starts the job. */
    atomic_store(&record->state, with_generation(generation, WAITING | QUEUED));
    uint32_t newest = atomic_load(&queue->incoming);
    do
        link_to(queue, number, newest);
    while (!atomic_compare_exchange_weak(&queue->incoming, &newest, number));
    /* Comes after the push, and before the submitter's check for sleepers. See idle.c. */
    atomic_fetch_add(&queue->queued, 1);
    return with_generation(generation, number);
}

wf_job_phase wf_background_queue_phase(const wf_background_queue *queue, weft_job job) {
    if (job == WEFT_NO_JOB) return WF_JOB_ENDED;
    const uint32_t number = number_of(job);
    if (generation_of(job) < queue->first_generation || !number ||
        number > atomic_load(&queue->record_count))
        return WF_JOB_UNKNOWN;
    const uint64_t state = atomic_load(&record_at(queue, number)->state);
    if (generation_of(job) != generation_of(state))
        return generation_of(job) < generation_of(state) ? WF_JOB_ENDED : WF_JOB_UNKNOWN;
    if (state & LOST) return WF_JOB_LOST;
    if (state & RUNNING) return state & STOPPING ? WF_JOB_STOPPING : WF_JOB_RUNNING;
    return state & WAITING ? WF_JOB_WAITING : WF_JOB_ENDED;
}

weft_job wf_background_queue_start_next(wf_background_queue *queue) {
    weft_job job = WEFT_NO_JOB;
    pthread_mutex_lock(&queue->lock);
    while (job == WEFT_NO_JOB) {
        const uint32_t number = queue->front ? queue->front : take_incoming(queue);
        if (!number) break;
        queue->front = next_of(queue, number);
        job = dequeue(queue, number);
    }
    pthread_mutex_unlock(&queue->lock);
    return job;
}

/* Takes a job out of turn, if it still waits, and leaves its record in the queue. */
static bool withdraw(wf_background_queue *queue, weft_job job, uint32_t bits) {
    uint64_t waiting = with_generation(generation_of(job), WAITING | QUEUED);
    if (!atomic_compare_exchange_strong(&wf_background_queue_record(queue, job)->state, &waiting,
                                        with_generation(generation_of(job), QUEUED | bits)))
        return false;
    atomic_fetch_add(&queue->withdrawn, 1);
    return true;
}

bool wf_background_queue_start(wf_background_queue *queue, weft_job job) {
    return withdraw(queue, job, RUNNING);
}

void wf_background_queue_end(wf_background_queue *queue, weft_job job) {
    if (!(atomic_fetch_and(&wf_background_queue_record(queue, job)->state, ~(uint64_t)RUNNING) &
          QUEUED))
        push_free(queue, number_of(job));
}

bool wf_background_queue_cancel(wf_background_queue *queue, weft_job job) {
    if (withdraw(queue, job, 0)) return true;
    _Atomic uint64_t *word = &wf_background_queue_record(queue, job)->state;
    uint64_t state = atomic_load(word);
    while (generation_of(state) == generation_of(job) && state & RUNNING)
        if (atomic_compare_exchange_weak(word, &state, state | STOPPING)) break;
    return false;
}

/* Any list may have been in the middle of a change, so only the records' states are trusted. */
uint32_t wf_background_queue_after_fork(wf_background_queue *queue, uintptr_t thread) {
    queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue->front = 0;
    atomic_store(&queue->free_list, 0);
    atomic_store(&queue->incoming, 0);
    atomic_store(&queue->queued, 0);
    atomic_store(&queue->withdrawn, 0);
    uint32_t running = 0;
    for (uint32_t number = atomic_load(&queue->record_count); number; number--) {
        wf_job_record *record = record_at(queue, number);
        const uint64_t state = atomic_fetch_and(&record->state, ~(uint64_t)QUEUED);
        if (atomic_load(&record->runner) == thread) {
            running++;
        } else if (state & (WAITING | RUNNING | LOST)) {
            atomic_store(&record->state, with_generation(generation_of(state), LOST));
            atomic_store(&record->runner, 0); /* A new thread may get the same id. */
        } else {
            push_free(queue, number);
        }
    }
    return running;
}

bool wf_background_queue_has_runner(const wf_background_queue *queue, uintptr_t thread) {
    for (uint32_t number = atomic_load(&queue->record_count); number; number--)
        if (atomic_load(&record_at(queue, number)->runner) == thread) return true;
    return false;
}
