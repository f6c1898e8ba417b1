/* Mistakes in the callbacks of systems. Every test holds on one thread as on many. */
#include "tests/support/run_order.h"

static _Atomic size_t rows_visited;

static void write_health(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
    rows_visited += view->count;
}

static void read_score(weft_view *view) {
    rows_visited += (size_t)WEFT_RESOURCE(view, Score)->total;
}

FRAME_TEST(error, an_undeclared_write_names_system_type_and_fix_once_a_run) {
    spawn_crowd(2000);
    SYSTEM(.name = "heal", .each = write_health, .terms = {WEFT_READ(Health)}, .grain = 10);
    const uint64_t before = weft_world_hash(world);
    for (int frame = 0; frame < 3; frame++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "heal", "Health", "WEFT_WRITE");
        ASSERT_EQ(errors_unread(&errors), 0);
    }
    ASSERT_EQ(weft_world_hash(world), before);
}

FRAME_TEST(error, never_shortens_the_run) {
    spawn_crowd(2000);
    SYSTEM(.name = "heal", .each = write_health);
    RECORDED(.name = "draw", .layer = "end");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "heal");
    ASSERT_EQ(rows_visited, 2000);
    ASSERT_TEXT(take_run_order(), "draw");
}

FRAME_TEST(error, does_not_outlast_its_run) {
    SYSTEM(.name = "tally", .run = read_score, .terms = {WEFT_READ_RESOURCE(Score)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ABSENT, "tally", "Score");
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    ASSERT_OK(run_frame());
}

static void note_reports(weft_view *view) {
    *(size_t *)view->context = errors_unread(&errors);
}

FRAME_TEST(error, is_reported_by_the_caller_at_the_next_sync_point) {
    spawn_crowd(2000);
    size_t before_sync = SIZE_MAX;
    size_t after_sync = 0;
    SYSTEM(.name = "heal", .each = write_health, .grain = 10);
    SYSTEM(.name = "same", .run = note_reports, .context = &before_sync, .after = {"heal"});
    SYSTEM(.name = "next", .run = note_reports, .context = &after_sync, .layer = "end");
    ASSERT_EQ(run_frame(), WEFT_ERR_ACCESS);
    cr_assert(before_sync == 0 && after_sync == 1);
    cr_assert(pthread_equal(errors_take(&errors)->thread, pthread_self()));
}

/* The causes first occur in the order Score, Health, Target. */
static void fail_by_row(weft_view *view) {
    const weft_entity first = view->entities[0];
    if (first > 500) WEFT_COLUMN(view, Target);
    if (first > 200) WEFT_COLUMN(view, Health);
    if (first == 101 || first > 900) WEFT_COLUMN(view, Score);
}

FRAME_TEST(error, causes_are_reported_in_serial_order) {
    spawn_crowd(1000);
    SYSTEM(.name = "second", .each = write_health, .order = 1);
    SYSTEM(.name = "first", .each = fail_by_row, .grain = 4);
    for (int frame = 0; frame < 10; frame++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "first", "Score");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "first", "Health");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "first", "Target");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "second", "Health");
    }
}

FRAME_TEST(error, the_run_returns_the_first_error_and_keeps_its_message) {
    spawn_crowd(10);
    SYSTEM(.name = "tally", .run = read_score, .terms = {WEFT_READ_RESOURCE(Score)});
    SYSTEM(.name = "heal", .each = write_health, .layer = "end");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ABSENT, "tally");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "heal");
    ASSERT_MENTIONS(weft_last_error(world), "tally", "Score");
}

static _Atomic int accepted;

static void queue_everything(weft_view *view) {
    const weft_entity entity = view->entities[0];
    accepted += WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(0)) != WEFT_NO_ENTITY;
    accepted += WEFT_DEFER_SET_FROM(view->commands, entity, Owned, (Owned[]){owned_new(0)}) !=
                WEFT_ERR_ACCESS;
    accepted += WEFT_DEFER_ADD(view->commands, entity, Frozen) != WEFT_ERR_ACCESS;
    accepted += WEFT_DEFER_REMOVE(view->commands, entity, Health) != WEFT_ERR_ACCESS;
    accepted += weft_defer_despawn(view->commands, entity) != WEFT_ERR_ACCESS;
}

/* The run fails, changes nothing and leaks nothing, and each of its reports has these words. */
static void assert_all_refused(weft_status status, const char *const *words) {
    const uint64_t before = weft_world_hash(world);
    ASSERT_EQ(run_frame(), status);
    do
        check_reported(CHECK_SITE("a report"), &errors, status, words);
    while (errors_unread(&errors));
    ASSERT_EQ(accepted, 0);
    ASSERT_EQ(owned_check_and_reset(), 0);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_world_hash(world), before);
}

FRAME_TEST(error, a_command_without_defers_is_refused_and_its_values_destroyed) {
    spawn_crowd(1000);
    SYSTEM(.name = "sneak", .each = queue_everything);
    assert_all_refused(WEFT_ERR_ACCESS, WORDS("sneak", ".defers"));
}

static void run_inner(weft_view *view) {
    accepted += weft_view_each(view, view->context, write_health, NULL) != WEFT_ERR_ACCESS;
}

FRAME_TEST(error, a_query_that_is_not_listed_is_refused) {
    spawn_crowd(1000);
    SYSTEM(.name = "sneak", .each = run_inner, .context = QUERY(WEFT_WRITE(Health)));
    assert_all_refused(WEFT_ERR_ACCESS, WORDS("sneak", ".queries"));
    ASSERT_EQ(rows_visited, 0);
}

