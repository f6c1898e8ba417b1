/* The components of every workload, and the values that they start with. */
#ifndef BENCH_WORKLOADS_COMPONENTS_H
#define BENCH_WORKLOADS_COMPONENTS_H

#include <stddef.h>
#include <stdint.h>

typedef struct Position {
    float x, y, z;
} Position;
typedef struct Velocity {
    float x, y, z;
} Velocity;
typedef struct Accel {
    float x, y, z;
} Accel;
typedef struct Rotation {
    float x, y, z;
} Rotation;
typedef struct Health {
    float current, most;
} Health;
typedef struct Damage {
    float rate;
} Damage;
typedef struct Transform {
    float m[3][4];
} Transform;
typedef struct Bounds {
    float low[3], high[3];
} Bounds;
typedef struct Matrix {
    float m[4][4];
} Matrix;
typedef struct Work {
    uint32_t state, rounds;
} Work;
typedef struct Seed {
    uint64_t bits;
} Seed;
typedef struct Burning {
    uint32_t since;
} Burning;
typedef struct Life {
    uint32_t left, lineage;
} Life;
typedef struct Data {
    uint32_t bits;
} Data;

/** The layout of the components that a workload makes by number, such as one for each system. */
typedef struct Scalar {
    float value;
} Scalar;

/** An entity of `frame`. */
typedef struct Body {
    Position position;
    Velocity velocity;
    Accel accel;
    Health health;
    Damage damage;
    Transform transform;
    Bounds bounds;
} Body;

/* `scheduling` has the scalars A to E, in four archetypes: AB, ABC, ABCD and ABCE. */
enum { SCALAR_A, SCALAR_B, SCALAR_C, SCALAR_D, SCALAR_E, SCHEDULING_SCALARS };
enum { SCHEDULING_ARCHETYPES = 4 };

/** Entity `i` of `spread` and `archetypes` has the tags that are the bits of `i % kinds`. */
enum { MAX_TAGS = 18 };

enum { STATUS_TAGS = 12, STATUS_SYSTEMS = 30 };

/** A life lasts from 1 to this many frames, so that a tenth of them end in each frame. */
enum { LONGEST_LIFE = 19 };

/* Timed steps call some of these, so they are inline and cheap. */

static inline uint64_t scramble(uint64_t bits) {
    bits = (bits + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ (bits >> 32);
}

static inline Position position_of(size_t i) {
    const Position position = {(float)(i & 1023), (float)(i >> 10 & 1023), 1};
    return position;
}

static inline Velocity velocity_of(size_t i) {
    const Velocity velocity = {(float)(i & 7), -1, (float)(i & 31)};
    return velocity;
}

static inline Rotation rotation_of(size_t i) {
    const Rotation rotation = {1, 0, (float)(i & 3)};
    return rotation;
}

static inline Damage damage_of(size_t i) {
    const Damage damage = {(float)(i & 15)};
    return damage;
}

static inline Seed seed_of(size_t i) {
    const Seed seed = {scramble(i)};
    return seed;
}

static inline Data data_of(size_t i) {
    const Data data = {(uint32_t)scramble(i)};
    return data;
}

static inline Scalar scalar_of(size_t i, size_t number) {
    const Scalar scalar = {(float)(i & 4095) + (float)number / 8};
    return scalar;
}

/** The bits are the scalars that entity `i` of `scheduling` has. */
static inline unsigned scalars_of(size_t i) {
    const unsigned sets[SCHEDULING_ARCHETYPES] = {0x03, 0x07, 0x0f, 0x17};
    return sets[i % SCHEDULING_ARCHETYPES];
}

static inline Work work_of(size_t i, size_t entities) {
    const Work work = {(uint32_t)i + 1, i < entities / 10 ? 500U : 5U};
    return work;
}

static inline Matrix matrix_of(size_t i) {
    const Matrix matrix = {
        {{3, 1, 0, (float)(i & 63)}, {-1, 3, 1, 2}, {0, -1, 3, 1}, {0, 0, 0.01F, 1}}};
    return matrix;
}

static inline Body body_of(size_t i) {
    const Body body = {position_of(i), velocity_of(i), {1, -9.8F, (float)(i & 3)},
                       {100, 100},     damage_of(i),   {{{0}}},
                       {{0}, {0}}};
    return body;
}

/** The smaller of two draws approximates the remaining life in the steady state. */
static inline Life life_of(size_t i) {
    const uint32_t first = (uint32_t)(scramble(i) % LONGEST_LIFE);
    const uint32_t second = (uint32_t)(scramble(~i) % LONGEST_LIFE);
    const Life life = {1 + (first < second ? first : second), (uint32_t)scramble(i)};
    return life;
}

static inline Life successor_of(Life life) {
    const uint32_t lineage = (uint32_t)scramble(life.lineage);
    const Life next = {1 + lineage % LONGEST_LIFE, lineage};
    return next;
}

#endif
