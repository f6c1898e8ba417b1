/* Callbacks and worlds for tests of pairs, on the caller and as systems. */
#ifndef TESTS_PAIRS_H
#define TESTS_PAIRS_H

#include "tests/support/fixture.h"

#define SELF ((weft_pairing){.self = true})
#define WITH(query) ((weft_pairing){.with = (query)})

enum { MOST_PAIRED = 200 };

/* How often each ordered pair was visited, by id. */
typedef struct pair_tally {
    _Atomic uint8_t met[MOST_PAIRED + 1][MOST_PAIRED + 1];
    _Atomic size_t total;
} pair_tally;

/* Its context is a pair_tally. */
void tally_pairs(weft_view *view);

/* Each pair of the ids up to `count` was visited once, in either order. */
void assert_each_unordered_pair(const pair_tally *tally, size_t count);
/*
 * Each Frozen entity was paired once with each other Burning entity, and no other pair was visited.
 */
void assert_frozen_met_burning(const pair_tally *tally, size_t count);

/* Entities with Health and Position, in eight archetypes: with and without Frozen, Burning and
 * Target. */
void spawn_mixture(size_t count);

/* Mixes each side's Position into the other's, so that any change of order shows. */
void mix_both(weft_view *view);

#endif
