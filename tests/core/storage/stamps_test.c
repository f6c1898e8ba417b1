/* The stamps of regions, by which a search for changes skips most granules. */
#include "core/features/trackers/departures.h"
#include "core/storage/rows.h"
#include "core/storage/stamps.h"
#include "tests/support/fixture.h"

enum { GRANULE = 128, REGION = 64 * GRANULE, CROWD = 3 * REGION + 300 };

static const wf_archetype *archetype;
static weft_tracker *tracker;
static const weft_change *changes;

static size_t poll(void) {
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    return count;
}

static void track_a_crowd(void) {
    spawn_crowd(CROWD);
    archetype = wf_archetype_of(world, wf_entity_find(&world->entities, 1));
    ASSERT_EQ(wf_region_rows(archetype), REGION);
    tracker = weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ASSERT_EQ(poll(), CROWD);
}

/* The searches must agree with a look at every granule. */
static void check_searches(wf_stamp since) {
    for (size_t i = 0; i <= archetype->column_count; i++) {
        const wf_column *column = i < archetype->column_count ? &archetype->columns[i] : NULL;
        size_t next = wf_next_changed(archetype, column, 0, since);
        for (size_t row = 0; row < archetype->count; row += GRANULE) {
            const bool changed = wf_changed_since(archetype, column, row, 1, since);
            ASSERT_EQ(next == row, changed);
            if (changed) next = wf_next_changed(archetype, column, row + GRANULE, since);
        }
    }
}

WORLD_TEST(stamps, polls_and_restores_do_not_read_the_granules_of_an_unchanged_region) {
    track_a_crowd();
    weft_snapshot *snapshot = weft_snapshot_create(world);
    /* Only a search that reads this granule's stamps finds the write. */
    const weft_entity unseen = REGION + 5 * GRANULE;
    ((Health *)WEFT_GET(world, unseen, Health))->points = -1;
    _Atomic wf_stamp *stamps = wf_granule_stamps(archetype, unseen - 1);
    for (size_t i = 0; i < wf_stamp_count(archetype); i++)
        stamps[i] = world->catalog.stamps.now;
    ASSERT_OK(WEFT_SET(world, 2 * REGION + 1, Health, -2));
    ASSERT_EQ(poll(), 1);
    ASSERT_EQ(changes[0].entity, 2 * REGION + 1);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(health_of(2 * REGION + 1), 2 * REGION);
    ASSERT_EQ(health_of(unseen), -1);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(stamps, regions_follow_writes_moves_restores_and_resizing) {
    track_a_crowd();
    const wf_stamp start = wf_stamps_mark(&world->catalog.stamps);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, CROWD, Health, -1));
    ASSERT_OK(weft_despawn(world, REGION + 1)); /* The changed row fills its hole. */
    check_searches(start);
    ASSERT_EQ(poll(), 2);

    const wf_stamp polled = wf_stamps_mark(&world->catalog.stamps);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    check_searches(polled);
    ASSERT_EQ(poll(), 2);

    ASSERT_OK(WEFT_SET(world, 2 * REGION + 1, Health, -1));
    const size_t capacity = archetype->capacity;
    spawn_crowd(capacity);
    ASSERT_OK(weft_world_trim(world));
    check_searches(start);
    ASSERT_EQ(poll(), capacity + 1);
    weft_snapshot_destroy(snapshot);
}

static void hurt_some(weft_view *view) {
    const int32_t offset = *(const int32_t *)view->context;
    const Position *positions = WEFT_COLUMN(view, Position);
    bool wrote = false;
    for (size_t i = 0; i < view->count; i++) {
        if (positions[i].x % 3000 == offset + 1)
            weft_defer_despawn(view->commands, view->entities[i]);
        if (positions[i].x % 3000 != offset) continue;
        WEFT_COLUMN_MUT(view, Health)[i].points--;
        wrote = true;
    }
    if (!wrote) WEFT_UNCHANGED(view, Health);
}

FRAME_TEST(stamps, regions_follow_systems_that_write_them_at_once) {
    static int32_t offsets[2] = {10, 1500};
    track_a_crowd();
    for (size_t i = 0; i < 2; i++)
        SYSTEM(.name = i ? "second" : "first", .each = hurt_some, .context = &offsets[i],
               .require_parallel = true, .defers = true,
               .terms = {WEFT_WRITE(Health), WEFT_READ(Position)});
    const wf_stamp start = wf_stamps_mark(&world->catalog.stamps);
    ASSERT_OK(run_frame());
    for (wf_stamp since = start; since < start + 4; since++)
        check_searches(since);
    ASSERT_EQ(poll(), 2 * (9 + 8));
}
