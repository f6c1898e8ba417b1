/* Instant changes to single entities: spawn, despawn, set, add, remove and clone. */
#include "tests/support/fixture.h"

#include <stdio.h>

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

typedef Owned Armour;
typedef Owned Weapon;
typedef Owned Unique;
WEFT_COMPONENT(Armour, .fields = WEFT_FIELDS(WEFT_MEMBERS(Armour, payload)),
               .destroy = owned_destroy, .copy = owned_copy);
WEFT_COMPONENT(Weapon, .fields = WEFT_FIELDS(WEFT_MEMBERS(Weapon, payload)),
               .destroy = owned_destroy, .copy = owned_copy);
WEFT_COMPONENT(Unique, .fields = WEFT_FIELDS(WEFT_MEMBERS(Unique, payload)),
               .destroy = owned_destroy);

WORLD_TEST(clone, copies_plain_components_and_tags) {
    const weft_entity original = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_DEFAULT(Frozen));
    const weft_entity clone = weft_clone(world, original);
    ASSERT_ROWS(WEFT_WITH(Frozen), original, clone);
    ASSERT_EQ(health_of(clone), 5);
}

WORLD_TEST(clone, of_an_entity_without_components_is_alive) {
    cr_assert(weft_alive(world, weft_clone(world, weft_spawn(world, NULL, 0))));
    ASSERT_EQ(weft_entity_count(world), 2);
}

WORLD_TEST(clone, copies_an_owning_value_deeply) {
    const weft_entity original = WEFT_SPAWN(world, NEW_OWNED(7));
    const Owned copy = *WEFT_GET(world, weft_clone(world, original), Owned);
    ASSERT_OK(weft_despawn(world, original));
    ASSERT_EQ(copy.payload, 7);
    ASSERT_EQ(times_destroyed(copy), 0);
}

WORLD_TEST(clone, survives_the_growth_of_its_archetype) {
    weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), NEW_OWNED(7));
    for (int i = 0; i < 3000; i++)
        entity = weft_clone(world, entity);
    ASSERT_EQ(health_of(entity), 5);
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 7);
}

WORLD_TEST(clone, needs_copy_where_there_is_destroy) {
    const Unique value = owned_new(1);
    const weft_entity original = WEFT_SPAWN(world, NEW_OWNED(2), WEFT_VALUE_FROM(Unique, &value));
    ASSERT_REFUSED(weft_clone(world, original), WEFT_ERR_INVALID, "Unique", "copy");
    ASSERT_EQ(weft_entity_count(world), 1);
}

WORLD_TEST(clone, copies_the_tags_too) {
    const weft_type marker = {.name = "Marker"};
    const weft_entity original = weft_spawn(world, &(weft_value){&marker, NULL}, 1);
    cr_assert(weft_has(world, weft_clone(world, original), &marker));
}

WORLD_TEST(clone, a_failed_copy_undoes_the_others) {
    const Armour armour = owned_new(1);
    const Weapon weapon = owned_new(2);
    const weft_entity original =
        WEFT_SPAWN(world, WEFT_VALUE_FROM(Armour, &armour), NEW_OWNED(UNCOPYABLE),
                   WEFT_VALUE_FROM(Weapon, &weapon));
    const uint64_t before = weft_world_hash(world);
    ASSERT_REFUSED(weft_clone(world, original), WEFT_ERR_NO_MEMORY, "Owned", "copy");
    ASSERT_EQ(weft_world_hash(world), before);
    ASSERT_EQ(times_destroyed(armour) + times_destroyed(weapon), 0);
}

static bool copy_into_zeroes(void *to, const void *from, void *context) {
    *(int64_t *)to = *(const int64_t *)from + (is_zeroed(to, 8) ? *(const int *)context : 0);
    return true;
}

WORLD_TEST(clone, copy_gets_zeroed_memory_and_its_context) {
    const weft_type type = {
        .name = "Counted", .size = 8, .copy = copy_into_zeroes, .context = &(int){100}};
    const weft_entity original = weft_spawn(world, &(weft_value){&type, &(int64_t){1}}, 1);
    ASSERT_EQ(*(const int64_t *)weft_get(world, weft_clone(world, original), &type), 101);
}

static bool copy_and_queue(void *to, const void *from, void *context) {
    (void)from;
    (void)context;
    *(weft_entity *)to = weft_defer_spawn(commands, NULL, 0);
    return true;
}

WORLD_TEST(clone, copy_may_queue_a_spawn) {
    const weft_type type = {.name = "Parent", .size = 8, .copy = copy_and_queue};
    const weft_entity clone = weft_clone(world, weft_spawn(world, &(weft_value){&type, NULL}, 1));
    ASSERT_OK(weft_flush(world));
    const weft_entity child = *(const weft_entity *)weft_get(world, clone, &type);
    cr_assert(child != clone && weft_alive(world, child));
}

/*
 * A spawn first tries the archetype and columns of the previous spawn, and must notice when they do
 * not fit.
 */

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
