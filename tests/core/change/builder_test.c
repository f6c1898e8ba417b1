/* A builder's contents, and spawning them. prefab_test.c spawns copies. */
#include "tests/support/fixture.h"

static weft_builder *builder;

WORLD_TEST(builder, holds_one_value_of_each_type) {
    builder = weft_builder_create(world);
    ASSERT_EQ(WEFT_BUILDER_HAS(builder, Health), false);
    cr_assert_null(WEFT_BUILDER_GET(builder, Health));
    ASSERT_OK(WEFT_BUILDER_SET(builder, Health, 1));
    Health *health = WEFT_BUILDER_GET_MUT(builder, Health);
    ASSERT_OK(WEFT_BUILDER_SET_DEFAULT(builder, Frozen));
    ASSERT_OK(WEFT_BUILDER_SET(builder, Position, 1, 2));
    ASSERT_OK(WEFT_BUILDER_SET(builder, Health, 7));
    ASSERT_OK(WEFT_BUILDER_SET(builder, Score, 3));
    ASSERT_OK(WEFT_BUILDER_REMOVE(builder, Position));
    ASSERT_OK(WEFT_BUILDER_REMOVE(builder, Target));
    health->points++;
    ASSERT_EQ(WEFT_BUILDER_GET(builder, Health)->points, 8);
    ASSERT_EQ(WEFT_BUILDER_HAS(builder, Frozen) && !WEFT_BUILDER_HAS(builder, Position), true);
    cr_assert_null(weft_type_find(world, "Health"));

    const weft_entity entity = weft_builder_spawn(builder);
    ASSERT_EQ(health_of(entity), 8);
    ASSERT_EQ(WEFT_GET(world, entity, Score)->total, 3);
    ASSERT_EQ(WEFT_HAS(world, entity, Frozen) && !WEFT_HAS(world, entity, Position), true);
    weft_builder_destroy(builder);
}

WORLD_TEST(builder, destroys_each_value_that_it_replaces_or_removes) {
    const Owned values[] = {owned_new(0), owned_new(1), owned_new(2), owned_new(3)};
    builder = weft_builder_create(world);
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &values[0]));
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, WEFT_BUILDER_GET(builder, Owned)));
    ASSERT_EQ(times_destroyed(values[0]), 0);
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &values[1]));
    ASSERT_EQ(times_destroyed(values[0]) == 1 && times_destroyed(values[1]) == 0, true);
    ASSERT_OK(WEFT_BUILDER_REMOVE(builder, Owned));
    ASSERT_EQ(times_destroyed(values[1]), 1);
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &values[2]));
    ASSERT_OK(weft_builder_clear(builder));
    ASSERT_EQ(times_destroyed(values[2]) == 1 && !WEFT_BUILDER_HAS(builder, Owned), true);
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &values[3]));
    weft_builder_destroy(builder);
    ASSERT_EQ(times_destroyed(values[3]), 1);
    ASSERT_OK(weft_builder_set(weft_builder_create(world), WEFT_TYPE(Owned), NEW_OWNED(4).data));
}

WORLD_TEST(builder, is_emptied_by_a_spawn_for_reuse) {
    builder = weft_builder_create(world);
    const Owned now = owned_new(1), later = owned_new(2);
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &now));
    ASSERT_OK(WEFT_BUILDER_SET(builder, Health, 1));
    const weft_entity first = weft_builder_spawn(builder);
    ASSERT_EQ(WEFT_BUILDER_HAS(builder, Owned) || WEFT_BUILDER_HAS(builder, Health), false);

    const size_t calls = heap.calls;
    ASSERT_OK(WEFT_BUILDER_SET(builder, Health, 2));
    ASSERT_OK(WEFT_BUILDER_SET_FROM(builder, Owned, &later));
    ASSERT_EQ(heap.calls, calls);
    const weft_entity second = weft_builder_defer_spawn(builder, commands);
    const weft_entity bare = weft_builder_spawn(builder);
    weft_builder_destroy(builder);
    ASSERT_EQ(weft_alive(world, second), false);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET(world, first, Owned)->identity, now.identity);
    ASSERT_EQ(WEFT_GET(world, second, Owned)->identity, later.identity);
    ASSERT_EQ(times_destroyed(now) + times_destroyed(later), 0);
    ASSERT_EQ(weft_alive(world, bare) && !WEFT_HAS(world, bare, Health), true);
}

