/* Standalone command buffers. */
#include "tests/support/fixture.h"

static weft_commands *buffer;

WORLD_TEST(buffer, waits_for_its_flush_and_can_be_used_again) {
    buffer = weft_commands_create(world);
    const weft_entity old = spawn_health(1);
    for (int32_t turn = 0; turn < 3; turn++) {
        ASSERT_EQ(weft_commands_count(buffer), 0);
        const weft_entity made = WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Health, 5), NEW_OWNED(1));
        ASSERT_OK(WEFT_DEFER_SET(buffer, old, Health, 10 + turn));
        ASSERT_OK(WEFT_DEFER_ADD(buffer, made, Frozen));
        ASSERT_OK(WEFT_DEFER_REMOVE(buffer, made, Owned));
        ASSERT_OK(weft_flush(world));
        ASSERT_OK(weft_world_trim(world));
        ASSERT_EQ(weft_commands_count(buffer), 4);
        ASSERT_EQ(weft_alive(world, made), false);

        ASSERT_OK(weft_commands_flush(buffer));
        ASSERT_EQ(health_of(old), 10 + turn);
        ASSERT_EQ(WEFT_HAS(world, made, Frozen) && !WEFT_HAS(world, made, Owned), true);
    }
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(weft_entity_count(world), 4);
    weft_commands_destroy(buffer);
}

WORLD_TEST(buffer, shares_the_worlds_id_counter) {
    buffer = weft_commands_create(world);
    ASSERT_EQ(weft_defer_spawn(buffer, NULL, 0), 1);
    ASSERT_EQ(weft_spawn(world, NULL, 0), 2);
    ASSERT_EQ(weft_defer_spawn(commands, NULL, 0), 3);
    ASSERT_EQ(weft_defer_spawn(buffer, NULL, 0), 4);
}

WORLD_TEST(buffer, leaves_the_other_buffers_alone) {
    buffer = weft_commands_create(world);
    weft_commands *other = weft_commands_create(world);
    const weft_entity entity = spawn_health(0);
    const weft_entity pending = weft_defer_spawn(commands, NULL, 0);
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, 1));
    ASSERT_OK(WEFT_DEFER_SET(other, entity, Health, 2));
    ASSERT_OK(WEFT_DEFER_SET(buffer, entity, Health, 3));
    ASSERT_OK(weft_defer_set(buffer, pending, WEFT_TYPE(Owned), NEW_OWNED(1).data));

    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(health_of(entity), 3);
    ASSERT_EQ(weft_commands_count(commands), 2);
    ASSERT_OK(weft_commands_flush(other));
    ASSERT_EQ(health_of(entity), 2);
    ASSERT_OK(WEFT_DEFER_ADD(commands, pending, Frozen));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(WEFT_HAS(world, pending, Frozen) && !WEFT_HAS(world, pending, Owned), true);
}

static void flush_the_views_buffer(weft_view *view) {
    weft_commands_flush(view->commands);
}

WORLD_TEST(buffer, flushing_the_worlds_own_buffer_equals_weft_flush) {
    buffer = weft_commands_create(world);
    weft_defer_spawn(buffer, NULL, 0);
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_commands_flush(commands));
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(weft_commands_count(commands), 0);
    ASSERT_EQ(weft_commands_count(buffer), 1);

    ASSERT_OK(weft_defer_despawn(commands, entity));
    ASSERT_FAILS(EACH(flush_the_views_buffer, NULL, WEFT_WITH(Health)), WEFT_ERR_BUSY,
                 "weft_commands_flush");
    ASSERT_EQ(weft_commands_count(commands), 1);
}

WORLD_TEST(buffer, destroys_what_it_discards_once) {
    const Owned cleared = owned_new(1), own = owned_new(2), destroyed = owned_new(3);
    buffer = weft_commands_create(world);
    const weft_entity never = WEFT_DEFER_SPAWN(buffer, WEFT_VALUE_FROM(Owned, &cleared));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE_FROM(Owned, &own));
    ASSERT_OK(weft_commands_clear(buffer));
    ASSERT_EQ(times_destroyed(cleared), 1);
    ASSERT_EQ(times_destroyed(own), 0);
    ASSERT_OK(weft_commands_clear(commands));
    ASSERT_EQ(times_destroyed(own), 1);
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 0);

    ASSERT_EQ(WEFT_DEFER_SPAWN(buffer, WEFT_VALUE_FROM(Owned, &destroyed)) > never, true);
    weft_commands_destroy(buffer);
    ASSERT_EQ(times_destroyed(destroyed), 1);
    WEFT_DEFER_SPAWN(weft_commands_create(world),
                     NEW_OWNED(4)); /* Destroying the world frees this one. */
}

