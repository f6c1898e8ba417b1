/* `init`, `dispose`, the clearing of systems, and their metadata. */
#include "tests/support/run_order.h"

#define LIFECYCLE_TEST(name) FIXTURE_TEST(lifecycle, name, .threads = 1)

static void trace_word(const char *word) {
    record_context(&(weft_view){.context = (void *)word});
}

static void trace_init(weft_view *view) {
    trace_word("init");
    record_context(view);
}

static void trace_dispose(weft_view *view) {
    trace_word("dispose");
    record_context(view);
}

#define LIVING(...) RECORDED(__VA_ARGS__, .init = trace_init, .dispose = trace_dispose)

FRAME_TEST(lifecycle, init_runs_at_the_add_and_dispose_at_the_removal) {
    LIVING(.name = "a");
    ASSERT_TEXT(take_run_order(), "init a");
    ASSERT_FRAME("a");
    ASSERT_OK(weft_system_enable(schedule, "a", false));
    ASSERT_OK(weft_system_remove(schedule, "a"));
    ASSERT_TEXT(take_run_order(), "dispose a");
    destroy_world();
    ASSERT_TEXT(take_run_order(), "");
}

LIFECYCLE_TEST(the_latest_system_is_disposed_first) {
    LIVING(.name = "a", .layer = "end");
    LIVING(.name = "b");
    weft_schedule_destroy(schedule);
    ASSERT_TEXT(take_run_order(), "init a init b dispose b dispose a");
}

static void spawn_both_ways(weft_view *view) {
    WEFT_SPAWN(view->world, WEFT_VALUE(Health, 1));
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 2));
    WEFT_RESOURCE_MUT(view, Score)->total++;
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static void check_whole_world(void) {
    size_t hooked = 0;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    weft_hook *hook = weft_hook_create(
        world, &(weft_hook_desc){.name = "count", .on_add = count_rows, .context = &hooked});
    SYSTEM(.name = "a", .each = idle, .terms = {WEFT_READ_RESOURCE(Score)},
           .init = spawn_both_ways);
    ASSERT_EQ(hooked, 1);
    ASSERT_EQ(score(), 1);
    ASSERT_OK(run_frame());
    ASSERT_EQ(hooked, 2);
    weft_hook_destroy(hook);
}

FRAME_TEST(lifecycle, init_has_the_whole_world_and_hooks_see_what_it_spawns) {
    check_whole_world();
}

FIXTURE_TEST(lifecycle, init_has_the_whole_of_a_checked_world, .threads = 1, .checked = true) {
    check_whole_world();
}

static void count_world(weft_view *view) {
    *(int64_t *)view->context =
        (int64_t)weft_entity_count(view->world) + WEFT_RESOURCE(view, Score)->total;
    weft_defer_spawn(view->commands, &NEW_OWNED(1), 1);
}

LIFECYCLE_TEST(dispose_sees_an_intact_world_when_that_is_destroyed) {
    int64_t stock = 0;
    spawn_crowd(3);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 10));
    SYSTEM(.name = "a", .run = idle, .context = &stock, .dispose = count_world);
    destroy_world();
    ASSERT_EQ(stock, 13);
}

LIFECYCLE_TEST(a_clear_disposes_the_systems_of_every_schedule_first) {
    int64_t stock = 0;
    spawn_crowd(3);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 10));
    weft_schedule *render = weft_schedule_create(world, NULL);
    ASSERT_OK(weft_system_add(
        render,
        &(weft_system_desc){.name = "b", .run = idle, .context = &stock, .dispose = count_world}));
    LIVING(.name = "a");
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL));
    ASSERT_EQ(stock, 13);
    cr_assert_null(weft_system_find(render, "b"));
    ASSERT_FRAME("init a dispose a");
    ASSERT_EQ(weft_entity_count(world), 0);
    RECORDED(.name = "a");
    ASSERT_FRAME("a");
}

LIFECYCLE_TEST(other_clears_leave_the_systems) {
    LIVING(.name = "a");
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_RESOURCES));
    ASSERT_FRAME("init a a");
}

static void clear_systems(weft_view *view) {
    ASSERT_OK(weft_world_clear(view->world, WEFT_CLEAR_SYSTEMS));
    trace_word("cleared");
}

FRAME_TEST(lifecycle, a_system_that_clears_itself_is_disposed_when_it_returns) {
    RECORDED(.name = "a", .dispose = trace_dispose);
    SYSTEM(.name = "clear", .run = clear_systems, .exclusive = true, .context = "clear",
           .dispose = trace_dispose);
    RECORDED(.name = "b", .dispose = trace_dispose);
    ASSERT_FRAME("a dispose b dispose a cleared dispose clear");
    ASSERT_FRAME("");
}

static void replace_a(weft_view *view) {
    if (view->clock->frame) return;
    ASSERT_OK(weft_system_remove(schedule, "a"));
    LIVING(.name = "a");
    /* The view has survived the calls that were made within its own. */
    record_context(view);
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
}

FRAME_TEST(lifecycle, an_exclusive_system_replaces_another) {
    SYSTEM(.name = "replace", .run = replace_a, .exclusive = true, .defers = true,
           .context = "replaced");
    RECORDED(.name = "a", .dispose = trace_dispose);
    ASSERT_FRAME("dispose a init a replaced");
    ASSERT_FRAME("a");
    ASSERT_EQ(weft_system_find(schedule, "replace")->commands_queued, 1);
}

static void add_helper(weft_view *view) {
    (void)view;
    LIVING(.name = "helper");
}

static void remove_helper(weft_view *view) {
    (void)view;
    ASSERT_OK(weft_system_remove(schedule, "helper"));
}

