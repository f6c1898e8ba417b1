/* Worlds whose entity ids come from a provider. */
#include "tests/support/fixture.h"

/* Hands out the ids of a list, as a client would those that its server assigns. */
typedef struct assigner {
    const weft_entity *next;
    weft_entity counter; /* Used where there is no list. */
    weft_entity removed[8];
    size_t removals;
    size_t entities_seen;
    int resets;
} assigner;

static assigner ids;

static weft_entity assign(const weft_world *at_hand, weft_entity suggested, void *context) {
    (void)suggested;
    assigner *own = context;
    if (at_hand) own->entities_seen = weft_entity_count(at_hand);
    return own->next ? *own->next++ : --own->counter;
}

static void note_removal(const weft_world *at_hand, weft_entity entity, void *context) {
    assigner *own = context;
    cr_assert(!weft_alive(at_hand, entity));
    own->removed[own->removals++ % LENGTH(own->removed)] = entity;
}

static void note_reset(const weft_world *at_hand, void *context) {
    ASSERT_EQ(weft_entity_count(at_hand), 0);
    ((assigner *)context)->resets++;
}

#define ASSIGNER ((weft_id_provider){assign, note_removal, note_reset, &ids, false})
#define PROVIDER_TEST(name) FIXTURE_TEST(id_provider, name, .id_provider = ASSIGNER)
#define WILL_GIVE(...) (ids.next = (const weft_entity[]){__VA_ARGS__})

PROVIDER_TEST(the_user_picks_the_id_of_every_kind_of_spawn) {
    WILL_GIVE(500, UINT64_MAX, 7, 8, 9);
    ASSERT_EQ(spawn_health(1), 500);
    ASSERT_EQ(weft_clone(world, 500), UINT64_MAX);
    ASSERT_EQ(ids.entities_seen, 1);
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(2, WEFT_DEFAULT_ARRAY(Health))));
    ASSERT_EQ(WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 5)), 9);
    ASSERT_OK(weft_flush(world));
    ASSERT_ROWS(WEFT_WITH(Health), 500, UINT64_MAX, 7, 8, 9);
    cr_assert(weft_alive(world, 9) && !weft_alive(world, 1));
}

PROVIDER_TEST(it_is_notified_once_of_each_despawn) {
    WILL_GIVE(10, 20, 30, 40);
    spawn_crowd(3);
    ASSERT_OK(weft_despawn(world, 20));
    ASSERT_OK(weft_defer_despawn(commands, 30));
    ASSERT_OK(weft_defer_despawn(commands, 30));
    ASSERT_OK(weft_defer_despawn(commands, weft_defer_spawn(commands, NULL, 0)));
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_EQ(ids.removals, 4);
    cr_assert_arr_eq(ids.removed, ((weft_entity[]){20, 30, 40, 10}), 4 * sizeof(weft_entity));
    ASSERT_EQ(ids.resets, 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(ids.resets, 1);
}

PROVIDER_TEST(an_id_in_use_is_refused) {
    WILL_GIVE(5, 5, 5, 5, 6, 5, 6, 7, 6);
    WEFT_SPAWN(world, NEW_OWNED(1));
    const uint64_t hash = weft_world_hash(world);
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(2)), WEFT_ERR_INVALID, "weft_spawn", "in use");
    ASSERT_REFUSED(weft_clone(world, 5), WEFT_ERR_INVALID, "weft_clone", "in use");
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, NEW_OWNED(3)), WEFT_ERR_INVALID, "in use");
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, {.rows = 2}), WEFT_ERR_INVALID, "in use");
    ASSERT_FAILS(WEFT_SPAWN_MANY(world, NULL, {.rows = 1}, {.rows = 2}), WEFT_ERR_INVALID,
                 "in use");
    ASSERT_EQ(weft_world_hash(world), hash);
}

PROVIDER_TEST(of_two_queued_spawns_with_one_id_the_first_wins) {
    WILL_GIVE(5, 5);
    WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
    WEFT_DEFER_SPAWN(commands, NEW_OWNED(2));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_INVALID, "flush", "in use");
    ASSERT_EQ(WEFT_GET(world, 5, Owned)->payload, 1);
}

PROVIDER_TEST(it_may_refuse_a_spawn) {
    WILL_GIVE(WEFT_NO_ENTITY);
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_ERR_LIMIT, "provider");
}

