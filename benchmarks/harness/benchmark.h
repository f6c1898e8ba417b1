/* A benchmark is one workload at a few sizes and thread counts, whose runners alternate. */
#ifndef BENCH_HARNESS_BENCHMARK_H
#define BENCH_HARNESS_BENCHMARK_H

#include "harness/runner.h"

enum {
    MAX_THREAD_COUNTS = 4,
    MAX_ROWS = 2 * MAX_THREAD_COUNTS,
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
    unsigned adapters; /**< One bit for each adapter that may run. */
    workload_size rows[MAX_ROWS];
    size_t row_count;
    /* benchmark_run fills in the rest. */
    runner runners[MAX_ROWS * ADAPTER_COUNT];
    size_t runner_count;
    bool agreed; /**< The runners of each size gave the same checksum. */
} benchmark;

typedef struct sampling_plan {
    unsigned rounds;
    double sample_seconds; /**< How long the slowest runner's timed steps should take. */
} sampling_plan;

void benchmark_run(benchmark *self, sampling_plan sampling);

/**
 * Returns the adapter's runner for a row, or NULL. A single-threaded adapter's runner serves for
 * every thread count.
 */
const runner *benchmark_runner(const benchmark *self, adapter_id adapter, workload_size row);

/** Returns the adapter's time divided by Weft's in that row, or 0 if either is missing. */
double benchmark_ratio(const benchmark *self, adapter_id adapter, workload_size row);

typedef struct benchmark_list {
    benchmark *benchmarks; /**< The caller frees them. */
    size_t count;
} benchmark_list;

/* Weft's performance targets. */

enum { MAX_TARGET_RESULTS = 8 };

#define MIB (1024.0 * 1024.0)

typedef struct target_result {
    const char *measure;
    const char *unit;
    double measured, bound;
    bool at_least; /**< If false, `bound` is a maximum. */
    bool met;
    /** The adapter that `measured` compares Weft with, or ADAPTER_WEFT for any other measure. */
    adapter_id baseline;
    /**
     * The ratio that hand-written code reached against that adapter in the same benchmark, or 0.
     */
    double hand_written;
} target_result;

typedef struct target_results {
    target_result items[MAX_TARGET_RESULTS];
    size_t count;
} target_results;

/** Checks one row of a finished benchmark. Targets that need a missing runner are left out. */
target_results targets_check(const benchmark *ran, size_t row);

#endif
