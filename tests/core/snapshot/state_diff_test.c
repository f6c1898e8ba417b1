/* A diff covers the state that lies beside the values: groups, clocks, systems and filters. */
#include "tests/support/fixture.h"

static weft_snapshot *before;
static weft_difference found;

static void begin(void) {
    before = weft_snapshot_create(world);
}

/* Compares the world with `before`, and then goes back to that. */
static weft_difference_kind differ(void) {
    weft_snapshot *after = weft_snapshot_create(world);
    ASSERT_OK(weft_snapshot_diff(before, after, &found));
    ASSERT_OK(weft_snapshot_restore(world, before));
    ASSERT_OK(weft_snapshot_update(after, world));
    weft_difference none;
    ASSERT_OK(weft_snapshot_diff(after, before, &none));
    ASSERT_TEXT(none.message, "");
    weft_snapshot_destroy(after);
    return found.kind;
}

WORLD_TEST(state_diff, covers_groups) {
    const weft_entity first = spawn_crowd(3);
    weft_group *squad = weft_group_create(world, &(weft_group_desc){.name = "squad"});
    weft_group *nameless = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(squad, first));
    ASSERT_OK(weft_group_add(squad, first + 1));
    begin();
    ASSERT_OK(weft_group_remove(squad, first));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_EQ(found.entity, first);
    ASSERT_TEXT(found.name, "squad");
    ASSERT_TEXT(found.message, "the group \"squad\": entity 1 is a member only in the first");

    ASSERT_OK(weft_group_remove(squad, first));
    ASSERT_OK(weft_group_add(squad, first));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_MENTIONS(found.message, "member 0 is entity 1 in the first and 2 in the second");

    ASSERT_OK(weft_group_add(nameless, first + 2));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_TEXT(found.message, "a group with no name: entity 3 is a member only in the second");

    weft_group_create(world, &(weft_group_desc){.name = "new"});
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_MENTIONS(found.message, "\"new\"", "exists only in the second");
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_clocks_and_systems, .threads = 1) {
    SYSTEM(.name = "think", .run = idle);
    begin();
    ASSERT_OK(run_frame());
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CLOCK);
    ASSERT_TEXT(found.message,
                "the schedule \"update\": frame is 0 in the first and 1 in the second");

    ASSERT_OK(weft_system_enable(schedule, "think", false));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_SYSTEM);
    ASSERT_TEXT(found.name, "think");
    ASSERT_TEXT(found.field, "enabled");

    ASSERT_OK(weft_schedule_run(schedule, 1, NULL));
    ASSERT_OK(weft_snapshot_update(before, world));
    ASSERT_OK(weft_schedule_run(
        weft_schedule_create(world, &(weft_schedule_desc){.presentation = true}), 1, NULL));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_NONE);
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_the_accumulated_time_of_a_fixed_step, .threads = 1) {
    weft_schedule *fixed = weft_schedule_create(world, &(weft_schedule_desc){.step = 1});
    weft_snapshot *start = weft_snapshot_create(world);
    ASSERT_OK(weft_schedule_run(fixed, 0.25F, NULL));
    begin();
    ASSERT_OK(weft_snapshot_restore(world, start));
    ASSERT_OK(weft_schedule_run(fixed, 0.5F, NULL));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CLOCK);
    ASSERT_MENTIONS(found.message, "0.25 in the first and 0.5 in the second");
    weft_snapshot_destroy(start);
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_rows_that_a_filter_has_yet_to_see, .threads = 1) {
    const weft_entity entity = spawn_crowd(1);
    SYSTEM(.name = "bleed", .each = idle, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Position)});
    ASSERT_OK(run_frame());
    begin();
    ASSERT_OK(WEFT_SET(world, entity, Health, 0));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CHANGES);
    ASSERT_TEXT(found.name, "bleed");
    ASSERT_TEXT(found.type, "Health");
    ASSERT_EQ(found.entity, entity);
    weft_snapshot_destroy(before);
}