LIFECYCLE_TEST(init_and_dispose_add_and_remove_other_systems) {
    RECORDED(.name = "main", .init = add_helper, .dispose = remove_helper);
    ASSERT_FRAME("init helper main helper");
    ASSERT_OK(weft_system_remove(schedule, "main"));
    ASSERT_FRAME("dispose helper");
}

static void remove_self(weft_view *view) {
    ASSERT_OK(weft_system_remove(schedule, view->context));
    trace_word("removed");
}

LIFECYCLE_TEST(init_may_remove_its_own_system) {
    RECORDED(.name = "a", .init = remove_self, .dispose = trace_dispose);
    ASSERT_FRAME("removed dispose a");
}

static void fail(weft_view *view) {
    weft_report_error(view->world, WEFT_ERR_OS, "no device");
}

LIFECYCLE_TEST(an_error_in_init_fails_the_add_and_disposes) {
    ASSERT_FAILS(
        add_recorded((weft_system_desc){.name = "a", .init = fail, .dispose = trace_dispose}),
        WEFT_ERR_OS, "system \"a\"", "no device");
    cr_assert_null(weft_system_find(schedule, "a"));
    ASSERT_FRAME("dispose a");
}

LIFECYCLE_TEST(a_refused_system_gets_neither_call) {
    ASSERT_FAILS(add_recorded((weft_system_desc){
                     .name = "a", .layer = "none", .init = trace_init, .dispose = trace_dispose}),
                 WEFT_ERR_INVALID, "none");
    ASSERT_FRAME("");
}

LIFECYCLE_TEST(an_error_in_dispose_is_returned_and_the_system_is_removed) {
    RECORDED(.name = "a", .dispose = fail);
    ASSERT_FAILS(weft_system_remove(schedule, "a"), WEFT_ERR_OS, "system \"a\"");
    ASSERT_FRAME("");
}

static void run_and_destroy_own_schedule(weft_view *view) {
    weft_schedule_run(schedule, 1, NULL);
    weft_schedule_destroy(schedule);
    weft_world_destroy(view->world);
}

static void assert_all_three_refused(void) {
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_schedule_run", ".init");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_schedule_destroy", "update");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_world_destroy");
}

LIFECYCLE_TEST(init_and_dispose_may_not_run_or_destroy_its_schedule_or_world) {
    ASSERT_EQ(TRY_SYSTEM(.name = "a", .run = idle, .init = run_and_destroy_own_schedule),
              WEFT_ERR_BUSY);
    assert_all_three_refused();
    SYSTEM(.name = "a", .run = idle, .dispose = run_and_destroy_own_schedule);
    destroy_world();
    assert_all_three_refused();
}

static void add_self_again(weft_view *view) {
    (void)view;
    TRY_SYSTEM(.name = "again", .run = idle, .dispose = add_self_again);
}

LIFECYCLE_TEST(a_dispose_that_adds_itself_again_does_not_go_on_for_ever) {
    add_self_again(NULL);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_SYSTEMS));
    cr_assert_not_null(weft_system_find(schedule, "again"));
    weft_schedule_destroy(schedule);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "again", "being destroyed");
}

static void add_spawner(weft_view *view) {
    (void)view;
    TRY_SYSTEM(.name = "a", .run = idle, .init = spawn_both_ways);
}

LIFECYCLE_TEST(init_during_iteration_is_bound_by_the_loop) {
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_FAILS(EACH(add_spawner, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY, "\"a\"", "weft_spawn");
    ASSERT_EQ(weft_entity_count(world), 1);
}

LIFECYCLE_TEST(a_change_filter_needs_rows) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "a", .run = idle, .terms = {WEFT_CHANGED(Health)}),
                 WEFT_ERR_INVALID, "WEFT_CHANGED(Health)", ".each");
}

static void compute_description(weft_meta *meta, void *context) {
    meta->description = context;
}

LIFECYCLE_TEST(metadata_is_inherited_computed_and_copied) {
    char text[] = "computed";
    ASSERT_OK(weft_type_set_meta(world, WEFT_TYPE(Health),
                                 &(weft_meta){.name = "Life", .group = "combat", .tags = {"hot"}}));
    SYSTEM(.name = "heal", .run = idle, .context = &heap,
           .meta = {.name = "Healing",
                    .base = WEFT_TYPE(Health),
                    .compute = compute_description,
                    .context = text});
    SYSTEM(.name = "plain", .run = idle);
    text[0] = 'X';
    const weft_system_info *info = weft_system_find(schedule, "heal");
    cr_assert_eq(info->context, &heap);
    ASSERT_TEXT(info->meta->name, "Healing");
    ASSERT_TEXT(info->meta->group, "combat");
    ASSERT_TEXT(info->meta->tags[0], "hot");
    ASSERT_TEXT(info->meta->description, "computed");
    cr_assert_null(weft_system_find(schedule, "plain")->meta);
    ASSERT_FAILS(TRY_SYSTEM(.name = "orphan", .run = idle, .meta.base = WEFT_TYPE(Score)),
                 WEFT_ERR_INVALID, "orphan", "Score");
}

static void fail_and_quit(weft_view *view) {
    weft_add(view->world, 99, WEFT_TYPE(Health));
    ASSERT_OK(weft_system_remove(schedule, "quit"));
}

static void fail_otherwise(weft_view *view) {
    weft_add(view->world, 99, NULL);
}

LIFECYCLE_TEST(the_errors_of_a_system_that_removes_itself_come_before_those_of_its_dispose) {
    SYSTEM(.name = "first", .run = idle);
    SYSTEM(.name = "quit", .run = fail_and_quit, .dispose = fail_otherwise, .exclusive = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_DEAD_ENTITY, "quit", "Health");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "quit", "NULL");
}
