/* The battle's types and systems. Several types have padding, which their fields keep out of the
 * hash. */
#ifndef STRESS_SCENES_BATTLE_BATTLE_H
#define STRESS_SCENES_BATTLE_BATTLE_H

#include "stress/scenes/battle/grid.h"
#include "stress/scenes/scene.h"

#define FIELD(T, member, kind) WEFT_FIELD(T, member, WEFT_KIND_##kind)

WEFT_TAGS(Red, Blue, Vehicle, Debris);

/**
 * A generator per entity, so that no random number depends on which chunk ran first. The type's
 * name is part of the scene's hash.
 */
typedef struct rng Rng;
WEFT_COMPONENT_NAMED(Rng, "Dice", .fields = WEFT_FIELDS(FIELD(Rng, state, U64)));

/** Returns a generator for a new entity, whose sequence differs from its parent's. */
static inline Rng fork_rng(Rng *parent) {
    Rng child = {rng_next(parent)};
    rng_mix(&child, 1);
    return child;
}

typedef vec Position, Velocity;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(FIELD(Position, x, F32), FIELD(Position, y, F32)));
WEFT_COMPONENT(Velocity, .fields = WEFT_FIELDS(FIELD(Velocity, x, F32), FIELD(Velocity, y, F32)));

/** A target for weapons: a soldier, or a vehicle's hull. It also has its army's tag. */
typedef struct Unit {
    army side;
    float speed;
} Unit;
WEFT_COMPONENT(Unit, .fields = WEFT_FIELDS(FIELD(Unit, side, U8), FIELD(Unit, speed, F32)));

/** Where a part of a vehicle is on the field. */
typedef struct Pose {
    vec at;
    vec facing; /**< A unit vector. */
} Pose;
WEFT_COMPONENT(Pose, .fields = WEFT_FIELDS(FIELD(Pose, at, F32), FIELD(Pose, facing, F32)));

/** The pose of a turret on its hull, or of a gun on its turret. */
typedef Pose Mount;
WEFT_COMPONENT(Mount, .fields = WEFT_FIELDS(FIELD(Mount, at, F32), FIELD(Mount, facing, F32)));

typedef struct Turret {
    army side;
    bool on_target;
} Turret;
WEFT_COMPONENT(Turret,
               .fields = WEFT_FIELDS(FIELD(Turret, side, U8), FIELD(Turret, on_target, BOOL)));

/** Where a unit goes while no enemy is in sight. */
typedef vec Waypoint;
WEFT_COMPONENT(Waypoint, .fields = WEFT_FIELDS(FIELD(Waypoint, x, F32), FIELD(Waypoint, y, F32)));

typedef struct Target {
    weft_entity enemy; /**< May be WEFT_NO_ENTITY. */
    vec seen_at;
    uint8_t frames_to_look;
} Target;
WEFT_COMPONENT(Target,
               .fields = WEFT_FIELDS(FIELD(Target, enemy, ENTITY), FIELD(Target, seen_at, F32),
                                     FIELD(Target, frames_to_look, U8)));

typedef struct Weapon {
    army side;
    uint8_t damage;
    uint16_t frames_to_load;
} Weapon;
WEFT_COMPONENT(Weapon, .fields = WEFT_FIELDS(FIELD(Weapon, side, U8), FIELD(Weapon, damage, U8),
                                             FIELD(Weapon, frames_to_load, U16)));

typedef struct Health {
    float points, most;
    uint16_t fresh_hits; /**< Hits taken in this frame. */
} Health;
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(FIELD(Health, points, F32), FIELD(Health, most, F32),
                                             FIELD(Health, fresh_hits, U16)));

/** A soldier who was just hit neither steers nor fires. */
typedef struct Stunned {
    uint8_t frames;
} Stunned;
WEFT_COMPONENT(Stunned, .fields = WEFT_FIELDS(FIELD(Stunned, frames, U8)));

typedef struct Projectile {
    army side;
    uint8_t damage;
    /** Set in the projectile's last frame, for the serial form of `hits` alone. */
    weft_entity victim;
} Projectile;
WEFT_COMPONENT(Projectile,
               .fields = WEFT_FIELDS(FIELD(Projectile, side, U8), FIELD(Projectile, damage, U8),
                                     FIELD(Projectile, victim, ENTITY)));

