/* Vectors and random numbers. Nothing here calls sin or cos, whose bits differ between machines. */
#ifndef VEC_H
#define VEC_H

#include <math.h>
#include <stdint.h>

typedef struct Vec {
    float x, y;
} Vec;

static inline Vec add(Vec a, Vec b) {
    return (Vec){a.x + b.x, a.y + b.y};
}
static inline Vec sub(Vec a, Vec b) {
    return (Vec){a.x - b.x, a.y - b.y};
}
static inline Vec scale(Vec a, float by) {
    return (Vec){a.x * by, a.y * by};
}
static inline Vec mix(Vec a, Vec b, float part) {
    return add(a, scale(sub(b, a), part));
}
static inline float square(Vec a) {
    return a.x * a.x + a.y * a.y;
}
static inline float clamp(float x, float low, float high) {
    return x < low ? low : x > high ? high : x;
}

/* A zero vector stays zero. */
static inline Vec unit(Vec a) {
    return scale(a, 1 / sqrtf(square(a) + 1e-12F));
}

/* The point `ahead` along `heading`, and `aside` to its right. */
static inline Vec along(Vec heading, float ahead, float aside) {
    return (Vec){heading.x * ahead - heading.y * aside, heading.y * ahead + heading.x * aside};
}

/* From -1 to 1. Callers seed it from an entity or a tick, so that threads share no state. */
static inline float random_float(uint64_t *seed) {
    uint64_t bits = *seed += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return (float)(bits >> 40) / (1 << 23) - 1;
}

static inline Vec random_in_circle(uint64_t *seed, float radius) {
    for (;;) {
        const float x = random_float(seed), y = random_float(seed);
        if (x * x + y * y <= 1) return (Vec){x * radius, y * radius};
    }
}

#endif
