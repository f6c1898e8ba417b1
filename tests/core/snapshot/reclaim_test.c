/* A snapshot gives up the tables and the capacity that its world has given up. */
#include "core/change/reclaim.h"
#include "core/snapshot/image.h"
#include "tests/support/fixture.h"

static size_t reserved_bytes(const weft_snapshot *snapshot) {
    size_t bytes = 0;
    for (size_t i = 0; i < snapshot->image.tables.count; i++)
        bytes += wf_archetype_reserved_bytes(snapshot->image.tables.items[i]);
    return bytes;
}

static void let_time_pass(void) {
    for (int period = 0; period < 3; period++)
        wf_end_period(world);
}

WORLD_TEST(snapshot_reclaim, tables_do_not_pile_up_while_archetypes_come_and_go) {
    enum { RING = 3, LIVING = 5, PERIOD = 10 };
    weft_snapshot *ring[RING];
    uint64_t hashes[RING];
    for (size_t i = 0; i < RING; i++) {
        ring[i] = weft_snapshot_create(world);
        hashes[i] = weft_world_hash(world);
    }
    for (uint32_t step = 1; step < 1000; step++) {
        const weft_entity entity = spawn_combination(step);
        if (entity > LIVING) ASSERT_OK(weft_despawn(world, entity - LIVING));
        if (step % PERIOD == 0) wf_end_period(world);
        const size_t slot = step % RING;
        ASSERT_OK(weft_snapshot_update(ring[slot], world));
        hashes[slot] = weft_world_hash(world);
        cr_assert_leq(ring[slot]->image.tables.count, LIVING + RING + 3 * PERIOD);
        for (size_t i = 1; step % 7 == 0 && i <= RING; i++) {
            ASSERT_OK(weft_snapshot_restore(world, ring[(slot + i) % RING]));
            ASSERT_EQ(weft_world_hash(world), hashes[(slot + i) % RING]);
        }
    }
    for (size_t i = 0; i < RING; i++)
        weft_snapshot_destroy(ring[i]);
}

WORLD_TEST(snapshot_reclaim, spare_capacity_goes_once_there_is_memory_to_shrink_it) {
    enum { CROWD = 20000, LEFT = 300 };
    spawn_crowd(CROWD);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    const size_t peak = reserved_bytes(snapshot);
    for (weft_entity entity = LEFT + 1; entity <= CROWD; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    ASSERT_EQ(reserved_bytes(snapshot), peak);
    let_time_pass();

    heap_fail_permanently(&heap, 0);
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    heap_recover(&heap);
    ASSERT_WORLD_AS_IN(snapshot);
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    cr_assert_lt(reserved_bytes(snapshot), peak / 10);

    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(WEFT_SET(world, LEFT, Health, -1));
    spawn_crowd(LEFT);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_world_hash(world), hash);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_reclaim, a_crowd_that_keeps_coming_back_allocates_nothing) {
    enum { CROWD = 2000 };
    weft_snapshot *empty = weft_snapshot_create(world);
    weft_snapshot *latest = weft_snapshot_create(world);
    size_t calls = 0;
    for (int cycle = 0; cycle < 12; cycle++) {
        if (cycle == 3) calls = heap.calls;
        spawn_crowd(CROWD);
        ASSERT_OK(weft_snapshot_update(latest, world));
        ASSERT_OK(weft_snapshot_restore(world, empty));
        wf_end_period(world);
        ASSERT_OK(weft_snapshot_update(latest, world));
    }
    ASSERT_EQ(heap.calls, calls);
    weft_snapshot_destroy(empty);
    weft_snapshot_destroy(latest);
}
