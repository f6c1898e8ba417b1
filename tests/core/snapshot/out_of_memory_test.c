#include "tests/support/out_of_memory.h"

typedef Owned Sprite;
WEFT_COMPONENT(Sprite, .transient = true, .destroy = owned_destroy);

static weft_group *squad;

static weft_entity spawn_sprite(weft_world *own, int32_t payload) {
    const Sprite sprite = owned_new(payload);
    return WEFT_SPAWN(own, NEW_OWNED(payload), WEFT_VALUE_FROM(Sprite, &sprite));
}

static void prepare(void) {
    SYSTEM(.name = "hear", .run = idle, .terms = {WEFT_READ_EVENTS(Owned)});
    const weft_entity first = spawn_crowd(12);
    ASSERT_OK(weft_set_parent(world, spawn_sprite(world, 1), first));
    squad = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(squad, first));
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Owned), (Owned[]){owned_new(2)}));
    ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, WEFT_TYPE(Owned), (Owned[]){owned_new(3)}));
    cr_assert_not_null(QUERY(WEFT_WITH(Health)));
}

/* The step is skipped where allocations fail permanently. */
static bool restore(const weft_snapshot *snapshot, uint64_t hash) {
    weft_status status = WEFT_ERR_NO_MEMORY;
    STEP(status = weft_snapshot_restore(world, snapshot));
    if (status == WEFT_OK) ASSERT_EQ(weft_world_hash(world), hash);
    return status == WEFT_OK;
}

static void sweep_both(void (*script)(void)) {
    sweep_allocations_after(prepare, script, (fixture_desc){.threads = 1});
    sweep_allocations_after(prepare, script, (fixture_desc){.threads = 1, .checked = true});
}

/* After the trim, the restore must get memory for all that it brings back. */
static void restore_after_a_trim(void) {
    const uint64_t hash = weft_world_hash(world);
    weft_snapshot *snapshot = NULL;
    MAKE(snapshot = weft_snapshot_create(world));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_RESOURCES));
    STEP(weft_world_trim(world));
    MAKE(spawn_sprite(world, 4));
    const bool restored = restore(snapshot, hash);
    ASSERT_EQ(weft_group_count(squad), restored);
    weft_snapshot_destroy(snapshot);
}

Test(snapshot_out_of_memory, restore_after_a_trim) {
    sweep_both(restore_after_a_trim);
}

static weft_snapshot *older;
static weft_snapshot *newer;

/* A failure must leave the snapshot unchanged, and so equal to the other one. */
static weft_status update_newer(void) {
    const weft_status status = weft_snapshot_update(newer, world);
    if (status == WEFT_OK) return status;
    const size_t from = heap.fail_from;
    const size_t until = heap.fail_until;
    heap_recover(&heap);
    weft_difference difference;
    const weft_status compared = weft_snapshot_diff(older, newer, &difference);
    cr_assert(compared == WEFT_OK && !difference.kind, "%s", difference.message);
    heap.fail_from = from;
    heap.fail_until = until;
    return status;
}

static void update_and_diff(void) {
    const uint64_t first_hash = weft_world_hash(world);
    older = newer = NULL;
    MAKE(older = weft_snapshot_create(world));
    MAKE(newer = weft_snapshot_create(world));
    STEP(WEFT_SET(world, 7, Target, 1));
    STEP(weft_set(world, 9, WEFT_TYPE(Owned), (Owned[]){owned_new(5)}));
    STEP(WEFT_RESOURCE_SET(world, Score, 1));
    STEP(weft_send(world, WEFT_NO_ENTITY, WEFT_TYPE(Owned), (Owned[]){owned_new(6)}));
    STEP(update_newer());
    weft_difference difference = {0};
    STEP(weft_snapshot_diff(older, newer, &difference));
    const uint64_t hash = weft_world_hash(world);
    if (restore(older, first_hash)) ASSERT_EQ(difference.entity, 7);
    restore(newer, hash);
    weft_snapshot_destroy(older);
    weft_snapshot_destroy(newer);
}

Test(snapshot_out_of_memory, update_and_diff) {
    sweep_both(update_and_diff);
}

static weft_snapshot *foreign;
static uint64_t foreign_hash;

static void prepare_foreign(void) {
    weft_world *other = another_world();
    ASSERT_OK(weft_set_parent(other, spawn_sprite(other, 1), spawn_sprite(other, 2)));
    WEFT_SPAWN(other, WEFT_DEFAULT(Frozen), WEFT_VALUE(Health, 1));
    ASSERT_OK(WEFT_RESOURCE_SET(other, Score, 1));
    foreign = weft_snapshot_create(other);
    foreign_hash = weft_world_hash(other);
    weft_world_destroy(other);
}

static void restore_foreign(void) {
    restore(foreign, foreign_hash);
    STEP(weft_snapshot_update(foreign, world));
    weft_snapshot_destroy(foreign);
}

Test(snapshot_out_of_memory, restore_from_another_world) {
    sweep_allocations_after(prepare_foreign, restore_foreign, (fixture_desc){.threads = 1});
}
