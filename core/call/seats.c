/* A world's seats, and which thread has which. */
#include "core/call/run.h"

#include <sched.h>

wf_seat *wf_seat_of_this_thread(const weft_world *world) {
    wf_fault_log *log = wf_log_of_this_thread(world);
    if (log) return (wf_seat *)(void *)((char *)log - offsetof(wf_seat, log));
    /* Relaxed: outside a run, the user orders the threads that use a world. */
    return atomic_load_explicit(&world->run.active, memory_order_relaxed)
               ? NULL
               : wf_caller_seat(&world->seats);
}

bool wf_seats_reserve(weft_world *world, unsigned count) {
    for (unsigned i = wf_seat_count(&world->seats); i < count; i++) {
        wf_seat *seat = wf_alloc(&world->allocator, sizeof *seat, _Alignof(wf_seat));
        if (!seat) return false;
        memset(seat, 0, sizeof *seat);
        seat->index = i;
        seat->call.seat = seat;
        seat->call.world = seat->call.commands.world = world;
        seat->call.commands.pen = &seat->pen;
        wf_call_end(&seat->call, NULL);
        world->seats.all[i] = seat;
        /* Release publishes the seat to wf_seat_count. */
        atomic_store_explicit(&world->seats.count, i + 1, memory_order_release);
    }
    return true;
}

bool wf_seats_reserve_shared(weft_world *world, unsigned count) {
    if (wf_seat_count(&world->seats) >= count) return true;
    /* Acquire and release put the threads that add seats one after another. */
    if (count > WF_MAX_SEATS ||
        atomic_exchange_explicit(&world->seats.adding, true, memory_order_acquire))
        return false;
    const bool added = wf_seats_reserve(world, count);
    atomic_store_explicit(&world->seats.adding, false, memory_order_release);
    return added;
}

wf_seat *wf_seat_take(weft_world *world, unsigned index) {
    wf_seat *seat = world->seats.all[index];
    /* The caller's seat is taken for the whole run. Relaxed here and in wf_seat_leave: the pool
     * hands a stage's seats on, and a thread looks only for itself. */
    if (index) atomic_store_explicit(&seat->log.thread, wf_this_thread(), memory_order_relaxed);
    return seat;
}

void wf_seat_leave(wf_seat *seat) {
    wf_call_end(&seat->call, NULL);
    seat->log.actor = NULL;
    seat->log.chunk = 0;
    if (seat != wf_caller_seat(&seat->call.world->seats))
        atomic_store_explicit(&seat->log.thread, 0, memory_order_relaxed);
}

static bool claim(wf_seat *seat) {
    uintptr_t nobody = 0;
    /* Acquire, with the release in wf_seat_give_back, hands on all that the seat holds. */
    return !atomic_load_explicit(&seat->log.thread, memory_order_relaxed) &&
           atomic_compare_exchange_strong_explicit(&seat->log.thread, &nobody, wf_this_thread(),
                                                   memory_order_acquire, memory_order_relaxed);
}

wf_seat *wf_seat_borrow(weft_world *world, unsigned first) {
    for (;;) {
        const unsigned count = wf_seat_count(&world->seats);
        for (unsigned i = first; i < count; i++)
            if (claim(world->seats.all[i])) return world->seats.all[i];
        if (!wf_seats_reserve_shared(world, count + 1)) sched_yield();
    }
}

void wf_seat_give_back(wf_seat *seat) {
    atomic_store_explicit(&seat->log.thread, 0, memory_order_release);
}

void wf_seats_release(weft_world *world) {
    /* An iterator that was never ended may still hold scratch. */
    if (wf_seat_count(&world->seats)) wf_caller_seat(&world->seats)->arena.used = 0;
    wf_arenas_trim(world);
    for (unsigned i = wf_seat_count(&world->seats); i-- > 0;) {
        wf_scratch_release(world->seats.all[i]);
        wf_free(&world->allocator, world->seats.all[i], sizeof(wf_seat));
    }
}
