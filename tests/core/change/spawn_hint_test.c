/*
 * A spawn first tries the archetype and columns of the previous spawn, and must notice when they do
 * not fit.
 */
#include "tests/support/fixture.h"

#include <stdio.h>

static void assert_holds(weft_entity entity, int points, int x) {
    ASSERT_EQ(health_of(entity), points);
    ASSERT_EQ(WEFT_GET(world, entity, Position)->x, x);
}

static weft_entity spawn_both(int points, int x) {
    return WEFT_SPAWN(world, WEFT_VALUE(Health, points), WEFT_VALUE(Position, .x = x));
}

WORLD_TEST(spawn_hint, values_in_another_order_find_their_columns) {
    assert_holds(spawn_both(1, 2), 1, 2);
    assert_holds(WEFT_SPAWN(world, WEFT_VALUE(Position, .x = 4), WEFT_VALUE(Health, 3)), 3, 4);
    assert_holds(spawn_both(5, 6), 5, 6);
    ASSERT_EQ(weft_archetype_count(world), 1);
}

WORLD_TEST(spawn_hint, a_repeated_type_is_refused_after_a_spawn_of_as_many) {
    spawn_both(1, 2);
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Health, 2)),
                   WEFT_ERR_INVALID, "Health");
}

WORLD_TEST(spawn_hint, an_archetype_that_has_gone_or_has_another_index_is_not_reused) {
    const weft_entity first = spawn_health(1);
    ASSERT_OK(weft_despawn(world, spawn_both(1, 2)));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(WEFT_ADD(world, first, Frozen)); /* The entity's new archetype reuses the index. */
    const weft_entity second = spawn_both(3, 4);
    assert_holds(second, 3, 4);
    ASSERT_EQ(WEFT_HAS(world, second, Frozen), false);

    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_OK(weft_world_trim(world));
    assert_holds(spawn_both(5, 6), 5, 6);
}

WORLD_TEST(spawn_hint, spawns_of_any_length_store_each_value) {
    enum { MOST = 20 };
    weft_value values[MOST];
    int numbers[MOST];
    for (int i = 0; i < MOST; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "N%d", MOST - i);
        ASSERT_OK(weft_type_register(world, &(weft_type){.name = name, .size = sizeof(int)}));
        numbers[i] = 100 + i;
        values[i] = (weft_value){weft_type_find(world, name), &numbers[i]};
    }
    for (size_t turn = 0; turn < 2 * (MOST + 1); turn++) {
        const weft_entity entity = weft_spawn(world, values, turn / 2);
        ASSERT_EQ(weft_entity_types(world, entity, NULL, 0), turn / 2);
        for (size_t i = 0; i < turn / 2; i++)
            ASSERT_EQ(*(const int *)weft_get(world, entity, values[i].type), numbers[i]);
    }
}
