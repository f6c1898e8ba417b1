/* Where sync points fall, and in which order they apply the commands of systems. */
#include "tests/support/fixture.h"

static size_t rows_seen;

static void spawn_one(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Frozen));
}

static void count_rows(weft_view *view) {
    rows_seen += view->count;
}

#define SPAWNER(...) SYSTEM(.name = "spawner", .run = spawn_one, .defers = true, __VA_ARGS__)
#define WATCHER(...)                                                                            \
    SYSTEM(.name = "watcher", .each = count_rows, .terms = {WEFT_WITH(Frozen)}, .serial = true, \
           __VA_ARGS__)

/* Whether a sync point lies between the two. The end of the run applies the spawn in any case. */
static bool watcher_sees_spawn(void) {
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 1);
    return rows_seen == 1;
}

FRAME_TEST(sync_point, there_is_one_at_the_start_of_a_run) {
    WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Frozen));
    WATCHER(.layer = "pre_begin");
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_in_a_run_with_no_systems) {
    const weft_entity entity = weft_defer_spawn(commands, NULL, 0);
    ASSERT_OK(run_frame());
    cr_assert(weft_alive(world, entity));
}

FRAME_TEST(sync_point, there_is_none_between_systems_that_merely_follow_each_other) {
    SPAWNER(.order = 0);
    WATCHER(.order = 1);
    cr_assert_not(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_at_the_end_of_a_layer) {
    SPAWNER(.layer = "begin");
    WATCHER(.layer = "basic");
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_before_a_system_that_is_after_one_that_defers) {
    SPAWNER(.order = 0);
    WATCHER(.after = {"spawner"});
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_before_a_system_that_one_that_defers_is_before) {
    WATCHER(.order = 0);
    SPAWNER(.before = {"watcher"});
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_none_after_a_system_that_does_not_defer) {
    SPAWNER(.order = 0);
    SYSTEM(.name = "plain", .run = idle);
    WATCHER(.after = {"plain"});
    cr_assert_not(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_none_where_one_lies_between_them_already) {
    SYSTEM(.name = "early", .run = idle, .defers = true);
    SPAWNER(.after = {"early"});
    WATCHER(.after = {"early"});
    cr_assert_not(watcher_sees_spawn());
}

FRAME_TEST(sync_point, one_stays_when_the_systems_that_cause_it_are_disabled) {
    SPAWNER(.order = 0);
    SYSTEM(.name = "early", .each = idle, .defers = true);
    SYSTEM(.name = "late", .each = idle, .after = {"early"});
    WATCHER(.order = 0);
    ASSERT_OK(weft_system_enable(schedule, "early", false));
    ASSERT_OK(weft_system_enable(schedule, "late", false));
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_around_an_exclusive_system_even_a_disabled_one) {
    SPAWNER(.order = 0);
    SYSTEM(.name = "alone", .run = idle, .exclusive = true);
    WATCHER(.order = 0);
    ASSERT_OK(weft_system_enable(schedule, "alone", false));
    cr_assert(watcher_sees_spawn());
}

FRAME_TEST(sync_point, there_is_one_after_an_exclusive_system) {
    SPAWNER(.exclusive = true);
    WATCHER(.order = 0);
    cr_assert(watcher_sees_spawn());
}

static void count_entities(weft_view *view) {
    rows_seen = weft_entity_count(view->world);
}

FRAME_TEST(sync_point, there_is_one_before_an_exclusive_system) {
    SPAWNER(.order = 0);
    SYSTEM(.name = "watcher", .run = count_entities, .exclusive = true);
    cr_assert(watcher_sees_spawn());
}

static void set_health_of_first(weft_view *view) {
    const int32_t base = *(const int32_t *)view->context;
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SET(view->commands, 1, Health, base + (int32_t)view->entities[i]);
}

FRAME_TEST(sync_point, the_last_call_of_the_last_chunk_of_the_last_system_wins) {
    spawn_crowd(1000);
    SYSTEM(.name = "late", .each = set_health_of_first, .defers = true, .order = 1,
           .context = &(int32_t){20000}, .grain = 7);
    SYSTEM(.name = "early", .each = set_health_of_first, .defers = true,
           .context = &(int32_t){10000});
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(1), 21000);
}

static void freeze_rows(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_ADD(view->commands, view->entities[i], Frozen);
}

static void assert_ascending(weft_view *view) {
    weft_entity *last = view->context;
    for (size_t i = 0; i < view->count; i++)
        ASSERT_EQ(view->entities[i], ++*last);
}

FRAME_TEST(sync_point, rows_arrive_in_the_order_of_the_chunks_that_moved_them) {
    spawn_crowd(20000);
    SYSTEM(.name = "freeze", .each = freeze_rows, .defers = true, .grain = 100);
    ASSERT_OK(run_frame());
    weft_entity last = 0;
    ASSERT_OK(EACH(assert_ascending, &last, WEFT_WITH(Frozen)));
    ASSERT_EQ(last, 20000);
}

static void despawn_first(weft_view *view) {
    weft_defer_despawn(view->commands, 1);
}

static void give_to_first(weft_view *view) {
    WEFT_DEFER_SET_FROM(view->commands, 1, Owned, (Owned[]){owned_new(0)});
}

static void assert_commands(const char *name, uint64_t queued, uint64_t dropped) {
    ASSERT_EQ(weft_system_find(schedule, name)->commands_queued, queued);
    ASSERT_EQ(weft_system_find(schedule, name)->commands_dropped, dropped);
}

FRAME_TEST(sync_point, two_chunks_despawn_one_entity_and_two_spawns_stay_distinct) {
    WEFT_SPAWN(world, NEW_OWNED(0));
    spawn_crowd(2);
    SYSTEM(.name = "kill", .each = despawn_first, .terms = {WEFT_WITH(Health)}, .defers = true,
           .grain = 1);
    SYSTEM(.name = "spawn", .each = spawn_one, .terms = {WEFT_WITH(Health)}, .defers = true,
           .grain = 1, .after = {"kill"});
    ASSERT_OK(run_frame());
    ASSERT_EQ(owned_check_and_reset(), 0);
    ASSERT_ROWS(WEFT_WITH(Frozen), 4, 5);
    assert_commands("kill", 2, 1);
}

FRAME_TEST(sync_point, a_set_on_a_dying_entity_is_counted_against_its_system) {
    spawn_health(1);
    SYSTEM(.name = "kill", .run = despawn_first, .defers = true);
    SYSTEM(.name = "give", .run = give_to_first, .defers = true);
    ASSERT_OK(run_frame());
    cr_assert_not(weft_alive(world, 1));
    ASSERT_EQ(owned_check_and_reset(), 0);
    assert_commands("kill", 1, 0);
    assert_commands("give", 1, 1);
    ASSERT_OK(run_frame());
    assert_commands("kill", 2, 1);
    assert_commands("give", 2, 2);
}

static void spawn_set_and_despawn(weft_view *view) {
    const weft_entity entity = weft_defer_spawn(view->commands, NULL, 0);
    WEFT_DEFER_ADD(view->commands, entity, Frozen);
    weft_defer_despawn(view->commands, entity);
}

FRAME_TEST(sync_point, the_spawn_and_first_despawn_of_a_dying_entity_are_not_drops) {
    SYSTEM(.name = "brief", .run = spawn_set_and_despawn, .defers = true);
    SYSTEM(.name = "alone", .run = spawn_set_and_despawn, .defers = true, .exclusive = true);
    ASSERT_OK(run_frame());
    assert_commands("brief", 3, 1);
    assert_commands("alone", 3, 1);
}

static void freeze_everything(weft_view *view) {
    weft_view_each(view, view->context, freeze_rows, NULL);
}

FRAME_TEST(sync_point, an_inner_query_queues_for_its_system) {
    spawn_crowd(300);
    weft_query *query = QUERY(WEFT_WITH(Health));
    SYSTEM(.name = "freeze", .run = freeze_everything, .queries = {query}, .context = query,
           .defers = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 300);
    assert_commands("freeze", 300, 0);
}

static void set_new_types(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        weft_defer_set(view->commands, view->entities[i], numbered_type(view->entities[i] % 50, 8),
                       &view->entities[i]);
}

FRAME_TEST(sync_point, registers_the_types_that_workers_met_first) {
    spawn_crowd(1000);
    SYSTEM(.name = "invent", .each = set_new_types, .defers = true, .grain = 10);
    ASSERT_OK(run_frame());
    for (weft_entity id = 1; id <= 1000; id++)
        ASSERT_EQ(*(const weft_entity *)weft_get(world, id, numbered_type(id % 50, 8)), id);
}

static void set_sized_type(weft_view *view) {
    weft_defer_set(view->commands, 1, numbered_type(0, *(const size_t *)view->context), NULL);
}

FRAME_TEST(sync_point, of_two_new_layouts_the_first_in_serial_order_wins) {
    spawn_health(1);
    SYSTEM(.name = "narrow", .run = set_sized_type, .context = &(size_t){4}, .defers = true);
    SYSTEM(.name = "wide", .run = set_sized_type, .context = &(size_t){8}, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "wide", "Type00000");
    cr_assert(weft_has(world, 1, numbered_type(0, 4)));
}

static _Atomic int destroyed_on_caller;

static void spawn_on_destroy(void *value, void *context) {
    (void)value;
    destroyed_on_caller += pthread_equal(pthread_self(), *(const pthread_t *)context) != 0;
    WEFT_DEFER_SPAWN(weft_world_commands(world), WEFT_DEFAULT(Burning));
}

static void despawn_rows(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        weft_defer_despawn(view->commands, view->entities[i]);
}

FRAME_TEST(sync_point, destroy_callbacks_run_on_the_caller_and_their_commands_are_applied) {
    pthread_t caller = pthread_self();
    const weft_type fuse = {
        .name = "Fuse", .size = 4, .destroy = spawn_on_destroy, .context = &caller};
    for (int i = 0; i < 10000; i++)
        weft_spawn(world, &(weft_value){&fuse, NULL}, 1);
    SYSTEM(.name = "kill", .each = despawn_rows, .defers = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(destroyed_on_caller, 10000);
    ASSERT_EQ(count_with(WEFT_TYPE(Burning)), 10000);
}
