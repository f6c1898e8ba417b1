/* A world's list of its snapshots. */
#include "core/snapshot/image.h"
#include "tests/support/fixture.h"

WORLD_TEST(snapshot_list, knows_the_oldest_through_updates_and_destructions) {
    weft_snapshot *ring[4];
    for (size_t i = 0; i < LENGTH(ring); i++)
        ring[i] = weft_snapshot_create(world);
    cr_assert_eq(world->modules, world->built_ins, "a snapshot lengthens no walk of the modules");
    ASSERT_EQ(world->oldest_snapshot, ring[0]->image.now);
    ASSERT_OK(weft_snapshot_update(ring[0], world));
    ASSERT_OK(weft_snapshot_update(ring[2], world));
    const size_t by_age[] = {1, 3, 0, 2};
    for (size_t i = 0; i < LENGTH(by_age); i++) {
        ASSERT_EQ(world->oldest_snapshot, ring[by_age[i]]->image.now);
        weft_snapshot_destroy(ring[by_age[i]]);
    }
    ASSERT_EQ(world->oldest_snapshot, 0);
}
