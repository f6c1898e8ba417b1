/* What a frame prefetches depends on the machine's cache, and changes no result. */
#include "scheduler/run/schedule.h"
#include "tests/support/storage.h"

#include <stdlib.h>

static void heal_carriers(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void assert_prefetching(const char *machine, uint32_t archetypes,
                               wf_prefetch_mode expected) {
    ASSERT_EQ(setenv("HWLOC_SYNTHETIC", machine, 1), 0);
    fixture_reopen((fixture_desc){.threads = 3});
    spawn_archetypes(archetypes, WEFT_TYPE(Cargo));
    /* Two, since one alone uses a little less than a whole segment. */
    const char *const names[] = {"a", "b"};
    for (size_t i = 0; i < 2; i++)
        SYSTEM(.name = names[i], .each = heal_carriers,
               .terms = {WEFT_WRITE(Health), WEFT_READ(Cargo), WEFT_READ_OPTIONAL(Position)});
    SYSTEM(.name = "rowless", .run = idle);
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(schedule->stages.items[0].plan.prefetch, expected);
    for (weft_entity entity = 1; entity <= archetypes * SMALL_ARCHETYPE_ROWS; entity++)
        ASSERT_EQ(health_of(entity), 8);
}

WORLD_TEST(prefetch, skips_a_small_world) {
    assert_prefetching("l3:1(size=65536) core:3 pu:1", SMALL_ARCHETYPES / 4, WF_PREFETCH_NONE);
}

WORLD_TEST(prefetch, covers_small_archetypes_whole_if_they_fit_the_shared_cache) {
    assert_prefetching("l3:1(size=8388608) core:3 pu:1", SMALL_ARCHETYPES, WF_PREFETCH_EXTENTS);
}

WORLD_TEST(prefetch, covers_the_first_rows_of_archetypes_that_exceed_the_cache) {
    assert_prefetching("l3:1(size=1048576) core:3 pu:1", SMALL_ARCHETYPES, WF_PREFETCH_HEADS);
}
