#include "tests/support/run_order.h"

#define EXCLUSIVE(callback, ...) \
    SYSTEM(.name = "alone", .run = callback, .exclusive = true, __VA_ARGS__)

static void change_at_once(weft_view *view) {
    cr_assert(view->world == world && pthread_equal(pthread_self(), *(pthread_t *)view->context));
    const weft_entity entity = WEFT_SPAWN(view->world, WEFT_VALUE(Health, 1));
    ASSERT_OK(WEFT_ADD(view->world, entity, Frozen));
    ASSERT_OK(weft_despawn(view->world, 1));
    ASSERT_OK(WEFT_RESOURCE_SET(view->world, Score, (int64_t)count_with(WEFT_TYPE(Frozen))));
    ASSERT_OK(weft_world_validate(view->world));
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points += 10;
}

FRAME_TEST(exclusive, changes_the_world_at_once_on_the_caller) {
    spawn_crowd(1);
    pthread_t caller = pthread_self();
    EXCLUSIVE(change_at_once, .context = &caller);
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 1);
    ASSERT_EQ(health_of(2), 11);
}

static void flush_and_trim(weft_view *view) {
    ASSERT_OK(weft_defer_despawn(view->commands, 1));
    ASSERT_OK(weft_flush(view->world));
    cr_assert_not(weft_alive(view->world, 1));
    ASSERT_OK(weft_world_trim(view->world));
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
}

