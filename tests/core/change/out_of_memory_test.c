/* Bulk calls, hooks, change stamps, clears and flushes while memory runs out. */
#include "tests/support/fixture.h"
#include "tests/support/out_of_memory.h"

SCRIPT(bulk_calls) {
    weft_entity ids[70] = {0};
    const Health points[40] = {{1}, {2}};
    for (int i = 0; i < 2; i++)
        STEP(WEFT_SPAWN_MANY(world, ids, WEFT_LOT(40, WEFT_ARRAY(Health, points)),
                             WEFT_LOT(2, {WEFT_TYPE(Owned), (Owned[]){owned_new(1), owned_new(2)}}),
                             WEFT_LOT(28, WEFT_DEFAULT_ARRAY(Health), WEFT_DEFAULT_ARRAY(Frozen))));
    for (size_t i = 30; i < 50; i++) {
        STEP(WEFT_SET_MANY(world, ids[i], NEW_OWNED(3), WEFT_VALUE(Position, 1, 2)));
        STEP(WEFT_SET_MANY(world, ids[i], NEW_OWNED(4), WEFT_VALUE(Position, 3, 4)));
        STEP(WEFT_REMOVE_MANY(world, ids[i], WEFT_TYPE(Health), WEFT_TYPE(Position)));
    }
    STEP(weft_despawn_many(world, ids, 45));
    STEP(weft_world_clear(world, WEFT_CLEAR_ALL));
    STEP(weft_world_trim(world));
}

/* Its sum is in the hash, so a hook that ran for a change that failed, or ran twice, would show. */
static void tally(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total += WEFT_COLUMN(view, Health)->points;
}

static void hooks(void) {
    const weft_hook_desc desc = {
        .name = "tally",
        .terms = {WEFT_READ(Health), WEFT_WITHOUT(Frozen), WEFT_WRITE_RESOURCE(Score)},
        .on_add = tally,
        .on_remove = tally};
    STEP(WEFT_RESOURCE_SET(world, Score, 0));
    MAKE(weft_hook_create(world, &desc));
    for (int32_t i = 1; i <= 30; i++)
        MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, i), NEW_OWNED(i)));
    STEP(WEFT_ADD(world, 1, Frozen));
    STEP(WEFT_SET_MANY(world, 2, WEFT_VALUE(Health, 50), WEFT_DEFAULT(Burning)));
    for (weft_entity entity = 3; entity <= 30; entity++) {
        STEP(WEFT_DEFER_SET(commands, entity, Health, 100));
        STEP(entity % 2 ? WEFT_DEFER_ADD(commands, entity, Position)
                        : weft_defer_despawn(commands, entity));
    }
    STEP(weft_flush(world));
}

/* Not in a checked world, whose watch on a hook can fail when the change itself has been made. */
Test(memory, hooks) {
    sweep_allocations(hooks, (fixture_desc){0});
}

static void sum_changes(weft_view *view) {
    note_system_call();
    WEFT_RESOURCE_MUT(view, Score)->total += (int64_t)view->count;
}

SCRIPT(change_stamps) {
    STEP(WEFT_RESOURCE_SET(world, Score, 0));
    STEP(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(300, WEFT_DEFAULT_ARRAY(Health)), {.rows = 1}));
    STEP(TRY_SYSTEM(.name = "sum", .each = sum_changes,
                    .terms = {WEFT_CHANGED(Health), WEFT_WRITE_RESOURCE(Score)}));
    FRAME();
    STEP(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(900, WEFT_DEFAULT_ARRAY(Health))));
    STEP(WEFT_DEFER_ADD(commands, 1, Frozen));
    STEP(weft_flush(world));
    for (weft_entity entity = 400; entity < 1000; entity++)
        STEP(weft_despawn(world, entity));
    STEP(weft_world_trim(world));
    FRAME();
}

/* What is left of a flush that could not get memory. */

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
