#include "harness/benchmark.h"

#include "harness/platform.h"
#include "workloads/workloads.h"

#include <stdlib.h>

enum { COLD_STEPS = 2, MAX_STEPS = 20000, IDLE_FRAMES_PER_ROUND = 3 };

/* Reading the clock adds about a hundredth to a step of this length. */
static const double brief_seconds = 5e-6;

const char *const group_names[GROUP_COUNT] = {"speed", "sizes", "growth", "memory", "idle"};

static bool same_work(workload_size a, workload_size b) {
    return a.entities == b.entities && a.kinds == b.kinds;
}

static bool is_serial(contestant who) {
    return !adapters[who.adapter]->threaded || who.impl->form.serial;
}

const runner *benchmark_runner(const benchmark *self, contestant who, workload_size row) {
    for (const runner *it = self->runners; it < self->runners + self->runner_count; it++) {
        if (it->who.adapter != who.adapter || it->who.impl != who.impl) continue;
        if (same_work(it->size, row) && (it->size.threads == row.threads || is_serial(who)))
            return it;
    }
    return NULL;
}

const runner *benchmark_weft_form(const benchmark *self, size_t i, workload_size row) {
    const contestant who = self->contestants[i];
    return who.adapter == ADAPTER_WEFT ? benchmark_runner(self, who, row) : NULL;
}

static const runner *faster_of(const runner *best, const runner *other) {
    return !best || other->times.median < best->times.median ? other : best;
}

const runner *benchmark_best_weft(const benchmark *self, workload_size row) {
    const runner *best = NULL;
    for (size_t i = 0; i < self->contestant_count; i++) {
        const runner *it = benchmark_weft_form(self, i, row);
        if (it) best = faster_of(best, it);
    }
    return best;
}

const runner *benchmark_best_rival(const benchmark *self, unsigned rivals, workload_size row) {
    const runner *best = NULL;
    for (const runner *it = self->runners; it < self->runners + self->runner_count; it++) {
        if (rivals >> it->who.adapter & 1 && same_work(it->size, row) &&
            it->size.threads <= row.threads)
            best = faster_of(best, it);
    }
    return best;
}

static bool can_run(const bench_adapter *adapter, workload_size row) {
    if (adapter->spins && row.threads > machine_processors()) return false;
    return !adapter->max_entities || row.entities <= adapter->max_entities;
}

static void start_runners(benchmark *self) {
    for (const workload_size *row = self->rows; row < self->rows + self->row_count; row++) {
        for (size_t i = 0; i < self->contestant_count; i++) {
            const contestant who = self->contestants[i];
            if (!can_run(adapters[who.adapter], *row) || benchmark_runner(self, who, *row))
                continue;
            runner *added = &self->runners[self->runner_count++];
            *added = (runner){.who = who, .size = *row};
            if (is_serial(who)) added->size.threads = 1;
            runner_start(added, self->group == GROUP_GROWTH);
        }
    }
}

/**
 * Calibration runs an odd number of steps and every round an even one, so that no workload's swaps
 * or doublings cancel out of its checksum.
 */
static round_plan calibrate(const benchmark *self, sampling_plan sampling) {
    double slowest = sampling.sample_seconds / MAX_STEPS;
    bool brief = false;
    bool prepares = false;
    for (const runner *it = self->runners; it < self->runners + self->runner_count; it++) {
        const double seconds = runner_sample(it, 0, (round_plan){.warm = 3, .timed = 2}).mean;
        if (seconds > slowest) slowest = seconds;
        brief |= seconds < brief_seconds;
        prepares |= it->who.impl->prepare != NULL;
    }
    unsigned steps = (unsigned)(sampling.sample_seconds / slowest);
    if (steps < sampling.min_steps) steps = sampling.min_steps;
    if (self->group == GROUP_GROWTH) steps = COLD_STEPS;
    if (sampling.steps) steps = sampling.steps;
    steps += steps % 2;
    if (self->group == GROUP_GROWTH) return (round_plan){.timed = steps};
    return (round_plan){.warm = 2 + steps / 8 * 2, .timed = steps, .brief = brief && !prepares};
}

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/** Sorts the samples. */
static double median_of(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_seconds);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

static step_times summarize(double *means, double *longest, size_t count) {
    const double median = median_of(means, count);
    const double worst = median_of(longest, count);
    return (step_times){means[count / 4], median, means[count - 1 - count / 4], worst,
                        longest[count - 1]};
}

static void time_runners(benchmark *self, sampling_plan sampling) {
    const round_plan plan = calibrate(self, sampling);
    const size_t rounds = sampling.rounds;
    double *means = bench_array(self->runner_count * rounds, sizeof *means);
    double *longest = bench_array(self->runner_count * rounds, sizeof *longest);
    for (size_t round = 0; round < rounds; round++) {
        /* Every other round runs backwards, so that no runner always follows the same one. */
        for (size_t place = 0; place < self->runner_count; place++) {
            const size_t i = round % 2 ? self->runner_count - 1 - place : place;
            const round_times times = runner_sample(&self->runners[i], (unsigned)round, plan);
            means[i * rounds + round] = times.mean;
            longest[i * rounds + round] = times.longest;
        }
    }
    for (size_t i = 0; i < self->runner_count; i++)
        self->runners[i].times = summarize(means + i * rounds, longest + i * rounds, rounds);
    self->rounds = sampling.rounds;
    self->steps = plan.timed;
    free(means);
    free(longest);
}

static void idle_runners(benchmark *self, sampling_plan sampling) {
    calibrate(self, sampling);
    for (size_t i = 0; i < self->runner_count; i++)
        runner_idle(&self->runners[i], IDLE_FRAMES_PER_ROUND * sampling.rounds);
}

static bool checksums_agree(const benchmark *self) {
    for (const runner *a = self->runners; a < self->runners + self->runner_count; a++) {
        for (const runner *b = self->runners; b < a; b++) {
            if (same_work(a->size, b->size) && a->outcome.checksum != b->outcome.checksum)
                return false;
        }
    }
    return true;
}

void benchmark_run(benchmark *self, sampling_plan sampling) {
    /* Memory has peaked after a few steps. */
    if (self->group == GROUP_MEMORY) sampling.rounds = 1;
    start_runners(self);
    if (self->group == GROUP_IDLE)
        idle_runners(self, sampling);
    else
        time_runners(self, sampling);
    for (size_t i = 0; i < self->runner_count; i++)
        runner_finish(&self->runners[i]);
    self->agreed = checksums_agree(self);
}
