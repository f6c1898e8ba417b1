/* Fixed seeds of the random programs. `weft-stress model --seed N --programs 1` replays one. */
#include "stress/model/config.h"
#include "stress/model/model.h"

#include <criterion/criterion.h>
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
Test(model, the_first_40_seeds_have_fragmented_and_segmented_worlds) {
    size_t digest[SPREAD_SEGMENTED + 1] = {0};
    for (uint64_t seed = 1; seed <= 40; seed++)
        digest[config_choose(&(struct rng){seed}).spread]++;
    cr_assert(digest[SPREAD_FRAGMENTED] && digest[SPREAD_SEGMENTED]);
}

Test(model, the_first_40_seeds_use_each_feature_and_leave_it_out) {
    size_t users[FEATURE_COUNT] = {0};
    for (uint64_t seed = 1; seed <= 40; seed++) {
        const struct config config = config_choose(&(struct rng){seed});
        for (size_t i = 0; i < FEATURE_COUNT; i++)
            users[i] += config.uses[i];
    }
    for (size_t i = FEATURE_CORE + 1; i < FEATURE_COUNT; i++)
        cr_assert(users[i] >= 5 && users[i] <= 35, "feature %zu: %zu programs", i, users[i]);
}

/* tests/programs.cmake runs those seeds. */
Test(model, fifteen_long_programs_use_each_feature_that_mass_changes_affect) {
    static const enum feature features[] = {FEATURE_HOOKS,     FEATURE_FILTERS,  FEATURE_HIERARCHY,
                                            FEATURE_SNAPSHOTS, FEATURE_TRACKERS, FEATURE_PROVIDER};
    size_t users[FEATURE_COUNT] = {0};
    size_t plain = 0;
    size_t large_with_snapshots = 0;
    for (uint64_t seed = FIRST_LONG_SEED + 58; seed < FIRST_LONG_SEED + 73; seed++) {
        const struct config config = config_choose(&(struct rng){seed});
        cr_assert_gt(config.high_population, config.low_population);
        for (size_t i = 0; i < FEATURE_COUNT; i++)
            users[i] += config.uses[i];
        plain += config.plain;
        large_with_snapshots += config.high_population > 45000 && config.uses[FEATURE_SNAPSHOTS];
    }
    for (size_t i = 0; i < COUNT_OF(features); i++)
        cr_assert(users[features[i]] > 0 && users[features[i]] < 15, "feature %d", features[i]);
    cr_assert(plain > 0 && plain < 15 && large_with_snapshots > 0);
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
