/* Deferred spawns in a world whose ids come from a provider. */
#include "tests/support/fixture.h"

#define BASE UINT64_C(1000000)

static weft_entity next_id;
static weft_entity last_id;

static weft_entity count_up(const weft_world *asker, weft_entity suggested, void *context) {
    (void)asker, (void)suggested, (void)context;
    return next_id <= last_id ? next_id++ : WEFT_NO_ENTITY;
}

static weft_entity set_top_bit(const weft_world *asker, weft_entity suggested, void *context) {
    (void)asker, (void)context;
    return suggested | UINT64_C(1) << 63;
}

static void use_provider(weft_id_provider provider) {
    next_id = BASE;
    last_id = 2 * BASE;
    destroy_world();
    world = weft_world_create(&(weft_world_desc){.allocator = heap_allocator(&heap),
                                                 .on_error = record_error,
                                                 .error_context = &errors,
                                                 .id_provider = provider});
    commands = weft_world_commands(world);
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
}

static weft_builder *new_prefab(void) {
    weft_builder *prefab = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(prefab, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    return prefab;
}

WORLD_TEST(deferred_id, comes_from_the_provider_for_every_kind_of_spawn) {
    use_provider((weft_id_provider){.create = count_up});
    weft_commands *buffer = weft_commands_create(world);
    weft_builder *prefab = new_prefab();
    weft_entity ids[7] = {weft_defer_spawn(commands, NULL, 0), weft_defer_spawn(buffer, NULL, 0)};
    ASSERT_OK(weft_defer_spawn_many(commands, &ids[2], &(weft_lot){.rows = 2}, 1));
    ASSERT_OK(weft_builder_defer_spawn_copies(prefab, buffer, &ids[4], 2));
    ids[6] = weft_builder_defer_spawn(prefab, commands);
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_commands_flush(buffer));
    for (size_t i = 0; i < LENGTH(ids); i++)
        ASSERT_EQ(ids[i] == BASE + i && weft_alive(world, ids[i]), true);
}

WORLD_TEST(deferred_id, that_is_withheld_fails_the_whole_call) {
    use_provider((weft_id_provider){.create = count_up});
    const Owned values[] = {owned_new(1), owned_new(2), owned_new(3)};
    last_id = BASE + 1;
    ASSERT_FAILS(WEFT_DEFER_SPAWN_MANY(commands, NULL, WEFT_LOT(3, WEFT_ARRAY(Owned, values))),
                 WEFT_ERR_LIMIT, "weft_defer_spawn_many", "provider");
    last_id += 2;
    ASSERT_FAILS(weft_builder_defer_spawn_copies(new_prefab(), commands, NULL, 3), WEFT_ERR_LIMIT,
                 "provider");
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, NEW_OWNED(4)), WEFT_ERR_LIMIT, "provider");
    ASSERT_EQ(weft_commands_count(commands), 0);
}

WORLD_TEST(deferred_id, in_use_is_refused) {
    use_provider((weft_id_provider){.create = count_up});
    const weft_entity living = spawn_health(1);
    next_id = living;
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1)), WEFT_ERR_INVALID, "in use");

    weft_commands *buffer = weft_commands_create(world);
    const weft_entity contested = WEFT_DEFER_SPAWN(buffer, NEW_OWNED(2));
    next_id = contested;
    ASSERT_EQ(spawn_health(2), contested);
    ASSERT_FAILS(weft_commands_flush(buffer), WEFT_ERR_INVALID, "in use");
    ASSERT_EQ(health_of(contested) == 2 && !WEFT_HAS(world, contested, Owned), true);
}

static void spawn_children(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        weft_entity twins[2];
        weft_defer_spawn_many(view->commands, twins, &(weft_lot){.rows = 2}, 1);
        const weft_entity child = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, twins[0]));
        WEFT_DEFER_SET(view->commands, view->entities[i], Target, child);
    }
}

static uint64_t hash_after_spawning(weft_id_provider provider) {
    use_provider(provider);
    for (int32_t i = 0; i < 600; i++)
        spawn_health(i);
    SYSTEM(.name = "first", .each = spawn_children, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "second", .each = spawn_children, .terms = {WEFT_READ(Health)}, .defers = true);
    for (int frame = 0; frame < 2; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(weft_entity_count(world), 13 * 600);
    ASSERT_EQ(spawn_health(0) >= BASE, true);
    return weft_world_hash(world);
}

static void assert_as_on_one_thread(weft_id_provider provider) {
    const uint64_t hash = hash_after_spawning(provider);
    fixture_reopen((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_after_spawning(provider), hash);
}

FRAME_TEST(deferred_id, from_a_provider_with_state_is_deterministic) {
    assert_as_on_one_thread((weft_id_provider){.create = count_up});
}

FRAME_TEST(deferred_id, from_a_concurrent_provider_is_deterministic) {
    assert_as_on_one_thread((weft_id_provider){.create = set_top_bit, .concurrent = true});
}
