#include "scheduler/plan/pace.h"

#include "core/base/mix.h"
#include "scheduler/plan/hogs.h"
#include "scheduler/pool/jobs.h"

enum {
    TASKS_PER_THREAD = 16,
    CHAINS_PER_THREAD = 8, /* With fewer, the order in which they begin matters. */
    SHORTEST_TASK_NS = 2000,
    LONGEST_TASK_NS = 500000,
    CROWDING_NS = 2000000, /* Threads beyond the machine's CPUs help only long or blocking calls. */
    NEGLIGIBLE_NS = 1000,
    SURPRISE_NS = 20000,
    FRAMES_BETWEEN_SAMPLES = 64,
    /* Enough to catch a system that is costly only in every tenth frame or so. */
    SAMPLES_AFTER_SURPRISE = 16,
    WARM_UP_SAMPLES = 2,
    MOST_FOLLOW_UPS = 3, /* A hot spot that moves would have every frame sampled. */
    /* A flush takes some twenty nanoseconds for each narrow row in cache, and ten times that for a
     * wide one in memory. Its jobs are about a quarter of that. */
    FLUSH_NS_WORTH_SHARING = 128000,
    FLUSH_ROWS_WORTH_SHARING = 4096, /* Whatever their time. */
};

double wf_unit_ns(const wf_system *system) {
    if (!system->info.enabled) return 0;
    return system->cost.samples ? system->cost.unit_ns : WF_UNTIMED_UNIT_NS;
}

double wf_task_ns(double work_ns, unsigned threads) {
    const double share_ns = work_ns / threads / TASKS_PER_THREAD;
    if (share_ns < SHORTEST_TASK_NS) return SHORTEST_TASK_NS;
    return share_ns < LONGEST_TASK_NS ? share_ns : LONGEST_TASK_NS;
}

static bool far_above(double a_ns, double b_ns) {
    return a_ns > 1.5 * b_ns + NEGLIGIBLE_NS;
}

/* Among many systems, noise always moves some. Only a change of a few tasks' worth counts. */
bool wf_is_misplanned(const wf_system *system, const wf_plan *plan) {
    const double cost_ns = system->cost.units * wf_unit_ns(system);
    const double slack_ns = 2 * plan->task_ns;
    return far_above(cost_ns, system->cost.planned_ns + slack_ns) ||
           far_above(system->cost.planned_ns, cost_ns + slack_ns);
}

static unsigned width_for(const wf_plan *plan, const weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    if (wf_pool_shake(pool)) return threads;
    /* A second thread saves at most half of what lies off the longest chain. */
    const double saving_ns =
        (plan->work_ns - plan->span_ns) / 2 - (double)plan->tasks.count * WF_HANDOVER_NS;
    if (saving_ns < WF_SHARING_NS) return 1;
    const unsigned most = plan->work_ns < CROWDING_NS ? wf_pool_cpus(pool) : threads;
    const double worth = 1 + saving_ns / WF_SHARING_NS;
    return worth < most ? (unsigned)worth : most;
}

static bool was_called(const wf_system *system) {
    return system->info.enabled && system->cost.units > 0;
}

static void owe_samples(wf_pace *pace, unsigned count) {
    if (pace->samples_owed < count) pace->samples_owed = count;
}

void wf_pace_adopt(wf_pace *pace, const wf_graph *graph, const wf_plan *plan,
                   const weft_pool *pool) {
    pace->width = width_for(plan, pool);
    /* To begin a chain last can lengthen the stage by as much as the chain takes. */
    const bool has_short_chains = plan->span_ns * pace->width * CHAINS_PER_THREAD <= plan->work_ns;
    /* Up to a quarter more than the shared cache holds, turning costs more than it saves. */
    const bool outgrows_cache = plan->row_bytes / 5 * 4 > wf_pool_cache_size(pool);
    pace->alternates = (outgrows_cache && has_short_chains) || wf_pool_shake(pool);
    for (size_t i = 0; i < graph->system_count; i++)
        if (was_called(graph->systems[i]) && !graph->systems[i]->cost.samples) owe_samples(pace, 1);
}

