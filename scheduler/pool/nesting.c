#include "scheduler/pool/nesting.h"

typedef struct place {
    wf_crew *crew;
    unsigned seat;
} place;

static int depth_of(const wf_crew *crew) {
    return __builtin_popcount(wf_enclosing_crews(crew));
}

/* Other crews may change meanwhile, but not those in which this thread sits. They form a chain,
 * since a thread that has a seat takes another only in work that is nested below it. */
static place innermost_place(weft_pool *pool, uint32_t crews) {
    /* Relaxed, here and for `crews`: only the crews in which this thread sits count, and it saw
     * those opened before it sat down. */
    const uintptr_t self = wf_self();
    place found = {0};
    while (crews) {
        wf_crew *crew = wf_next_crew(pool, &crews);
        if (found.crew && depth_of(crew) <= depth_of(found.crew)) continue;
        const unsigned width = atomic_load_explicit(&crew->width, memory_order_relaxed);
        for (unsigned seat = 0; seat < width; seat++)
            if (atomic_load_explicit(&crew->queues[seat].occupant, memory_order_relaxed) == self)
                found = (place){crew, seat};
    }
    return found;
}

/* Not `open`: a caller is still there while it waits for the host to finish. */
bool wf_has_seat(weft_pool *pool) {
    return innermost_place(pool, atomic_load_explicit(&pool->claimed, memory_order_relaxed)).crew;
}

void wf_nest(weft_pool *pool, wf_crew *crew) {
    const place outer =
        innermost_place(pool, atomic_load_explicit(&pool->open, memory_order_relaxed));
    const wf_crew *parent = outer.crew;
    const uint32_t enclosing = parent ? wf_enclosing_crews(parent) | parent->bit : 0;
    /* Relaxed: `open` and `pending` publish these. */
    atomic_store_explicit(&crew->enclosing, enclosing, memory_order_relaxed);
    atomic_store_explicit(&crew->home, parent ? wf_seat_in(parent, outer.seat) : 0,
                          memory_order_relaxed);
    wf_set_occupant(crew, 0, wf_self());
}
