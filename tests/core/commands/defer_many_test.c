/* The deferred forms of the bulk calls. */
#include "tests/support/fixture.h"

enum { MANY = 3000 };

static Health healths[MANY];
static Owned owneds[MANY];
static weft_entity ids[MANY + 1];

static void fill_arrays(void) {
    for (int32_t i = 0; i < MANY; i++) {
        healths[i] = (Health){i};
        owneds[i] = owned_new(i);
    }
}

WORLD_TEST(defer_many, spawns_mixed_archetypes_and_gives_ids_in_input_order) {
    fill_arrays();
    const weft_entity before = WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, -1));
    ASSERT_OK(
        WEFT_DEFER_SPAWN_MANY(commands, ids,
                              WEFT_LOT(MANY, WEFT_ARRAY(Health, healths), WEFT_ARRAY(Owned, owneds),
                                       WEFT_DEFAULT_ARRAY(Frozen), WEFT_DEFAULT_ARRAY(Position)),
                              WEFT_LOT(0, WEFT_ARRAY(Health, healths)), ((weft_lot){.rows = 1})));
    ASSERT_EQ(WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, -2)), before + MANY + 2);
    ASSERT_EQ(weft_commands_count(commands), MANY + 3);
    ASSERT_EQ(weft_entity_count(world), 0);
    memset(healths, 0, sizeof healths);

    ASSERT_OK(weft_flush(world));
    for (int32_t i = 0; i < MANY; i++) {
        ASSERT_EQ(ids[i], before + 1 + (weft_entity)i);
        ASSERT_EQ(health_of(ids[i]), i);
        ASSERT_EQ(WEFT_GET(world, ids[i], Owned)->identity, owneds[i].identity);
        ASSERT_EQ(WEFT_GET(world, ids[i], Position)->y, 0);
    }
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), MANY);
    ASSERT_EQ(weft_alive(world, ids[MANY]) && !WEFT_HAS(world, ids[MANY], Health), true);
}

WORLD_TEST(defer_many, spawns_rows_of_very_many_types) {
    enum { TYPES = 100 };
    const int32_t numbers[] = {7, 8};
    weft_array arrays[TYPES];
    for (size_t i = 0; i < TYPES; i++) {
        const weft_type *type = numbered_type(i, sizeof(int32_t));
        ASSERT_OK(weft_type_register(world, type));
        arrays[i] = (weft_array){weft_type_find(world, type->name), numbers};
    }
    ASSERT_OK(weft_defer_spawn_many(commands, ids, &(weft_lot){2, arrays, TYPES}, 1));
    ASSERT_OK(weft_flush(world));
    for (size_t i = 0; i < TYPES; i++)
        ASSERT_EQ(*(const int32_t *)weft_get(world, ids[1], arrays[i].type), 8);
}

WORLD_TEST(defer_many, accepts_a_count_of_zero) {
    ASSERT_OK(weft_defer_spawn_many(commands, NULL, NULL, 0));
    ASSERT_OK(weft_defer_despawn_many(commands, NULL, 0));
    ASSERT_OK(weft_defer_set_many(commands, 1, NULL, 0));
    ASSERT_OK(weft_defer_remove_many(commands, 1, NULL, 0));
    ASSERT_EQ(weft_commands_count(commands), 0);
    ASSERT_EQ(weft_spawn(world, NULL, 0), 1);
}

WORLD_TEST(defer_many, skips_dead_and_repeated_ids) {
    const weft_entity a = WEFT_SPAWN(world, NEW_OWNED(1)), b = spawn_health(2), c = spawn_health(3);
    const weft_entity doomed[] = {a, WEFT_NO_ENTITY, a, c + 9, c};
    ASSERT_OK(weft_defer_despawn_many(commands, doomed, LENGTH(doomed)));
    ASSERT_EQ(weft_entity_count(world), 3);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 1);
    ASSERT_EQ(weft_alive(world, b), true);
}

WORLD_TEST(defer_many, sets_and_removes_in_one_move_and_in_call_order) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), NEW_OWNED(1));
    const weft_entity neighbour = WEFT_SPAWN(world, WEFT_VALUE(Health, 2), NEW_OWNED(2));
    ASSERT_OK(WEFT_DEFER_SET_MANY(commands, entity, WEFT_VALUE(Position, 1, 2), NEW_OWNED(3),
                                  WEFT_DEFAULT(Frozen), WEFT_VALUE(Health, 4)));
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, 5));
    ASSERT_OK(WEFT_DEFER_REMOVE_MANY(commands, entity, WEFT_TYPE(Position), WEFT_TYPE(Score),
                                     WEFT_TYPE(Frozen), WEFT_TYPE(Frozen)));
    ASSERT_OK(weft_flush(world));
    ASSERT_ROWS(WEFT_WITH(Health), entity, neighbour);
    ASSERT_EQ(health_of(entity), 5);
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 3);
    ASSERT_EQ(WEFT_HAS(world, entity, Position) || WEFT_HAS(world, entity, Frozen), false);
}

