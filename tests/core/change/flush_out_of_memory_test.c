/* What is left of a flush that could not get memory. */
#include "tests/support/fixture.h"

WORLD_TEST(flush_out_of_memory, registers_no_type) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Position, 1, 2));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Score, 3));
    for (size_t allowed = 0;; allowed++) {
        heap_fail_once(&heap, allowed);
        const weft_status status = weft_flush(world);
        heap_recover(&heap);
        if (status == WEFT_OK) break;
        ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "flush");
        ASSERT_EQ(weft_type_find(world, "Position") || weft_type_find(world, "Score"), false);
        ASSERT_OK(weft_world_validate(world));
    }
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
    ASSERT_EQ(count_with(WEFT_TYPE(Score)), 1);
}

static void queue_then_fail_allocations(weft_view *view) {
    weft_defer_despawn(view->commands, WEFT_NO_ENTITY);
    heap_fail_once(&heap, 0);
}

FRAME_TEST(flush_out_of_memory, leaves_commands_that_count_against_their_system) {
    SYSTEM(.name = "kept", .run = queue_then_fail_allocations, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_NO_MEMORY, "flush");
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_system_find(schedule, "kept")->commands_queued, 1);
    ASSERT_EQ(weft_system_find(schedule, "kept")->commands_dropped, 1);

    ASSERT_OK(weft_world_trim(world));
    ASSERT_FAILS(run_frame(), WEFT_ERR_NO_MEMORY, "flush");
    ASSERT_OK(weft_system_remove(schedule, "kept"));
    ASSERT_OK(weft_flush(world));
}
