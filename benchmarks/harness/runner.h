/*
 * A runner is one contestant at one size, in a child process that runs steps on request. So no
 * adapter inherits another's heap or threads, and the process's peak memory is its own.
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

/** Seconds for a step. */
typedef struct step_times {
    double low, median, high; /**< The quartiles of the rounds' mean steps. */
    double worst;             /**< The median of the rounds' longest steps. */
    double longest;           /**< The longest step of all, which any interruption can decide. */
} step_times;

/** One form of a workload, by one adapter. */
typedef struct contestant {
    adapter_id adapter;
    const bench_impl *impl;
} contestant;

/** The steps of a round, which are the same for all runners. */
typedef struct round_plan {
    unsigned warm, timed;
    /**
     * Some steps are so short that reading the clock would distort them. The timed steps then run
     * twice: one by one for the longest, and between two readings for the mean.
     */
    bool brief;
} round_plan;

/** Seconds for the timed steps of one round. */
typedef struct round_times {
    double mean, longest;
} round_times;

typedef struct runner {
    contestant who;
    workload_size size;
    pid_t process;
    int socket;
    step_times times;
    double loop_load, paused_load; /**< Fractions of a core, in the group `idle`. */
    runner_outcome outcome;
} runner;

/* Each of these ends the program if the child has failed. */

/** Returns once the workload is set up. With `cold`, the caches are emptied before each step. */
void runner_start(runner *self, bool cold);

/**
 * Runs a round. All single-threaded runners get the same processor in a round, since a virtual
 * machine's processors differ in speed.
 */
round_times runner_sample(const runner *self, unsigned round, round_plan plan);

/** Fills in the loads, over `frames` frames at 60 Hz and a pause as long. */
void runner_idle(runner *self, unsigned frames);

/** Fills in the outcome, and ends the process. */
void runner_finish(runner *self);

#endif
