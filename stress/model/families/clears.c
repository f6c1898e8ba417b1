/* Clears, after which the program sets up again what it cannot do without. */
#include "family.h"

static unsigned choose_what(struct rng *rng) {
    const unsigned what = (unsigned)rng_between(rng, 1, WEFT_CLEAR_ALL);
    return what & WEFT_CLEAR_ENTITIES && rng_one_in(rng, 2) ? what | WEFT_CLEAR_NUMBERING : what;
}

static uint64_t clear(struct play *play) {
    if (play->style.steady && !rng_one_in(&play->rng, 4)) return 0;
    const unsigned what = choose_what(&play->rng);
    struct rng seen = {play->api->world_clear(play->world, what)};
    rng_mix(&seen, play->api->world_clear_count(play->world));
    if (what & WEFT_CLEAR_NUMBERING) {
        play->handles.count = 0;
        play->last_active = 0;
    }
    if (what & WEFT_CLEAR_RESOURCES) play_set_resources(play);
    if (what & WEFT_CLEAR_SYSTEMS) {
        for (size_t i = 0; i < play->style.schedules; i++)
            play_fill_schedule(play, i);
        play_mend_constraints(play, false);
    }
    return seen.state;
}

static const struct operation operations[] = {OPERATION(4, clear)};

const struct family family_clears = {OPERATIONS(operations), .feature = FEATURE_CLEARS};
