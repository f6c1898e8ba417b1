/* The ids of spawns from systems. */
#include "tests/support/fixture.h"

/* Spawns as many as its context says, for each chunk. */
static void spawn_some(weft_view *view) {
    for (int i = 0; i < *(const int *)view->context; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Frozen));
}

#define SPAWNER(count, ...) SYSTEM(.context = &(int){count}, .defers = true, __VA_ARGS__)

static weft_entity next_id(void) {
    return weft_spawn(world, NULL, 0);
}

FRAME_TEST(spawn_ids, one_lane_gives_consecutive_ids) {
    SPAWNER(3, .name = "a", .run = spawn_some);
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 1, 2, 3);
    ASSERT_EQ(next_id(), 4);
}

FRAME_TEST(spawn_ids, each_chunk_is_a_lane) {
    spawn_crowd(3);
    SPAWNER(2, .name = "a", .each = spawn_some, .grain = 1);
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 4, 7, 5, 8, 6, 9);
    ASSERT_EQ(next_id(), 10);
}

FRAME_TEST(spawn_ids, an_even_number_of_lanes_is_made_odd) {
    SPAWNER(3, .name = "a", .run = spawn_some);
    SPAWNER(1, .name = "b", .run = spawn_some);
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 1, 4, 7, 2);
    ASSERT_EQ(next_id(), 8);
}

FRAME_TEST(spawn_ids, a_disabled_system_keeps_its_lanes) {
    spawn_crowd(300);
    SPAWNER(1, .name = "off", .each = spawn_some);
    SPAWNER(2, .name = "on", .run = spawn_some);
    ASSERT_OK(weft_system_enable(schedule, "off", false));
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 301 + 3, 301 + 5 + 3);
}

FRAME_TEST(spawn_ids, a_system_that_does_not_defer_or_match_has_no_lane) {
    spawn_crowd(300);
    SYSTEM(.name = "plain", .each = idle);
    SPAWNER(1, .name = "unmatched", .each = spawn_some, .terms = {WEFT_WITH(Burning)});
    SPAWNER(2, .name = "on", .run = spawn_some);
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 301, 302);
}

FRAME_TEST(spawn_ids, each_stage_has_its_own_lanes) {
    SPAWNER(0, .name = "a", .run = spawn_some);
    SPAWNER(2, .name = "b", .run = spawn_some);
    SPAWNER(2, .name = "c", .run = spawn_some, .layer = "end");
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 2, 5, 6, 7);
}

FRAME_TEST(spawn_ids, a_run_that_spawns_nothing_uses_no_id) {
    spawn_crowd(1000);
    SPAWNER(0, .name = "a", .each = spawn_some);
    const uint64_t before = weft_world_hash(world);
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_world_hash(world), before);
    ASSERT_EQ(next_id(), 1001);
}

static void spawn_both_ways(weft_view *view) {
    for (int i = 0; i < 2; i++) {
        WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Frozen));
        WEFT_SPAWN(view->world, WEFT_DEFAULT(Frozen));
    }
}

FRAME_TEST(spawn_ids, an_exclusive_system_takes_the_next_id) {
    SYSTEM(.name = "alone", .run = spawn_both_ways, .exclusive = true, .defers = true);
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Frozen), 2, 4, 1, 3);
}

static void spawn_family(weft_view *view) {
    Target *child = WEFT_COLUMN_MUT(view, Target);
    for (size_t i = 0; i < view->count; i++) {
        const weft_entity parent = WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Health));
        child[i].entity = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, parent));
        if (weft_view_alive(view, parent)) continue;
        WEFT_DEFER_SET(view->commands, parent, Health, (int32_t)view->entities[i]);
    }
}

FRAME_TEST(spawn_ids, an_id_from_a_worker_is_final_and_can_be_stored) {
    enum { ROWS = 1000, GRAIN = 8, LANES = ROWS / GRAIN };
    for (int i = 0; i < ROWS; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Target));
    SYSTEM(.name = "breed", .each = spawn_family, .terms = {WEFT_WRITE(Target)}, .defers = true,
           .grain = GRAIN);
    ASSERT_OK(run_frame());
    for (size_t row = 0; row < ROWS; row++) {
        const weft_entity child = WEFT_GET(world, row + 1, Target)->entity;
        const weft_entity parent = WEFT_GET(world, child, Target)->entity;
        ASSERT_EQ(parent, ROWS + 1 + 2 * (row % GRAIN) * LANES + row / GRAIN);
        ASSERT_EQ(health_of(parent), row + 1);
    }
}
