/* The hints that spare a poll the search for entities that have lost the type. */
#include "core/features/trackers/departures.h"
#include "core/storage/stamps.h"
#include "tests/support/fixture.h"

static wf_departures departures;
static wf_stamp since;

/* Returns how many have left their rows since the last call. */
static size_t scan(void) {
    cr_assert(wf_stamps_start(world));
    departures.ids.count = 0;
    for (size_t i = 0; i < world->catalog.all.count; i++)
        if (world->catalog.all.items[i]->count)
            wf_departures_scan(&departures, &world->allocator, world->catalog.all.items[i], since);
    wf_departures_finish(&departures, &world->allocator);
    since = wf_stamps_mark(&world->catalog.stamps);
    return departures.ids.count;
}

static bool has_left(weft_entity entity) {
    for (size_t i = 0; i < departures.ids.count; i++)
        if (departures.ids.items[i] == entity) return true;
    return false;
}

WORLD_TEST(departures, are_the_entity_that_left_and_the_one_that_filled_its_row) {
    spawn_crowd(5000);
    ASSERT_EQ(scan(), 0);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_REMOVE(world, 700, Health));
    ASSERT_EQ(scan(), 2);
    cr_assert(has_left(700) && has_left(5000));
    ASSERT_EQ(scan(), 0);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(scan(), 2);
    cr_assert(has_left(700) && has_left(5000));
    weft_snapshot_destroy(snapshot);
    wf_departures_release(&departures, &world->allocator);
}

WORLD_TEST(departures, include_those_of_freed_archetypes_and_keep_nothing_for_them) {
    for (uint32_t bits = 1; bits < 100; bits++) {
        const weft_entity entity = spawn_combination(bits);
        ASSERT_EQ(scan(), 0);
        ASSERT_OK(weft_despawn(world, entity));
        ASSERT_OK(weft_world_trim(world));
        ASSERT_EQ(scan(), 1);
        cr_assert(has_left(entity));
    }
    ASSERT_EQ(departures.archetypes.count, 1);
    wf_departures_release(&departures, &world->allocator);
}

WORLD_TEST(departures, without_memory_for_them_a_poll_still_finds_each_removal) {
    spawn_crowd(300);
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    ASSERT_OK(WEFT_REMOVE(world, 9, Health));
    ASSERT_OK(WEFT_REMOVE(world, 200, Health));
    heap_fail_permanently(&heap, 0);
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    cr_assert_gt(heap.failures, 0);
    heap_recover(&heap);
    ASSERT_EQ(count, 2);
    cr_assert(changes[0].entity == 9 && changes[1].entity == 200);
}
