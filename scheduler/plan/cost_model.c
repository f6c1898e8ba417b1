#include "scheduler/plan/cost_model.h"

#include "core/base/hash.h"
#include "scheduler/pool/jobs.h"

enum {
    TASKS_PER_THREAD = 16,
    CHAINS_PER_THREAD = 8, /* With fewer, the order in which chains start matters. */
    SHORTEST_TASK_NS = 2000,
    LONGEST_TASK_NS = 500000,
    OVERSUBSCRIBE_NS = 2000000, /* More threads than CPUs help only with long or blocking calls. */
    NEGLIGIBLE_NS = 1000,
    SURPRISE_NS = 20000,
    FRAMES_BETWEEN_SAMPLES = 64,
    /* Enough to catch a system that is costly only in every tenth frame or so. */
    SAMPLES_AFTER_SURPRISE = 16,
    WARM_UP_SAMPLES = 2,
    MAX_FOLLOW_UPS = 3, /* Otherwise a moving hot spot would have every frame sampled. */
    /* A flush takes about 20 ns for each narrow row in cache, and ten times that for a wide row in
     * memory. Each of its passes costs a microsecond or two to share. */
    FLUSH_NS_WORTH_SHARING = 64000,
    COMMANDS_WORTH_SHARING = 4096, /* However fast they are. */
    COMMANDS_WORTH_TIMING = 256,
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

/* With many systems, noise always changes some costs. So only a change of a few tasks' worth
 * counts. */
bool wf_is_misplanned(const wf_system *system, const wf_plan *plan) {
    const double cost_ns = system->cost.units * wf_unit_ns(system);
    const double slack_ns = 2 * plan->task_ns;
    return far_above(cost_ns, system->cost.planned_ns + slack_ns) ||
           far_above(system->cost.planned_ns, cost_ns + slack_ns);
}

bool wf_has_misplanned(const wf_graph *graph, const wf_plan *plan) {
    for (size_t i = 0; plan->timed && i < graph->system_count; i++)
        if (wf_is_misplanned(graph->systems[i], plan)) return true;
    return false;
}

static unsigned width_for(const wf_plan *plan, const weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    if (wf_pool_shake(pool)) return threads;
    /* A second thread saves at most half of what lies off the longest chain. */
    const double saving_ns =
        (plan->work_ns - plan->span_ns) / 2 - (double)plan->tasks.count * WF_HANDOVER_NS;
    if (saving_ns < WF_SHARING_NS) return 1;
    const unsigned max_width = plan->work_ns < OVERSUBSCRIBE_NS ? wf_pool_cpus(pool) : threads;
    const double worth = 1 + saving_ns / WF_SHARING_NS;
    return worth < max_width ? (unsigned)worth : max_width;
}

static bool was_called(const wf_system *system) {
    return system->info.enabled && system->cost.units > 0;
}

static void owe_samples(wf_cost_model *cost_model, unsigned count) {
    if (cost_model->samples_owed < count) cost_model->samples_owed = count;
}

void wf_cost_model_adopt(wf_cost_model *cost_model, const wf_graph *graph, const wf_plan *plan,
                         const weft_pool *pool) {
    cost_model->width = width_for(plan, pool);
    /* Starting a chain last can lengthen the stage by the whole length of that chain. */
    const bool has_short_chains =
        plan->span_ns * cost_model->width * CHAINS_PER_THREAD <= plan->work_ns;
    /* Until the rows exceed the shared cache by a quarter, reversing costs more than it saves. */
    const bool outgrows_cache = plan->row_bytes / 5 * 4 > wf_pool_cache_size(pool);
    cost_model->alternates = (outgrows_cache && has_short_chains) || wf_pool_shake(pool);
    for (size_t i = 0; i < graph->system_count; i++)
        if (was_called(graph->systems[i]) && !graph->systems[i]->cost.samples)
            owe_samples(cost_model, 1);
}

/* An estimate rises at once and decays slowly, because waking a thread in vain costs less than
 * leaving a long frame on one thread. Returns whether the estimate has settled. */
static bool take_sample(wf_cost *cost, double spent_ns) {
    const double sample = spent_ns / cost->units;
    const double decayed = cost->samples < WARM_UP_SAMPLES ? 0 : 0.75 * cost->unit_ns;
    const double before_ns = cost->unit_ns * cost->units;
    cost->unit_ns = sample > decayed ? sample : decayed;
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

/* A suspected straggler needs one more sample, and so do the tasks of a new plan. */
static void find_stragglers(wf_cost_model *cost_model, wf_plan *plan) {
    const bool unsure = !plan->built || wf_advance_stragglers(plan, cost_model->width);
    if (cost_model->samples_owed) return;
    cost_model->follow_ups =
        unsure && cost_model->follow_ups < MAX_FOLLOW_UPS ? cost_model->follow_ups + 1 : 0;
    if (cost_model->follow_ups) owe_samples(cost_model, 1);
}

static void learn_from_samples(wf_cost_model *cost_model, const wf_graph *graph, wf_plan *plan,
                               const weft_pool *pool) {
    const uint64_t shake = wf_pool_shake(pool);
    if (cost_model->samples_owed) cost_model->samples_owed--;
    cost_model->until_sample = shake ? 1 : FRAMES_BETWEEN_SAMPLES;
    double work_ns = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        /* Relaxed: the stage has ended, so no thread is still adding to it. */
        const uint64_t spent_ns =
            atomic_load_explicit(&system->cost.spent_ns, memory_order_relaxed);
        atomic_store_explicit(&system->cost.spent_ns, 0, memory_order_relaxed);
        if (!was_called(system)) continue;
        if (!take_sample(&system->cost, (double)spent_ns)) owe_samples(cost_model, 1);
        if (shake) shake_cost(&system->cost, wf_mix(wf_mix(shake, cost_model->frames), i));
        if (shake || wf_is_misplanned(system, plan)) plan->built = false;
        work_ns += system->cost.units * system->cost.unit_ns;
    }
    if (far_above(work_ns, plan->work_ns) || far_above(plan->work_ns, work_ns)) plan->built = false;
    if (!shake) find_stragglers(cost_model, plan);
}

void wf_cost_model_learn(wf_cost_model *cost_model, const wf_graph *graph, wf_plan *plan,
                         const weft_pool *pool, uint64_t wall_ns) {
    cost_model->frames++;
    if (wf_cost_model_samples(cost_model)) {
        learn_from_samples(cost_model, graph, plan, pool);
        return;
    }
    cost_model->until_sample--;
    const double expected_ns = plan->work_ns + (double)plan->chunk_count * WF_HANDOVER_NS;
    if ((double)wall_ns > 2 * expected_ns + SURPRISE_NS)
        owe_samples(cost_model, SAMPLES_AFTER_SURPRISE);
}

bool wf_cost_model_shares_flush(const wf_cost_model *cost_model, size_t commands) {
    return commands >= COMMANDS_WORTH_SHARING ||
           (cost_model && (double)commands * cost_model->change_ns >= FLUSH_NS_WORTH_SHARING);
}

void wf_cost_model_learn_flush(wf_cost_model *cost_model, size_t changes, uint64_t wall_ns) {
    /* In a smaller flush, the fixed costs would be mistaken for the cost of rows. */
    if (changes >= COMMANDS_WORTH_TIMING) cost_model->change_ns = (double)wall_ns / (double)changes;
}

/* Stragglers. */

enum { STRAGGLER_TIMES_MEAN = 4 };

/* The followers that one task offers to the pool. */
typedef struct siblings {
    const wf_task *tasks;
    uint32_t *followers;
    uint32_t count;
    unsigned width;
    uint64_t usual_ns; /* A task that takes longer is a straggler. */
    uint32_t stragglers;
} siblings;

void wf_task_add_sample(wf_task *task, uint64_t ns) {
    const uint32_t latest_ns = ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX;
    task->steady_ns = latest_ns < task->latest_ns ? latest_ns : task->latest_ns;
    task->latest_ns = latest_ns;
}

static const wf_task *task_at(const siblings *group, uint32_t place) {
    return &group->tasks[group->followers[place]];
}

static bool is_straggler(const siblings *group, uint32_t place) {
    return task_at(group, place)->steady_ns > group->usual_ns;
}

/* Whether a straggler belongs at this place. Stragglers are under a quarter of the tasks, so there
 * is such a place for each. */
static bool is_for_straggler(const siblings *group, uint32_t place) {
    return wf_turn_of(place, group->count, group->width) < group->stragglers;
}

/* Moves as few tasks as it can, so that blocks stay with their threads. */
static void move_stragglers_forward(const siblings *group) {
    uint32_t misplaced = 0;
    for (uint32_t place = 0; place < group->count; place++) {
        if (!is_for_straggler(group, place) || is_straggler(group, place)) continue;
        while (is_for_straggler(group, misplaced) || !is_straggler(group, misplaced))
            misplaced++;
        const uint32_t straggler = group->followers[misplaced];
        group->followers[misplaced] = group->followers[place];
        group->followers[place] = straggler;
    }
}

static bool advance_among(siblings group, bool *has_stragglers) {
    uint64_t total_ns = 0;
    for (uint32_t place = 0; place < group.count; place++)
        total_ns += task_at(&group, place)->latest_ns;
    group.usual_ns = total_ns / group.count * STRAGGLER_TIMES_MEAN + WF_SHARING_NS;
    uint32_t slow = 0;
    for (uint32_t place = 0; place < group.count; place++) {
        slow += task_at(&group, place)->latest_ns > group.usual_ns;
        group.stragglers += is_straggler(&group, place);
    }
    if (group.stragglers) move_stragglers_forward(&group);
    *has_stragglers |= group.stragglers > 0;
    return slow > group.stragglers;
}

bool wf_advance_stragglers(wf_plan *plan, unsigned width) {
    bool suspected = false;
    plan->has_stragglers = false;
    for (size_t i = 0; width > 1 && i < plan->tasks.count; i++) {
        const wf_task *task = &plan->tasks.items[i];
        if (!wf_shares_followers(task)) continue;
        suspected |=
            advance_among((siblings){.tasks = plan->tasks.items,
                                     .followers = &plan->followers.items[task->first_follower],
                                     .count = task->follower_count,
                                     .width = width},
                          &plan->has_stragglers);
    }
    return suspected;
}
