#include "tests/support/fixture.h"

static void count_call(weft_view *view) {
    ++*(int *)view->context;
}

static void spawn_on_remove(weft_view *view) {
    count_call(view);
    cr_assert(WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(0)));
}

WORLD_TEST(clear, entities_are_cleared_with_their_hooks_values_and_commands) {
    int removed = 0;
    weft_query *query = QUERY(WEFT_READ(Owned));
    const weft_entity old = WEFT_SPAWN(world, NEW_OWNED(1));
    const Owned stored = *WEFT_GET(world, old, Owned);
    const Owned queued = owned_new(2);
    weft_spawn(world, NULL, 0);
    const weft_entity pending = WEFT_DEFER_SPAWN(commands, WEFT_VALUE_FROM(Owned, &queued));
    weft_hook *hook = weft_hook_create(
        world,
        &(weft_hook_desc){.name = "heir", .on_remove = spawn_on_remove, .context = &removed});
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 5));
    heap_fail_permanently(&heap, 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    heap_recover(&heap);
    ASSERT_EQ(removed, 2);
    ASSERT_EQ(times_destroyed(stored) + times_destroyed(queued), 2);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world) + weft_archetype_count(world) + weft_query_count(query), 0);
    ASSERT_EQ(score(), 5);

    cr_assert_gt(WEFT_SPAWN(world, NEW_OWNED(3)), pending);
    ASSERT_EQ(weft_query_count(query), 1);
    cr_assert(!weft_alive(world, old) && !weft_alive(world, pending));
    weft_hook_destroy(hook);
}

FIXTURE_TEST(clear, each_part_can_be_cleared_alone_and_the_version_rises, .threads = 1) {
    spawn_health(1);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, (Owned[]){owned_new(1)}));
    SYSTEM(.name = "idle", .run = idle);
    ASSERT_EQ(weft_world_clear_count(world), 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_SYSTEMS));
    cr_assert(!weft_system_find(schedule, "idle") && WEFT_RESOURCE_GET(world, Owned));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    cr_assert(!WEFT_RESOURCE_GET(world, Owned) && weft_alive(world, 1));
    ASSERT_EQ(weft_world_clear_count(world), 2);

    SYSTEM(.name = "idle", .run = idle);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL));
    cr_assert(!weft_system_find(schedule, "idle") && !WEFT_RESOURCE_GET(world, Score));
    ASSERT_EQ(spawn_health(1), 2);
    ASSERT_EQ(weft_world_clear_count(world), 3);
}

static void spawn_per_row(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[i]));
}

static uint64_t play(void) {
    spawn_crowd(700);
    ASSERT_OK(run_frame());
    return weft_world_hash(world);
}

FRAME_TEST(clear, restarted_numbering_gives_the_ids_of_a_new_world) {
    SYSTEM(.name = "breed", .each = spawn_per_row, .terms = {WEFT_READ(Health)}, .defers = true);
    const uint64_t fresh = play();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    cr_assert_neq(play(), fresh);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(play(), fresh);
}

static void clear_entities(weft_view *view) {
    *(weft_status *)view->context = weft_world_clear(view->world, WEFT_CLEAR_ENTITIES);
}

FRAME_TEST(clear, an_exclusive_system_clears_in_mid_frame) {
    weft_status status = WEFT_ERR_INVALID;
    SYSTEM(.name = "breed", .each = spawn_per_row, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "clear", .run = clear_entities, .exclusive = true, .context = &status);
    SYSTEM(.name = "again", .each = spawn_per_row, .terms = {WEFT_READ(Target)}, .defers = true);
    play();
    ASSERT_OK(status);
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(clear, misuse_is_refused) {
    weft_status status = WEFT_OK;
    spawn_health(1);
    ASSERT_FAILS(weft_world_clear(world, 0), WEFT_ERR_INVALID, "WEFT_CLEAR_");
    ASSERT_FAILS(weft_world_clear(world, 17), WEFT_ERR_INVALID, "WEFT_CLEAR_");
    ASSERT_FAILS(weft_world_clear(world, WEFT_CLEAR_NUMBERING), WEFT_ERR_INVALID,
                 "WEFT_CLEAR_ENTITIES");
    ASSERT_FAILS(EACH(clear_entities, &status, WEFT_READ(Health)), WEFT_ERR_BUSY,
                 "weft_world_clear");
    ASSERT_EQ(weft_entity_count(world), 1);
    ASSERT_EQ(weft_world_clear_count(world), 0);
}
