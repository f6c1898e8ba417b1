#include "tests/support/fixture.h"

WORLD_TEST(resource, is_absent_until_set) {
    WEFT_SPAWN(world, WEFT_VALUE(Score, 1));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 2));
    ASSERT_EQ(score(), 2);
}

WORLD_TEST(resource, is_not_an_entity) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 2));
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(count_with(WEFT_TYPE(Score)), 0);
}

WORLD_TEST(resource, keeps_its_address_as_long_as_the_world) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    const Score *address = WEFT_RESOURCE_GET(world, Score);
    for (size_t i = 0; i < 200; i++)
        ASSERT_OK(weft_resource_set(world, numbered_type(i, 8), NULL));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 2));
    ASSERT_EQ(address->total, 2);
}

WORLD_TEST(resource, without_data_is_all_zero) {
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Score), NULL));
    ASSERT_EQ(score(), 0);
}

WORLD_TEST(resource, can_be_a_tag) {
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Frozen), NULL));
    cr_assert_not_null(weft_resource_get(world, WEFT_TYPE(Frozen)));
}

WORLD_TEST(resource, a_set_destroys_the_old_value) {
    const Owned old = owned_new(1);
    const Owned fresh = owned_new(2);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &old));
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &fresh));
    ASSERT_EQ(times_destroyed(old), 1);
    ASSERT_EQ(times_destroyed(fresh), 0);
}

WORLD_TEST(resource, set_to_itself_does_nothing) {
    const Owned value = owned_new(1);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &value));
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, WEFT_RESOURCE_GET(world, Owned)));
    ASSERT_EQ(times_destroyed(value), 0);
}

static void set_score(weft_view *view) {
    ASSERT_OK(WEFT_RESOURCE_SET(view->world, Score, (int64_t)view->count));
}

WORLD_TEST(resource, may_be_set_during_iteration) {
    spawn_crowd(3);
    ASSERT_OK(EACH(set_score, NULL, WEFT_READ(Health)));
    ASSERT_EQ(score(), 3);
}
