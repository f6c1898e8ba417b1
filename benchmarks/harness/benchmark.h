/* A benchmark is one workload at a few sizes and thread counts, whose runners alternate. */
#ifndef BENCH_HARNESS_BENCHMARK_H
#define BENCH_HARNESS_BENCHMARK_H

#include "harness/runner.h"

enum {
    MAX_THREAD_COUNTS = 4,
    MAX_ROWS = 2 * MAX_THREAD_COUNTS,
    MAX_CONTESTANTS = 16,
    MAX_ROUNDS = 1000,
    GROWTH_FACTOR = 10
};

typedef enum benchmark_group {
    GROUP_SPEED,
    GROUP_SIZES,  /**< As GROUP_SPEED, at a size other than the workload's usual one. */
    GROUP_GROWTH, /**< Each row is followed by one ten times as large. Caches are cold. */
    GROUP_MEMORY,
    GROUP_IDLE,
    GROUP_COUNT
} benchmark_group;

extern const char *const group_names[GROUP_COUNT];

typedef struct benchmark {
    benchmark_group group;
    workload_id workload;
    contestant contestants[MAX_CONTESTANTS];
    size_t contestant_count;
    workload_size rows[MAX_ROWS];
    size_t row_count;
    /* benchmark_run fills in the rest. */
    runner runners[MAX_ROWS * MAX_CONTESTANTS];
    size_t runner_count;
    unsigned rounds, steps; /**< `steps` counts the timed steps of one round. */
    bool agreed;            /**< The runners of each size gave the same checksum. */
} benchmark;

typedef struct sampling_plan {
    unsigned rounds;
    double sample_seconds; /**< How long the slowest runner's timed steps should take. */
    unsigned min_steps;
    unsigned steps; /**< If not 0, the number of timed steps, whatever they take. */
} sampling_plan;

void benchmark_run(benchmark *self, sampling_plan sampling);

static inline bool benchmark_is_timed(const benchmark *self) {
    return self->group != GROUP_IDLE && self->group != GROUP_MEMORY;
}

/** Returns the contestant's runner for a row, or NULL. A serial one serves every thread count. */
const runner *benchmark_runner(const benchmark *self, contestant who, workload_size row);

/** Returns the runner of contestant `i` for a row if that is a form of Weft, or NULL. */
const runner *benchmark_weft_form(const benchmark *self, size_t i, workload_size row);

/** Returns the runner of Weft's fastest form in that row, or NULL. */
const runner *benchmark_best_weft(const benchmark *self, workload_size row);

/**
 * Returns the fastest runner among the adapters whose bits are in `rivals`, or NULL. Runners on
 * fewer threads than the row's count too, since a rival's user may leave threads unused.
 */
const runner *benchmark_best_rival(const benchmark *self, unsigned rivals, workload_size row);

/** Returns the other's median time over Weft's: above 1, Weft is faster. */
static inline double time_ratio(const runner *other, const runner *weft) {
    return other->times.median / weft->times.median;
}

typedef struct benchmark_list {
    benchmark *benchmarks; /**< The caller frees them. */
    size_t count;
} benchmark_list;

#endif
