/* The players. Their orders follow from the seed, so the network need only say what has arrived. */
#include "stress/rng.h"
#include "stress/scenes/rollback/peer.h"

enum { TICKS_PER_ORDER = 5 };

scene_order peer_order(uint64_t seed, unsigned player, uint64_t tick) {
    struct rng rng = {seed};
    rng_mix(&rng, tick * SCENE_PLAYERS + player);
    if (!rng_one_in(&rng, TICKS_PER_ORDER)) return (scene_order){SCENE_CARRY_ON, 0, 0};
    if (rng_one_in(&rng, 4)) return (scene_order){SCENE_DISMISS, 0, 0};
    const uint64_t place = rng_next(&rng);
    return (scene_order){SCENE_RALLY, (uint8_t)place, (uint8_t)(place >> 8)};
}