static void start_at_nine(void *value, void *context) {
    (void)context;
    *(int32_t *)value += 9;
}

typedef int32_t Mana;
WEFT_COMPONENT(Mana);

WORLD_TEST(builder, takes_defaults_from_the_worlds_type_and_outlives_a_descriptor) {
    builder = weft_builder_create(world);
    weft_type mana = *WEFT_TYPE(Mana);
    ASSERT_OK(weft_builder_set(builder, &mana, &(int32_t){5}));
    weft_type with_init = mana;
    with_init.init = start_at_nine;
    ASSERT_OK(weft_type_register(world, &with_init));
    ASSERT_OK(weft_builder_set(builder, &mana, NULL));
    memset(&mana, 0xff, sizeof mana);
    ASSERT_EQ(*(const int32_t *)weft_builder_get(builder, weft_type_find(world, "Mana")), 9);
    const weft_entity entity = weft_builder_spawn(builder);
    ASSERT_EQ(*(const int32_t *)weft_get(world, entity, weft_type_find(world, "Mana")), 9);
}

WORLD_TEST(builder, aligns_its_values) {
    builder = weft_builder_create(world);
    for (size_t align = 1; align <= WEFT_MAX_ALIGN; align *= 4) {
        weft_type type = *numbered_type(align, align);
        type.align = align;
        ASSERT_OK(weft_builder_set(builder, &type, NULL));
        const void *value = weft_builder_get(builder, &type);
        ASSERT_EQ(is_aligned(value, align) && is_zeroed(value, align), true);
    }
}

typedef struct Spawner {
    weft_builder *prefab;
} Spawner;

static void destroy_spawner(void *value, void *context) {
    (void)context;
    weft_builder_destroy(((Spawner *)value)->prefab);
}

WEFT_COMPONENT(Spawner, .destroy = destroy_spawner);

static Spawner new_spawner(void) {
    weft_builder *prefab = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(prefab, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    return (Spawner){prefab};
}

WORLD_TEST(builder, may_be_owned_by_a_value_until_the_world_is_destroyed) {
    const Spawner early = new_spawner();
    const Owned value = *WEFT_BUILDER_GET(early.prefab, Owned);
    ASSERT_OK(weft_despawn(world, WEFT_SPAWN(world, WEFT_VALUE_FROM(Spawner, &early))));
    ASSERT_EQ(times_destroyed(value), 1);

    WEFT_SPAWN(world, WEFT_VALUE(Spawner, new_spawner().prefab));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Spawner, new_spawner().prefab));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Spawner, new_spawner().prefab));
    const Spawner older = new_spawner();
    ASSERT_OK(WEFT_BUILDER_SET_FROM(weft_builder_create(world), Spawner, &older));
    builder = weft_builder_create(world);
    ASSERT_OK(WEFT_BUILDER_SET(builder, Spawner, new_spawner().prefab));
}

WORLD_TEST(builder, outlasts_a_clear) {
    builder = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(3).data));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(WEFT_GET(world, weft_builder_spawn(builder), Owned)->payload, 3);
}

static void spawn_now(weft_view *view) {
    (void)view;
    weft_builder_spawn(builder);
}

WORLD_TEST(builder, keeps_its_values_when_a_spawn_fails) {
    builder = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    spawn_health(1);
    ASSERT_FAILS(EACH(spawn_now, NULL, WEFT_WITH(Health)), WEFT_ERR_BUSY, "weft_builder_spawn");
    ASSERT_REFUSED(weft_builder_defer_spawn(builder, NULL), WEFT_ERR_INVALID, "NULL");
    weft_world *other = another_world();
    ASSERT_REFUSED(weft_builder_defer_spawn(builder, weft_world_commands(other)), WEFT_ERR_INVALID,
                   "weft_builder_defer_spawn", "another world");
    weft_world_destroy(other);

    ASSERT_OK(weft_builder_set(builder, CLASHING_POSITION, NULL));
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Position)));
    ASSERT_REFUSED(weft_builder_spawn(builder), WEFT_ERR_INVALID, "weft_builder_spawn", "Position");
    ASSERT_REFUSED(weft_builder_defer_spawn(builder, commands), WEFT_ERR_INVALID, "Position");
    ASSERT_OK(weft_builder_remove(builder, CLASHING_POSITION));
    ASSERT_EQ(times_destroyed(*WEFT_GET(world, weft_builder_spawn(builder), Owned)), 0);
}

