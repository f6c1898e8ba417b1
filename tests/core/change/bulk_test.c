#include "tests/support/fixture.h"

enum { MANY = 300000 }; /* Enough for several segments. */

WORLD_TEST(bulk, lots_of_mixed_shapes_give_their_ids_in_input_order) {
    const Health points[] = {{1}, {2}, {3}};
    const Position places[] = {{4, 5}, {6, 7}};
    weft_entity ids[7];
    ASSERT_OK(WEFT_SPAWN_MANY(world, ids, WEFT_LOT(3, WEFT_ARRAY(Health, points)),
                              WEFT_LOT(2, WEFT_DEFAULT_ARRAY(Frozen), WEFT_ARRAY(Position, places)),
                              {.rows = 1}, WEFT_LOT(0, WEFT_DEFAULT_ARRAY(Target)),
                              WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Health))));
    for (size_t i = 0; i < LENGTH(ids); i++)
        ASSERT_EQ(ids[i], i + 1);
    ASSERT_ROWS(WEFT_WITH(Health), 1, 2, 3, 7);
    ASSERT_EQ(health_of(3), 3);
    ASSERT_EQ(health_of(7), 0);
    ASSERT_EQ(WEFT_GET(world, 5, Position)->y, 7);
    cr_assert(WEFT_HAS(world, 5, Frozen) && weft_alive(world, 6));
    ASSERT_EQ(weft_archetype_count(world), 3);
    ASSERT_EQ(spawn_health(0), 8);
}

WORLD_TEST(bulk, a_lot_spans_segments) {
    static Health points[MANY];
    for (int32_t i = 0; i < MANY; i++)
        points[i].points = i;
    spawn_health(-1);
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(MANY, WEFT_ARRAY(Health, points))));
    size_t wrong = 0;
    for (int32_t i = -1; i < MANY; i++)
        wrong += WEFT_GET(world, (weft_entity)(i + 2), Health)->points != i;
    ASSERT_EQ(wrong, 0);
}

WORLD_TEST(bulk, a_count_of_zero_does_nothing) {
    const weft_entity entity = spawn_health(1);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(weft_spawn_many(world, NULL, NULL, 0));
    ASSERT_OK(weft_despawn_many(world, NULL, 0));
    ASSERT_OK(weft_set_many(world, entity, NULL, 0));
    ASSERT_OK(weft_remove_many(world, entity, NULL, 0));
    ASSERT_EQ(weft_world_hash(world), hash);
}

WORLD_TEST(bulk, arrays_may_lie_in_an_archetype_that_the_call_makes_grow) {
    for (int32_t i = 0; i < 20; i++)
        spawn_health(i);
    const Health *stored = WEFT_GET(world, 1, Health);
    ASSERT_OK(
        WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(500, WEFT_DEFAULT_ARRAY(Health)),
                        WEFT_LOT(20, WEFT_ARRAY(Health, stored), WEFT_DEFAULT_ARRAY(Frozen))));
    ASSERT_EQ(health_of(540), 19);
}

WORLD_TEST(bulk, one_invalid_lot_spawns_nothing_and_destroys_every_value) {
    const Owned first[] = {owned_new(1), owned_new(2)};
    const Owned second[] = {owned_new(3)};
    const uint64_t hash = weft_world_hash(world);
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(2, WEFT_ARRAY(Owned, first)),
                                 WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Frozen), WEFT_DEFAULT_ARRAY(Frozen),
                                          WEFT_ARRAY(Owned, second))),
                 WEFT_ERR_INVALID, "weft_spawn_many", "\"Frozen\"", "twice");
    ASSERT_EQ(times_destroyed(first[1]) + times_destroyed(second[0]), 2);
    ASSERT_EQ(weft_world_hash(world), hash);
    cr_assert_null(weft_type_find(world, "Owned"));
}

