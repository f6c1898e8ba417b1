/* The game's state, all of which is in the world. */
#ifndef RULES_H
#define RULES_H

#include <weft/weft.h>

#include "vec.h"

#define STEP (1.0F / 60)
enum { WIDTH = 1280, HEIGHT = 720, CELL = 40, COLUMNS = WIDTH / CELL, ROWS = HEIGHT / CELL };
enum { LIVES = 3, BREEDS = 3 };

/* The `args` of the simulation's run. */
typedef struct Input {
    Vec move; /* A direction, or zero. */
    Vec aim;  /* A position in the arena. */
    bool fire;
} Input;

/* Components */

typedef struct Body {
    Vec place, velocity;
    Vec before; /* Its position a tick ago, for interpolation. */
} Body;
WEFT_COMPONENT(Body, .fields = WEFT_FIELDS(WEFT_MEMBERS(Body, place.x, place.y, velocity.x,
                                                        velocity.y, before.x, before.y)));

typedef struct Drone {
    float orbit; /* How far from the ship it circles. This shrinks. */
    float speed; /* Along that circle. A negative one goes the other way. */
    uint32_t breed;
} Drone;
WEFT_COMPONENT(Drone, .fields = WEFT_FIELDS(WEFT_MEMBERS(Drone, orbit, speed, breed)));

typedef struct Shot {
    uint32_t power; /* How many more drones it can hit. */
} Shot;
WEFT_COMPONENT(Shot, .fields = WEFT_FIELDS(WEFT_MEMBERS(Shot, power)));

typedef struct Spark {
    uint32_t breed; /* Of the drone that it was. */
} Spark;
WEFT_COMPONENT(Spark, .fields = WEFT_FIELDS(WEFT_MEMBERS(Spark, breed)));

typedef uint32_t Fuse; /* Ticks left to live. */
WEFT_COMPONENT(Fuse);

/* Resources */

typedef struct Ship {
    Body body;
    Vec heading;
    uint32_t lives;
    uint32_t shield, reload; /* Ticks left of each. */
} Ship;
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Ship, body, Body),
                                           WEFT_MEMBERS(Ship, heading.x, heading.y, lives, shield,
                                                        reload)));

typedef uint32_t Score;
WEFT_COMPONENT(Score);

/* Recounted in each tick. */
typedef struct Crowd {
    uint32_t total, in_cell[ROWS][COLUMNS];
} Crowd;
WEFT_COMPONENT(Crowd, .fields = WEFT_FIELDS(WEFT_MEMBERS(Crowd, total, in_cell)));

/* Events */

WEFT_TAG(Hit);   /* Sent to a drone that a shot has hit. */
WEFT_TAG(Crash); /* Broadcast when a drone reaches the ship. */

static inline Body body_at(Vec place, Vec velocity) {
    return (Body){place, velocity, place};
}

/* Sets up a new game in an empty world. Returns its simulation, or NULL. */
weft_schedule *rules_create(weft_world *world, weft_pool *pool);

/* The systems. rules.c says what each may touch. */
weft_view_fn fly, shoot, strike, crash; /* ship.c */
weft_view_fn census, hatch, steer, die; /* swarm.c */

#endif
