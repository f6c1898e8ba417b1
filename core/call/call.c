#include "core/call/call.h"

#include "core/world.h"

#include <sched.h>

typedef struct wf_scratch {
    struct wf_scratch *next;
    wf_key key;
    size_t size;
    void *memory;
} wf_scratch;

const wf_match wf_no_match;
const weft_query wf_no_query;

void wf_call_end(wf_call *call, const wf_actor *ghost) {
    static const wf_actor nobody = {.ended = true};
    call->rows.match = &wf_no_match;
    call->rows.query = &wf_no_query;
    call->outer = NULL;
    call->commands.actor = call->actor = ghost ? ghost : &nobody;
    call->commands.permit = WF_ENDED;
}

weft_status wf_refuse_ended(const weft_world *world, const char *function, const wf_actor *ghost,
                            const weft_type *type) {
    if (ghost->in_range)
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: the ranges of weft_parallel_for run in no order, and so may not do this; "
            "have them fill an array, and do it afterwards",
            function);
    const bool typed = wf_key_of(type) != WF_UNSOUND_KEY;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s%s%s%s: a view%s%s%s, or its commands, is used after the callback returned; "
                   "keep neither beyond it",
                   function, typed ? " of \"" : "", typed ? type->name : "", typed ? "\"" : "",
                   ghost->name ? " of the system \"" : "", ghost->name ? ghost->name : "",
                   ghost->name ? "\"" : "");
}

wf_seat *wf_seat_of_this_thread(const weft_world *world) {
    wf_fault_log *log = wf_log_of_this_thread(world);
    if (log) return (wf_seat *)(void *)((char *)log - offsetof(wf_seat, log));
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

void *wf_scratch_for(wf_seat *seat, const weft_type *type, size_t count) {
    const weft_allocator *allocator = &seat->call.world->allocator;
    const wf_key key = wf_key_of(type);
    size_t size;
    if (__builtin_mul_overflow(wf_max(type->size, 1), wf_max(count, 1), &size)) return NULL;
    /* A mistake inside a loop over rows must not allocate for each. */
    wf_scratch *scratch = seat->scratch;
    while (scratch && (scratch->key != key || scratch->size < size))
        scratch = scratch->next;
    if (scratch) return memset(scratch->memory, 0, size);

    scratch = wf_alloc_zeroed(allocator, sizeof *scratch);
    if (!scratch) return NULL;
    void *memory = wf_alloc(allocator, size, wf_max(wf_align_of(type), WF_CACHE_LINE));
    if (!memory) {
        wf_free(allocator, scratch, sizeof *scratch);
        return NULL;
    }
    *scratch = (wf_scratch){seat->scratch, key, size, memory};
    seat->scratch = scratch;
    return memset(memory, 0, size);
}

void wf_scratch_release(wf_seat *seat) {
    const weft_allocator *allocator = &seat->call.world->allocator;
    while (seat->scratch) {
        wf_scratch *scratch = seat->scratch;
        seat->scratch = scratch->next;
        wf_free(allocator, scratch->memory, scratch->size);
        wf_free(allocator, scratch, sizeof *scratch);
    }
}
