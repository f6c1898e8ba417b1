/* What the contestants and the harness all need: checksums and memory. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include "harness/basics.h"
#include "workloads/components.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/** Zeroed, and aligned to a cache line. It ends the process if there is no memory. */
void *bench_array(size_t count, size_t size);

/** The sum of the values' hashes, so that neither their order nor their grouping counts. */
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

/** What `get` and its kin add to their checksum for each value that they read. */
static inline uint64_t tally_of(float value) {
    return (uint64_t)(int64_t)value;
}

#ifdef __cplusplus
}
#endif

#endif
