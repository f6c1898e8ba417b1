/* Groups, queries and schedules have no names, or share one. Each must still get its own state. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

static weft_group *group_under(const weft_type *guard) {
    return weft_group_create(world, &(weft_group_desc){.guard = guard});
}

static size_t changed_rows_for(weft_query *query) {
    weft_entity entities[4];
    return weft_query_entities(query, NULL, entities, 4);
}

static memory_stream save_and_reopen(void) {
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Position)));
    return file;
}

WORLD_TEST(matching, a_group_with_another_guard_does_not_take_anothers_state) {
    weft_group *ended = group_under(WEFT_TYPE(Burning));
    const weft_entity first = spawn_health(1);
    const weft_entity second = spawn_health(2);
    ASSERT_OK(weft_group_add(group_under(WEFT_TYPE(Frozen)), first));
    ASSERT_OK(weft_group_add(group_under(WEFT_TYPE(Frozen)), second));
    weft_group_destroy(ended);
    memory_stream file = save_and_reopen();

    const weft_group *selection = group_under(NULL);
    const weft_group *older = group_under(WEFT_TYPE(Frozen));
    const weft_group *ablaze = group_under(WEFT_TYPE(Burning));
    const weft_group *younger = group_under(WEFT_TYPE(Frozen));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_group_count(selection) + weft_group_count(ablaze), 0);
    cr_assert(weft_group_has(older, first) && weft_group_has(younger, second));
    stream_free(&file);
}

WORLD_TEST(matching, a_query_of_other_types_does_not_take_anothers_state) {
    weft_query *ended = QUERY(WEFT_CHANGED(Health));
    weft_query *older = QUERY(WEFT_CHANGED(Health));
    QUERY(WEFT_CHANGED(Health));
    weft_query_destroy(ended);
    spawn_crowd(3);
    ASSERT_EQ(changed_rows_for(older), 3);
    memory_stream file = save_and_reopen();

    weft_query *sprites = QUERY(WEFT_CHANGED(Position));
    older = QUERY(WEFT_CHANGED(Health));
    weft_query *bars = QUERY(WEFT_CHANGED(Health), WEFT_READ(Position));
    weft_query *younger = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(changed_rows_for(sprites), 3);
    ASSERT_EQ(changed_rows_for(older), 0);
    ASSERT_EQ(changed_rows_for(bars), 3);
    ASSERT_EQ(changed_rows_for(younger), 3);
    stream_free(&file);
}

static weft_schedule *schedule_after(unsigned frames) {
    weft_schedule *made = weft_schedule_create(world, NULL);
    while (frames--)
        ASSERT_OK(weft_schedule_run(made, 1, NULL));
    return made;
}

WORLD_TEST(matching, a_schedule_that_is_destroyed_shifts_no_others_clock) {
    weft_schedule *menu = schedule_after(2);
    weft_schedule *game = schedule_after(5);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    weft_schedule_destroy(menu);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);

    menu = schedule_after(0);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);
    ASSERT_EQ(weft_schedule_clock(menu)->frame, 2);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(matching, a_file_counts_only_the_schedules_that_are_left) {
    weft_schedule *menu = schedule_after(2);
    schedule_after(5);
    weft_schedule_destroy(menu);
    memory_stream file = save_and_reopen();
    const weft_schedule *game = schedule_after(0);
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);
    stream_free(&file);
}
