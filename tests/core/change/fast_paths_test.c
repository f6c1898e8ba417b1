/* A change like the last few takes a fast path, which must notice all that has happened since. */
#include "tests/support/storage.h"

enum { CROWD = 50 };

/* Leaves entities 1 to 5 Frozen, and the fast paths ready to add it to a sixth, or take it away. */
static void warm_up(void) {
    spawn_crowd(CROWD);
    for (weft_entity entity = 1; entity <= 7; entity++)
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    for (weft_entity entity = 7; entity > 5; entity--)
        ASSERT_OK(WEFT_REMOVE(world, entity, Frozen));
}

static void count_call(weft_view *view) {
    ++*(int *)view->context;
}

WORLD_TEST(fast_paths, a_hook_that_is_made_later_is_called) {
    warm_up();
    static int calls; /* The hook is called again when the world goes. */
    weft_hook_create(world, &(weft_hook_desc){.name = "count",
                                              .on_add = count_call,
                                              .on_remove = count_call,
                                              .context = &calls,
                                              .terms = {WEFT_WITH(Frozen)}});
    ASSERT_OK(WEFT_ADD(world, 6, Frozen));
    ASSERT_OK(WEFT_REMOVE(world, 1, Frozen));
    ASSERT_OK(weft_despawn(world, 2));
    for (int i = 0; i < 3; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Position), WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    ASSERT_EQ(calls, 6);
}

static void change_in_loop(weft_view *view) {
    ASSERT_EQ(WEFT_ADD(view->world, 6, Frozen), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_despawn(view->world, 6), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SPAWN(view->world, WEFT_DEFAULT(Position), WEFT_DEFAULT(Health)),
              WEFT_NO_ENTITY);
}

WORLD_TEST(fast_paths, a_change_within_a_loop_is_still_refused) {
    warm_up();
    ASSERT_EQ(EACH(change_in_loop, NULL, WEFT_WITH(Frozen)), WEFT_ERR_BUSY);
    errors_clear(&errors);
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 5);
    ASSERT_EQ(weft_entity_count(world), CROWD);
}

WORLD_TEST(fast_paths, adding_what_is_there_and_removing_what_is_not_move_nothing) {
    warm_up();
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_OK(WEFT_REMOVE(world, 9, Frozen));
    ASSERT_FAILS(WEFT_ADD(world, WEFT_NO_ENTITY, Frozen), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_ROWS(WEFT_WITH(Frozen), 1, 2, 3, 4, 5);
}

WORLD_TEST(fast_paths, owning_values_are_destroyed_once) {
    spawn_crowd(CROWD);
    for (int round = 0; round < 2; round++) {
        for (weft_entity entity = 1; entity <= CROWD; entity++)
            ASSERT_OK(WEFT_SET_FROM(world, entity, Owned, (Owned[]){owned_new(1)}));
        const Owned tenth = *WEFT_GET(world, 10, Owned);
        for (weft_entity entity = 3; entity <= CROWD; entity++)
            ASSERT_OK(WEFT_REMOVE(world, entity, Owned));
        ASSERT_EQ(times_destroyed(tenth), 1);
    }
}

static void init_seven(void *value, void *context) {
    (void)context;
    *(int32_t *)value = 7;
}

typedef int32_t Seven;
WEFT_COMPONENT(Seven, .init = init_seven);

WORLD_TEST(fast_paths, a_default_value_gets_its_init_after_given_ones) {
    spawn_crowd(CROWD);
    for (weft_entity entity = 1; entity <= 5; entity++) {
        ASSERT_OK(WEFT_SET(world, entity, Seven, 1));
        WEFT_SPAWN(world, WEFT_VALUE(Seven, 1));
    }
    ASSERT_OK(WEFT_ADD(world, 6, Seven));
    ASSERT_EQ(*WEFT_GET(world, 6, Seven), 7);
    ASSERT_EQ(*WEFT_GET(world, WEFT_SPAWN(world, WEFT_DEFAULT(Seven)), Seven), 7);
}

/* The row that moves, the last row and the new row each cross from segment to segment. */
WORLD_TEST(fast_paths, rows_move_between_archetypes_of_many_segments) {
    const weft_entity count = 3 * FREIGHT_ROWS + 5;
    for (weft_entity i = 0; i < count; i++)
        spawn_in_archetype(0, WEFT_TYPE(Freight));
    for (int round = 0; round < 2; round++) {
        for (weft_entity entity = 1; entity <= count; entity++)
            ASSERT_OK(WEFT_SET(world, entity, Score, (int64_t)entity));
        assert_payloads_intact(WEFT_TYPE(Freight));
        for (weft_entity entity = 1; entity <= count; entity++) {
            ASSERT_EQ(WEFT_GET(world, entity, Score)->total, entity);
            ASSERT_OK(WEFT_REMOVE(world, entity, Score));
        }
        assert_payloads_intact(WEFT_TYPE(Freight));
    }
}

WORLD_TEST(fast_paths, an_entity_of_many_columns_keeps_them_all) {
    for (weft_entity entity = 1; entity <= 5; entity++) {
        weft_spawn(world, NULL, 0);
        for (int32_t i = 0; i < 20; i++)
            ASSERT_OK(weft_set(world, entity, numbered_type((size_t)i, sizeof i), &i));
    }
    for (weft_entity entity = 1; entity <= 4; entity++)
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    for (int32_t i = 0; i < 20; i++)
        ASSERT_EQ(*(const int32_t *)weft_get(world, 4, numbered_type((size_t)i, sizeof i)), i);
}

WORLD_TEST(fast_paths, a_snapshot_undoes_them) {
    warm_up();
    weft_snapshot *snapshot = weft_snapshot_create(world);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(WEFT_ADD(world, 20, Frozen));
    ASSERT_OK(WEFT_REMOVE(world, 1, Frozen));
    ASSERT_OK(weft_despawn(world, 21));
    spawn_crowd(1);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_world_hash(world), hash);
    weft_snapshot_destroy(snapshot);
}