/** An event, addressed to the victim. */
typedef struct Hit {
    uint8_t damage;
} Hit;
WEFT_COMPONENT(Hit, .fields = WEFT_FIELDS(FIELD(Hit, damage, U8)));

typedef struct Lifetime {
    uint32_t frames;
} Lifetime;
WEFT_COMPONENT(Lifetime, .fields = WEFT_FIELDS(FIELD(Lifetime, frames, U32)));

typedef struct Camp {
    army side;
    uint64_t sent; /**< Reinforcements so far. */
} Camp;
WEFT_COMPONENT(Camp, .fields = WEFT_FIELDS(FIELD(Camp, side, U8), FIELD(Camp, sent, U64)));

/* The resources. */

/** A square, on which the two armies' camps alternate as on a chessboard. */
typedef struct Field {
    float side, camp_spacing;
    uint32_t camps;
    uint32_t entities; /**< The population that reinforcements keep up. */
} Field;
WEFT_COMPONENT(Field,
               .fields = WEFT_FIELDS(FIELD(Field, side, F32), FIELD(Field, camp_spacing, F32),
                                     FIELD(Field, camps, U32), FIELD(Field, entities, U32)));

/** Entity counts at the start of the frame. */
typedef struct Census {
    uint32_t entities;
    uint32_t units[ARMIES];
} Census;
WEFT_COMPONENT(Census,
               .fields = WEFT_FIELDS(FIELD(Census, entities, U32), FIELD(Census, units, U32)));

/** The hits and kills that each army has scored. */
typedef struct Score {
    uint64_t hits[ARMIES], kills[ARMIES];
} Score;
WEFT_COMPONENT(Score, .fields = WEFT_FIELDS(FIELD(Score, hits, U64), FIELD(Score, kills, U64)));

/** The players' standing orders. */
typedef struct Orders {
    bool rallying[ARMIES];
    vec flag[ARMIES]; /**< Each army's rally point. */
} Orders;
WEFT_COMPONENT(Orders,
               .fields = WEFT_FIELDS(FIELD(Orders, rallying, BOOL), FIELD(Orders, flag, F32)));

WEFT_COMPONENT(Grid, .destroy = grid_destroy, .copy = grid_copy, .lazy = true, .transient = true);

/*
 * The hot systems, each of which has a serial and a parallel form. Both forms must queue the same
 * commands from the same chunks, since the ids of spawns depend on those.
 */
typedef enum hot_system { HOT_GATHER, HOT_SORT, HOT_TRANSFORMS, HOT_HITS, HOT_DEATHS } hot_system;

/** `serial` is that of scene_params. */
static inline bool is_serial(unsigned serial, hot_system system) {
    return (serial >> system & 1) != 0;
}

/** The grain of systems that search the grid or look up entities, whose rows are costly. */
enum { SEARCH_GRAIN = 256 };

/** A hull, a turret on that, and two guns on the turret. */
enum { ENTITIES_PER_VEHICLE = 4 };

/**
 * The battle_add_ functions add the frame's systems, and are listed in frame order.
 *
 * Counts the entities, and builds the grid.
 */
weft_status battle_add_census(weft_schedule *schedule, unsigned serial);

/** Projectiles hit units, and damage them. */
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
weft_status battle_add_lifecycle(weft_schedule *schedule, unsigned serial);

#define TARGET_TERMS WEFT_READ_OTHERS(Position), WEFT_READ_RESOURCE(Grid)

/** Tracks the current target, or periodically searches for a new one. Needs TARGET_TERMS. */
void battle_update_target(const weft_view *view, const Grid *grid, Target *target, vec from,
                          army side);

/**
 * Queues the spawn of a unit near the camp at `camp`: a soldier or, sometimes, a vehicle if `room`
 * allows its entities. Returns the number of entities, or 0 on failure.
 */
size_t battle_recruit(weft_commands *commands, const Field *field, army side, vec camp, size_t room,
                      Rng *rng);

/** Queues a turret with its guns, on the hull that has `pose`. */
bool battle_mount_turret(weft_commands *commands, weft_entity hull, Pose pose, army side, Rng *rng);

/** Queues a piece of debris that flies off from `origin`. */
weft_entity battle_spawn_debris(weft_commands *commands, vec origin, Rng *rng);

#endif
