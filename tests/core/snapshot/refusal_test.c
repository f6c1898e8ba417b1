/* Each refusal names its cause, and leaves the world and the snapshot as they were. */
#include "tests/support/fixture.h"

static weft_snapshot *snapshot;

static void assert_all_refused(weft_status status, const char *cause) {
    ASSERT_REFUSED(weft_snapshot_create(world), status, "weft_snapshot_create", cause);
    ASSERT_FAILS(weft_snapshot_update(snapshot, world), status, "weft_snapshot_update", cause);
    ASSERT_FAILS(weft_snapshot_restore(world, snapshot), status, "weft_snapshot_restore", cause);
}

WORLD_TEST(snapshot_refusal, queued_commands_are_refused) {
    snapshot = weft_snapshot_create(world);
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
    assert_all_refused(WEFT_ERR_BUSY, "weft_flush");
    ASSERT_OK(weft_flush(world));
    weft_commands *standalone = weft_commands_create(world);
    ASSERT_OK(weft_defer_despawn(standalone, entity));
    assert_all_refused(WEFT_ERR_BUSY, "weft_commands_flush");
    cr_assert(weft_alive(world, entity));
    ASSERT_OK(weft_commands_clear(standalone));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    weft_snapshot_destroy(snapshot);
}

static void try_in_loop(weft_view *view) {
    (void)view;
    weft_snapshot_restore(world, snapshot);
}

static void try_destroying(weft_view *view) {
    (void)view;
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(snapshot_refusal, a_call_in_a_loop_or_a_system_is_refused) {
    spawn_health(1);
    snapshot = weft_snapshot_create(world);
    ASSERT_FAILS(EACH(try_in_loop, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_snapshot_restore",
                 "loop");
    ASSERT_FAILS(TRY_SYSTEM(.name = "init", .run = idle, .init = try_in_loop), WEFT_ERR_BUSY,
                 "between runs");
    SYSTEM(.name = "alone", .run = try_in_loop, .exclusive = true);
    SYSTEM(.name = "shared", .run = try_in_loop);
    SYSTEM(.name = "ending", .run = try_destroying);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "alone", "between runs");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "shared", "between runs");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "ending", "weft_snapshot_destroy");
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_refusal, a_type_with_destroy_and_no_copy_is_refused) {
    const weft_type handle = {.name = "Handle", .size = sizeof(Owned), .destroy = owned_destroy};
    const weft_entity entity = WEFT_SPAWN(world, NEW_OWNED(1));
    ASSERT_OK(weft_type_register(world, &handle));
    snapshot = weft_snapshot_create(world);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(weft_set(world, entity, &handle, (Owned[]){owned_new(2)}));
    ASSERT_REFUSED(weft_snapshot_create(world), WEFT_ERR_INVALID, "\"Handle\"", ".copy");
    ASSERT_OK(weft_remove(world, entity, &handle));
    ASSERT_OK(weft_resource_set(world, &handle, (Owned[]){owned_new(3)}));
    ASSERT_FAILS(weft_snapshot_update(snapshot, world), WEFT_ERR_INVALID, "\"Handle\"",
                 ".transient");
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_world_hash(world), hash);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_refusal, a_copy_that_fails_is_refused) {
    const weft_entity first = WEFT_SPAWN(world, NEW_OWNED(1));
    snapshot = weft_snapshot_create(world);
    const uint64_t hash = weft_world_hash(world);
    WEFT_GET_MUT(world, first, Owned)->payload = 2;
    WEFT_SPAWN(world, NEW_OWNED(UNCOPYABLE));
    ASSERT_FAILS(weft_snapshot_update(snapshot, world), WEFT_ERR_NO_MEMORY, ".copy", "\"Owned\"");
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_world_hash(world), hash);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_refusal, a_type_that_the_world_declares_otherwise_is_refused) {
    weft_world *other = another_world();
    WEFT_SPAWN(other, WEFT_DEFAULT(Burning), WEFT_VALUE(Position, 1, 1));
    snapshot = weft_snapshot_create(other);
    weft_spawn(world, &(weft_value){CLASHING_POSITION, NULL}, 1);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_FAILS(weft_snapshot_restore(world, snapshot), WEFT_ERR_INVALID, "\"Position\"",
                 "clashes");
    ASSERT_EQ(weft_world_hash(world), hash);
    cr_assert_null(weft_type_find(world, "Burning"));

    weft_type derived = *WEFT_TYPE(Position);
    derived.transient = true;
    ASSERT_OK(weft_type_register(other, &derived));
    ASSERT_FAILS(weft_snapshot_restore(other, snapshot), WEFT_ERR_INVALID, "\"Position\"",
                 ".transient");
    ASSERT_OK(weft_snapshot_update(snapshot, other));
    ASSERT_OK(weft_snapshot_restore(other, snapshot));
    weft_world_destroy(other);
    weft_snapshot_destroy(snapshot);
}

