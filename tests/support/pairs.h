/* Callbacks and worlds for tests of pairs, on the caller and as systems. */
#ifndef TESTS_PAIRINGS_H
#define TESTS_PAIRINGS_H

#include "tests/support/fixture.h"

#define SELF ((weft_pairing){.self = true})
#define WITH(query) ((weft_pairing){.with = (query)})

enum { MOST_PAIRED = 200 };

/* How often each ordered pair came, by id. */
typedef struct pair_tally {
    _Atomic uint8_t met[MOST_PAIRED + 1][MOST_PAIRED + 1];
    _Atomic size_t total;
} pair_tally;

/* Its context is a pair_tally. */
void tally_pairs(weft_view *view);

/* Among the ids up to `count`, each two came once, in either order. */
void assert_each_unordered_pair(const pair_tally *tally, size_t count);
/* Each Frozen entity came once with each other that is Burning, and no further pair did. */
void assert_frozen_met_burning(const pair_tally *tally, size_t count);

/* Entities with Health and Position, in eight archetypes: with and without Frozen, Burning and
 * Target. */
void spawn_mixture(size_t count);

/* Stirs each side's Position into the other's, so that any change of order shows. */
void stir_both(weft_view *view);

#endif