WORLD_TEST(defer_many, leaves_a_value_that_is_set_to_itself) {
    const weft_entity entity = WEFT_SPAWN(world, NEW_OWNED(1));
    const Owned *stored = WEFT_GET(world, entity, Owned);
    ASSERT_FAILS(WEFT_DEFER_SET_MANY(commands, entity, WEFT_VALUE_FROM(Owned, stored),
                                     ((weft_value){NULL, NULL})),
                 WEFT_ERR_INVALID, "weft_defer_set_many");
    ASSERT_OK(WEFT_DEFER_SET_MANY(commands, entity, WEFT_VALUE_FROM(Owned, stored),
                                  WEFT_DEFAULT(Frozen)));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(times_destroyed(*WEFT_GET(world, entity, Owned)), 0);
}

WORLD_TEST(defer_many, queues_nothing_if_an_entry_is_invalid) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Position, 1, 2));
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Burning));
    fill_arrays();
    ASSERT_FAILS(WEFT_DEFER_SPAWN_MANY(commands, NULL, WEFT_LOT(MANY, WEFT_ARRAY(Owned, owneds)),
                                       WEFT_LOT(1, ((weft_array){CLASHING_POSITION, NULL}))),
                 WEFT_ERR_INVALID, "weft_defer_spawn_many", "Position");
    ASSERT_EQ(times_destroyed(owneds[0]) == 1 && times_destroyed(owneds[MANY - 1]) == 1, true);
    ASSERT_FAILS(
        WEFT_DEFER_SET_MANY(commands, entity, NEW_OWNED(1), WEFT_DEFAULT(Frozen), NEW_OWNED(2)),
        WEFT_ERR_INVALID, "weft_defer_set_many", "Owned", "twice");
    ASSERT_FAILS(WEFT_DEFER_REMOVE_MANY(commands, entity, WEFT_TYPE(Position), NULL),
                 WEFT_ERR_INVALID, "weft_defer_remove_many", "NULL");
    ASSERT_EQ(weft_commands_count(commands), 1);

    ASSERT_EQ(WEFT_DEFER_SPAWN(commands, NEW_OWNED(3)), entity + 1);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 2);
    ASSERT_EQ(WEFT_HAS(world, entity, Position) && WEFT_HAS(world, entity, Burning), true);
    ASSERT_EQ(WEFT_HAS(world, entity, Frozen), false);
}

static void assert_failure_leaves_no_page_in(weft_commands *buffer) {
    ASSERT_OK(weft_world_trim(world));
    const size_t bytes = heap.bytes;
    ASSERT_FAILS(
        WEFT_DEFER_SPAWN_MANY(buffer, NULL, WEFT_LOT(MANY, WEFT_ARRAY(Health, healths)),
                              WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Frozen), WEFT_DEFAULT_ARRAY(Frozen))),
        WEFT_ERR_INVALID, "Frozen", "twice");
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(heap.bytes, bytes);
}

WORLD_TEST(defer_many, that_fails_leaves_an_empty_buffer_without_a_page) {
    assert_failure_leaves_no_page_in(commands);
    assert_failure_leaves_no_page_in(weft_commands_create(world));
}

WORLD_TEST(defer_many, refuses_null_arrays_and_huge_counts) {
    ASSERT_FAILS(weft_defer_spawn_many(commands, ids, NULL, 1), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_defer_spawn_many(commands, ids, &(weft_lot){1, NULL, 1}, 1), WEFT_ERR_INVALID,
                 "NULL");
    ASSERT_FAILS(weft_defer_spawn_many(commands, NULL, &(weft_lot){.rows = SIZE_MAX}, 1),
                 WEFT_ERR_LIMIT, "weft_defer_spawn_many");
    ASSERT_FAILS(weft_defer_despawn_many(commands, NULL, 1), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_defer_set_many(commands, 1, NULL, 1), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_defer_set_many(commands, 1, &WEFT_DEFAULT(Frozen), SIZE_MAX), WEFT_ERR_LIMIT,
                 "count");
    ASSERT_FAILS(weft_defer_remove_many(commands, 1, NULL, 1), WEFT_ERR_INVALID, "NULL");
}

