/* Writes that get no change stamp: through a kept pointer, and to the memory that a value owns. */
#include "tests/support/fixture.h"

#include <stdlib.h>

typedef struct Bag {
    int32_t *gold;
} Bag;

static void free_bag(void *value, void *context) {
    (void)context;
    free(((Bag *)value)->gold);
}

static bool copy_bag(void *to, const void *from, void *context) {
    (void)context;
    int32_t *gold = ((Bag *)to)->gold = malloc(sizeof *gold);
    if (gold) *gold = *((const Bag *)from)->gold;
    return gold;
}

static uint64_t hash_bag(const void *value, void *context) {
    (void)context;
    return (uint64_t) * ((const Bag *)value)->gold;
}

WEFT_COMPONENT(Bag, .destroy = free_bag, .copy = copy_bag, .hash = hash_bag);

static weft_entity spawn_bag(int32_t gold) {
    Bag bag;
    cr_assert(copy_bag(&bag, &(Bag){&gold}, NULL));
    return weft_spawn(world, &(weft_value){WEFT_TYPE(Bag), &bag}, 1);
}

static size_t changes_of(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    return count;
}

static void write_after_each_snapshot(void) {
    const weft_entity hero = spawn_crowd(5000) + 3000;
    Health *health = WEFT_GET_MUT(world, hero, Health);
    weft_snapshot *first = weft_snapshot_create(world);
    health->points = 1;
    weft_snapshot *second = weft_snapshot_create(world);
    health->points = 2;
    ASSERT_OK(weft_snapshot_update(second, world));
    health->points = 3;
    ASSERT_OK(weft_snapshot_restore(world, second));
    ASSERT_EQ(health_of(hero), 2);
    ASSERT_OK(weft_snapshot_restore(world, first));
    ASSERT_EQ(health_of(hero), 3000);

    /* From here the world keeps stamps, before the pointer is taken. */
    int32_t *points = &WEFT_GET_MUT(world, hero, Health)->points;
    ASSERT_OK(weft_snapshot_update(first, world));
    *points = 4;
    ASSERT_OK(weft_snapshot_restore(world, first));
    ASSERT_EQ(health_of(hero), 3000);
    weft_snapshot_destroy(first);
    weft_snapshot_destroy(second);
}

WORLD_TEST(kept_pointer, its_write_is_captured_and_restored) {
    write_after_each_snapshot();
}

FIXTURE_TEST(kept_pointer, is_no_error_in_a_checked_world, .checked = true) {
    write_after_each_snapshot();
}

WORLD_TEST(kept_pointer, a_tracker_sees_its_write) {
    const weft_entity hero = spawn_health(1);
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    Health *health = WEFT_GET_MUT(world, hero, Health);
    ASSERT_EQ(changes_of(tracker), 1);
    ASSERT_EQ(changes_of(tracker), 0);
    health->points = 2;
    spawn_crowd(1);
    ASSERT_EQ(changes_of(tracker), 2);
}

WORLD_TEST(owned_memory, a_write_through_a_const_value_is_captured_and_restored) {
    const weft_entity hero = spawn_bag(10);
    ASSERT_OK(weft_world_trim(world));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    --*WEFT_GET(world, hero, Bag)->gold;
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    --*WEFT_GET(world, hero, Bag)->gold;
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(*WEFT_GET(world, hero, Bag)->gold, 9);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(owned_memory, a_tracker_sees_a_write_to_it) {
    const weft_entity hero = spawn_bag(10);
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Bag)});
    ASSERT_EQ(changes_of(tracker), 1);
    --*WEFT_GET(world, hero, Bag)->gold;
    ASSERT_EQ(changes_of(tracker), 1);
    ASSERT_EQ(changes_of(tracker), 0);
}
