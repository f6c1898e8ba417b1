/*
 * Which of a job group's queues may hold jobs. A thread with no job of its own probes only those,
 * so it reads one cache line for sixteen empty queues, and not three for each.
 *
 * A thread sets a queue's hint after it has queued jobs there. Any thread that finds the queue
 * empty clears the hint, checks the queue again, and sets the hint again if a job has come. All of
 * that is sequentially consistent, so a queue with jobs lacks its hint only while some thread is
 * about to set it. The last check before sleeping uses no hints, so waking does not depend on them.
 */
#ifndef WF_POOL_HINTS_H
#define WF_POOL_HINTS_H

#include "scheduler/pool/queue.h"

#include <weft/pool.h>

enum {
    /* With more, the threads that clear their hints as work ends would queue for the line. */
    WF_HINTS_PER_WORD = 16,
    WF_HINT_WORDS = WEFT_MAX_THREADS / WF_HINTS_PER_WORD,
    /* In a pool of so few threads, probing every queue costs less than writing hints. */
    WF_MAX_UNHINTED_QUEUES = 4,
};

typedef struct wf_hint_word {
    alignas(WF_CACHE_LINE) atomic_uint bits;
} wf_hint_word;

typedef struct wf_hints {
    wf_hint_word words[WF_HINT_WORDS];
} wf_hints;

static inline unsigned wf_hint_bit(unsigned index) {
    return 1U << index % WF_HINTS_PER_WORD;
}

/* The bits of one word for the first `count` queues, at least one of which must be in it. */
static inline unsigned wf_hint_mask(unsigned word, unsigned count) {
    const unsigned rest = count - word * WF_HINTS_PER_WORD;
    return (1U << (rest < WF_HINTS_PER_WORD ? rest : WF_HINTS_PER_WORD)) - 1;
}

static inline unsigned wf_hints_read(const wf_hints *hints, unsigned word, unsigned count) {
    return atomic_load(&hints->words[word].bits) & wf_hint_mask(word, count);
}

/* Sets those of the first `count` queues. It writes even if they are set, which orders earlier
 * stores to the queues before the check by a thread that clears one. */
static inline void wf_hints_set_first(wf_hints *hints, unsigned count) {
    for (unsigned word = 0; word * WF_HINTS_PER_WORD < count; word++)
        atomic_fetch_or(&hints->words[word].bits, wf_hint_mask(word, count));
}

static inline void wf_hint_set(wf_hints *hints, unsigned index) {
    atomic_uint *bits = &hints->words[index / WF_HINTS_PER_WORD].bits;
    if (!(atomic_load(bits) & wf_hint_bit(index))) atomic_fetch_or(bits, wf_hint_bit(index));
}

static inline void wf_hint_clear(wf_hints *hints, unsigned index, const wf_queue *queue) {
    atomic_uint *bits = &hints->words[index / WF_HINTS_PER_WORD].bits;
    if (!(atomic_load(bits) & wf_hint_bit(index))) return;
    atomic_fetch_and(bits, ~wf_hint_bit(index));
    if (wf_queue_length(queue)) wf_hint_set(hints, index);
}

#endif
