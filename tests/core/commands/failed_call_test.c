/* A call that fails to queue its commands leaves none behind, so a snapshot can still be taken. */
#include "tests/support/fixture.h"

static void fail_to_queue(weft_commands *buffer) {
    ASSERT_FAILS(WEFT_DEFER_SPAWN_MANY(
                     buffer, NULL, WEFT_LOT(2, WEFT_DEFAULT_ARRAY(Health)),
                     WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Position), WEFT_DEFAULT_ARRAY(Position))),
                 WEFT_ERR_INVALID, "Position");
    ASSERT_EQ(weft_commands_count(buffer), 0);
}

static void assert_snapshot_succeeds(weft_commands *buffer) {
    fail_to_queue(buffer);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    cr_assert_not_null(snapshot);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));

    const weft_entity entity = WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Health, 7));
    ASSERT_FAILS(weft_snapshot_update(snapshot, world), WEFT_ERR_BUSY, "still queued");
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(health_of(entity), 7);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(failed_call, on_the_worlds_own_buffer_does_not_block_a_snapshot) {
    assert_snapshot_succeeds(commands);
}

WORLD_TEST(failed_call, on_a_standalone_buffer_does_not_block_a_snapshot) {
    assert_snapshot_succeeds(weft_commands_create(world));
}

static void fail_in_lane(weft_view *view) {
    WEFT_DEFER_REMOVE_MANY(view->commands, view->entities[0], WEFT_TYPE(Health), NULL);
}

FRAME_TEST(failed_call, in_a_parallel_loop_does_not_block_a_snapshot) {
    spawn_crowd(1);
    ASSERT_FAILS(weft_query_each_on(QUERY(WEFT_WITH(Health)), pool, 0, fail_in_lane, NULL),
                 WEFT_ERR_INVALID, "weft_defer_remove_many");
    weft_snapshot *snapshot = weft_snapshot_create(world);
    cr_assert_not_null(snapshot);
    weft_snapshot_destroy(snapshot);
}
