/*
 * An adapter runs the workloads on one ECS library, or on hand-written code.
 *
 * Each implementation runs in its own process, so it keeps its state in statics and frees nothing.
 */
#ifndef BENCH_ADAPTERS_ADAPTER_H
#define BENCH_ADAPTERS_ADAPTER_H

#include "workloads/workloads.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One of the ways in which a library can do a workload. */
typedef struct bench_form {
    const char *name;
    bool serial; /**< It uses one thread, even if its adapter is threaded. */
} bench_form;

// clang-format off
#define FORM(name) {name, false}
#define SERIAL_FORM(name) {name, true}
// clang-format on

/** The calls that a newcomer to the library would make. */
#define PLAIN FORM("plain")

/**
 * One form of one workload. A list of them ends with a NULL `setup`, and has each workload's
 * plainest form first.
 */
typedef struct bench_impl {
    workload_id workload;
    bench_form form;
    void (*setup)(const workload_size *size);
    void (*prepare)(void); /**< Runs before each step, untimed. May be NULL. */
    void (*step)(void);
    uint64_t (*checksum)(void); /**< Called once, at the end. */
} bench_impl;

typedef struct bench_adapter {
    const char *version; /**< NULL for hand-written code. */
    /** Up to four lists, one from each of its source files. */
    const bench_impl *impls[4];
    bool threaded;
    bool spins;          /**< It needs a processor for each thread. */
    size_t max_entities; /**< 0: no limit. */
    /* These may be NULL. */
    void (*begin)(void);            /**< Runs before `setup`. */
    void (*park)(void);             /**< Puts spinning threads to sleep until the next step. */
    size_t (*peak_allocated)(void); /**< Bytes. */
} bench_adapter;

typedef enum adapter_id {
    ADAPTER_WEFT,
    ADAPTER_COUNTED, /**< Weft with an allocator that counts. */
    ADAPTER_FLECS,
    ADAPTER_ENTT,
    ADAPTER_ARRAYS, /**< No library, on one thread, system by system. */
    ADAPTER_LIMIT,  /**< No library, on spinning threads, block by block. */
    ADAPTER_COUNT
} adapter_id;

/** Sets of adapters, one bit for each. */
#define ADAPTER_BIT(name) (1U << ADAPTER_##name)
enum { PEER_ADAPTERS = ADAPTER_BIT(FLECS) | ADAPTER_BIT(ENTT) };

extern const bench_adapter adapter_weft, adapter_counted, adapter_flecs, adapter_entt,
    adapter_arrays, adapter_limit;

extern const char *const adapter_names[ADAPTER_COUNT];

/** NULL for a peer that was not installed when the benchmark was built. */
extern const bench_adapter *const adapters[ADAPTER_COUNT];

/** Returns the adapter's form number `index` of the workload, or NULL if it has no such form. */
const bench_impl *adapter_impl(adapter_id adapter, workload_id workload, size_t index);

#ifdef __cplusplus
}
#endif

#endif