static void queue_a_tag(const weft_world *at_hand, weft_entity entity, void *context) {
    (void)at_hand, (void)context;
    ASSERT_EQ(WEFT_DEFER_ADD(commands, entity, Frozen), WEFT_ERR_BUSY);
}

FIXTURE_TEST(id_provider, a_command_of_its_own_is_refused_with_a_message,
             .id_provider = {.create = assign, .remove = queue_a_tag, .context = &ids}) {
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    const recorded_error *error = errors_take(&errors);
    cr_assert(error && error->status == WEFT_ERR_BUSY);
    ASSERT_MENTIONS(error->message, "weft_defer_add", "id provider");
    ASSERT_EQ(weft_commands_count(commands), 0);
}

static void spawn_per_row(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[i]));
}

static weft_entity set_top_bit(const weft_world *at_hand, weft_entity suggested, void *context) {
    (void)at_hand, (void)context;
    return suggested | UINT64_C(1) << 63;
}

static void assert_deterministic(weft_id_provider provider) {
    const unsigned threads[] = {1, 2, 3, 8};
    uint64_t first = 0;
    for (size_t i = 0; i < LENGTH(threads); i++) {
        fixture_reopen((fixture_desc){.threads = threads[i], .shake = i, .id_provider = provider});
        ids = (assigner){0};
        spawn_crowd(1500);
        SYSTEM(.name = "a", .each = spawn_per_row, .terms = {WEFT_READ(Health)}, .defers = true);
        SYSTEM(.name = "b", .each = spawn_per_row, .terms = {WEFT_READ(Position)}, .defers = true);
        for (int frame = 0; frame < 3; frame++)
            ASSERT_OK(run_frame());
        ASSERT_EQ(weft_entity_count(world), 1500 * 7);
        ASSERT_EQ(!weft_system_find(schedule, "a")->serial_reason, provider.concurrent);
        if (!i) first = weft_world_hash(world);
        ASSERT_EQ(weft_world_hash(world), first);
    }
}

WORLD_TEST(id_provider, deferred_spawns_get_the_same_ids_on_any_threads) {
    assert_deterministic(ASSIGNER);
    assert_deterministic((weft_id_provider){.create = set_top_bit, .concurrent = true});
}

WORLD_TEST(id_provider, a_provider_without_create_is_refused) {
    weft_world_desc desc = {
        .on_error = record_error, .error_context = &errors, .id_provider = {.reset = note_reset}};
    ASSERT_REFUSED(weft_world_create(&desc), WEFT_ERR_INVALID, ".create");
    desc.id_provider = (weft_id_provider){.concurrent = true};
    ASSERT_REFUSED(weft_world_create(&desc), WEFT_ERR_INVALID, ".create");
}

static void validate_world(const weft_world *at_hand, weft_entity entity, void *context) {
    note_removal(at_hand, entity, context);
    ASSERT_EQ(weft_world_validate(at_hand), WEFT_OK);
    cr_assert(!weft_parent(at_hand, entity) && !weft_first_child(at_hand, entity));
}

static weft_entity spawn_family(void) {
    const weft_entity root = spawn_health(0);
    const weft_entity child = spawn_health(1);
    ASSERT_OK(weft_set_parent(world, child, root));
    ASSERT_OK(weft_set_parent(world, spawn_health(2), child));
    return root;
}

FIXTURE_TEST(id_provider, it_sees_no_link_to_a_dead_entity_however_a_subtree_is_despawned,
             .id_provider = {.create = assign, .remove = validate_world, .context = &ids}) {
    ASSERT_OK(weft_despawn(world, spawn_family()));
    ASSERT_OK(weft_defer_despawn(commands, spawn_family()));
    ASSERT_OK(weft_flush(world));
    spawn_family();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    spawn_family();
    destroy_world();
    ASSERT_EQ(ids.removals, 4 * 3);
}

/* Deferred spawns in a world whose ids come from a provider. */

#define BASE UINT64_C(1000000)

static weft_entity next_id;
static weft_entity last_id;

static weft_entity count_up(const weft_world *asker, weft_entity suggested, void *context) {
    (void)asker, (void)suggested, (void)context;
    return next_id <= last_id ? next_id++ : WEFT_NO_ENTITY;
}

static weft_entity suggested_with_top_bit(const weft_world *asker, weft_entity suggested,
                                          void *context) {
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
    assert_as_on_one_thread(
        (weft_id_provider){.create = suggested_with_top_bit, .concurrent = true});
}
