#include "harness/targets.h"

#include "workloads/support.h"

enum { SMALLEST_JUDGED_SIZE = 3000, CROWD = 8 };

/** Weft's least speed as a multiple of each peer's, and its most time as one of the limit's. */
typedef struct speed_target {
    workload_id workload;
    unsigned threads;
    size_t entities; /**< 0: any from SMALLEST_JUDGED_SIZE up. */
    double flecs, entt, limit;
} speed_target;

/* The first that fits applies. Where none does, Weft must still be as fast as flecs. */
static const speed_target speed_targets[] = {
    {WORKLOAD_FRAME, 1, 1000000, 1.2, 0, 1.1}, {WORKLOAD_FRAME, 2, 1000000, 1.25, 0, 1.1},
    {WORKLOAD_FRAME, 2, 10000, 1.4, 0, 0},     {WORKLOAD_SPREAD, 2, 100000, 3, 0, 0},
    {WORKLOAD_SKEW, 2, 20000, 1.7, 0, 1.1},    {WORKLOAD_SKEW, 2, 0, 1.2, 0, 0},
    {WORKLOAD_SMALL, 1, 10000, 2.5, 0, 0},     {WORKLOAD_CHURN, 2, 100000, 3.5, 1, 0},
    {WORKLOAD_CHURN, 2, 0, 2.5, 0, 0},         {WORKLOAD_RESPAWN, 2, 100000, 5, 2, 0},
    {WORKLOAD_SPAWN, 1, 100000, 2.5, 0, 0},    {WORKLOAD_GET, 1, 100000, 2, 1, 0},
};

static void at_most(verdicts *to, const char *measure, const char *unit, double measured,
                    double bound) {
    to->items[to->count++] =
        (verdict){measure, unit, measured, bound, false, measured <= bound, CONTESTANT_WEFT, 0};
}

/** The time of the best hand-written code over Weft's, or 0 if there is none. */
static double hand_written_ratio(const heat *ran, workload_size row) {
    const double limit = heat_ratio(ran, CONTESTANT_LIMIT, row);
    return limit > 0 ? limit : heat_ratio(ran, CONTESTANT_ARRAYS, row);
}

/** A bound of 0 means that there is nothing to judge. */
static void speed_at_least(verdicts *to, const char *measure, const heat *ran, workload_size row,
                           contestant_id rival, double bound) {
    const double ratio = heat_ratio(ran, rival, row);
    if (ratio <= 0 || bound <= 0) return;
    const double by_hand = hand_written_ratio(ran, row);
    to->items[to->count++] = (verdict){
        measure, "x", ratio, bound, true, ratio >= bound, rival, by_hand > 0 ? ratio / by_hand : 0};
}

static void time_at_most(verdicts *to, const char *measure, const entrant *weft,
                         const entrant *other, double bound) {
    if (other && bound > 0)
        at_most(to, measure, "x", weft->times.median / other->times.median, bound);
}

static speed_target speed_target_of(workload_id workload, workload_size row) {
    if (workload > WORKLOAD_LAST_JUDGED || row.entities < SMALLEST_JUDGED_SIZE)
        return (speed_target){0};
    for (const speed_target *it = speed_targets; it < speed_targets + COUNT_OF(speed_targets);
         it++) {
        const bool fits = !it->entities || it->entities == row.entities;
        if (it->workload == workload && it->threads == row.threads && fits) return *it;
    }
    return (speed_target){.flecs = 1};
}

static void judge_speed(verdicts *to, const heat *ran, const entrant *weft) {
    const workload_size row = weft->size;
    const speed_target target = speed_target_of(ran->workload, row);
    speed_at_least(to, "speed over flecs'", ran, row, CONTESTANT_FLECS, target.flecs);
    speed_at_least(to, "speed over EnTT's", ran, row, CONTESTANT_ENTT, target.entt);
    time_at_most(to, "time over the limit's", weft, heat_entrant(ran, CONTESTANT_LIMIT, row),
                 target.limit);
}

static void judge_threads(verdicts *to, const heat *ran, const entrant *weft) {
    const workload_size row = weft->size;
    const entrant *on_one =
        heat_entrant(ran, CONTESTANT_WEFT, (workload_size){row.entities, row.kinds, 1});
    const entrant *on_two =
        heat_entrant(ran, CONTESTANT_WEFT, (workload_size){row.entities, row.kinds, 2});
    const bool usual = row.entities == workloads[ran->workload].usual.entities;
    if (ran->workload == WORKLOAD_SMALL && usual && weft == on_two)
        time_at_most(to, "time over its own on 1 thread", weft, on_one, 1.2);
    if (ran->workload != WORKLOAD_FRAME) return;
    if (row.threads == CROWD)
        time_at_most(to, "time over its own on 2 threads", weft, on_two, 1.25);
    if (!usual || row.threads > 2) return;
    speed_at_least(to, "speed over swept arrays'", ran, row, CONTESTANT_ARRAYS, 1);
    if (weft == on_two) time_at_most(to, "time over its own on 1 thread", weft, on_one, 1);
}

static void judge_memory(verdicts *to, const heat *ran, const entrant *weft) {
    const workload_size row = weft->size;
    if (row.entities != workloads[ran->workload].usual.entities) return;
    const double frame_bound = (1.25 * sizeof(Body) + 48) * (double)row.entities / MIB;
    const double bound = ran->workload == WORKLOAD_FRAME ? frame_bound : 32;
    const entrant *counted = heat_entrant(ran, CONTESTANT_COUNTED, row);
    at_most(to, "peak resident", " MiB", (double)weft->outcome.peak_resident / MIB, bound);
    if (counted)
        at_most(to, "peak allocated", " MiB", (double)counted->outcome.peak_allocated / MIB, bound);
}

verdicts targets_judge(const heat *ran, size_t row) {
    verdicts found = {0};
    const entrant *weft = heat_entrant(ran, CONTESTANT_WEFT, ran->rows[row]);
    if (!weft) return found;
    if (ran->kind == HEAT_MEMORY) {
        judge_memory(&found, ran, weft);
    } else if (ran->kind == HEAT_IDLE) {
        at_most(&found, "load of an empty 60 Hz loop", "%", 100 * weft->loop_load, 2);
        /* None, to within what two readings of the clocks can tell. */
        at_most(&found, "workers' load in a pause", "%", 100 * weft->paused_load, 0.01);
    } else if (ran->kind != HEAT_GROWTH) {
        judge_speed(&found, ran, weft);
        judge_threads(&found, ran, weft);
    } else if (row % 2) {
        time_at_most(&found, "time over its own at a tenth", weft,
                     heat_entrant(ran, CONTESTANT_WEFT, ran->rows[row - 1]), 15);
    }
    return found;
}
