/* Which resources outlast a load that does not have them. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

static spool file;

static void forget_file(void) {
    spool_free(&file);
}

TestSuite(start_up, .fini = forget_file);

/* As an earlier version of the game, which had no Score unless `knows_score`. */
static void save_earlier_version(bool knows_score) {
    weft_world *earlier = another_world();
    ASSERT_OK(WEFT_RESOURCE_SET(earlier, Health, 1));
    if (knows_score) ASSERT_OK(weft_type_register(earlier, WEFT_TYPE(Score)));
    ASSERT_OK(spool_save(&file, earlier));
    weft_world_destroy(earlier);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 2));
}

FIXTURE_TEST(start_up, a_resource_that_is_newer_than_the_file_survives, .threads = 1) {
    save_earlier_version(false);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(spool_load(&file, world));
        ASSERT_EQ(score(), 7);
        ASSERT_EQ(WEFT_RESOURCE_GET(world, Health)->points, 1);
        ASSERT_OK(run_frame());
    }
}

WORLD_TEST(start_up, one_whose_type_the_file_lists_goes) {
    save_earlier_version(true);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(spool_load(&file, world));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

Test(start_up, so_does_one_that_was_set_after_a_run_a_save_or_a_load) {
    for (int way = 0; way < 3; way++) {
        fixture_open((fixture_desc){.threads = 1});
        save_earlier_version(false);
        spool own = {0};
        ASSERT_OK(way == 0   ? run_frame()
                  : way == 1 ? spool_save(&own, world)
                             : spool_load(&file, world));
        ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
        ASSERT_OK(spool_load(&file, world));
        cr_assert_null(WEFT_RESOURCE_GET(world, Score));
        spool_free(&own);
        fixture_close();
    }
}

WORLD_TEST(start_up, a_restore_keeps_none) {
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(spool_save(&file, world));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
    weft_snapshot_destroy(snapshot);
}
