/* Choosing the calls to stall, and deciding when each goes on. */
#include "scheduler/tools/verify/test_run.h"

#include "core/base/hash.h"
#include "core/exec/pairs.h"

#include <time.h>

enum {
    /* About how many calls a frame stalls at most: the first calls of systems, and later ones. */
    FIRST_CALL_STALLS = 16,
    LATER_CALL_STALLS = 8,
    SLEEP_NS = 100000,
    MAX_SLEEPS = 64, /* A bound, since the running call may be waiting for the stalled one. */
};

/* All orderings here are relaxed, on purpose: they decide only when a call goes on, and must not
 * put in order what the graph has left unordered. */

static bool has_siblings(const wf_call *call) {
    return call->rows.count &&
           (call->rows.count < call->rows.match->archetype->count ||
            call->rows.match->query->active.count > call->rows.match->query->emptied + 1);
}

static bool is_chosen(const wf_stalls *stalls, const wf_call *call, uint64_t random_bits) {
    if (call->thread->log.chunk)
        return random_bits % wf_max(stalls->calls / LATER_CALL_STALLS, 4) == 0;
    /* Two systems of one call each change places only if one is stalled and the other is not. */
    return random_bits % wf_max(stalls->systems / FIRST_CALL_STALLS, has_siblings(call) ? 1 : 2) ==
           0;
}

/* NULL if no slot is free, as on a larger pool that the program has created itself. */
static _Atomic uint64_t *claim_slot(wf_stalls *stalls, uint64_t rank) {
    for (unsigned i = 0; i < stalls->threads; i++) {
        uint64_t vacant = 0;
        if (atomic_compare_exchange_strong_explicit(&stalls->ranks[i], &vacant, rank,
                                                    memory_order_relaxed, memory_order_relaxed))
            return &stalls->ranks[i];
    }
    return NULL;
}

/* Stalled calls go on in the order of their ranks, once no other call can make progress. */
static bool is_next(const wf_stalls *stalls, uint64_t rank, bool quiet) {
    bool all_stalled = true;
    for (unsigned i = 0; i < stalls->threads; i++) {
        const uint64_t other = atomic_load_explicit(&stalls->ranks[i], memory_order_relaxed);
        if (other && other < rank) return false;
        all_stalled = all_stalled && other;
    }
    return quiet || all_stalled;
}

static void sleep_until_next(const wf_stalls *stalls, uint64_t rank, bool waits_long) {
    const struct timespec interval = {.tv_nsec = SLEEP_NS};
    const uint64_t at_first = atomic_load_explicit(&stalls->ended, memory_order_relaxed);
    uint64_t before = at_first;
    for (unsigned sleeps = 0; sleeps < MAX_SLEEPS; sleeps++) {
        nanosleep(&interval, NULL);
        const uint64_t ended = atomic_load_explicit(&stalls->ended, memory_order_relaxed);
        const bool quiet = ended == before && !(waits_long && ended == at_first) &&
                           !atomic_load_explicit(&stalls->running, memory_order_relaxed);
        if (is_next(stalls, rank, quiet)) return;
        before = ended;
    }
}

static void maybe_stall(wf_stalls *stalls, const wf_call *call) {
    const size_t chunk = call->thread->log.chunk;
    const uint64_t random_bits = wf_mix(wf_mix_text(stalls->seed, call->system->name), chunk);
    /* The calls of a tile of pairs are one chunk, as several in a wave may be. A chunk stalls only
     * once. */
    if (call->view.partner && !wf_partner_call_of(call)->begins_tile) return;
    if (call->wave.in_wave && !call->wave.begins_chunk) return;
    if (!is_chosen(stalls, call, random_bits)) return;
    const uint64_t rank = wf_mix(random_bits, 0) | 1;
    _Atomic uint64_t *place = claim_slot(stalls, rank);
    if (!place) return;
    sleep_until_next(stalls, rank, stalls->waits_long && !chunk);
    atomic_store_explicit(place, 0, memory_order_relaxed);
}

void wf_stalls_enter(wf_stalls *stalls, const wf_call *call) {
    if (stalls->threads > 1 && !call->system->direct) maybe_stall(stalls, call);
    atomic_fetch_add_explicit(&stalls->running, 1, memory_order_relaxed);
}

uint64_t wf_stalls_leave(wf_stalls *stalls) {
    atomic_fetch_sub_explicit(&stalls->running, 1, memory_order_relaxed);
    return atomic_fetch_add_explicit(&stalls->ended, 1, memory_order_relaxed);
}
