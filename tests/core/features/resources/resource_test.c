#include "core/types/types.h"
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

/* Taking and clearing */

WORLD_TEST(resource, a_take_hands_the_value_back) {
    const uint64_t without = weft_world_hash(world);
    const Owned value = owned_new(7);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &value));
    Owned taken;
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Owned, &taken));
    ASSERT_EQ(taken.payload, 7);
    ASSERT_EQ(times_destroyed(value), 0);
    cr_assert_null(WEFT_RESOURCE_GET(world, Owned));
    ASSERT_EQ(weft_world_hash(world), without);
    owned_destroy(&taken, NULL);
}

WORLD_TEST(resource, a_take_without_a_destination_destroys_the_value) {
    const Owned value = owned_new(7);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &value));
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Owned, NULL));
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(resource, a_take_of_an_absent_resource_is_silent) {
    Score kept = {5};
    ASSERT_EQ(WEFT_RESOURCE_TAKE(world, Score, &kept), WEFT_ERR_ABSENT);
    WEFT_SPAWN(world, WEFT_VALUE(Score, 1));
    ASSERT_EQ(WEFT_RESOURCE_TAKE(world, Score, &kept), WEFT_ERR_ABSENT);
    ASSERT_EQ(kept.total, 5);
}

static void move_score(weft_view *view) {
    ASSERT_EQ(WEFT_RESOURCE_TAKE(view->world, Score, NULL), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_RESOURCE_PROVIDE(view->world, Score, view->context), WEFT_ERR_BUSY);
}

WORLD_TEST(resource, does_not_move_during_iteration) {
    Score other = {2};
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    ASSERT_FAILS(EACH(move_score, &other, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_resource_take");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_resource_provide");
    ASSERT_EQ(score(), 1);
}

/* Tags */

WORLD_TEST(resource, each_tag_is_a_key_of_its_own) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    cr_assert_null(weft_resource_get(world, WEFT_VARIANT(Score, "red")));
    ASSERT_OK(weft_resource_set(world, WEFT_VARIANT(Score, "red"), &(Score){2}));
    ASSERT_OK(weft_resource_set(world, WEFT_VARIANT(Score, "blue"), &(Score){3}));
    ASSERT_OK(weft_resource_set(world, WEFT_VARIANT(Score, "red"), &(Score){4}));
    Score taken;
    ASSERT_OK(weft_resource_take(world, WEFT_VARIANT(Score, "red"), &taken));
    ASSERT_EQ(taken.total, 4);
    cr_assert_null(weft_resource_get(world, WEFT_VARIANT(Score, "red")));
    ASSERT_EQ(((Score *)weft_resource_get(world, WEFT_VARIANT(Score, "blue")))->total, 3);
    ASSERT_EQ(score(), 1);
}

/* Lazy resources */

typedef Owned Cache;
typedef Score Index;
typedef Score Knot;

static unsigned caches_made;

static void make_cache(void *value, void *context) {
    (void)context;
    *(Cache *)value = owned_new((int32_t)++caches_made);
}

WEFT_COMPONENT(Cache, .destroy = owned_destroy, .init = make_cache, .lazy = true);

static void make_index(void *value, void *context) {
    (void)context;
    ((Index *)value)->total = 10 + WEFT_RESOURCE_GET(world, Cache)->payload;
}

static void destroy_index(void *value, void *context) {
    (void)context;
    ASSERT_EQ(((Index *)value)->total, 10 + WEFT_RESOURCE_GET(world, Cache)->payload);
}

WEFT_COMPONENT(Index, .destroy = destroy_index, .init = make_index, .lazy = true);

static void init_recursive(void *value, void *context) {
    (void)context;
    ((Knot *)value)->total = weft_resource_get(world, weft_type_find(world, "Knot")) ? 1 : 2;
}

WEFT_COMPONENT(Knot, .init = init_recursive, .lazy = true);

WORLD_TEST(resource, a_lazy_resource_is_made_on_first_use_and_is_destroyed_with_the_world) {
    ASSERT_EQ(WEFT_RESOURCE_TAKE(world, Cache, NULL), WEFT_ERR_ABSENT);
    ASSERT_EQ(caches_made, 0);
    const Cache cache = *WEFT_RESOURCE_GET(world, Cache);
    ASSERT_EQ(cache.payload, 1);
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Cache)->payload, 1);
    ASSERT_EQ(times_destroyed(cache), 0);
    destroy_world();
    ASSERT_EQ(times_destroyed(cache), 1);
}

WORLD_TEST(resource, a_lazy_resource_that_was_set_is_not_made) {
    const Cache value = owned_new(9);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Cache, &value));
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Cache)->payload, 9);
    ASSERT_EQ(caches_made, 0);
}

WORLD_TEST(resource, without_data_is_the_default_value) {
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Cache), NULL));
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Cache), NULL));
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Cache)->payload, 2);
}

WORLD_TEST(resource, a_lazy_resource_may_need_another_which_then_outlives_it) {
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Index)->total, 11);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Index)->total, 12);
}

WORLD_TEST(resource, a_lazy_resource_that_needs_itself_is_an_error) {
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Knot)->total, 2);
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_resource_get", "Knot", "cycle");
}

static void ask_for_cache(void *value, void *context) {
    (void)value;
    *(void **)context = WEFT_RESOURCE_GET(world, Cache);
}

