/* The battle's types. Several have padding, which their fields keep out of the hash. */
#ifndef STRESS_BATTLE_COMPONENTS_H
#define STRESS_BATTLE_COMPONENTS_H

#include "stress/scenes/battle/grid.h"

#define FIELD(T, member, kind) WEFT_FIELD(T, member, WEFT_KIND_##kind)

WEFT_TAGS(Red, Blue, Vehicle, Debris);

/** Each entity has its own, so that no roll depends on which chunk ran first. */
typedef struct rng Dice;
WEFT_COMPONENT(Dice, .fields = WEFT_FIELDS(FIELD(Dice, state, U64)));

/** Dice for a new entity, whose rolls do not repeat its parent's. */
static inline Dice fork_rng(Dice *parent) {
    Dice child = {rng_next(parent)};
    rng_mix(&child, 1);
    return child;
}

typedef vec Position, Velocity;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(FIELD(Position, x, F32), FIELD(Position, y, F32)));
WEFT_COMPONENT(Velocity, .fields = WEFT_FIELDS(FIELD(Velocity, x, F32), FIELD(Velocity, y, F32)));

/** What can be shot at: a soldier, or a vehicle's hull. It has its army's tag too. */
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
    weft_entity enemy; /**< Or none. */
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
    uint16_t fresh_hits; /**< In this frame. */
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
    weft_entity
        victim; /**< Only the serial form of `hits` needs it, in the projectile's last frame. */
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

/** As of the start of the frame. */
typedef struct Census {
    uint32_t entities;
    uint32_t units[ARMIES];
} Census;
WEFT_COMPONENT(Census,
               .fields = WEFT_FIELDS(FIELD(Census, entities, U32), FIELD(Census, units, U32)));

/** What each army has done to the other. */
typedef struct Score {
    uint64_t hits[ARMIES], kills[ARMIES];
} Score;
WEFT_COMPONENT(Score, .fields = WEFT_FIELDS(FIELD(Score, hits, U64), FIELD(Score, kills, U64)));

/** The players' standing orders. */
typedef struct Orders {
    bool rallying[ARMIES];
    vec flag[ARMIES]; /**< Where to. */
} Orders;
WEFT_COMPONENT(Orders,
               .fields = WEFT_FIELDS(FIELD(Orders, rallying, BOOL), FIELD(Orders, flag, F32)));

WEFT_COMPONENT(Grid, .destroy = grid_destroy, .copy = grid_copy, .lazy = true, .transient = true);

#endif