WORLD_TEST(buffer, is_emptied_by_a_clear_of_the_entities_alone) {
    const Owned value = owned_new(1);
    buffer = weft_commands_create(world);
    WEFT_DEFER_SPAWN(buffer, WEFT_VALUE_FROM(Owned, &value));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_SYSTEMS | WEFT_CLEAR_RESOURCES));
    ASSERT_EQ(weft_commands_count(buffer), 1);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(weft_commands_count(buffer), 0);
    ASSERT_EQ(times_destroyed(value), 1);
    ASSERT_EQ(weft_defer_spawn(buffer, NULL, 0), 1);
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(weft_entity_count(world), 1);
}

static void spawn_on_destroy(void *value, void *context) {
    (void)value, (void)context;
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Score, 1));
}

WORLD_TEST(buffer, applies_what_its_commands_cause) {
    const weft_type mortal = {.name = "Mortal", .size = 1, .destroy = spawn_on_destroy};
    const weft_entity entity = WEFT_SPAWN(world, ((weft_value){&mortal, NULL}));
    buffer = weft_commands_create(world);
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_defer_despawn(buffer, entity));
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(count_with(WEFT_TYPE(Score)), 1);
    ASSERT_EQ(count_with(WEFT_TYPE(Health)), 0);
    ASSERT_EQ(weft_commands_count(commands), 1);
}

WORLD_TEST(buffer, reports_an_invalid_command_and_applies_the_rest) {
    buffer = weft_commands_create(world);
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_defer_add(buffer, entity, CLASHING_POSITION));
    ASSERT_OK(WEFT_DEFER_SET(buffer, entity, Health, 2));
    ASSERT_OK(WEFT_SET(world, entity, Position, 1, 2));
    ASSERT_FAILS(weft_commands_flush(buffer), WEFT_ERR_INVALID, "Position", "clashes");
    ASSERT_EQ(health_of(entity), 2);
    ASSERT_EQ(weft_commands_count(buffer), 0);
}

static void freeze_later(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_ADD(buffer, view->entities[i], Frozen);
}

static void flush_now(weft_view *view) {
    (void)view;
    weft_commands_flush(buffer);
}

WORLD_TEST(buffer, records_in_a_loop_but_is_not_flushed_there) {
    buffer = weft_commands_create(world);
    spawn_crowd(3000);
    ASSERT_OK(EACH(freeze_later, NULL, WEFT_WITH(Health)));
    ASSERT_FAILS(EACH(flush_now, NULL, WEFT_WITH(Health)), WEFT_ERR_BUSY, "weft_commands_flush");
    ASSERT_EQ(weft_commands_count(buffer), 3000);
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 3000);
}

static void note_arrival(weft_view *view) {
    freeze_later(view);
    weft_commands_destroy(buffer);
}

WORLD_TEST(buffer, keeps_what_a_hook_records_during_its_flush) {
    buffer = weft_commands_create(world);
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "arrival",
                                                        .terms = {WEFT_WITH(Health)},
                                                        .on_add = note_arrival}));
    const weft_entity entity = WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Health, 1));
    ASSERT_FAILS(weft_commands_flush(buffer), WEFT_ERR_BUSY, "weft_commands_destroy", "hook");
    ASSERT_EQ(WEFT_HAS(world, entity, Frozen), false);
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_EQ(WEFT_HAS(world, entity, Frozen), true);
}

static void flush_then_refill(weft_view *view) {
    weft_commands_flush(buffer);
    WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Health, (int32_t)weft_entity_count(view->world)));
}

FRAME_TEST(buffer, carries_commands_over_frames_for_an_exclusive_system) {
    buffer = weft_commands_create(world);
    SYSTEM(.name = "late", .run = flush_then_refill, .exclusive = true);
    for (size_t frame = 0; frame < 4; frame++) {
        ASSERT_OK(run_frame());
        ASSERT_EQ(weft_entity_count(world), frame);
    }
    ASSERT_EQ(health_of(3), 2);
}