WORLD_TEST(resource, a_components_callback_cannot_make_a_lazy_resource) {
    void *found = &found;
    const weft_type asker = {
        .name = "Asker", .size = 4, .destroy = ask_for_cache, .context = &found};
    weft_despawn(world, weft_spawn(world, &(weft_value){&asker, NULL}, 1));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "Cache", "beforehand");
    cr_assert_null(found);
}

static void read_cache(weft_view *view) {
    *(int32_t *)view->context = WEFT_RESOURCE(view, Cache)->payload;
}

WORLD_TEST(resource, a_loop_makes_a_lazy_resource) {
    int32_t seen = 0;
    spawn_crowd(1);
    ASSERT_OK(EACH(read_cache, &seen, WEFT_READ(Health), WEFT_READ_RESOURCE(Cache)));
    ASSERT_EQ(seen, 1);
}

WORLD_TEST(resource, a_hook_makes_a_lazy_resource) {
    int32_t seen = 0;
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "read",
                                                        .terms = {WEFT_READ_RESOURCE(Cache)},
                                                        .on_add = read_cache,
                                                        .context = &seen}));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(seen, 1);
}

/* Provided resources */

typedef struct Match {
    Position place;
    Score score;
} Match;
WEFT_COMPONENT(Match);

WORLD_TEST(resource, a_provided_object_is_borrowed) {
    Owned object = owned_new(1);
    const Owned replaced = owned_new(2);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &replaced));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Owned, &object));
    ASSERT_EQ(times_destroyed(replaced), 1);
    cr_assert_eq(WEFT_RESOURCE_GET(world, Owned), &object);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &object));
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Owned, NULL));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Owned, &object));
    destroy_world();
    ASSERT_EQ(times_destroyed(object), 0);
    owned_destroy(&object, NULL);
}

WORLD_TEST(resource, a_set_releases_a_provided_object) {
    Score object = {1};
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &object));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 2));
    ASSERT_EQ(object.total, 1);
    ASSERT_EQ(score(), 2);
}

WORLD_TEST(resource, a_tag_is_the_key_of_an_opaque_object) {
    ASSERT_OK(weft_resource_provide(world, WEFT_TYPE(Frozen), &heap));
    cr_assert_eq(weft_resource_get(world, WEFT_TYPE(Frozen)), &heap);
}

WORLD_TEST(resource, a_key_for_a_part_of_the_worlds_value_is_removed_with_that_value) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Match, .score = {3}));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &WEFT_RESOURCE_GET(world, Match)->score));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Match, .score = {4}));
    ASSERT_EQ(score(), 4);
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Match, NULL));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

WORLD_TEST(resource, a_null_misaligned_or_overlapping_object_is_refused) {
    Match match = {0};
    ASSERT_FAILS(WEFT_RESOURCE_PROVIDE(world, Score, NULL), WEFT_ERR_INVALID, "object", "NULL");
    ASSERT_FAILS(weft_resource_provide(world, WEFT_TYPE(Score), (char *)&match + 1),
                 WEFT_ERR_INVALID, "Score", "aligned");
    cr_assert_null(weft_type_find(world, "Score"));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Match, .score = {3}));
    ASSERT_FAILS(
        weft_resource_provide(world, WEFT_TYPE(Match), &WEFT_RESOURCE_GET(world, Match)->score),
        WEFT_ERR_INVALID, "Match", "another key");
    ASSERT_FAILS(weft_resource_provide(world, NULL, &match), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_resource_take(world, NULL, NULL), WEFT_ERR_INVALID, "NULL");
}

static void use_no_world(void) {
    Score object;
    ASSERT_EQ(WEFT_RESOURCE_TAKE(NULL, Score, &object), WEFT_ERR_INVALID);
    ASSERT_EQ(WEFT_RESOURCE_PROVIDE(NULL, Score, &object), WEFT_ERR_INVALID);
}

Test(resource, needs_a_world) {
    ASSERT_MENTIONS(stderr_of(use_no_world), "weft_resource_take", "weft_resource_provide");
}

WORLD_TEST(resource, removing_one_looks_at_no_earlier_one_and_keeps_the_order) {
    enum { COUNT = 20, TAKEN = 10 };
    static Score provided;
    ASSERT_OK(weft_resource_provide(world, WEFT_TYPE(Score), &provided));
    for (size_t i = 1; i < COUNT; i++)
        ASSERT_OK(weft_resource_set(world, numbered_type(i, 4), NULL));
    wf_type *before[COUNT];
    memcpy(before, world->resources.items, sizeof before);
    /* A removal that compared their addresses would find that they overlap it. */
    void *values[TAKEN];
    for (size_t i = 1; i < TAKEN; i++) {
        values[i] = before[i]->resource;
        before[i]->resource = before[TAKEN]->resource;
    }
    ASSERT_OK(weft_resource_take(world, numbered_type(TAKEN, 4), NULL));
    for (size_t i = 1; i < TAKEN; i++)
        before[i]->resource = values[i];
    ASSERT_EQ(world->resources.count, COUNT - 1);
    for (size_t i = 0; i < COUNT - 1; i++)
        cr_assert_eq(world->resources.items[i], before[i + (i >= TAKEN)]);
}
