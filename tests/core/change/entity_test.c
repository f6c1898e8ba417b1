#include "tests/support/fixture.h"

WORLD_TEST(entity, ids_count_up_from_one) {
    ASSERT_EQ(spawn_health(0), 1);
    ASSERT_EQ(weft_defer_spawn(commands, NULL, 0), 2);
    ASSERT_EQ(weft_spawn(world, NULL, 0), 3);
}

WORLD_TEST(entity, a_spawn_stores_its_values) {
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_VALUE(Position, 1, 2), WEFT_DEFAULT(Frozen), WEFT_VALUE(Health, 3));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
    ASSERT_EQ(health_of(entity), 3);
    cr_assert(WEFT_HAS(world, entity, Frozen));
    cr_assert_not(WEFT_HAS(world, entity, Burning));
}

WORLD_TEST(entity, the_order_of_values_does_not_choose_the_archetype) {
    const weft_entity a = WEFT_SPAWN(world, WEFT_VALUE(Position, 1, 2), WEFT_VALUE(Health, 3));
    const weft_entity b = WEFT_SPAWN(world, WEFT_VALUE(Health, 4), WEFT_VALUE(Position, 5, 6));
    cr_assert_eq(WEFT_GET(world, b, Health), WEFT_GET(world, a, Health) + 1);
    ASSERT_EQ(health_of(b), 4);
}

WORLD_TEST(entity, the_default_value_is_all_zero) {
    ASSERT_OK(weft_despawn(world, spawn_health(9)));
    ASSERT_EQ(health_of(WEFT_SPAWN(world, WEFT_DEFAULT(Health))), 0);
}

WORLD_TEST(entity, a_type_given_twice_is_refused) {
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Health, 2)),
                   WEFT_ERR_INVALID, "Health");
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(spawn_health(1), 1);
}

WORLD_TEST(entity, can_have_hundreds_of_components) {
    weft_value values[300];
    size_t numbers[LENGTH(values)];
    for (size_t i = 0; i < LENGTH(values); i++) {
        const weft_type *type = numbered_type(i * 7 % LENGTH(values), sizeof i);
        ASSERT_OK(weft_type_register(world, type));
        numbers[i] = i;
        values[i] = (weft_value){weft_type_find(world, type->name), &numbers[i]};
    }
    const weft_entity now = weft_spawn(world, values, LENGTH(values));
    const weft_entity later = weft_defer_spawn(commands, values, LENGTH(values));
    ASSERT_OK(weft_flush(world));
    for (size_t i = 0; i < LENGTH(values); i++) {
        ASSERT_EQ(*(const size_t *)weft_get(world, now, values[i].type), i);
        ASSERT_EQ(*(const size_t *)weft_get(world, later, values[i].type), i);
    }
}

WORLD_TEST(entity, stays_alive_without_components) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(WEFT_REMOVE(world, entity, Health));
    cr_assert(weft_alive(world, entity));
    ASSERT_EQ(weft_entity_count(world), 1);
}

WORLD_TEST(entity, a_dead_handle_stays_dead) {
    const weft_entity dead = spawn_health(1);
    ASSERT_OK(weft_despawn(world, dead));
    spawn_crowd(5000);
    cr_assert_not(weft_alive(world, dead));
    cr_assert_not(WEFT_HAS(world, dead, Health));
    cr_assert_null(WEFT_GET(world, dead, Health));
}

WORLD_TEST(entity, ids_that_were_never_given_are_dead) {
    const weft_entity live = spawn_health(1);
    const weft_entity ids[] = {WEFT_NO_ENTITY, live + 1, live + (UINT64_C(1) << 32),
                               live + (UINT64_C(1) << 63), UINT64_MAX};
    for (size_t i = 0; i < LENGTH(ids); i++) {
        cr_assert_not(weft_alive(world, ids[i]));
        cr_assert_null(WEFT_GET(world, ids[i], Health));
        ASSERT_EQ(weft_despawn(world, ids[i]), WEFT_ERR_DEAD_ENTITY);
    }
}

WORLD_TEST(entity, an_empty_world_has_no_entity) {
    cr_assert_not(weft_alive(world, 1));
    ASSERT_EQ(weft_despawn(world, 1), WEFT_ERR_DEAD_ENTITY);
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(entity, a_second_despawn_fails_without_reporting_an_error) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(weft_despawn(world, entity), WEFT_ERR_DEAD_ENTITY);
    ASSERT_EQ(errors_unread(&errors), 0);
}

WORLD_TEST(entity, a_change_to_a_dead_entity_is_an_error) {
    const weft_entity dead = spawn_health(1);
    ASSERT_OK(weft_despawn(world, dead));
    ASSERT_FAILS(WEFT_SET(world, dead, Health, 1), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_FAILS(WEFT_ADD(world, dead, Health), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_FAILS(WEFT_REMOVE(world, dead, Health), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_REFUSED(weft_clone(world, dead), WEFT_ERR_DEAD_ENTITY, "dead");
}

WORLD_TEST(entity, set_adds_and_keeps_the_rest) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(WEFT_SET(world, entity, Position, 1, 2));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->x, 1);
    ASSERT_EQ(health_of(entity), 5);
}

WORLD_TEST(entity, set_without_data_restores_the_default) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(weft_set(world, entity, WEFT_TYPE(Health), NULL));
    ASSERT_EQ(health_of(entity), 0);
}

