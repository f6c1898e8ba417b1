/*
 * A job is some consecutive ranges. Its thread may have no seat in the stage, and a seat of the
 * nested work says nothing of that; so a thread without one borrows a seat beyond the stage's.
 */
#include "scheduler/systems/spreader.h"

#include "scheduler/now.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/profile/recorder.h"
#include "scheduler/schedule.h"

enum { JOBS_PER_THREAD = 16, PS_PER_NS = 1000 };

typedef struct sharing {
    const weft_schedule *schedule;
    wf_ranges *ranges;
    size_t per_job;
    wf_fork fork; /* Its `recorder` is NULL unless the opener's call is being recorded. */
    _Atomic uint64_t spent_ns;
} sharing;

static void run_ranges(sharing *work, wf_seat *seat, unsigned worker, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (work->fork.recorder)
            wf_record_range(&work->fork, work->ranges, seat, worker, i);
        else
            wf_range_run(work->ranges, seat, i);
    }
}

static void run_timed(sharing *work, wf_seat *seat, unsigned worker, size_t first, size_t end) {
    const uint64_t start_ns = wf_now_ns();
    run_ranges(work, seat, worker, first, end);
    /* Relaxed: the sum is read only when the pool has said that all jobs ended. */
    atomic_fetch_add_explicit(&work->spent_ns, wf_now_ns() - start_ns, memory_order_relaxed);
}

static void run_job(void *context, uint32_t job, wf_worker *worker, unsigned pool_seat) {
    (void)worker;
    sharing *work = context;
    weft_world *world = work->schedule->world;
    const unsigned threads = work->schedule->threads;
    const bool seated = wf_log_of_this_thread(world);
    wf_seat *seat = seated ? wf_seat_of_this_thread(world) : wf_seat_borrow(world, threads);
    const size_t first = job * work->per_job;
    /* Of Weft's own threads, one has the same seat in all the work of a frame. */
    const bool by_pool_seat = seat->index >= threads && !wf_pool_is_hosted(work->schedule->pool);
    run_timed(work, seat, by_pool_seat ? pool_seat : seat->index, first,
              first + wf_min(work->per_job, work->ranges->count - first));
    if (!seated) wf_seat_give_back(seat);
}

/* Relaxed here and below: calls that race over a cost can only make it a worse guess. */
static wf_loop_cost *find_cost(wf_pool_spreader *spreader, uintptr_t identity) {
    for (size_t i = 0; i < WF_LOOPS_TIMED; i++)
        if (atomic_load_explicit(&spreader->costs[i].identity, memory_order_relaxed) == identity)
            return &spreader->costs[i];
    return NULL;
}

/* As a system's, the estimate rises at once and sinks slowly. */
static void learn(wf_pool_spreader *spreader, wf_loop_cost *cost, const sharing *work) {
    const uint64_t spent_ns = atomic_load_explicit(&work->spent_ns, memory_order_relaxed);
    uint64_t item_ps = spent_ns * PS_PER_NS / work->ranges->total;
    if (cost) {
        const uint64_t sunk = atomic_load_explicit(&cost->item_ps, memory_order_relaxed) / 4 * 3;
        if (item_ps < sunk) item_ps = sunk;
    } else {
        const unsigned turn =
            atomic_fetch_add_explicit(&spreader->replaced, 1, memory_order_relaxed);
        cost = &spreader->costs[turn % WF_LOOPS_TIMED];
        atomic_store_explicit(&cost->identity, work->ranges->identity, memory_order_relaxed);
    }
    atomic_store_explicit(&cost->item_ps, item_ps, memory_order_relaxed);
}

static unsigned threads_worth(const weft_schedule *schedule, const wf_ranges *ranges,
                              const wf_loop_cost *cost) {
    if (ranges->count == 1) return 1;
    if (!cost || wf_pool_shake(schedule->pool)) return schedule->threads;
    const double item_ps = (double)atomic_load_explicit(&cost->item_ps, memory_order_relaxed);
    const double worth = 1 + item_ps / PS_PER_NS * (double)ranges->total / 2 / WF_SHARING_NS;
    return worth < schedule->threads ? (unsigned)worth : schedule->threads;
}

static void share(wf_pool_spreader *spreader, sharing *work) {
    const weft_schedule *schedule = work->schedule;
    wf_ranges *ranges = work->ranges;
    wf_loop_cost *cost = find_cost(spreader, ranges->identity);
    /* Even for a loop that stays here, so that no later frame has to allocate them. */
    const bool has_seats =
        wf_seats_reserve_shared(schedule->world, wf_seats_with_helpers(schedule->threads));
    const unsigned worth = has_seats ? threads_worth(schedule, ranges, cost) : 1;
    /* A short loop gets few jobs, and not few seats: the stage may keep the first ones busy. */
    const size_t most_jobs = worth < schedule->threads ? worth : (size_t)worth * JOBS_PER_THREAD;
    work->per_job = (ranges->count - 1) / most_jobs + 1;
    const wf_work jobs = {.run = run_job,
                          .context = work,
                          .count = (uint32_t)((ranges->count - 1) / work->per_job + 1),
                          .width = schedule->threads};
    if (worth == 1 || !wf_pool_run(schedule->pool, &jobs))
        run_timed(work, ranges->opener, 0, 0, ranges->count);
    learn(spreader, cost, work);
}

static void spread(wf_spreader *seam, wf_ranges *ranges) {
    wf_pool_spreader *spreader = (wf_pool_spreader *)seam;
    const weft_schedule *schedule = spreader->schedule;
    sharing work = {.schedule = schedule, .ranges = ranges};
    if (schedule->recorder) work.fork = wf_record_fork(schedule->recorder, ranges->opener);
    if (schedule->threads > 1)
        share(spreader, &work);
    else
        run_ranges(&work, ranges->opener, 0, 0, ranges->count);
    if (work.fork.recorder) wf_record_join(&work.fork, ranges->opener);
}

wf_spreader *wf_pool_spreader_init(wf_pool_spreader *spreader, const weft_schedule *schedule) {
    spreader->seam.spread = spread;
    spreader->schedule = schedule;
    return &spreader->seam;
}
