/* The battle's types. Several have padding, which their fields keep out of the hash. */
#ifndef STRESS_BATTLE_COMPONENTS_H
#define STRESS_BATTLE_COMPONENTS_H

#include "stress/battle/grid.h"

typedef uint8_t army;
enum { RED, BLUE, ARMIES };

static inline army enemy_of(army side) {
    return side == RED ? BLUE : RED;
}

#define FIELD(T, member, kind) WEFT_FIELD(T, member, WEFT_KIND_##kind)

WEFT_TAG(Red);
WEFT_TAG(Blue);
WEFT_TAG(Debris);

/** Each entity has its own, so that no roll depends on which chunk ran first. */
typedef struct dice Dice;
WEFT_COMPONENT(Dice, .fields = WEFT_FIELDS(FIELD(Dice, state, U64)));

/** Dice for a new entity, whose rolls do not repeat its parent's. */
static inline Dice fork_dice(Dice *parent) {
    Dice child = {dice_roll(parent)};
    dice_stir(&child, 1);
    return child;
}

typedef vec Position, Velocity;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(FIELD(Position, x, F32), FIELD(Position, y, F32)));
WEFT_COMPONENT(Velocity, .fields = WEFT_FIELDS(FIELD(Velocity, x, F32), FIELD(Velocity, y, F32)));

typedef struct Soldier {
    army side;
    float speed;
} Soldier;
WEFT_COMPONENT(Soldier,
               .fields = WEFT_FIELDS(FIELD(Soldier, side, U8), FIELD(Soldier, speed, F32)));

/** Where a soldier goes while no enemy is in sight. */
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
    uint8_t damage;
    uint16_t frames_to_load;
} Weapon;
WEFT_COMPONENT(Weapon, .fields = WEFT_FIELDS(FIELD(Weapon, damage, U8),
                                             FIELD(Weapon, frames_to_load, U16)));

#define FULL_HEALTH 100.0F
typedef struct Health {
    float points;
} Health;
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(FIELD(Health, points, F32)));

/** A soldier who was just hit neither steers nor fires. */
typedef struct Stunned {
    uint8_t frames;
} Stunned;
WEFT_COMPONENT(Stunned, .fields = WEFT_FIELDS(FIELD(Stunned, frames, U8)));

typedef struct Projectile {
    army side;
    uint8_t damage;
} Projectile;
WEFT_COMPONENT(Projectile,
               .fields = WEFT_FIELDS(FIELD(Projectile, side, U8), FIELD(Projectile, damage, U8)));

/** Carries damage from the parallel system that finds it to the serial one that applies it. */
typedef struct Hit {
    uint8_t damage;
    weft_entity victim;
} Hit;
WEFT_COMPONENT(Hit, .fields = WEFT_FIELDS(FIELD(Hit, damage, U8), FIELD(Hit, victim, ENTITY)));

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
    uint32_t soldiers[ARMIES];
} Census;
WEFT_COMPONENT(Census,
               .fields = WEFT_FIELDS(FIELD(Census, entities, U32), FIELD(Census, soldiers, U32)));

typedef struct Score {
    uint64_t hits, deaths;
} Score;
WEFT_COMPONENT(Score, .fields = WEFT_FIELDS(FIELD(Score, hits, U64), FIELD(Score, deaths, U64)));

/* Two resources, so that the two can be filled at once. */
typedef Grid RedGrid, BlueGrid;
WEFT_COMPONENT(RedGrid, .destroy = grid_destroy);
WEFT_COMPONENT(BlueGrid, .destroy = grid_destroy);

#define READ_GRIDS WEFT_READ_RESOURCE(RedGrid), WEFT_READ_RESOURCE(BlueGrid)

typedef struct army_grids {
    const Grid *of[ARMIES];
} army_grids;

/** Needs the terms READ_GRIDS. */
static inline army_grids read_grids(const weft_view *view) {
    return (army_grids){{WEFT_RESOURCE(view, RedGrid), WEFT_RESOURCE(view, BlueGrid)}};
}

#endif
