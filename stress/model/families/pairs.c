/* Loops over pairs, on the caller. */
#include "family.h"

static uint64_t loop_over_pairs(struct play *play) {
    const struct query *first = &DICE_PICK(&play->dice, play->queries);
    const struct query *second = &DICE_PICK(&play->dice, play->queries);
    struct visit visit = play_visit(play);
    visit.command_odds = dice_below(&play->dice, 4);
    visit_pairs(&visit, NULL, first, dice_one_in(&play->dice, 2) ? second : NULL);
    return visit.dice.state;
}

static const struct operation operations[] = {OPERATION(3, loop_over_pairs)};

const struct family family_pairs = {OPERATIONS(operations), .feature = FEATURE_PAIRS};
