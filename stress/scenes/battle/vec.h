/* Points and directions on the field, in metres. Only exactly rounded operations are used, so that
 * every machine gets the same bits. */
#ifndef STRESS_SCENES_BATTLE_VEC_H
#define STRESS_SCENES_BATTLE_VEC_H

#include "stress/rng.h"

#include <math.h>

typedef struct vec {
    float x, y;
} vec;

static inline vec vec_add(vec a, vec b) {
    return (vec){a.x + b.x, a.y + b.y};
}

static inline vec vec_sub(vec a, vec b) {
    return (vec){a.x - b.x, a.y - b.y};
}

static inline vec vec_scale(vec a, float factor) {
    return (vec){a.x * factor, a.y * factor};
}

static inline float vec_distance_squared(vec a, vec b) {
    const vec between = vec_sub(a, b);
    return between.x * between.x + between.y * between.y;
}

/** Returns a vector of `length` that points from `from` to `to`, or zero if they coincide. */
static inline vec vec_towards(vec from, vec to, float length) {
    const float distance = sqrtf(vec_distance_squared(from, to));
    return vec_scale(vec_sub(to, from), distance > 1e-6F ? length / distance : 0);
}

static inline vec vec_unit(vec a) {
    return vec_towards((vec){0, 0}, a, 1);
}

/** Rotates `a` by the angle from the x axis to the unit vector `rotation`. */
static inline vec vec_rotate(vec a, vec rotation) {
    return (vec){a.x * rotation.x - a.y * rotation.y, a.x * rotation.y + a.y * rotation.x};
}

/** The inverse of vec_rotate. */
static inline vec vec_unrotate(vec a, vec rotation) {
    return vec_rotate(a, (vec){rotation.x, -rotation.y});
}

static inline float clamp(float value, float high) {
    if (value < 0) return 0;
    return value > high ? high : value;
}

/** The nearest point of the square from (0, 0) to (side, side). */
static inline vec vec_clamp(vec a, float side) {
    return (vec){clamp(a.x, side), clamp(a.y, side)};
}

static inline float random_between(struct rng *rng, float low, float high) {
    return low + (high - low) * (float)rng_below(rng, 1 << 24) * 0x1p-24F;
}

/** A random point within `reach` of `centre` on each axis. */
static inline vec vec_near(struct rng *rng, vec centre, float reach) {
    /* Two statements: C leaves the order within an initializer to the compiler. */
    centre.x += random_between(rng, -reach, reach);
    centre.y += random_between(rng, -reach, reach);
    return centre;
}

#endif
