/* A heat is one workload at a few sizes and thread counts, whose entrants take turns. */
#ifndef BENCH_HEAT_H
#define BENCH_HEAT_H

#include "harness/entrant.h"

enum {
    MAX_THREAD_COUNTS = 4,
    MAX_ROWS = 2 * MAX_THREAD_COUNTS,
    MAX_ROUNDS = 1000,
    GROWTH_FACTOR = 10
};

typedef enum heat_kind {
    HEAT_SPEED,
    HEAT_SIZES,  /**< As HEAT_SPEED, at a size that is not the workload's usual one. */
    HEAT_GROWTH, /**< Each row is followed by one ten times as large. Caches are cold. */
    HEAT_MEMORY,
    HEAT_IDLE,
    HEAT_KIND_COUNT
} heat_kind;

extern const char *const heat_kind_names[HEAT_KIND_COUNT];

typedef struct heat {
    heat_kind kind;
    workload_id workload;
    unsigned contestants; /**< One bit for each that may enter. */
    workload_size rows[MAX_ROWS];
    size_t row_count;
    /* heat_run fills in the rest. */
    entrant entrants[MAX_ROWS * CONTESTANT_COUNT];
    size_t entrant_count;
    bool agreed; /**< The entrants of each size gave the same checksum. */
} heat;

typedef struct heat_effort {
    unsigned rounds;
    double turn_seconds; /**< What the slowest entrant's timed steps should take. */
} heat_effort;

void heat_run(heat *self, heat_effort effort);

/** The contestant's entrant for a row, or NULL. One without threads stands in every such row. */
const entrant *heat_entrant(const heat *self, contestant_id contestant, workload_size row);

/** The entrant's time over Weft's in that row, or 0 if either is missing. */
double heat_ratio(const heat *self, contestant_id contestant, workload_size row);

#endif
