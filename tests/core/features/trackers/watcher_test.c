/* Trackers that the world polls itself, at each sync point. */
#include "tests/core/features/trackers/change_text.h"

static const char *flushed(void) {
    change_text[0] = '\0';
    ASSERT_OK(weft_flush(world));
    return change_text;
}

WORLD_TEST(watcher, watchers_run_at_a_flush_in_creation_order) {
    TRACKER(.type = WEFT_TYPE(Ship), .on_change = record, .context = "a");
    weft_tracker *second =
        TRACKER(.type = WEFT_TYPE(Ship), .fields = {"name"}, .on_change = record, .context = "b");
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Ship, .fuel = 1));
    ASSERT_TEXT(change_text, "");
    ASSERT_TEXT(flushed(), "a1:>1 b1:>1 ");
    WEFT_GET_MUT(world, entity, Ship)->fuel = 2;
    ASSERT_TEXT(flushed(), "a1:1>2 ");
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Ship, .fuel = 3, .name = "x"));
    ASSERT_TEXT(flushed(), "a1:2>3 b1:2>3 ");
    ASSERT_TEXT(flushed(), "");
    weft_tracker_destroy(second);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_TEXT(flushed(), "a1:3> ");
}

static void append_marker(weft_view *view) {
    strncat(change_text, view->context, 2);
}

FRAME_TEST(watcher, it_runs_at_each_sync_point_on_what_parallel_systems_wrote) {
    spawn_crowd(1000);
    weft_entity targets[] = {900, 10};
    weft_tracker *watcher = TRACKER(.type = WEFT_TYPE(Health), .on_change = record);
    cr_assert(watcher && flushed()[0]);
    SYSTEM(.name = "a", .each = heal_one, .context = &targets[0], .grain = 16,
           .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "b", .each = heal_one, .context = &targets[1], .grain = 16,
           .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "mark", .run = append_marker, .context = "| ", .layer = "end",
           .main_thread = true);
    SYSTEM(.name = "c", .each = heal_one, .context = &targets[1], .layer = "end",
           .terms = {WEFT_WRITE(Health)});
    change_text[0] = '\0';
    ASSERT_OK(run_frame());
    ASSERT_TEXT(change_text, "10:9>10 900:899>900 | 10:10>11 ");
}

static void count_down(weft_world *watched, const weft_change *change, void *context) {
    (void)context;
    const Health *health = change->after;
    if (!health) return;
    ASSERT_EQ(health_of(change->entity), health->points);
    weft_commands *queue = weft_world_commands(watched);
    ASSERT_OK(health->points ? WEFT_DEFER_SET(queue, change->entity, Health, health->points - 1)
                             : weft_defer_despawn(queue, change->entity));
}

WORLD_TEST(watcher, what_it_queues_is_applied_and_watched_in_the_same_sync_point) {
    TRACKER(.type = WEFT_TYPE(Health), .on_change = count_down);
    TRACKER(.type = WEFT_TYPE(Health), .on_change = record);
    spawn_health(2);
    ASSERT_TEXT(flushed(), "1:>2 1:2>1 1:1>0 1:0> ");
}

WORLD_TEST(watcher, one_that_triggers_itself_for_ever_is_named) {
    TRACKER(.name = "countdown", .type = WEFT_TYPE(Health), .on_change = count_down);
    spawn_health(1000);
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, "\"countdown\"");
}

static void try_instant_changes(weft_world *watched, const weft_change *change, void *context) {
    weft_despawn(watched, change->entity);
    weft_tracker_destroy(*(weft_tracker **)context);
    weft_tracker_create(watched, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    weft_flush(watched);
}

WORLD_TEST(watcher, it_may_not_change_the_world_at_once) {
    static weft_tracker *watcher;
    watcher =
        TRACKER(.type = WEFT_TYPE(Health), .on_change = try_instant_changes, .context = &watcher);
    spawn_health(1);
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_BUSY, "weft_despawn");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_tracker_destroy");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_tracker_create");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_flush");
    cr_assert(weft_alive(world, 1));
}

static void gather_wounded(weft_world *watched, const weft_change *change, void *context) {
    weft_group **wounded = context;
    if (!*wounded) *wounded = weft_group_create(watched, NULL);
    weft_group_destroy(weft_group_create(watched, NULL));
    if (change->kind == WEFT_CHANGE_CHANGED) ASSERT_OK(weft_group_add(*wounded, change->entity));
}

WORLD_TEST(watcher, it_may_make_and_change_groups) {
    static weft_group *wounded;
    spawn_crowd(3);
    TRACKER(.type = WEFT_TYPE(Health), .on_change = gather_wounded, .context = &wounded);
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(WEFT_SET(world, 2, Health, -1));
    ASSERT_OK(weft_flush(world));
    cr_assert(weft_group_count(wounded) == 1 && weft_group_has(wounded, 2));
    ASSERT_OK(weft_despawn(world, 2));
    ASSERT_EQ(weft_group_count(wounded), 0);
}

static void renew_first_row(weft_view *view) {
    weft_defer_despawn(view->commands, view->entities[0]);
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Position, 0, 0), WEFT_VALUE(Health, 0));
    WEFT_COLUMN_MUT(view, Health)[1].points++;
}

static void tally(weft_world *watched, const weft_change *change, void *context) {
    (void)watched;
    ((size_t *)context)[change->kind]++;
}

FIXTURE_TEST(watcher, a_steady_frame_allocates_nothing, .threads = 1) {
    spawn_crowd(512);
    static size_t kinds[WEFT_CHANGE_REMOVED + 1];
    TRACKER(.type = WEFT_TYPE(Health), .on_change = tally, .context = kinds);
    SYSTEM(.name = "renew", .each = renew_first_row, .defers = true, .terms = {WEFT_WRITE(Health)});
    size_t calls = 0;
    for (int frame = 0; frame < 20; frame++) {
        if (frame == 10) calls = heap.calls;
        ASSERT_OK(run_frame());
    }
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(kinds[WEFT_CHANGE_ADDED], 512 + 4 * 20);
    ASSERT_EQ(kinds[WEFT_CHANGE_CHANGED], 4 * 20);
    ASSERT_EQ(kinds[WEFT_CHANGE_REMOVED], 4 * 20);
}
