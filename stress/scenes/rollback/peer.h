/* One player's copy of a battle. It guesses the other's orders, and rolls back when it was wrong.
 */
#ifndef STRESS_ROLLBACK_PEER_H
#define STRESS_ROLLBACK_PEER_H

#include "stress/memory_file.h"
#include "stress/scenes/simulation.h"

enum { PEER_MOST_DELAY = 6, PEER_RING = PEER_MOST_DELAY + 2 };

/** The world once so many ticks have run. */
typedef struct peer_state {
    weft_snapshot *snapshot;
    uint64_t hash;
} peer_state;

typedef struct peer_desc {
    simulation_desc simulation;
    unsigned player;
    uint64_t seed;        /**< Of both players' orders. */
    uint64_t desync_tick; /**< In which it changes the world as no other peer does; 0: none. */
} peer_desc;

/** Ticks count from 1. Errors are told to stderr. */
typedef struct peer {
    peer_desc desc;
    simulation sim;
    uint64_t tick;   /**< The latest that it has run. */
    uint64_t heard;  /**< It has the other's orders up to this tick. */
    uint64_t oldest; /**< Of the states in `ring`. */
    peer_state ring[PEER_RING];
    uint64_t rollbacks, replayed_ticks;
} peer;

/** What a player truly orders in a tick. */
scene_order peer_order(uint64_t seed, unsigned player, uint64_t tick);

/** With `saved`, it joins at `tick`, which must be confirmed. Stop it even after a failure. */
bool peer_start(peer *self, const peer_desc *desc, const memory_file *saved, uint64_t tick);
void peer_stop(peer *self);

bool peer_advance(peer *self);

/** Takes in the other's orders up to `tick`, and mends the ticks that it guessed wrong. */
bool peer_hear(peer *self, uint64_t tick);

/** Restores the state of `tick`, and runs the later ticks again. */
bool peer_replay(peer *self, uint64_t tick);

/** Saves the state of `tick`. */
bool peer_save(peer *self, uint64_t tick, memory_file *saved);

/** `tick` lies between `oldest` and the peer's own. */
const peer_state *peer_state_of(const peer *self, uint64_t tick);

#endif