WORLD_TEST(defer_many, a_huge_count_of_ids_is_refused_before_any_is_read) {
    ASSERT_FAILS(weft_defer_despawn_many(commands, ids, SIZE_MAX), WEFT_ERR_LIMIT,
                 "weft_defer_despawn_many", "count");
    ASSERT_EQ(weft_commands_count(commands), 0);
}

WORLD_TEST(defer_many, a_huge_count_of_types_is_refused_before_any_is_read) {
    const weft_type *const types[] = {WEFT_TYPE(Health), NULL};
    ASSERT_FAILS(weft_defer_remove_many(commands, 1, types, SIZE_MAX), WEFT_ERR_LIMIT,
                 "weft_defer_remove_many", "count");
    ASSERT_EQ(weft_commands_count(commands), 0);
}

static bool all_refused;

static void pass_null(void) {
    const Owned pair[] = {owned_new(1), owned_new(2)};
    all_refused = WEFT_DEFER_SPAWN_MANY(NULL, NULL, WEFT_LOT(2, WEFT_ARRAY(Owned, pair))) &&
                  weft_defer_despawn_many(NULL, ids, 1) &&
                  WEFT_DEFER_SET_MANY(NULL, 1, NEW_OWNED(3)) &&
                  WEFT_DEFER_REMOVE_MANY(NULL, 1, WEFT_TYPE(Health));
}

WORLD_TEST(defer_many, consumes_its_values_without_a_buffer) {
    ASSERT_MENTIONS(stderr_of(pass_null), "weft_defer_spawn_many", "weft_defer_despawn_many",
                    "weft_defer_set_many", "weft_defer_remove_many", "NULL");
    ASSERT_EQ(all_refused, true);
}

/*
 * Each row is replaced by a new entity with its Health, which is then swapped for two other types.
 */
static void replace_in_bulk(weft_view *view) {
    weft_entity replacements[1024];
    WEFT_DEFER_SPAWN_MANY(view->commands, replacements,
                          WEFT_LOT(view->count, WEFT_ARRAY(Health, WEFT_COLUMN(view, Health)),
                                   WEFT_DEFAULT_ARRAY(Frozen), WEFT_DEFAULT_ARRAY(Burning)));
    weft_defer_despawn_many(view->commands, view->entities, view->count);
    for (size_t i = 0; i < view->count; i++) {
        WEFT_DEFER_SET_MANY(view->commands, replacements[i], WEFT_VALUE(Target, view->entities[i]),
                            NEW_OWNED(1));
        WEFT_DEFER_REMOVE_MANY(view->commands, replacements[i], WEFT_TYPE(Frozen),
                               WEFT_TYPE(Burning));
    }
}

static void replace_one_by_one(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Health, &health[i]),
                         WEFT_VALUE(Target, view->entities[i]), NEW_OWNED(1));
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

static uint64_t hash_after_replacing(weft_view_fn *each) {
    spawn_crowd(1000);
    SYSTEM(.name = "succeed", .each = each, .terms = {WEFT_READ(Health)}, .defers = true);
    for (int frame = 0; frame < 2; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 1000);
    return weft_world_hash(world);
}

FRAME_TEST(defer_many, in_systems_equals_single_commands_on_one_thread) {
    const uint64_t hash = hash_after_replacing(replace_in_bulk);
    fixture_reopen((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_after_replacing(replace_one_by_one), hash);
}

static void fail_after_pages(weft_view *view) {
    WEFT_DEFER_SPAWN_MANY(view->commands, NULL, WEFT_LOT(MANY, WEFT_ARRAY(Health, healths)),
                          WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Frozen), WEFT_DEFAULT_ARRAY(Frozen)));
    if (view->entities[0] == 1) WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Score, 1));
}

FRAME_TEST(defer_many, that_fails_in_a_system_spends_no_id_and_keeps_no_page) {
    spawn_crowd(500);
    SYSTEM(.name = "fail", .each = fail_after_pages, .terms = {WEFT_READ(Health)}, .defers = true);
    size_t bytes = 0;
    for (weft_entity frame = 1; frame <= 12; frame++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "fail", "Frozen", "twice");
        ASSERT_EQ(weft_entity_count(world), 500 + frame);
        ASSERT_EQ(weft_alive(world, 500 + frame), true);
        if (frame == 1) bytes = heap.bytes;
    }
    cr_assert_lt(heap.bytes, 2 * bytes);
}

FRAME_TEST(defer_many, needs_defers) {
    spawn_crowd(1);
    SYSTEM(.name = "sly", .each = fail_after_pages, .terms = {WEFT_READ(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "sly", "weft_defer_spawn_many", ".defers");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_defer_spawn:");
}
