#include "harness/benchmark.h"

#include "workloads/workloads.h"

enum { MIN_TARGET_SIZE = 3000, OVERSUBSCRIBED_THREADS = 8 };

/**
 * Weft's minimum speed as a multiple of each peer's, and its maximum time as one of the limit's.
 */
typedef struct speed_target {
    workload_id workload;
    unsigned threads;
    size_t entities; /**< 0: any from MIN_TARGET_SIZE up. */
    double flecs, entt, limit;
} speed_target;

/* The first match applies. Without a match, Weft must still be as fast as flecs. */
static const speed_target speed_targets[] = {
    {WORKLOAD_FRAME, 1, 1000000, 1.2, 0, 1.1}, {WORKLOAD_FRAME, 2, 1000000, 1.25, 0, 1.1},
    {WORKLOAD_FRAME, 2, 10000, 1.4, 0, 0},     {WORKLOAD_SPREAD, 2, 100000, 3, 0, 0},
    {WORKLOAD_SKEW, 2, 20000, 1.7, 0, 1.1},    {WORKLOAD_SKEW, 2, 0, 1.2, 0, 0},
    {WORKLOAD_SMALL, 1, 10000, 2.5, 0, 0},     {WORKLOAD_CHURN, 2, 100000, 3.5, 1, 0},
    {WORKLOAD_CHURN, 2, 0, 2.5, 0, 0},         {WORKLOAD_RESPAWN, 2, 100000, 5, 2, 0},
    {WORKLOAD_SPAWN, 1, 100000, 2.5, 0, 0},    {WORKLOAD_GET, 1, 100000, 2, 1, 0},
};

static void at_most(target_results *to, const char *measure, const char *unit, double measured,
                    double bound) {
    to->items[to->count++] =
        (target_result){measure, unit, measured, bound, false, measured <= bound, ADAPTER_WEFT, 0};
}

/** The time of the best hand-written code over Weft's, or 0 if there is none. */
static double hand_written_ratio(const benchmark *ran, workload_size row) {
    const double limit = benchmark_ratio(ran, ADAPTER_LIMIT, row);
    return limit > 0 ? limit : benchmark_ratio(ran, ADAPTER_ARRAYS, row);
}

/** A bound of 0 means that there is no target. */
static void speed_at_least(target_results *to, const char *measure, const benchmark *ran,
                           workload_size row, adapter_id baseline, double bound) {
    const double ratio = benchmark_ratio(ran, baseline, row);
    if (ratio <= 0 || bound <= 0) return;
    const double by_hand = hand_written_ratio(ran, row);
    to->items[to->count++] = (target_result){measure,  "x",
                                             ratio,    bound,
                                             true,     ratio >= bound,
                                             baseline, by_hand > 0 ? ratio / by_hand : 0};
}

static void time_at_most(target_results *to, const char *measure, const runner *weft,
                         const runner *other, double bound) {
    if (other && bound > 0)
        at_most(to, measure, "x", weft->times.median / other->times.median, bound);
}

static speed_target speed_target_of(workload_id workload, workload_size row) {
    if (workload > WORKLOAD_LAST_WITH_TARGETS || row.entities < MIN_TARGET_SIZE)
        return (speed_target){0};
    for (const speed_target *it = speed_targets; it < speed_targets + COUNT_OF(speed_targets);
         it++) {
        const bool fits = !it->entities || it->entities == row.entities;
        if (it->workload == workload && it->threads == row.threads && fits) return *it;
    }
    return (speed_target){.flecs = 1};
}

static void check_speed(target_results *to, const benchmark *ran, const runner *weft) {
    const workload_size row = weft->size;
    const speed_target target = speed_target_of(ran->workload, row);
    speed_at_least(to, "speed over flecs'", ran, row, ADAPTER_FLECS, target.flecs);
    speed_at_least(to, "speed over EnTT's", ran, row, ADAPTER_ENTT, target.entt);
    time_at_most(to, "time over the limit's", weft, benchmark_runner(ran, ADAPTER_LIMIT, row),
                 target.limit);
}

static void check_threads(target_results *to, const benchmark *ran, const runner *weft) {
    const workload_size row = weft->size;
    const runner *on_one =
        benchmark_runner(ran, ADAPTER_WEFT, (workload_size){row.entities, row.kinds, 1});
    const runner *on_two =
        benchmark_runner(ran, ADAPTER_WEFT, (workload_size){row.entities, row.kinds, 2});
    const bool usual = row.entities == workloads[ran->workload].usual.entities;
    if (ran->workload == WORKLOAD_SMALL && usual && weft == on_two)
        time_at_most(to, "time over its own on 1 thread", weft, on_one, 1.2);
    if (ran->workload != WORKLOAD_FRAME) return;
    if (row.threads == OVERSUBSCRIBED_THREADS)
        time_at_most(to, "time over its own on 2 threads", weft, on_two, 1.25);
    if (!usual || row.threads > 2) return;
    speed_at_least(to, "speed over swept arrays'", ran, row, ADAPTER_ARRAYS, 1);
    if (weft == on_two) time_at_most(to, "time over its own on 1 thread", weft, on_one, 1);
}

static void check_memory(target_results *to, const benchmark *ran, const runner *weft) {
    const workload_size row = weft->size;
    if (row.entities != workloads[ran->workload].usual.entities) return;
    const double frame_bound = (1.25 * sizeof(Body) + 48) * (double)row.entities / MIB;
    const double bound = ran->workload == WORKLOAD_FRAME ? frame_bound : 32;
    const runner *counted = benchmark_runner(ran, ADAPTER_COUNTED, row);
    at_most(to, "peak resident", " MiB", (double)weft->outcome.peak_resident / MIB, bound);
    if (counted)
        at_most(to, "peak allocated", " MiB", (double)counted->outcome.peak_allocated / MIB, bound);
}

target_results targets_check(const benchmark *ran, size_t row) {
    target_results found = {0};
    const runner *weft = benchmark_runner(ran, ADAPTER_WEFT, ran->rows[row]);
    if (!weft) return found;
    if (ran->group == GROUP_MEMORY) {
        check_memory(&found, ran, weft);
    } else if (ran->group == GROUP_IDLE) {
        at_most(&found, "load of an empty 60 Hz loop", "%", 100 * weft->loop_load, 2);
        /* Zero, to within the error of two clock readings. */
        at_most(&found, "workers' load in a pause", "%", 100 * weft->paused_load, 0.01);
    } else if (ran->group != GROUP_GROWTH) {
        check_speed(&found, ran, weft);
        check_threads(&found, ran, weft);
    } else if (row % 2) {
        time_at_most(&found, "time over its own at a tenth", weft,
                     benchmark_runner(ran, ADAPTER_WEFT, ran->rows[row - 1]), 15);
    }
    return found;
}