FRAME_TEST(buffer, is_refused_to_other_systems) {
    buffer = weft_commands_create(world);
    spawn_crowd(1000);
    SYSTEM(.name = "freeze", .each = freeze_later, .terms = {WEFT_WITH(Health)}, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "freeze", "weft_defer_add", "view");
    ASSERT_EQ(weft_commands_count(buffer), 0);
}

static void count_own_commands(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        health[i].points = (int32_t)(weft_commands_count(view->commands) - i);
        WEFT_DEFER_ADD(view->commands, view->entities[i], Frozen);
    }
}

FRAME_TEST(buffer, of_a_view_counts_its_own_chunk) {
    const weft_entity first = spawn_crowd(1000);
    SYSTEM(.name = "count", .each = count_own_commands, .terms = {WEFT_WRITE(Health)},
           .defers = true);
    ASSERT_OK(run_frame());
    for (weft_entity i = 0; i < 1000; i++)
        ASSERT_EQ(health_of(first + i), 0);
}

static void keep_count(weft_view *view) {
    *(size_t *)view->context = weft_commands_count(view->commands);
}

FRAME_TEST(buffer, of_a_system_that_does_not_defer_is_empty) {
    size_t count = 1;
    spawn_crowd(10);
    SYSTEM(.name = "count", .each = count_own_commands, .terms = {WEFT_WRITE(Health)},
           .defers = true);
    SYSTEM(.name = "keep", .each = keep_count, .terms = {WEFT_READ(Health)}, .context = &count);
    ASSERT_OK(run_frame());
    ASSERT_EQ(count, 0);
}

static void misuse_view(weft_view *view) {
    weft_defer_spawn(view->commands, NULL, 0);
    weft_commands_flush(view->commands);
    weft_commands_clear(view->commands);
    weft_commands_destroy(view->commands);
}

FRAME_TEST(buffer, calls_refuse_other_kinds_of_buffer) {
    weft_commands_destroy(commands);
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_commands_destroy", "world's own");
    SYSTEM(.name = "misuse", .run = misuse_view, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "misuse", "weft_commands_flush", "a system's");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_commands_clear");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_commands_destroy");
    ASSERT_EQ(weft_entity_count(world), 1);
}

static void use_buffer_on_destroy(void *value, void *context) {
    (void)value, (void)context;
    WEFT_DEFER_SPAWN(buffer, NEW_OWNED(1));
    weft_commands_clear(buffer);
}

WORLD_TEST(buffer, is_refused_to_a_types_callback) {
    const weft_type reentrant = {.name = "Reentrant", .size = 1, .destroy = use_buffer_on_destroy};
    buffer = weft_commands_create(world);
    WEFT_DEFER_SPAWN(buffer, ((weft_value){&reentrant, "x"}));
    ASSERT_OK(weft_commands_clear(buffer));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_defer_spawn", "weft_world_commands");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_commands_clear");
    ASSERT_EQ(weft_commands_count(buffer), 0);
}

WORLD_TEST(buffer, allocates_nothing_once_warm) {
    buffer = weft_commands_create(world);
    spawn_crowd(2000);
    size_t calls = 0;
    for (int turn = 0; turn < 4; turn++) {
        calls = heap.calls;
        for (weft_entity entity = 1; entity <= 2000; entity++)
            WEFT_DEFER_SET(buffer, entity, Health, turn);
        ASSERT_OK(weft_commands_flush(buffer));
    }
    ASSERT_EQ(heap.calls, calls);
}

static bool returned_expected;

static void pass_null(void) {
    weft_commands_destroy(NULL);
    returned_expected = !weft_commands_create(NULL) && !weft_commands_count(NULL) &&
                        weft_commands_flush(NULL) == WEFT_ERR_INVALID &&
                        weft_commands_clear(NULL) == WEFT_ERR_INVALID;
}

Test(buffer, calls_print_a_message_for_a_null_buffer) {
    ASSERT_MENTIONS(stderr_of(pass_null), "weft_commands_create", "weft_commands_count",
                    "weft_commands_flush", "weft_commands_clear", "NULL");
    ASSERT_EQ(returned_expected, true);
}

/* A call that fails to queue its commands leaves none behind, so a snapshot can still be taken. */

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
