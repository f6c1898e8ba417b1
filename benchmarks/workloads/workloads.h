/* The workloads: their names, their usual sizes, and what one step does. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <stddef.h>

typedef enum workload_id {
    WORKLOAD_FRAME,
    WORKLOAD_SPREAD,
    WORKLOAD_SKEW,
    WORKLOAD_SMALL,
    WORKLOAD_CHURN,
    WORKLOAD_RESPAWN,
    WORKLOAD_SPAWN,
    WORKLOAD_GET,
    WORKLOAD_ARCHETYPES,
    /* After rust-gamedev/ecs_bench_suite. */
    WORKLOAD_SIMPLE_INSERT,
    WORKLOAD_SIMPLE_ITER,
    WORKLOAD_FRAGMENTED_ITER,
    WORKLOAD_SCHEDULING,
    WORKLOAD_HEAVY_COMPUTE,
    WORKLOAD_ADD_REMOVE,
    /* After abeimler/ecs_benchmark. */
    WORKLOAD_CREATE,
    WORKLOAD_DESTROY,
    WORKLOAD_GET_ONE,
    WORKLOAD_GET_TWO,
    WORKLOAD_GET_THREE,
    WORKLOAD_COUNT,
    /** Those up to this one have speed targets, at any size. */
    WORKLOAD_LAST_JUDGED = WORKLOAD_GET
} workload_id;

typedef struct workload_size {
    size_t entities;
    /** What else the workload has many of: archetypes, systems, or components to read. */
    size_t kinds;
    unsigned threads;
} workload_size;

typedef struct workload_info {
    const char *name;
    /** With the most threads that it runs on unless told: 1 if it has no systems to share out. */
    workload_size usual;
    const char *kinds_are; /**< NULL if `kinds` is not worth showing. */
    const char *step;
} workload_info;

extern const workload_info workloads[WORKLOAD_COUNT];

#endif
