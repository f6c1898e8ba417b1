/* A seeded random number generator. With rng_mix it is also an order-dependent digest. */
#ifndef STRESS_RNG_H
#define STRESS_RNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Draw at most once per expression: the order of evaluation differs between compilers. */
struct rng {
    uint64_t state;
};

static inline void rng_mix(struct rng *rng, uint64_t value) {
    uint64_t bits = (rng->state ^ value) * UINT64_C(0xd6e8feb86659fd93) + 1;
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xa3b195354a39b70d);
    rng->state = bits ^ (bits >> 29);
}

static inline void rng_mix_double(struct rng *rng, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    rng_mix(rng, bits);
}

static inline uint64_t rng_next(struct rng *rng) {
    rng_mix(rng, UINT64_C(0x5851f42d4c957f2d));
    return rng->state;
}

static inline size_t rng_below(struct rng *rng, size_t bound) {
    return (size_t)(((rng_next(rng) >> 32) * bound) >> 32);
}

/** Both bounds are inclusive. */
static inline size_t rng_between(struct rng *rng, size_t low, size_t high) {
    return low + rng_below(rng, high - low + 1);
}

/** Returns true with probability 1 / `odds`, and never if `odds` is 0. */
static inline bool rng_one_in(struct rng *rng, size_t odds) {
    return odds != 0 && rng_below(rng, odds) == 0;
}

#define RNG_PICK(rng, array) ((array)[rng_below(rng, COUNT_OF(array))])

/** Points `row` at a random element of `table`, in proportion to each one's `weight`. */
#define RNG_WEIGHTED(rng, table, row)                            \
    do {                                                         \
        size_t weight_ = 0;                                      \
        for (size_t i_ = 0; i_ < COUNT_OF(table); i_++)          \
            weight_ += (table)[i_].weight;                       \
        weight_ = rng_below(rng, weight_);                       \
        for ((row) = (table); weight_ >= (row)->weight; (row)++) \
            weight_ -= (row)->weight;                            \
    } while (0)

#endif
