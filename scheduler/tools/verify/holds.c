#include "scheduler/tools/verify/holds.h"

#include "core/base/hash.h"
#include "core/exec/pairs.h"

#include <time.h>

enum {
    /* About the most that a frame holds: systems' first calls, and later ones. */
    FIRST_HOLDS = 16,
    LATER_HOLDS = 8,
    NAP_NS = 100000,
    MOST_NAPS = 64, /* The running call may itself be waiting for the held one. */
};

/* All orderings here are relaxed, on purpose: they decide only when a call goes on, and must not
 * put in order what the graph has left unordered. */

static bool has_siblings(const wf_call *call) {
    return call->rows.count &&
           (call->rows.count < call->rows.match->archetype->count ||
            call->rows.match->query->active.count > call->rows.match->query->emptied + 1);
}

static bool is_chosen(const wf_holds *holds, const wf_call *call, uint64_t draw) {
    if (call->thread->log.chunk) return draw % wf_max(holds->calls / LATER_HOLDS, 4) == 0;
    /* Two systems of one call each change places only if one is held and the other is not. */
    return draw % wf_max(holds->systems / FIRST_HOLDS, has_siblings(call) ? 1 : 2) == 0;
}

/* NULL if there is no room, as on a larger pool of the program's own. */
static _Atomic uint64_t *join_held(wf_holds *holds, uint64_t rank) {
    for (unsigned i = 0; i < holds->threads; i++) {
        uint64_t vacant = 0;
        if (atomic_compare_exchange_strong_explicit(&holds->ranks[i], &vacant, rank,
                                                    memory_order_relaxed, memory_order_relaxed))
            return &holds->ranks[i];
    }
    return NULL;
}

/* Held calls go on by rank, once nothing else can. */
static bool is_next(const wf_holds *holds, uint64_t rank, bool quiet) {
    bool all_held = true;
    for (unsigned i = 0; i < holds->threads; i++) {
        const uint64_t other = atomic_load_explicit(&holds->ranks[i], memory_order_relaxed);
        if (other && other < rank) return false;
        all_held = all_held && other;
    }
    return quiet || all_held;
}

static void sleep_until_next(const wf_holds *holds, uint64_t rank, bool patient) {
    const struct timespec nap = {.tv_nsec = NAP_NS};
    const uint64_t at_first = atomic_load_explicit(&holds->ended, memory_order_relaxed);
    uint64_t before = at_first;
    for (unsigned naps = 0; naps < MOST_NAPS; naps++) {
        nanosleep(&nap, NULL);
        const uint64_t ended = atomic_load_explicit(&holds->ended, memory_order_relaxed);
        const bool quiet = ended == before && !(patient && ended == at_first) &&
                           !atomic_load_explicit(&holds->running, memory_order_relaxed);
        if (is_next(holds, rank, quiet)) return;
        before = ended;
    }
}

static void consider(wf_holds *holds, const wf_call *call) {
    const size_t chunk = call->thread->log.chunk;
    const uint64_t draw = wf_mix(wf_mix_text(holds->seed, call->system->name), chunk);
    /* The calls of a tile of pairs are one chunk, as several in a wave may be. It is held once. */
    if (call->view.partner && !wf_partner_call_of(call)->begins_tile) return;
    if (call->wave.in_wave && !call->wave.begins_chunk) return;
    if (!is_chosen(holds, call, draw)) return;
    const uint64_t rank = wf_mix(draw, 0) | 1;
    _Atomic uint64_t *place = join_held(holds, rank);
    if (!place) return;
    sleep_until_next(holds, rank, holds->patient && !chunk);
    atomic_store_explicit(place, 0, memory_order_relaxed);
}

void wf_holds_enter(wf_holds *holds, const wf_call *call) {
    if (holds->threads > 1 && !call->system->direct) consider(holds, call);
    atomic_fetch_add_explicit(&holds->running, 1, memory_order_relaxed);
}

uint64_t wf_holds_leave(wf_holds *holds) {
    atomic_fetch_sub_explicit(&holds->running, 1, memory_order_relaxed);
    return atomic_fetch_add_explicit(&holds->ended, 1, memory_order_relaxed);
}
