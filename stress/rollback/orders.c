/* The players. Their orders follow from the seed, so the network need only say what has arrived. */
#include "stress/model/dice.h"
#include "stress/rollback/peer.h"

enum { TICKS_PER_ORDER = 5 };

scene_order peer_order(uint64_t seed, unsigned player, uint64_t tick) {
    struct dice dice = {seed};
    dice_stir(&dice, tick * SCENE_PLAYERS + player);
    if (!dice_one_in(&dice, TICKS_PER_ORDER)) return (scene_order){SCENE_CARRY_ON, 0, 0};
    if (dice_one_in(&dice, 4)) return (scene_order){SCENE_DISMISS, 0, 0};
    const uint64_t place = dice_roll(&dice);
    return (scene_order){SCENE_RALLY, (uint8_t)place, (uint8_t)(place >> 8)};
}