FRAME_TEST(exclusive, may_flush_and_trim) {
    spawn_crowd(1);
    SYSTEM(.name = "before", .each = heal, .terms = {WEFT_WRITE(Health)}, .defers = true);
    EXCLUSIVE(flush_and_trim, .defers = true);
    SYSTEM(.name = "after", .each = heal, .terms = {WEFT_WRITE(Health)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(2), 11);
}

static void run_any_query(weft_view *view) {
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_OK(weft_view_each(view, query, heal, NULL));
    ASSERT_OK(each_once(query, heal, NULL));
}

FRAME_TEST(exclusive, runs_queries_that_it_does_not_list) {
    spawn_health(1);
    EXCLUSIVE(run_any_query, .order = 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(1), 21);
}

static void despawn_at_once(weft_view *view) {
    ASSERT_EQ(weft_despawn(world, view->entities[0]), WEFT_ERR_BUSY);
}

static void despawn_in_loop(weft_view *view) {
    weft_view_each(view, view->context, despawn_at_once, NULL);
}

FRAME_TEST(exclusive, may_not_move_rows_inside_its_own_loop) {
    spawn_health(1);
    EXCLUSIVE(despawn_in_loop, .context = QUERY(WEFT_READ(Health)));
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_despawn");
    cr_assert(weft_alive(world, 1));
}

static void set_on_dead(weft_view *view) {
    for (int i = 0; i < 3; i++)
        ASSERT_EQ(WEFT_SET(view->world, 4321, Health, 1), WEFT_ERR_DEAD_ENTITY);
}

FRAME_TEST(exclusive, its_error_names_it_once_and_fails_the_run) {
    EXCLUSIVE(set_on_dead, .order = 0);
    RECORDED(.name = "next");
    ASSERT_FAILS(run_frame(), WEFT_ERR_DEAD_ENTITY, "alone", "dead");
    ASSERT_TEXT(take_run_order(), "next");
}

static void add_late_system(weft_view *view) {
    (void)view;
    if (!weft_system_find(schedule, "late")) RECORDED(.name = "late", .layer = "end");
}

FRAME_TEST(exclusive, a_system_that_it_adds_takes_part_from_the_next_run) {
    EXCLUSIVE(add_late_system, .order = 0);
    RECORDED(.name = "old");
    ASSERT_FRAME("old");
    ASSERT_FRAME("old late");
}

static void remove_named(weft_view *view) {
    if (!weft_system_find(schedule, view->context)) return;
    ASSERT_OK(weft_system_remove(schedule, view->context));
    cr_assert_null(weft_system_find(schedule, view->context));
}

FRAME_TEST(exclusive, a_system_that_it_removes_does_not_run) {
    EXCLUSIVE(remove_named, .context = "b");
    RECORDED(.name = "a");
    RECORDED(.name = "b", .defers = true);
    RECORDED(.name = "c");
    ASSERT_FRAME("a c");
    ASSERT_FRAME("a c");
}

FRAME_TEST(exclusive, may_remove_itself) {
    EXCLUSIVE(remove_named, .context = "alone", .defers = true);
    RECORDED(.name = "a");
    ASSERT_FRAME("a");
    cr_assert_null(weft_system_find(schedule, "alone"));
    ASSERT_FRAME("a");
}

static void replace_system(weft_view *view) {
    remove_named(view);
    RECORDED(.name = view->context);
    ASSERT_OK(weft_system_enable(schedule, "alone", false));
}

FRAME_TEST(exclusive, may_add_a_system_under_the_name_of_one_that_it_removed) {
    EXCLUSIVE(replace_system, .context = "a");
    RECORDED(.name = "a");
    RECORDED(.name = "b");
    ASSERT_FRAME("b");
    ASSERT_FRAME("b a");
}

static void toggle(weft_view *view) {
    const bool enabled = weft_system_find(schedule, view->context)->enabled;
    ASSERT_OK(weft_system_enable(schedule, view->context, !enabled));
}

FRAME_TEST(exclusive, enabling_and_disabling_take_effect_at_once) {
    EXCLUSIVE(toggle, .context = "a");
    RECORDED(.name = "a");
    ASSERT_FRAME("");
    ASSERT_FRAME("a");
}

static void run_schedule(weft_view *view) {
    ASSERT_EQ(weft_schedule_run(view->context, 1, NULL), WEFT_ERR_BUSY);
}

FRAME_TEST(exclusive, may_not_start_a_second_run) {
    EXCLUSIVE(run_schedule, .context = weft_schedule_create(world, NULL));
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_schedule_run");
}

static void destroy_schedule(weft_view *view) {
    weft_schedule_destroy(view->context);
}

FRAME_TEST(exclusive, may_not_destroy_its_schedule) {
    EXCLUSIVE(destroy_schedule, .context = schedule);
    RECORDED(.name = "next");
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_schedule_destroy");
    ASSERT_TEXT(take_run_order(), "next");
}

FRAME_TEST(exclusive, may_destroy_another_schedule) {
    const size_t before = heap.bytes;
    weft_schedule *other = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    cr_assert_gt(heap.bytes, before);
    EXCLUSIVE(destroy_schedule, .context = other);
    ASSERT_OK(run_frame());
}

static void destroy_own_world(weft_view *view) {
    weft_world_destroy(view->world);
}

FRAME_TEST(exclusive, may_not_destroy_its_world) {
    EXCLUSIVE(destroy_own_world, .order = 0);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_world_destroy");
}

static void copy_health_to_score(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total = ++WEFT_LOOKUP_MUT(view, 1, Health)->points;
}

FRAME_TEST(exclusive, needs_no_terms_for_lookups_and_resources) {
    spawn_health(5);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    EXCLUSIVE(copy_health_to_score, .order = 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 6);
}

static void fail_then_flush_a_cycle(weft_view *view) {
    WEFT_ADD(view->world, 99, Frozen);
    weft_commands *buffer = weft_commands_create(view->world);
    weft_defer_set_parent(buffer, 1, 2);
    weft_commands_flush(buffer);
}

FRAME_TEST(exclusive, the_errors_of_its_flush_follow_its_earlier_errors) {
    spawn_crowd(2);
    ASSERT_OK(weft_set_parent(world, 2, 1));
    SYSTEM(.name = "rash", .run = fail_then_flush_a_cycle, .exclusive = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_DEAD_ENTITY, "weft_add");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "\"rash\"", "flush");
}
