/*
 * A match: two peers run a battle over a simulated network with delays, and must agree on every
 * confirmed tick.
 */
#ifndef STRESS_SCENES_ROLLBACK_H
#define STRESS_SCENES_ROLLBACK_H

#include "stress/memory_file.h"
#include "stress/scenes/scene.h"

enum { PEER_MAX_DELAY = 6, PEER_RING = PEER_MAX_DELAY + 2 };

/** A peer's world after one tick. */
typedef struct peer_state {
    weft_snapshot *snapshot;
    uint64_t hash;
} peer_state;

typedef struct peer_desc {
    simulation_desc simulation;
    unsigned player;
    uint64_t seed;        /**< Decides both players' orders. */
    uint64_t desync_tick; /**< The tick in which this peer desyncs on purpose, or 0. */
} peer_desc;

/**
 * One player's copy of a battle. It predicts the other player's orders, and rolls back after a
 * wrong prediction. Ticks count from 1. Errors go to stderr.
 */
typedef struct peer {
    peer_desc desc;
    simulation sim;
    uint64_t tick;     /**< The latest tick that has run. */
    uint64_t received; /**< The other player's orders have arrived up to this tick. */
    uint64_t oldest;   /**< The oldest tick in `ring`. */
    peer_state ring[PEER_RING];
    uint64_t rollbacks, replayed_ticks;
} peer;

/**
 * Returns a player's actual order for a tick. Orders follow from the seed, so the simulated network
 * only tracks which have arrived.
 */
scene_order peer_order(uint64_t seed, unsigned player, uint64_t tick);

typedef struct match_desc {
    scene_params params; /**< The seed also decides the orders and the delays. */
    uint64_t ticks;
    unsigned threads[SCENE_PLAYERS];
    uint64_t shake;
    uint64_t desync_tick; /**< When the second peer desyncs on purpose, or 0. */
    weft_allocator allocator;
    void (*on_tick)(uint64_t tick, void *context); /**< May be NULL. */
    void *context;
} match_desc;

typedef struct match_result {
    uint64_t confirmed; /**< The latest tick on which the peers agreed. */
    uint64_t hash;      /**< The world's hash at `confirmed`. */
    uint64_t rollbacks, replayed_ticks;
    uint64_t joined_tick; /**< The tick that the second peer loaded when it rejoined. */
    size_t saved_bytes;
    bool desynced;
    uint64_t desync_tick;
    weft_difference difference;
} match_result;

/** Returns false after a desync, or after a failure that it has printed to stderr. */
bool match_run(const match_desc *desc, match_result *result);

#endif