WORLD_TEST(builder, refuses_invalid_types_and_consumes_their_values) {
    builder = weft_builder_create(world);
    ASSERT_OK(WEFT_BUILDER_SET(builder, Position, 1, 2));
    ASSERT_FAILS(weft_builder_set(builder, CLASHING_POSITION, NULL), WEFT_ERR_INVALID,
                 "weft_builder_set", "Position", "clashes");
    const weft_type nameless = {.size = sizeof(Owned), .destroy = owned_destroy};
    ASSERT_FAILS(weft_builder_set(builder, &nameless, NEW_OWNED(1).data), WEFT_ERR_INVALID, "name");
    ASSERT_FAILS(weft_builder_set(builder, NULL, NULL), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_builder_remove(builder, NULL), WEFT_ERR_INVALID, "weft_builder_remove");
    ASSERT_REFUSED(weft_builder_get(builder, NULL), WEFT_ERR_INVALID, "weft_builder_get");
    ASSERT_REFUSED(weft_builder_has(builder, CLASHING_POSITION), WEFT_ERR_INVALID, "clashes");
    ASSERT_EQ(WEFT_BUILDER_GET(builder, Position)->y, 2);
}

static void change_builder(void *value, void *context) {
    (void)value, (void)context;
    weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(1).data);
    weft_builder_destroy(builder);
}

WORLD_TEST(builder, cannot_be_changed_by_a_callback_that_it_causes) {
    const weft_type reentrant = {.name = "Reentrant", .size = 1, .destroy = change_builder};
    builder = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(builder, &reentrant, NULL));
    ASSERT_OK(weft_builder_clear(builder));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_builder_set", "another builder");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_builder_destroy");
    ASSERT_EQ(WEFT_BUILDER_HAS(builder, Owned), false);
}

static void build_children(weft_view *view) {
    weft_builder *own = weft_builder_create(view->context);
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        WEFT_BUILDER_SET(own, Target, view->entities[i]);
        if (health[i].points % 2) weft_builder_set(own, WEFT_TYPE(Owned), NEW_OWNED(1).data);
        if (health[i].points % 3) WEFT_BUILDER_REMOVE(own, Owned);
        weft_builder_defer_spawn(own, view->commands);
    }
    weft_builder_destroy(own);
}

static uint64_t hash_of_children(void) {
    spawn_crowd(1200);
    SYSTEM(.name = "build", .each = build_children, .terms = {WEFT_READ(Health)}, .context = world,
           .defers = true, .grain = 16);
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 1200);
    ASSERT_EQ(count_with(WEFT_TYPE(Owned)), 200);
    return weft_world_hash(world);
}

FRAME_TEST(builder, can_be_made_by_each_chunk_of_a_parallel_system) {
    const uint64_t hash = hash_of_children();
    fixture_reopen((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_of_children(), hash);
}

static bool returned_expected;

static void pass_null(void) {
    weft_builder_destroy(NULL);
    returned_expected =
        !weft_builder_create(NULL) && weft_builder_set(NULL, WEFT_TYPE(Owned), NEW_OWNED(1).data) &&
        WEFT_BUILDER_REMOVE(NULL, Health) && weft_builder_clear(NULL) &&
        !WEFT_BUILDER_GET(NULL, Health) && !WEFT_BUILDER_GET_MUT(NULL, Health) &&
        !WEFT_BUILDER_HAS(NULL, Health) && !weft_builder_spawn(NULL) &&
        !weft_builder_defer_spawn(NULL, NULL) && weft_builder_spawn_copies(NULL, NULL, 1) &&
        weft_builder_defer_spawn_copies(NULL, NULL, NULL, 1);
}

WORLD_TEST(builder, calls_print_a_message_for_a_null_builder) {
    ASSERT_MENTIONS(stderr_of(pass_null), "_create:", "_set:", "_remove:", "_clear:", "_get:",
                    "_get_mut:", "_has:", "builder_spawn:", "defer_spawn:", "builder_spawn_copies:",
                    "defer_spawn_copies:", "NULL");
    ASSERT_EQ(returned_expected, true);
}