WORLD_TEST(entity, add_leaves_a_present_component_alone) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(WEFT_ADD(world, entity, Health));
    ASSERT_EQ(health_of(entity), 5);
}

WORLD_TEST(entity, add_after_remove_gives_the_default) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(WEFT_REMOVE(world, entity, Health));
    ASSERT_OK(WEFT_ADD(world, entity, Health));
    ASSERT_EQ(health_of(entity), 0);
}

WORLD_TEST(entity, removing_an_absent_component_is_no_error) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(WEFT_REMOVE(world, entity, Position));
    spawn_crowd(1);
    ASSERT_OK(WEFT_REMOVE(world, entity, Position));
    ASSERT_EQ(health_of(entity), 5);
}

WORLD_TEST(entity, get_mut_writes_in_place) {
    const weft_entity entity = spawn_health(5);
    WEFT_GET_MUT(world, entity, Health)->points++;
    ASSERT_EQ(health_of(entity), 6);
}

WORLD_TEST(entity, a_tag_gives_a_pointer) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    cr_assert_not_null(weft_get(world, entity, WEFT_TYPE(Frozen)));
}

WORLD_TEST(entity, the_last_row_fills_the_hole_of_a_despawn) {
    spawn_crowd(4);
    ASSERT_OK(weft_despawn(world, 2));
    ASSERT_ROWS(WEFT_WITH(Health), 1, 4, 3);
    ASSERT_EQ(health_of(4), 3);
}

WORLD_TEST(entity, a_move_appends_the_row_and_fills_its_hole) {
    spawn_crowd(5);
    ASSERT_OK(WEFT_ADD(world, 3, Frozen));
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_ROWS(WEFT_WITH(Frozen), 3, 1);
    ASSERT_ROWS(WEFT_WITHOUT(Frozen), 4, 2, 5);
}

/* Ids that are far apart collide in the entity table. */
WORLD_TEST(entity, scattered_survivors_are_all_found) {
    enum { SPAWNS = 1 << 16, STRIDE = 256 };
    for (int32_t id = 1; id <= SPAWNS; id++) {
        const weft_entity entity = spawn_health(id);
        if (id % STRIDE) ASSERT_OK(weft_despawn(world, entity));
    }
    for (weft_entity id = STRIDE; id <= SPAWNS; id += STRIDE) {
        ASSERT_EQ(health_of(id), id);
        ASSERT_OK(weft_despawn(world, id));
        ASSERT_OK(weft_world_validate(world));
    }
    ASSERT_EQ(weft_entity_count(world), 0);
}

static void change_structure(weft_view *view) {
    const weft_entity entity = view->entities[0];
    ASSERT_EQ(weft_spawn(world, NULL, 0), WEFT_NO_ENTITY);
    ASSERT_EQ(weft_clone(world, entity), WEFT_NO_ENTITY);
    ASSERT_EQ(weft_despawn(world, entity), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SET(world, entity, Position, 1, 2), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_ADD(world, entity, Frozen), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_REMOVE(world, entity, Health), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_flush(world), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_world_trim(world), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_type_register(world, WEFT_TYPE(Score)), WEFT_ERR_BUSY);
}

WORLD_TEST(entity, a_structural_change_during_iteration_is_refused) {
    spawn_health(5);
    const uint64_t before = weft_world_hash(world);
    ASSERT_EQ(EACH(change_structure, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY);
    const char *const calls[] = {"weft_spawn", "weft_clone",      "weft_despawn",
                                 "weft_set",   "weft_add",        "weft_remove",
                                 "weft_flush", "weft_world_trim", "weft_type_register"};
    for (size_t i = 0; i < LENGTH(calls); i++)
        ASSERT_REPORTED(WEFT_ERR_BUSY, calls[i], "iteration", "defer");
    ASSERT_EQ(weft_world_hash(world), before);
    cr_assert_null(weft_type_find(world, "Position"));
}

static void change_no_rows(weft_view *view) {
    ASSERT_OK(WEFT_SET(view->world, view->entities[0], Health, 6));
    ASSERT_OK(WEFT_ADD(view->world, view->entities[0], Health));
    ASSERT_OK(WEFT_REMOVE(view->world, view->entities[0], Frozen));
}

WORLD_TEST(entity, a_change_that_moves_no_row_is_allowed_during_iteration) {
    const weft_entity entity = spawn_health(5);
    ASSERT_OK(EACH(change_no_rows, NULL, WEFT_WRITE(Health)));
    ASSERT_EQ(health_of(entity), 6);
}
