/* The parts of a battle's frame, in the order in which they are added. */
#ifndef STRESS_BATTLE_PARTS_H
#define STRESS_BATTLE_PARTS_H

#include "stress/scenes/battle/components.h"
#include "stress/scenes/scene.h"

/*
 * The systems that are serial when they are written in the obvious way. A serial form must queue
 * the same commands from the same chunks as the parallel one, since the ids of spawns follow those.
 */
typedef enum hot_system { HOT_GATHER, HOT_SORT, HOT_TRANSFORMS, HOT_HITS, HOT_DEATHS } hot_system;

/** `serial` is that of scene_params. */
static inline bool is_serial(unsigned serial, hot_system system) {
    return (serial >> system & 1) != 0;
}

/** A row that searches the grid, or looks up another entity, costs as much as dozens that do not.
 */
enum { SEARCH_GRAIN = 256 };

/** A hull, a turret on that, and two guns on the turret. */
enum { ENTITIES_PER_VEHICLE = 4 };

/** Takes the census, and builds the grid. */
weft_status battle_add_survey(weft_schedule *schedule, unsigned serial);

/** Projectiles hit and hurt. */
weft_status battle_add_impacts(weft_schedule *schedule, unsigned serial);

/** Turrets turn to their targets. */
weft_status battle_add_aiming(weft_schedule *schedule);

/** Units choose targets and waypoints, and everything moves. */
weft_status battle_add_movement(weft_schedule *schedule);

/** Turrets and guns follow their hulls. */
weft_status battle_add_transforms(weft_schedule *schedule, unsigned serial);

/** Soldiers and guns fire. */
weft_status battle_add_firing(weft_schedule *schedule);

/** Units die, debris fades, and the camps send reinforcements. */
weft_status battle_add_turnover(weft_schedule *schedule, unsigned serial);

#define WATCH_TERMS WEFT_READ_OTHERS(Position), WEFT_READ_RESOURCE(Grid)

/** Follows the target, or now and then looks for a new one. It needs WATCH_TERMS. */
void battle_watch(const weft_view *view, const Grid *grid, Target *target, vec from, army side);

/**
 * Queues a soldier or, if there is `room` for its entities, sometimes a vehicle, on the ground of
 * the camp at `camp`. Returns how many entities that makes, or 0 on failure.
 */
size_t battle_recruit(weft_commands *commands, const Field *field, army side, vec camp, size_t room,
                      Dice *rng);

/** Queues a turret with its guns, on the hull that has `pose`. */
bool battle_mount_turret(weft_commands *commands, weft_entity hull, Pose pose, army side,
                         Dice *rng);

/** Queues a piece of debris that flies off from `origin`. */
weft_entity battle_spawn_debris(weft_commands *commands, vec origin, Dice *rng);

#endif
