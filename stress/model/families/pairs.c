/* Loops over pairs, on the caller. */
#include "family.h"

static uint64_t loop_over_pairs(struct play *play) {
    const struct query *first = &RNG_PICK(&play->rng, play->queries);
    const struct query *second = &RNG_PICK(&play->rng, play->queries);
    struct visit visit = play_visit(play);
    visit.command_odds = rng_below(&play->rng, 4);
    visit_pairs(&visit, NULL, first, rng_one_in(&play->rng, 2) ? second : NULL);
    return visit.rng.state;
}

static const struct operation operations[] = {OPERATION(3, loop_over_pairs)};

const struct family family_pairs = {OPERATIONS(operations), .feature = FEATURE_PAIRS};
