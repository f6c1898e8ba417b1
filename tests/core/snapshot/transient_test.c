#include "tests/support/fixture.h"

typedef Owned Sprite;

typedef struct Cell {
    int32_t x, y;
} Cell;

static void blank(void *value, void *context) {
    (void)context;
    *(Sprite *)value = owned_new(-5);
}

/* It has no `copy`, and needs none. */
WEFT_COMPONENT(Sprite, .transient = true, .init = blank, .destroy = owned_destroy);
WEFT_COMPONENT(Cell, .transient = true, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Cell, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Cell, y, WEFT_KIND_I32)));

static weft_entity spawn_sprite(int32_t payload) {
    const Sprite sprite = owned_new(payload);
    return WEFT_SPAWN(world, WEFT_VALUE_FROM(Sprite, &sprite), WEFT_VALUE(Cell, 1, payload));
}

WORLD_TEST(transient, a_value_stays_with_its_entity_and_one_that_returns_is_the_default) {
    const weft_entity returning = spawn_sprite(1);
    const weft_entity moving = spawn_sprite(2);
    const weft_entity staying = spawn_sprite(3);
    const weft_entity gaining = spawn_health(4);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_despawn(world, returning));
    ASSERT_OK(WEFT_ADD(world, moving, Frozen));
    ASSERT_OK(WEFT_ADD(world, gaining, Sprite));
    WEFT_GET_MUT(world, staying, Sprite)->payload = 30;
    const Sprite kept = *WEFT_GET(world, moving, Sprite);
    const Sprite gained = *WEFT_GET(world, gaining, Sprite);

    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_ROWS(WEFT_WITH(Sprite), returning, moving, staying);
    ASSERT_EQ(WEFT_GET(world, returning, Sprite)->payload, -5);
    ASSERT_EQ(*WEFT_GET_FIELD(world, returning, Cell, y), 0);
    ASSERT_EQ(WEFT_GET(world, moving, Sprite)->identity, kept.identity);
    ASSERT_EQ(*WEFT_GET_FIELD(world, moving, Cell, y), 2);
    ASSERT_EQ(WEFT_GET(world, staying, Sprite)->payload, 30);
    ASSERT_EQ(times_destroyed(kept), 0);
    ASSERT_EQ(times_destroyed(gained), 1);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(transient, no_value_crosses_a_clear_or_goes_to_another_world) {
    const weft_entity entity = spawn_sprite(1);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(spawn_sprite(2), entity);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(WEFT_GET(world, entity, Sprite)->payload, -5);

    weft_world *other = another_world();
    WEFT_SPAWN(other, WEFT_VALUE(Cell, 8, 8));
    ASSERT_OK(weft_snapshot_restore(other, snapshot));
    ASSERT_EQ(WEFT_GET(other, entity, Sprite)->payload, -5);
    ASSERT_EQ(*WEFT_GET_FIELD(other, entity, Cell, x), 0);
    weft_world_destroy(other);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(transient, a_resource_is_left_alone) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Cell, 1, 1));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Cell, 2, 2));
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Sprite), NULL));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Cell)->x, 2);
    cr_assert_not_null(WEFT_RESOURCE_GET(world, Sprite));
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(transient, hashes_and_the_diff_leave_values_out) {
    const weft_entity entity = spawn_sprite(1);
    const uint64_t hash = weft_world_hash(world);
    const uint64_t own_hash = weft_type_hash(world, WEFT_TYPE(Cell));
    weft_snapshot *before = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, entity, Cell, 9, 9));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Cell, 1, 1));
    weft_snapshot *after = weft_snapshot_create(world);
    ASSERT_EQ(weft_world_hash(world), hash);
    ASSERT_EQ(weft_type_hash(world, WEFT_TYPE(Cell)), own_hash);
    weft_difference difference;
    ASSERT_OK(weft_snapshot_diff(before, after, &difference));
    ASSERT_EQ(difference.kind, WEFT_DIFFERENCE_NONE);
    weft_snapshot_destroy(before);
    weft_snapshot_destroy(after);
}

WORLD_TEST(transient, values_take_no_room_in_a_snapshot) {
    const weft_type grid = {.name = "Grid", .size = 1 << 16, .transient = true};
    for (int i = 0; i < 8; i++)
        weft_spawn(world, &(weft_value){&grid, NULL}, 1);
    const size_t before = heap.bytes;
    weft_snapshot *snapshot = weft_snapshot_create(world);
    cr_assert_lt(heap.bytes - before, grid.size);
    weft_snapshot_destroy(snapshot);
}
