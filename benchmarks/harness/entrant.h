/*
 * An entrant is one contestant at one size, in a child process that waits for its turns. So no
 * contestant inherits another's heap or threads, and the process's peak memory is its own.
 */
#ifndef BENCH_ENTRANT_H
#define BENCH_ENTRANT_H

#include "contestants/contestant.h"

#include <sys/types.h>

typedef struct entrant_outcome {
    uint64_t checksum;
    size_t peak_resident;  /**< Bytes that the process gained, code and handle arrays included. */
    size_t peak_allocated; /**< 0 unless the contestant counts. */
} entrant_outcome;

/** Seconds for a step: the quartiles of the rounds. */
typedef struct step_times {
    double low, median, high;
} step_times;

typedef struct entrant {
    contestant_id contestant;
    workload_size size;
    pid_t process;
    int socket;
    step_times times;
    double loop_load, paused_load; /**< Shares of a core, in an idle heat. */
    entrant_outcome outcome;
} entrant;

/* Each of these ends the run if the child has failed. */

/** Returns when the play is set up. With `cold`, the caches are emptied before each step. */
void entrant_start(entrant *self, workload_id workload, bool cold);

/**
 * Runs `warm` steps, then `timed` ones, and returns the mean seconds of those. All entrants with
 * one thread get the same processor in a round, since a virtual machine's processors differ in
 * speed.
 */
double entrant_turn(const entrant *self, unsigned round, unsigned warm, unsigned timed);

/** Fills in the loads, over `frames` frames at 60 Hz and a pause as long. */
void entrant_idle(entrant *self, unsigned frames);

/** Fills in the outcome, and ends the process. */
void entrant_finish(entrant *self);

#endif
