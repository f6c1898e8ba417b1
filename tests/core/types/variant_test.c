/* Variants: one layout under several names. */
#include "tests/support/fixture.h"

#include <string.h>

WEFT_COMPONENT_VARIANT(Shield, Health, "shield");

WORLD_TEST(variant, gives_one_layout_several_names) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Shield, 2));
    ASSERT_OK(weft_set(world, entity, WEFT_VARIANT(Health, "hull"), &(Health){3}));
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(WEFT_GET(world, entity, Shield)->points, 2);
    cr_assert_eq(weft_get(world, entity, WEFT_VARIANT(Health, "shield")),
                 WEFT_GET(world, entity, Shield));
    const Health *hull = weft_get(world, entity, weft_type_find(world, "Health<hull>"));
    ASSERT_EQ(hull->points, 3);
}

WORLD_TEST(variant, keeps_the_callbacks) {
    const Owned value = owned_new(1);
    const weft_entity entity =
        weft_spawn(world, &(weft_value){WEFT_VARIANT(Owned, "a"), &value}, 1);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(variant, storage_can_be_used_again_even_for_its_own_type) {
    weft_variant storage;
    const weft_entity entity = weft_spawn(world, NULL, 0);
    ASSERT_OK(weft_add(world, entity, weft_type_variant(&storage, WEFT_TYPE(Health), "a")));
    cr_assert_not(weft_has(world, entity, weft_type_variant(&storage, &storage.type, "b")));
    ASSERT_TEXT(storage.type.name, "Health<a><b>");
}

WORLD_TEST(variant, a_name_that_grows_too_long_is_refused_and_its_value_destroyed) {
    char label[WEFT_MAX_NAME] = "";
    memset(label, 'x', WEFT_MAX_NAME - strlen("Owned<>"));
    ASSERT_OK(weft_type_register(world, WEFT_VARIANT(Owned, label)));
    label[strlen(label)] = 'x';
    const Owned value = owned_new(1);
    ASSERT_FAILS(weft_resource_set(world, WEFT_VARIANT(Owned, label), &value), WEFT_ERR_LIMIT,
                 "Owned<x", "shorten");
    ASSERT_EQ(times_destroyed(value), 1);
}

static void pass_nulls(void) {
    cr_assert_null(weft_type_variant(NULL, WEFT_TYPE(Health), "a"));
    cr_assert_null(weft_type_variant(&(weft_variant){0}, NULL, "a"));
    ASSERT_FAILS(weft_type_register(world, WEFT_VARIANT(Health, NULL)), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(variant, null_arguments_are_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(pass_nulls), "weft_type_variant", "storage is NULL", "type is NULL",
                    "label is NULL");
}

static void charge_shields(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Health *shield = weft_column_mut(view, WEFT_VARIANT(Health, "shield"));
    for (size_t i = 0; i < view->count; i++) {
        shield[i].points += health[i].points;
        if (shield[i].points % 2) WEFT_DEFER_ADD(view->commands, view->entities[i], Frozen);
    }
}

FRAME_TEST(variant, works_in_parallel_systems) {
    weft_entity last = WEFT_NO_ENTITY;
    for (int32_t i = 0; i < 1000; i++)
        last = WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_DEFAULT(Shield));
    SYSTEM(.name = "charge", .each = charge_shields, .defers = true,
           .terms = {WEFT_READ(Health), WEFT_WRITE(Shield), WEFT_WITHOUT(Frozen)});
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 500);
    ASSERT_EQ(WEFT_GET(world, last, Shield)->points, 999);
}