FIXTURE_TEST(snapshot_refusal, a_checked_world_refuses_an_unstamped_write, .checked = true) {
    const weft_entity entity = spawn_crowd(300) + 200;
    snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_despawn(world, spawn_health(0))); /* No pointer from before is in use now. */
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    ((Health *)WEFT_GET(world, entity, Health))->points = -1;
    ASSERT_FAILS(weft_snapshot_restore(world, snapshot), WEFT_ERR_ACCESS, "\"Health\"",
                 "const pointer");
    ASSERT_EQ(health_of(entity), -1);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(health_of(entity), 200);
    ((Health *)WEFT_GET(world, entity, Health))->points = -2;
    ASSERT_FAILS(weft_snapshot_update(snapshot, world), WEFT_ERR_ACCESS, "\"Health\"");
    weft_snapshot_destroy(snapshot);
}

static void pass_null_worlds(void) {
    cr_assert_null(weft_snapshot_create(NULL));
    ASSERT_EQ(weft_snapshot_update(snapshot, NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_snapshot_restore(NULL, snapshot), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_type_hash(NULL, WEFT_TYPE(Health)), 0);
}

WORLD_TEST(snapshot_refusal, null_arguments_are_refused) {
    snapshot = weft_snapshot_create(world);
    weft_difference difference;
    ASSERT_MENTIONS(stderr_of(pass_null_worlds), "weft_snapshot_create", "weft_snapshot_update",
                    "weft_snapshot_restore", "weft_type_hash");
    ASSERT_FAILS(weft_snapshot_update(NULL, world), WEFT_ERR_INVALID, "snapshot is NULL");
    ASSERT_FAILS(weft_snapshot_restore(world, NULL), WEFT_ERR_INVALID, "snapshot is NULL");
    ASSERT_FAILS(weft_snapshot_diff(NULL, snapshot, &difference), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_snapshot_diff(snapshot, snapshot, NULL), WEFT_ERR_INVALID, "NULL");
    ASSERT_REFUSED(weft_type_hash(world, NULL), WEFT_ERR_INVALID, "weft_type_hash");
    weft_snapshot_destroy(NULL);
    weft_snapshot_destroy(snapshot);
}

static weft_entity skip_one(const weft_world *readable, weft_entity suggested, void *context) {
    (void)readable;
    (void)context;
    return suggested + 1;
}

/* Otherwise a later spawn would get an id that is in use. */
FIXTURE_TEST(snapshot_refusal, a_providers_ids_need_a_provider, .id_provider.create = skip_one) {
    spawn_health(1);
    weft_snapshot *kept = weft_snapshot_create(world);
    weft_world *other = another_world();
    ASSERT_FAILS(weft_snapshot_restore(other, kept), WEFT_ERR_INVALID, "id provider");
    ASSERT_EQ(weft_entity_count(other), 0);
    ASSERT_OK(weft_snapshot_restore(world, kept));
    weft_world_destroy(other);
    weft_snapshot_destroy(kept);
}
