/*
 * A runner is one adapter at one size, in a child process that runs steps on request. So no adapter
 * inherits another's heap or threads, and the process's peak memory is its own.
 */
#ifndef BENCH_HARNESS_RUNNER_H
#define BENCH_HARNESS_RUNNER_H

#include "adapters/adapter.h"

#include <sys/types.h>

typedef struct runner_outcome {
    uint64_t checksum;
    size_t peak_resident;  /**< Bytes that the process gained, code and handle arrays included. */
    size_t peak_allocated; /**< 0 unless the adapter counts its allocations. */
} runner_outcome;

/** Seconds for a step: the quartiles of the rounds. */
typedef struct step_times {
    double low, median, high;
} step_times;

typedef struct runner {
    adapter_id adapter;
    workload_size size;
    pid_t process;
    int socket;
    step_times times;
    double loop_load, paused_load; /**< Fractions of a core, in the group `idle`. */
    runner_outcome outcome;
} runner;

/* Each of these ends the program if the child has failed. */

/** Returns once the workload is set up. With `cold`, the caches are emptied before each step. */
void runner_start(runner *self, workload_id workload, bool cold);

/**
 * Runs `warm` steps, then `timed` ones, and returns the mean seconds of a timed step. All
 * single-threaded runners get the same processor in a round, since a virtual machine's processors
 * differ in speed.
 */
double runner_sample(const runner *self, unsigned round, unsigned warm, unsigned timed);

/** Fills in the loads, over `frames` frames at 60 Hz and a pause as long. */
void runner_idle(runner *self, unsigned frames);

/** Fills in the outcome, and ends the process. */
void runner_finish(runner *self);

#endif