FRAME_TEST(error, an_error_in_an_inner_query_counts_against_the_system) {
    spawn_crowd(300);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "outer", .each = run_inner, .context = query, .queries = {query});
    assert_all_refused(WEFT_ERR_ACCESS, WORDS("outer", "Health"));
}

static void change_world(weft_view *view) {
    const weft_entity entity = view->entities[0];
    accepted += WEFT_SPAWN(world, NEW_OWNED(0)) != WEFT_NO_ENTITY;
    accepted += weft_clone(world, entity) != WEFT_NO_ENTITY;
    accepted += WEFT_SET_FROM(world, entity, Owned, (Owned[]){owned_new(0)}) != WEFT_ERR_BUSY;
    accepted += WEFT_SET(world, entity, Health, -1) != WEFT_ERR_BUSY;
    accepted += WEFT_ADD(world, entity, Frozen) != WEFT_ERR_BUSY;
    accepted += WEFT_REMOVE(world, entity, Health) != WEFT_ERR_BUSY;
    accepted += weft_despawn(world, entity) != WEFT_ERR_BUSY;
    accepted += WEFT_RESOURCE_SET_FROM(world, Owned, (Owned[]){owned_new(0)}) != WEFT_ERR_BUSY;
    accepted += weft_type_register(world, WEFT_TYPE(Target)) != WEFT_ERR_BUSY;
    accepted += weft_flush(world) != WEFT_ERR_BUSY;
    accepted += weft_world_trim(world) != WEFT_ERR_BUSY;
    weft_world_destroy(world);
}

static void read_world(weft_view *view) {
    const weft_entity entity = view->entities[0];
    accepted += WEFT_GET(world, entity, Health) || WEFT_GET_MUT(world, entity, Health);
    accepted += WEFT_HAS(world, entity, Health) || weft_alive(world, entity);
    accepted += weft_entity_count(world) || weft_world_hash(world);
    accepted += WEFT_RESOURCE_GET(world, Score) || weft_type_find(world, "Health");
    accepted += weft_world_validate(world) != WEFT_ERR_BUSY;
}

static void use_queries(weft_view *view) {
    accepted += weft_query_create(world, NULL) || weft_query_count(view->context);
    accepted += weft_query_each(view->context, idle, NULL) != WEFT_ERR_BUSY;
    weft_query_destroy(view->context);
}

static void use_schedules(weft_view *view) {
    (void)view;
    accepted += weft_schedule_create(world, NULL) || weft_system_find(schedule, "sneak");
    accepted += run_frame() != WEFT_ERR_BUSY;
    accepted += TRY_SYSTEM(.name = "new", .run = idle) != WEFT_ERR_BUSY;
    accepted += weft_system_remove(schedule, "sneak") != WEFT_ERR_BUSY;
    accepted += weft_system_enable(schedule, "sneak", false) != WEFT_ERR_BUSY;
    weft_schedule_destroy(schedule);
}

static void use_own_buffer(weft_view *view) {
    accepted += WEFT_DEFER_SPAWN(commands, NEW_OWNED(0)) != WEFT_NO_ENTITY;
    accepted += weft_defer_despawn(commands, view->entities[0]) != WEFT_ERR_BUSY;
}

static void assert_direct_access_refused(weft_view_fn *each) {
    spawn_crowd(1000);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    SYSTEM(.name = "sneak", .each = each, .defers = true, .context = QUERY(WEFT_READ(Health)));
    assert_all_refused(WEFT_ERR_BUSY, WORDS("sneak"));
}

FRAME_TEST(error, a_direct_change_is_refused) {
    assert_direct_access_refused(change_world);
}

FRAME_TEST(error, a_direct_read_is_refused) {
    assert_direct_access_refused(read_world);
}

FRAME_TEST(error, direct_use_of_a_query_is_refused) {
    assert_direct_access_refused(use_queries);
}

FRAME_TEST(error, use_of_a_schedule_is_refused) {
    assert_direct_access_refused(use_schedules);
}

FRAME_TEST(error, use_of_the_worlds_own_buffer_is_refused) {
    assert_direct_access_refused(use_own_buffer);
}

static void queue_clash(weft_view *view) {
    accepted += weft_defer_add(view->commands, 1, CLASHING_POSITION) != WEFT_ERR_INVALID;
}

FRAME_TEST(error, a_command_with_a_clashing_type_is_refused) {
    spawn_crowd(1000);
    SYSTEM(.name = "stale", .each = queue_clash, .defers = true);
    assert_all_refused(WEFT_ERR_INVALID, WORDS("stale", "Position"));
}

static void ask_for_many_types(weft_view *view) {
    for (size_t i = 0; i < 100; i++)
        weft_column(view, numbered_type((view->entities[0] + i) % 200, 4));
}

FRAME_TEST(error, the_first_of_many_causes_is_the_first_in_serial_order) {
    spawn_crowd(1000);
    SYSTEM(.name = "lost", .each = ask_for_many_types, .grain = 16);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "lost", "Type00001");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "lost", "Type00002");
    errors_clear(&errors);
}

FRAME_TEST(error, a_run_system_has_no_column) {
    SYSTEM(.name = "once", .run = write_health, .terms = {WEFT_WRITE(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "once", "Health", ".each");
}
