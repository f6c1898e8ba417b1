/*
 * What the harness asks of a contestant.
 *
 * Each play runs in a process of its own, which ends with it. So a play keeps its state in
 * statics, and frees nothing.
 */
#ifndef BENCH_CONTESTANT_H
#define BENCH_CONTESTANT_H

#include "workloads/workloads.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One contestant's way through one workload. A list of them ends with one that has no `setup`. */
typedef struct bench_play {
    workload_id workload;
    void (*setup)(const workload_size *size);
    void (*prepare)(void); /**< Runs before each step, off the clock. May be NULL. */
    void (*step)(void);
    uint64_t (*checksum)(void); /**< Called once, at the end. */
} bench_play;

typedef struct bench_contestant {
    const char *version;        /**< NULL for hand-written code. */
    const bench_play *plays[2]; /**< Those that iterate, and those that change or look up. */
    bool threaded;
    bool spins;           /**< It needs a processor for each thread. */
    size_t most_entities; /**< 0: no limit. */
    /* These may be NULL. */
    void (*begin)(void);            /**< Runs before `setup`. */
    void (*park)(void);             /**< Puts spinning threads to sleep until the next step. */
    size_t (*peak_allocated)(void); /**< Bytes. */
} bench_contestant;

typedef enum contestant_id {
    CONTESTANT_WEFT,
    CONTESTANT_COUNTED, /**< Weft with an allocator that counts. */
    CONTESTANT_FLECS,
    CONTESTANT_ENTT,
    CONTESTANT_ARRAYS, /**< No library, on one thread, system by system. */
    CONTESTANT_LIMIT,  /**< No library, on spinning threads, block by block. */
    CONTESTANT_COUNT
} contestant_id;

extern const bench_contestant contestant_weft, contestant_counted, contestant_flecs,
    contestant_entt, contestant_arrays, contestant_limit;

extern const char *const contestant_names[CONTESTANT_COUNT];

/** NULL for a peer that was not installed when the benchmark was built. */
extern const bench_contestant *const contestants[CONTESTANT_COUNT];

/** NULL if the contestant is absent, or has no play for the workload. */
const bench_play *contestant_play(contestant_id contestant, workload_id workload);

#ifdef __cplusplus
}
#endif

#endif