/* An estimate rises at once and sinks slowly: a thread woken in vain costs less than a long frame
 * left on one. Returns whether it has settled. */
static bool take_sample(wf_cost *cost, double spent_ns) {
    const double sample = spent_ns / cost->units;
    const double sunk = cost->samples < WARM_UP_SAMPLES ? 0 : 0.75 * cost->unit_ns;
    const double before_ns = cost->unit_ns * cost->units;
    cost->unit_ns = sample > sunk ? sample : sunk;
    if (cost->samples < WARM_UP_SAMPLES) {
        cost->samples++;
        return false;
    }
    return !far_above(before_ns, spent_ns) && !far_above(spent_ns, before_ns);
}

/* A shaken pool invents costs, so that tests meet every way of grouping. */
static void shake_cost(wf_cost *cost, uint64_t bits) {
    static const double units_ns[] = {0, 0.5, 5, 500};
    cost->unit_ns = units_ns[bits % (sizeof units_ns / sizeof units_ns[0])];
}

/* A suspect takes one more sample, and so do the tasks of a new plan. */
static void seek_hogs(wf_pace *pace, wf_plan *plan) {
    const bool unsure = !plan->built || wf_advance_hogs(plan, pace->width);
    if (pace->samples_owed) return;
    pace->follow_ups = unsure && pace->follow_ups < MOST_FOLLOW_UPS ? pace->follow_ups + 1 : 0;
    if (pace->follow_ups) owe_samples(pace, 1);
}

static void learn_from_samples(wf_pace *pace, const wf_graph *graph, wf_plan *plan,
                               const weft_pool *pool) {
    const uint64_t shake = wf_pool_shake(pool);
    if (pace->samples_owed) pace->samples_owed--;
    pace->until_sample = shake ? 1 : FRAMES_BETWEEN_SAMPLES;
    double work_ns = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        /* Relaxed: the stage has ended, and with it every thread's adding. */
        const uint64_t spent_ns =
            atomic_load_explicit(&system->cost.spent_ns, memory_order_relaxed);
        atomic_store_explicit(&system->cost.spent_ns, 0, memory_order_relaxed);
        if (!was_called(system)) continue;
        if (!take_sample(&system->cost, (double)spent_ns)) owe_samples(pace, 1);
        if (shake) shake_cost(&system->cost, wf_mix(wf_mix(shake, pace->frames), i));
        if (shake || wf_is_misplanned(system, plan)) plan->built = false;
        work_ns += system->cost.units * system->cost.unit_ns;
    }
    if (far_above(work_ns, plan->work_ns) || far_above(plan->work_ns, work_ns)) plan->built = false;
    if (!shake) seek_hogs(pace, plan);
}

void wf_pace_learn(wf_pace *pace, const wf_graph *graph, wf_plan *plan, const weft_pool *pool,
                   uint64_t wall_ns) {
    pace->frames++;
    if (wf_pace_samples(pace)) {
        learn_from_samples(pace, graph, plan, pool);
        return;
    }
    pace->until_sample--;
    const double expected_ns = plan->work_ns + (double)plan->steps.count * WF_HANDOVER_NS;
    if ((double)wall_ns > 2 * expected_ns + SURPRISE_NS) owe_samples(pace, SAMPLES_AFTER_SURPRISE);
}

bool wf_pace_shares_flush(const wf_pace *pace, size_t jobs) {
    const size_t rows = jobs * WF_FLUSH_ROWS_PER_JOB;
    return rows >= FLUSH_ROWS_WORTH_SHARING ||
           (pace && (double)rows * pace->change_ns >= FLUSH_NS_WORTH_SHARING);
}

void wf_pace_learn_flush(wf_pace *pace, size_t changes, uint64_t wall_ns) {
    /* In a smaller one, fixed costs would pass for those of rows. */
    if (changes >= WF_FLUSH_ROWS_PER_JOB) pace->change_ns = (double)wall_ns / (double)changes;
}
