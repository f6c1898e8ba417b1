/* Two peers play a battle over a network with delays, and must agree on every confirmed tick. */
#ifndef STRESS_ROLLBACK_MATCH_H
#define STRESS_ROLLBACK_MATCH_H

#include "stress/scenes/rollback/peer.h"

typedef struct match_desc {
    scene_params params; /**< Its seed is also that of the orders and the delays. */
    uint64_t ticks;
    unsigned threads[SCENE_PLAYERS];
    uint64_t shake;
    uint64_t desync_tick; /**< Of the second peer. */
    weft_allocator allocator;
    void (*on_tick)(uint64_t tick, void *context); /**< May be NULL. */
    void *context;
} match_desc;

typedef struct match_result {
    uint64_t confirmed; /**< The latest tick on which the peers agreed. */
    uint64_t hash;      /**< Of that tick. */
    uint64_t rollbacks, replayed_ticks;
    uint64_t joined_tick; /**< Whose state the second peer loaded, halfway through. */
    size_t saved_bytes;
    bool desynced;
    uint64_t desync_tick;
    weft_difference difference;
} match_result;

/** False after a desync, or a failure that stderr has been told of. */
bool match_play(const match_desc *desc, match_result *result);

#endif
