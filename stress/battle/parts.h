/* The parts of a battle's frame, in the order in which they are added. */
#ifndef STRESS_BATTLE_PARTS_H
#define STRESS_BATTLE_PARTS_H

#include "stress/battle/components.h"
#include "stress/scene.h"

/** Fills the grids and takes the census. */
weft_status battle_add_survey(weft_world *world, weft_schedule *schedule);

/** Soldiers choose targets and waypoints, and everything moves. */
weft_status battle_add_movement(weft_schedule *schedule);

/** Soldiers fire, and projectiles hit and hurt. */
weft_status battle_add_combat(weft_schedule *schedule);

/** Soldiers die, debris fades, and the camps send reinforcements. */
weft_status battle_add_turnover(weft_schedule *schedule);

/** Queues a soldier on the ground of the camp at `camp`. */
weft_entity battle_spawn_soldier(weft_commands *commands, const Field *field, army side, vec camp,
                                 Dice *dice);

/** Queues a piece of debris that flies off from `origin`. */
weft_entity battle_spawn_debris(weft_commands *commands, vec origin, Dice *dice);

#endif
