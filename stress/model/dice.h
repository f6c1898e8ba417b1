/* Seeded random numbers. Stirring makes them a digest too, in which order counts. */
#ifndef STRESS_MODEL_DICE_H
#define STRESS_MODEL_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Roll at most once in an expression, so that a seed means the same under every compiler. */
struct dice {
    uint64_t state;
};

static inline void dice_stir(struct dice *dice, uint64_t value) {
    uint64_t bits = (dice->state ^ value) * UINT64_C(0xd6e8feb86659fd93) + 1;
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xa3b195354a39b70d);
    dice->state = bits ^ (bits >> 29);
}

static inline void dice_stir_real(struct dice *dice, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    dice_stir(dice, bits);
}

static inline uint64_t dice_roll(struct dice *dice) {
    dice_stir(dice, UINT64_C(0x5851f42d4c957f2d));
    return dice->state;
}

static inline size_t dice_below(struct dice *dice, size_t bound) {
    return (size_t)(((dice_roll(dice) >> 32) * bound) >> 32);
}

/** Both ends included. */
static inline size_t dice_between(struct dice *dice, size_t low, size_t high) {
    return low + dice_below(dice, high - low + 1);
}

/** Never, if `odds` is 0. */
static inline bool dice_one_in(struct dice *dice, size_t odds) {
    return odds != 0 && dice_below(dice, odds) == 0;
}

#define DICE_PICK(dice, array) ((array)[dice_below(dice, COUNT_OF(array))])

/** Points `row` at an element of `table`, each as often as its `weight` says. */
#define DICE_WEIGHTED(dice, table, row)                          \
    do {                                                         \
        size_t weight_ = 0;                                      \
        for (size_t i_ = 0; i_ < COUNT_OF(table); i_++)          \
            weight_ += (table)[i_].weight;                       \
        weight_ = dice_below(dice, weight_);                     \
        for ((row) = (table); weight_ >= (row)->weight; (row)++) \
            weight_ -= (row)->weight;                            \
    } while (0)

#endif
