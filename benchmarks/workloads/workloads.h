/* The workloads' names and default sizes, and the helpers that all their implementations share. */
#ifndef BENCH_WORKLOADS_WORKLOADS_H
#define BENCH_WORKLOADS_WORKLOADS_H

#include "harness/platform.h"
#include "workloads/components.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum workload_id {
    WORKLOAD_FRAME,
    WORKLOAD_SPREAD,
    WORKLOAD_SKEW,
    WORKLOAD_SMALL,
    WORKLOAD_CHURN,
    WORKLOAD_RESPAWN,
    WORKLOAD_SPAWN,
    WORKLOAD_GET,
    WORKLOAD_WORN,
    WORKLOAD_STATUS,
    WORKLOAD_STAMPED,
    WORKLOAD_DEFERRED_SPAWN,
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
    /** The group `sizes` has those up to this one. */
    WORKLOAD_LAST_RESIZED = WORKLOAD_STATUS
} workload_id;

typedef struct workload_size {
    size_t entities;
    /** The workload's second dimension: archetypes, systems, or components to read. */
    size_t kinds;
    unsigned threads;
} workload_size;

typedef struct workload_info {
    const char *name;
    /** The default size. `threads` is the highest default count, and 1 if there are no systems. */
    workload_size usual;
    const char *kinds_label; /**< NULL if `kinds` is not worth showing. */
    const char *step;
} workload_info;

extern const workload_info workloads[WORKLOAD_COUNT];

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/** Zeroed, and aligned to a cache line. It ends the process if there is no memory. */
void *bench_array(size_t count, size_t size);

/** Returns the sum of the values' hashes, which ignores their order and grouping. */
uint64_t bench_digest(const void *values, size_t size, size_t count);

/** Puts the values in a random order, the same in every process. */
void bench_shuffle(void *values, size_t size, size_t count);

/** The values of `simple_insert` and `simple_iter`. */
typedef struct bench_models {
    size_t count;
    Matrix *matrix;
    Position *position;
    Rotation *rotation;
    Velocity *velocity;
} bench_models;

bench_models bench_make_models(size_t count);

/** The values of entities that are spawned in one call. */
typedef struct bench_batch {
    size_t count;
    Position *position;
    Velocity *velocity;
    Life *life; /**< Only in `respawn`. */
} bench_batch;

/** Returns an empty batch, with room for `capacity`. */
bench_batch bench_make_batch(size_t capacity);

/** Replaces the contents with the `count` entities that `spawn` makes in this pass. */
void bench_batch_fill(bench_batch *batch, size_t count, uint32_t pass);

/** Appends the entity that replaces one whose life has ended, in `respawn`. */
static inline void bench_batch_add_successor(bench_batch *batch, Life ended) {
    const Life life = successor_of(ended);
    batch->position[batch->count] = position_of(life.lineage);
    batch->velocity[batch->count] = velocity_of(life.lineage);
    batch->life[batch->count++] = life;
}

/** Gives entity `i` the values of `position_of(value)` and `velocity_of(value)`, under a new id. */
typedef void bench_replace_fn(size_t i, size_t value);

/** Wears a world for `worn`: replaces random entities, each four times on average. */
void bench_wear(size_t entities, bench_replace_fn *replace);

/** The source of the changes in `status`. */
typedef struct bench_statuses {
    size_t entities;
    uint16_t *tags; /**< The bits are the tags that each entity should now have. */
    uint64_t draws;
} bench_statuses;

/** Gives each entity each tag with a chance of a quarter. */
bench_statuses bench_make_statuses(size_t entities);

typedef void bench_status_fn(size_t i, size_t tag, bool gained);

/** Makes one frame's changes: one entity in 300 gains a tag that it lacks, or loses one it has. */
void bench_change_statuses(bench_statuses *statuses, bench_status_fn *change);

/** Returns what the `get` workloads add to their checksum for each value that they read. */
static inline uint64_t checksum_of_read(float value) {
    return (uint64_t)(int64_t)value;
}

#ifdef __cplusplus
}
#endif

#endif
