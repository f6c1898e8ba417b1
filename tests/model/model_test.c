/* Fixed seeds of the random programs. `weft-stress model --seed N --programs 1` replays one. */
#include "stress/model/model.h"
#include "stress/model/play.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <weft/base.h>

static void check_seeds(uint64_t first, uint64_t count, unsigned threads) {
    for (uint64_t i = 0; i < count; i++) {
        char failure[1024];
        cr_assert(model_check(first + i, threads, failure, sizeof failure), "%s", failure);
    }
}

Test(model, agrees_with_weft_on_1_2_3_and_8_threads) {
    check_seeds(1, 100, 0);
}

/* Those are the seeds that also run under ThreadSanitizer. */
Test(model, the_first_40_seeds_have_thin_and_deep_worlds) {
    size_t seen[SPREAD_DEEP + 1] = {0};
    for (uint64_t seed = 1; seed <= 40; seed++)
        seen[style_choose(&(struct dice){seed}).spread]++;
    cr_assert(seen[SPREAD_THIN] && seen[SPREAD_DEEP]);
}

/* The entities after `frames` of a program on the model, as a multiple of its usual number. */
static size_t growth(uint64_t seed, size_t frames) {
    struct transcript transcript = {0};
    struct play play = {.api = &backend_serial, .dice = {seed}, .expected = &transcript};
    play.style = style_choose(&play.dice);
    play.style.frames = frames;
    play_program(&play, (weft_world_desc){0});
    free(transcript.notes.items);
    return play.handles.count / play.style.population;
}

Test(model, spawns_by_destroy_callbacks_do_not_compound_from_frame_to_frame) {
    cr_assert_lt(growth(UINT64_C(11408496030997729094), 20), 8);
}

Test(model, spawns_by_systems_do_not_compound_within_a_frame) {
    cr_assert_lt(growth(9001118, 1), 40);
}

Test(model, agrees_with_weft_on_many_more_threads_than_cores) {
    check_seeds(1001, 10, 32);
}

Test(model, takes_any_seed) {
    check_seeds(UINT64_MAX - 1, 3, 2);
}

Test(model, names_the_seed_and_threads_of_a_failure) {
    char failure[1024];
    cr_assert_not(model_check(7, WEFT_MAX_THREADS + 1, failure, sizeof failure));
    cr_assert_not_null(strstr(failure, "seed 7, threads 257"), "%s", failure);
    cr_assert_not_null(strstr(failure, "pools that were refused"), "%s", failure);
}
