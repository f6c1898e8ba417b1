#include "harness/benchmark.h"

#include "harness/platform.h"
#include "workloads/workloads.h"

#include <stdlib.h>

enum { MIN_STEPS = 2, MAX_STEPS = 20000, IDLE_FRAMES_PER_ROUND = 3 };

const char *const group_names[GROUP_COUNT] = {"speed", "sizes", "growth", "memory", "idle"};

static bool same_work(workload_size a, workload_size b) {
    return a.entities == b.entities && a.kinds == b.kinds;
}

const runner *benchmark_runner(const benchmark *self, adapter_id adapter, workload_size row) {
    for (const runner *it = self->runners; it < self->runners + self->runner_count; it++) {
        if (it->adapter != adapter || !same_work(it->size, row)) continue;
        if (it->size.threads == row.threads || !adapters[adapter]->threaded) return it;
    }
    return NULL;
}

double benchmark_ratio(const benchmark *self, adapter_id adapter, workload_size row) {
    const runner *weft = benchmark_runner(self, ADAPTER_WEFT, row);
    const runner *other = benchmark_runner(self, adapter, row);
    return weft && other && weft->times.median > 0 ? other->times.median / weft->times.median : 0;
}

static bool can_run(const benchmark *self, adapter_id id, workload_size row) {
    if (!(self->adapters >> id & 1)) return false;
    const bench_adapter *adapter = adapters[id];
    if (adapter->spins && row.threads > machine_processors()) return false;
    return !adapter->max_entities || row.entities <= adapter->max_entities;
}

static void start_runners(benchmark *self) {
    for (size_t row = 0; row < self->row_count; row++) {
        for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
            if (!can_run(self, id, self->rows[row]) || benchmark_runner(self, id, self->rows[row]))
                continue;
            runner *added = &self->runners[self->runner_count++];
            *added = (runner){.adapter = id, .size = self->rows[row]};
            if (!adapters[id]->threaded) added->size.threads = 1;
            runner_start(added, self->workload, self->group == GROUP_GROWTH);
        }
    }
}

/**
 * Returns the number of timed steps per sample, which is the same for all runners. Calibration runs
 * an odd number of steps and every sample an even one, so that no workload's swaps or doublings
 * cancel out of its checksum.
 */
static unsigned calibrate(const benchmark *self, double sample_seconds) {
    double slowest = sample_seconds / MAX_STEPS;
    for (size_t i = 0; i < self->runner_count; i++) {
        const double seconds = runner_sample(&self->runners[i], 0, 3, 2);
        if (seconds > slowest) slowest = seconds;
    }
    const unsigned steps = self->group == GROUP_GROWTH ? 0 : (unsigned)(sample_seconds / slowest);
    return steps < MIN_STEPS ? MIN_STEPS : steps & ~1U;
}

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static step_times quartiles(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_seconds);
    const double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    return (step_times){samples[count / 4], median, samples[count - 1 - count / 4]};
}

static void time_runners(benchmark *self, sampling_plan sampling) {
    const unsigned timed = calibrate(self, sampling.sample_seconds);
    const unsigned warm = self->group == GROUP_GROWTH ? 0 : 2 + timed / 8 * 2;
    double *samples = bench_array(self->runner_count * sampling.rounds, sizeof *samples);
    for (size_t round = 0; round < sampling.rounds; round++) {
        /* Every other round runs backwards, so that no runner always follows the same one. */
        for (size_t place = 0; place < self->runner_count; place++) {
            const size_t i = round % 2 ? self->runner_count - 1 - place : place;
            samples[i * sampling.rounds + round] =
                runner_sample(&self->runners[i], (unsigned)round, warm, timed);
        }
    }
    for (size_t i = 0; i < self->runner_count; i++)
        self->runners[i].times = quartiles(samples + i * sampling.rounds, sampling.rounds);
    free(samples);
}

static void idle_runners(benchmark *self, sampling_plan sampling) {
    calibrate(self, sampling.sample_seconds);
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
