#include "core/call/spread.h"

#include "core/world.h"

#include <sched.h>

enum { DEFAULT_RANGES = 64 };

/* Adds a copy of each fault to `log`, in the given place of the serial frame, and frees them. */
static void refile(wf_fault *faults, wf_fault_log *log, const weft_allocator *allocator,
                   uint32_t position, size_t chunk) {
    for (wf_fault *fault = faults, *next; fault; fault = next) {
        next = fault->next;
        wf_fault moved = *fault;
        moved.lender = NULL;
        moved.position = position;
        moved.chunk = chunk;
        wf_fault_free(fault, allocator);
        wf_log_add(log, allocator, &moved);
    }
}

WF_COLD static void collect_faults(wf_ranges *ranges, wf_seat *seat, size_t index) {
    /* Acquire and release put the ranges that have failed one after another. */
    while (atomic_flag_test_and_set_explicit(&ranges->filing, memory_order_acquire))
        sched_yield();
    refile(wf_log_take(&seat->log), ranges->faults, &seat->call.world->allocator, 0, index);
    atomic_flag_clear_explicit(&ranges->filing, memory_order_release);
}

void wf_range_run(wf_ranges *ranges, wf_seat *seat, size_t index) {
    /* The seat may be in the middle of the call that opened this loop, or of one around that. */
    wf_fault_log *log = &seat->log;
    const wf_actor *actor = log->actor;
    const weft_status status = wf_log_restart(log);
    wf_fault *faults = wf_log_take(log);
    const size_t used = seat->arena.used;
    const size_t elsewhere = seat->arena.elsewhere;
    struct wf_scratch *scratch = seat->scratch;
    log->actor = ranges->actor;
    seat->arena.elsewhere = ranges->scratch_held - wf_min(used, ranges->scratch_held);
    seat->scratch = NULL;

    ranges->run(ranges, seat, index * ranges->grain, wf_range_items(ranges, index));

    if (WF_UNLIKELY(log->faults)) collect_faults(ranges, seat, index);
    if (WF_UNLIKELY(seat->scratch)) wf_scratch_release(seat);
    seat->scratch = scratch;
    seat->arena.elsewhere = elsewhere;
    seat->arena.used = used;
    log->faults = faults;
    log->status = status;
    log->actor = actor;
}

weft_status wf_ranges_spread(wf_ranges *ranges) {
    if (!ranges->total) return WEFT_OK;
    wf_seat *seat = ranges->opener;
    wf_fault_log faults;
    memset(&faults, 0, offsetof(wf_fault_log, spare));
    if (!ranges->grain) ranges->grain = wf_divide_up(ranges->total, DEFAULT_RANGES);
    ranges->count = wf_divide_up(ranges->total, ranges->grain);
    ranges->scratch_held = seat->arena.elsewhere + seat->arena.used;
    ranges->faults = &faults;
    /* Relaxed: no other thread knows of the loop yet. */
    atomic_flag_clear_explicit(&ranges->filing, memory_order_relaxed);

    wf_spreader *spreader = ranges->actor->spreader;
    if (spreader) spreader->spread(spreader, ranges);
    for (size_t i = 0; !spreader && i < ranges->count; i++)
        wf_range_run(ranges, seat, i);

    ranges->faults = NULL;
    if (!faults.faults) return WEFT_OK;
    const weft_status first = faults.faults->status;
    const wf_actor *blamed = seat->log.actor;
    refile(wf_log_take(&faults), &seat->log, &seat->call.world->allocator,
           blamed && blamed->name ? blamed->position : 0, seat->log.chunk);
    return first;
}

typedef struct own_work {
    wf_range_fn *each;
    void *context;
} own_work;

static void run_own_work(const wf_ranges *ranges, wf_seat *seat, size_t first, size_t count) {
    (void)seat;
    const own_work *work = ranges->data;
    work->each(work->context, first, count);
}

void wf_spread(wf_seat *seat, size_t count, size_t grain, wf_range_fn *each, void *context) {
    wf_ranges_spread(&(wf_ranges){.total = count,
                                  .grain = grain,
                                  .identity = (uintptr_t)each,
                                  .run = run_own_work,
                                  .data = &(own_work){each, context},
                                  .actor = seat->log.actor,
                                  .opener = seat});
}
