/*
 * Change filters across restores and loads, which restore game state but not the transient values
 * derived from it.
 */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

typedef int32_t Bar;
WEFT_COMPONENT(Bar, .transient = true);

static _Atomic size_t rows_seen;

static void derive(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Bar *bar = WEFT_COLUMN_MUT(view, Bar);
    for (size_t row = 0; row < view->count; row++)
        bar[row] = 2 * health[row].points;
    rows_seen += view->count;
}

static weft_query *deriving;

static void derive_in_a_loop(weft_view *view) {
    weft_view_each(view, deriving, derive, NULL);
}

static void go_back_and_derive(void) {
    const weft_entity hero = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_VALUE(Bar, 0));
    ASSERT_OK(run_frame());
    weft_snapshot *snapshot = weft_snapshot_create(world);
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    for (int way = 0; way < 2; way++) {
        ASSERT_OK(WEFT_SET(world, hero, Health, 1));
        ASSERT_OK(run_frame());
        ASSERT_EQ(*WEFT_GET(world, hero, Bar), 2);
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_OK(run_frame());
        ASSERT_EQ(*WEFT_GET(world, hero, Bar), 10);
        rows_seen = 0;
        ASSERT_OK(run_frame());
        ASSERT_EQ(rows_seen, 0);
    }
    stream_free(&file);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(derived, a_system_sees_what_was_restored_or_loaded) {
    SYSTEM(.name = "bar", .each = derive, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Bar)});
    go_back_and_derive();
}

FRAME_TEST(derived, a_listed_query_sees_what_was_restored) {
    deriving = QUERY(WEFT_CHANGED(Health), WEFT_WRITE(Bar));
    SYSTEM(.name = "bar", .run = derive_in_a_loop, .queries = {deriving});
    go_back_and_derive();
}

FRAME_TEST(derived, a_loop_of_an_exclusive_system_sees_what_was_restored) {
    deriving = QUERY(WEFT_CHANGED(Health), WEFT_WRITE(Bar));
    SYSTEM(.name = "bar", .run = derive_in_a_loop, .exclusive = true);
    go_back_and_derive();
}

static void copy_to_score(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total = WEFT_COLUMN(view, Health)[0].points;
}

WORLD_TEST(derived, a_loop_that_writes_a_provided_object_sees_what_was_restored) {
    static Score shown;
    ASSERT_OK(weft_resource_provide(world, WEFT_TYPE(Score), &shown));
    weft_query *query = QUERY(WEFT_CHANGED(Health), WEFT_WRITE_RESOURCE(Score));
    const weft_entity hero = spawn_health(5);
    ASSERT_OK(weft_query_each(query, copy_to_score, NULL));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    for (int way = 0; way < 2; way++) {
        ASSERT_OK(WEFT_SET(world, hero, Health, 1));
        ASSERT_OK(weft_query_each(query, copy_to_score, NULL));
        ASSERT_EQ(shown.total, 1);
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_OK(weft_query_each(query, copy_to_score, NULL));
        ASSERT_EQ(shown.total, 5);
    }
    stream_free(&file);
    weft_snapshot_destroy(snapshot);
}

static void assert_refused(const char *culprit) {
    memory_stream file = {0};
    ASSERT_REFUSED(weft_snapshot_create(world), WEFT_ERR_INVALID, culprit, "\"Bar\"");
    ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_INVALID, culprit, "\"Bar\"");
    stream_free(&file);
}

FIXTURE_TEST(derived, a_system_that_also_changes_the_game_is_refused, .threads = 1) {
    const weft_term effects[] = {WEFT_WRITE(Position), WEFT_WRITE_RESOURCE(Score),
                                 WEFT_SEND_EVENTS(Target), WEFT_READ(Position)};
    for (size_t i = 0; i < LENGTH(effects); i++) {
        SYSTEM(.name = "mixed", .each = idle, .defers = i + 1 == LENGTH(effects),
               .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Bar), effects[i]});
        assert_refused("\"mixed\"");
        ASSERT_OK(weft_system_remove(schedule, "mixed"));
    }
    weft_query *query = QUERY(WEFT_CHANGED(Health), WEFT_WRITE(Bar), WEFT_WRITE(Position));
    assert_refused("a query");
    weft_query_destroy(query);
    SYSTEM(.name = "follows", .each = idle, .terms = {WEFT_CHANGED(Bar), WEFT_WRITE(Position)});
    assert_refused("\"follows\"");
    ASSERT_OK(weft_system_remove(schedule, "follows"));
    SYSTEM(.name = "inherits", .each = idle,
           .terms = {WEFT_CHANGED(Health), WEFT_READ_PARENT(Bar), WEFT_WRITE(Position)});
    assert_refused("\"inherits\"");
}

static weft_schedule *set_up_trial(weft_world *trial, weft_pool *threads, void *context) {
    (void)context;
    weft_schedule *made = weft_schedule_create(trial, &(weft_schedule_desc){.pool = threads});
    WEFT_SPAWN(trial, WEFT_VALUE(Health, 5), WEFT_VALUE(Bar, 0));
    weft_system_add(made, &(weft_system_desc){.name = "bar",
                                              .each = derive,
                                              .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Bar)}});
    return made;
}

Test(derived, deriving_a_transient_value_is_no_divergence) {
    const weft_verify_desc desc = {
        .setup = set_up_trial, .frames = 8, .threads = 1, .rollback_depth = 2, .reload_period = 3};
    ASSERT_EQ(weft_verify(&desc, NULL), WEFT_OK);
}
