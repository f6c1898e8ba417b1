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
