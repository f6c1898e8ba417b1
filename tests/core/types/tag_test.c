/* Tags, which have no data, and tagged types, which are one layout under several names. */
#include "tests/support/fixture.h"

#include <string.h>

WEFT_TAGS(Red, Green, Blue);
WEFT_TAGS(Lonely);
WEFT_TAGS(T1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13, T14, T15, T16, T17, T18, T19, T20,
          T21, T22, T23, T24, T25, T26, T27, T28, T29, T30, T31, T32);
WEFT_COMPONENT_VARIANT(Shield, Health, "shield");

WORLD_TEST(tag, a_list_declares_one_for_each_name) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Green), WEFT_DEFAULT(Lonely),
                                          WEFT_DEFAULT(T1), WEFT_DEFAULT(T32));
    cr_assert(WEFT_HAS(world, entity, Green) && WEFT_HAS(world, entity, T32));
    cr_assert_not(WEFT_HAS(world, entity, Red) || WEFT_HAS(world, entity, Blue));
    ASSERT_TEXT(WEFT_TYPE(T17)->name, "T17");
}

static size_t bytes_for_more_like(weft_entity first) {
    const size_t before = heap.bytes;
    for (size_t i = 0; i < 20000; i++)
        weft_clone(world, first);
    return heap.bytes - before;
}

WORLD_TEST(tag, takes_no_bytes_for_each_entity) {
    const size_t plain = bytes_for_more_like(spawn_health(1));
    fixture_reopen((fixture_desc){0});
    const size_t tagged = bytes_for_more_like(WEFT_SPAWN(
        world, WEFT_VALUE(Health, 1), WEFT_DEFAULT(Red), WEFT_DEFAULT(Green), WEFT_DEFAULT(Blue)));
    cr_assert_lt(tagged, plain + 20000 / 8, "not even a bit each: %zu, %zu", tagged, plain);
}

WORLD_TEST(tag, gives_one_layout_several_names) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Shield, 2));
    ASSERT_OK(weft_set(world, entity, WEFT_VARIANT(Health, "hull"), &(Health){3}));
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(WEFT_GET(world, entity, Shield)->points, 2);
    cr_assert_eq(weft_get(world, entity, WEFT_VARIANT(Health, "shield")),
                 WEFT_GET(world, entity, Shield));
    const Health *hull = weft_get(world, entity, weft_type_find(world, "Health<hull>"));
    ASSERT_EQ(hull->points, 3);
}

WORLD_TEST(tag, a_tagged_type_keeps_the_callbacks) {
    const Owned value = owned_new(1);
    const weft_entity entity =
        weft_spawn(world, &(weft_value){WEFT_VARIANT(Owned, "a"), &value}, 1);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(tag, storage_can_be_used_again_even_for_its_own_type) {
    weft_variant storage;
    const weft_entity entity = weft_spawn(world, NULL, 0);
    ASSERT_OK(weft_add(world, entity, weft_type_variant(&storage, WEFT_TYPE(Health), "a")));
    cr_assert_not(weft_has(world, entity, weft_type_variant(&storage, &storage.type, "b")));
    ASSERT_TEXT(storage.type.name, "Health<a><b>");
}

WORLD_TEST(tag, a_name_that_grows_too_long_is_refused_and_its_value_destroyed) {
    char tag[WEFT_MAX_NAME] = "";
    memset(tag, 'x', WEFT_MAX_NAME - strlen("Owned<>"));
    ASSERT_OK(weft_type_register(world, WEFT_VARIANT(Owned, tag)));
    tag[strlen(tag)] = 'x';
    const Owned value = owned_new(1);
    ASSERT_FAILS(weft_resource_set(world, WEFT_VARIANT(Owned, tag), &value), WEFT_ERR_LIMIT,
                 "Owned<x", "shorten");
    ASSERT_EQ(times_destroyed(value), 1);
}

static void tag_with_nulls(void) {
    cr_assert_null(weft_type_variant(NULL, WEFT_TYPE(Health), "a"));
    cr_assert_null(weft_type_variant(&(weft_variant){0}, NULL, "a"));
    ASSERT_FAILS(weft_type_register(world, WEFT_VARIANT(Health, NULL)), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(tag, null_arguments_are_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(tag_with_nulls), "weft_type_variant", "storage is NULL",
                    "type is NULL", "label is NULL");
}

static void charge_shields(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Health *shield = weft_column_mut(view, WEFT_VARIANT(Health, "shield"));
    for (size_t i = 0; i < view->count; i++) {
        shield[i].points += health[i].points;
        if (shield[i].points % 2) WEFT_DEFER_ADD(view->commands, view->entities[i], Blue);
    }
}

FRAME_TEST(tag, tags_and_tagged_types_work_in_parallel_systems) {
    weft_entity last = WEFT_NO_ENTITY;
    for (int32_t i = 0; i < 1000; i++)
        last = WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_DEFAULT(Shield));
    SYSTEM(.name = "charge", .each = charge_shields, .defers = true,
           .terms = {WEFT_READ(Health), WEFT_WRITE(Shield), WEFT_WITHOUT(Blue)});
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Blue)), 500);
    ASSERT_EQ(WEFT_GET(world, last, Shield)->points, 999);
}
