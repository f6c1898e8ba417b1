/* Which resources outlast a load that does not have them. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

static memory_stream file;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(start_up, .fini = forget_file);

/* As an earlier version of the game, which had no Score unless `knows_score`. */
static void save_earlier_version(bool knows_score) {
    weft_world *earlier = another_world();
    ASSERT_OK(WEFT_RESOURCE_SET(earlier, Health, 1));
    if (knows_score) ASSERT_OK(weft_type_register(earlier, WEFT_TYPE(Score)));
    ASSERT_OK(stream_save(&file, earlier));
    weft_world_destroy(earlier);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 2));
}

FIXTURE_TEST(start_up, a_resource_that_is_newer_than_the_file_survives, .threads = 1) {
    save_earlier_version(false);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(stream_load(&file, world));
        ASSERT_EQ(score(), 7);
        ASSERT_EQ(WEFT_RESOURCE_GET(world, Health)->points, 1);
        ASSERT_OK(run_frame());
    }
}

WORLD_TEST(start_up, a_resource_whose_type_the_file_lists_is_removed) {
    save_earlier_version(true);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(stream_load(&file, world));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

Test(start_up, a_resource_that_was_set_after_a_run_a_save_or_a_load_is_removed) {
    for (int way = 0; way < 3; way++) {
        fixture_open((fixture_desc){.threads = 1});
        save_earlier_version(false);
        memory_stream own = {0};
        ASSERT_OK(way == 0   ? run_frame()
                  : way == 1 ? stream_save(&own, world)
                             : stream_load(&file, world));
        ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
        ASSERT_OK(stream_load(&file, world));
        cr_assert_null(WEFT_RESOURCE_GET(world, Score));
        stream_free(&own);
        fixture_close();
    }
}

WORLD_TEST(start_up, a_restore_keeps_no_newer_resource) {
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
    weft_snapshot_destroy(snapshot);
}