WORLD_TEST(bulk, bad_counts_and_pointers_are_refused) {
    const weft_entity entity = spawn_health(1);
    ASSERT_FAILS(weft_spawn_many(world, NULL, NULL, 1), WEFT_ERR_INVALID, "lots", "NULL");
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, {.rows = 1, .array_count = 1}), WEFT_ERR_INVALID,
                 ".arrays", "NULL");
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, {.rows = SIZE_MAX}), WEFT_ERR_LIMIT, "counts");
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, {.rows = WEFT_MAX_ENTITIES}), WEFT_ERR_LIMIT,
                 "entities");
    ASSERT_FAILS(weft_despawn_many(world, NULL, 1), WEFT_ERR_INVALID, "ids", "NULL");
    ASSERT_FAILS(weft_despawn_many(world, &entity, SIZE_MAX), WEFT_ERR_LIMIT, "count");
    ASSERT_FAILS(weft_set_many(world, entity, NULL, 1), WEFT_ERR_INVALID, "values", "NULL");
    ASSERT_FAILS(weft_remove_many(world, entity, NULL, 1), WEFT_ERR_INVALID, "types", "NULL");
    ASSERT_FAILS(WEFT_REMOVE_MANY(world, entity, WEFT_TYPE(Health), NULL), WEFT_ERR_INVALID,
                 "NULL");
    ASSERT_FAILS(WEFT_REMOVE_MANY(world, 9, WEFT_TYPE(Health)), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_FAILS(WEFT_SET_MANY(world, 9, NEW_OWNED(1)), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_EQ(health_of(entity), 1);
}

WORLD_TEST(bulk, a_despawn_skips_dead_and_repeated_ids) {
    for (int32_t i = 0; i < 4; i++)
        WEFT_SPAWN(world, NEW_OWNED(i));
    const weft_entity ids[] = {3, 99, 1, 3, WEFT_NO_ENTITY};
    ASSERT_OK(weft_despawn_many(world, ids, LENGTH(ids)));
    ASSERT_ROWS(WEFT_WITH(Owned), 4, 2);
}

WORLD_TEST(bulk, the_ids_to_despawn_may_lie_in_rows_that_move) {
    for (weft_entity entity = 1; entity <= 5; entity++)
        WEFT_SPAWN(world, WEFT_VALUE(Target, entity == 2 ? 2 : 6 - entity));
    /* The ids are 5, 2, 3, 2, 1: another row has moved to the last place before it is read. */
    ASSERT_OK(weft_despawn_many(world, &WEFT_GET(world, 1, Target)->entity, 5));
    ASSERT_ROWS(WEFT_WITH(Target), 4);
}

WORLD_TEST(bulk, steady_turnover_allocates_nothing) {
    weft_entity ids[50];
    size_t calls = 0;
    for (int round = 0; round < 3; round++) {
        calls = heap.calls;
        ASSERT_OK(WEFT_SPAWN_MANY(world, ids, WEFT_LOT(50, WEFT_DEFAULT_ARRAY(Health))));
        ASSERT_OK(weft_despawn_many(world, ids, 50));
    }
    ASSERT_EQ(heap.calls, calls);
}

static void count_call(weft_view *view) {
    ++*(int *)view->context;
}

WORLD_TEST(bulk, many_components_are_added_and_removed_in_one_move) {
    int half_way = 0;
    cr_assert(weft_hook_create(
        world, &(weft_hook_desc){.name = "half way",
                                 .terms = {WEFT_WITH(Position), WEFT_WITHOUT(Frozen)},
                                 .on_add = count_call,
                                 .context = &half_way}));
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), NEW_OWNED(1));
    ASSERT_OK(WEFT_SET_MANY(world, entity, WEFT_VALUE(Position, 1, 2), NEW_OWNED(2),
                            WEFT_DEFAULT(Frozen)));
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 2);
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
    ASSERT_OK(WEFT_REMOVE_MANY(world, entity, WEFT_TYPE(Frozen), WEFT_TYPE(Target),
                               WEFT_TYPE(Owned), WEFT_TYPE(Position), WEFT_TYPE(Frozen)));
    ASSERT_EQ(weft_entity_types(world, entity, NULL, 0), 1);
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(half_way, 0);
}

WORLD_TEST(bulk, values_may_be_the_entitys_own_or_overlap) {
    /* At some of these sizes the archetype grows under the call. */
    for (int32_t i = 0; i < 40; i++) {
        const weft_entity entity =
            WEFT_SPAWN(world, WEFT_VALUE(Target, 5), WEFT_VALUE(Score, 6), NEW_OWNED(i));
        const Owned owned = *WEFT_GET(world, entity, Owned);
        ASSERT_OK(WEFT_SET_MANY(world, entity, {WEFT_TYPE(Target), WEFT_GET(world, entity, Score)},
                                {WEFT_TYPE(Score), WEFT_GET(world, entity, Target)},
                                WEFT_VALUE_FROM(Owned, WEFT_GET(world, entity, Owned))));
        ASSERT_EQ(WEFT_GET(world, entity, Target)->entity, 6);
        ASSERT_EQ(WEFT_GET(world, entity, Score)->total, 5);
        ASSERT_EQ(times_destroyed(owned), 0);
    }
}

WORLD_TEST(bulk, a_repeated_type_sets_nothing) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), NEW_OWNED(1));
    ASSERT_FAILS(
        WEFT_SET_MANY(world, entity, NEW_OWNED(2), WEFT_VALUE(Health, 2), WEFT_VALUE(Health, 3)),
        WEFT_ERR_INVALID, "\"Health\"", "twice");
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_OK(WEFT_SET_MANY(world, entity, NEW_OWNED(3), WEFT_VALUE(Health, 4)));
    ASSERT_EQ(health_of(entity), 4);
}

static void try_in_loop(weft_view *view) {
    const Owned values[] = {owned_new(1)};
    ASSERT_EQ(WEFT_SPAWN_MANY(view->world, NULL, WEFT_LOT(1, WEFT_ARRAY(Owned, values))),
              WEFT_ERR_BUSY);
    ASSERT_EQ(weft_despawn_many(view->world, view->entities, view->count), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SET_MANY(view->world, 1, NEW_OWNED(1)), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_REMOVE_MANY(view->world, 1, WEFT_TYPE(Health)), WEFT_ERR_BUSY);
}

WORLD_TEST(bulk, bulk_calls_are_refused_during_iteration) {
    spawn_health(1);
    ASSERT_FAILS(EACH(try_in_loop, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_spawn_many");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_despawn_many");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_set_many");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_remove_many");
}
