/* Every kind of view that a frame can make has that frame's time. */
#include "tests/support/fixture.h"

#include <stdatomic.h>

static weft_query *query;
static atomic_size_t timely, untimely;

/* Counts a view by whether it has the time of the second frame. */
static void check_time(weft_view *view) {
    const bool right = view->dt == 0.25F && view->clock->frame == 1 && view->clock->elapsed == 0.75;
    atomic_fetch_add(right ? &timely : &untimely, 1);
}

static void check_both_sides(weft_view *view) {
    check_time(view);
    check_time(view->partner);
}

static void populate(void) {
    spawn_crowd(300);
    query = QUERY(WEFT_READ(Health));
}

static void assert_second_frame_is_timely(void) {
    ASSERT_OK(weft_schedule_run(schedule, 0.5F, NULL));
    timely = untimely = 0;
    ASSERT_OK(weft_schedule_run(schedule, 0.25F, NULL));
    ASSERT_EQ(untimely, 0);
    cr_assert_gt(timely, 0);
}

static void loop_within(weft_view *view) {
    weft_view_each(view, query, check_time, NULL);
    weft_query_each_pair(query, view, (weft_pairing){.self = true}, check_both_sides, NULL);
    WEFT_FOR(rows, query, .within = view) check_time(rows);
}

FRAME_TEST(view_time, is_set_for_loops_in_a_parallel_system) {
    populate();
    SYSTEM(.name = "loop", .each = loop_within, .terms = {WEFT_READ(Health)}, .queries = {query});
    assert_second_frame_is_timely();
}

FRAME_TEST(view_time, is_set_for_both_sides_of_a_pair_system) {
    populate();
    SYSTEM(.name = "pairs", .each = check_both_sides, .terms = {WEFT_WRITE(Health)},
           .pairs = {.self = true});
    assert_second_frame_is_timely();
}

FRAME_TEST(view_time, is_set_for_an_exclusive_system_and_its_loops) {
    populate();
    SYSTEM(.name = "alone", .run = check_time, .exclusive = true);
    SYSTEM(.name = "loop", .run = loop_within, .exclusive = true);
    assert_second_frame_is_timely();
}

static void loop_on_world(weft_view *view) {
    (void)view;
    weft_query_each(query, check_time, NULL);
    weft_query_each_on(query, pool, 50, check_time, NULL);
    weft_query_each_pair(query, NULL, (weft_pairing){.self = true}, check_both_sides, NULL);
    WEFT_FOR(rows, query) check_time(rows);
}

FRAME_TEST(view_time, is_set_for_loops_that_are_given_no_view) {
    populate();
    SYSTEM(.name = "loop", .run = loop_on_world, .exclusive = true);
    assert_second_frame_is_timely();
}

static void spawn_one(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Frozen));
}

FRAME_TEST(view_time, is_set_for_a_hook_at_a_sync_point) {
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "time", .on_add = check_time}));
    SYSTEM(.name = "spawn", .run = spawn_one, .defers = true);
    assert_second_frame_is_timely();
}

static void add_and_remove(weft_view *view) {
    (void)view;
    SYSTEM(.name = "guest", .run = idle, .init = check_time, .dispose = check_time);
    ASSERT_OK(weft_system_remove(schedule, "guest"));
}

FRAME_TEST(view_time, is_set_for_init_and_dispose_during_a_run) {
    SYSTEM(.name = "host", .run = add_and_remove, .exclusive = true);
    assert_second_frame_is_timely();
}
