/* What a restore does to schedules, systems and watchers. */
#include "tests/support/fixture.h"

static void count_rows(weft_view *view) {
    *(_Atomic size_t *)view->context += view->count;
}

static void count_events(weft_view *view) {
    size_t count;
    WEFT_EVENTS(view, Score, &count);
    *(_Atomic size_t *)view->context += count;
}

static _Atomic size_t seen;

static size_t seen_in(weft_schedule *own) {
    seen = 0;
    ASSERT_OK(weft_schedule_run(own, 1, NULL));
    return seen;
}

static weft_schedule *presentation(void) {
    return weft_schedule_create(world, &(weft_schedule_desc){.pool = pool, .presentation = true});
}

static void restore_and_destroy(weft_snapshot *snapshot) {
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    weft_snapshot_destroy(snapshot);
}

static void branch(weft_view *view) {
    const weft_type *const *tags = view->args;
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, (int32_t)view->entities[i]),
                         {tags[view->entities[i] % 2], NULL});
}

static uint64_t play_branches(bool stray) {
    const weft_type *right[] = {WEFT_TYPE(Burning), WEFT_TYPE(Frozen)};
    const weft_type *wrong[] = {WEFT_TYPE(Frozen), WEFT_TYPE(Frozen)};
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL | WEFT_CLEAR_NUMBERING));
    ASSERT_OK(weft_world_trim(world));
    spawn_crowd(300);
    SYSTEM(.name = "branch", .each = branch, .terms = {WEFT_READ(Health)}, .defers = true);
    if (stray) {
        weft_snapshot *snapshot = weft_snapshot_create(world);
        ASSERT_OK(weft_schedule_run(schedule, 1, wrong));
        restore_and_destroy(snapshot);
    }
    for (int i = 0; i < 3; i++)
        ASSERT_OK(weft_schedule_run(schedule, 1, right));
    return weft_world_hash(world);
}

FRAME_TEST(rollback, an_archetype_that_a_wrong_frame_made_first_leaves_no_trace) {
    const uint64_t straight = play_branches(false);
    ASSERT_EQ(play_branches(true), straight);
}

FRAME_TEST(rollback, a_filter_sees_what_it_would_have_and_a_presentation_what_was_restored) {
    weft_schedule *render = presentation();
    const weft_system_desc desc = {
        .name = "watch", .each = count_rows, .context = &seen, .terms = {WEFT_CHANGED(Health)}};
    SYSTEM(.name = "watch", .each = count_rows, .context = &seen, .terms = {WEFT_CHANGED(Health)},
           .defers = true);
    ASSERT_OK(weft_system_add(render, &desc));
    const weft_entity first = spawn_crowd(1024);
    ASSERT_EQ(seen_in(schedule), 1024);
    ASSERT_OK(WEFT_SET(world, first, Health, 1));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, first + 300, Health, 1));
    ASSERT_OK(WEFT_SET(world, first + 600, Health, 1));
    ASSERT_EQ(seen_in(schedule), 3 * 128);
    ASSERT_EQ(seen_in(render), 1024);
    restore_and_destroy(snapshot);
    ASSERT_EQ(weft_schedule_clock(schedule)->frame, 1);
    ASSERT_EQ(weft_schedule_clock(render)->frame, 1);
    ASSERT_EQ(seen_in(schedule), 128);
    ASSERT_EQ(seen_in(render), 2 * 128);
    ASSERT_EQ(seen_in(render), 0);
}

FIXTURE_TEST(rollback, a_restored_row_still_counts_as_changed_after_it_has_filled_a_hole,
             .threads = 1) {
    weft_schedule *render = presentation();
    ASSERT_OK(weft_system_add(render, &(weft_system_desc){.name = "watch",
                                                          .each = count_rows,
                                                          .context = &seen,
                                                          .terms = {WEFT_CHANGED(Health)}}));
    const weft_entity first = spawn_crowd(129);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, first + 128, Health, -1));
    ASSERT_EQ(seen_in(render), 129);
    restore_and_destroy(snapshot);
    ASSERT_OK(weft_despawn(world, first));
    ASSERT_EQ(seen_in(render), 128);
}

FRAME_TEST(rollback, events_wait_again_but_not_for_a_presentation) {
    weft_schedule *render = presentation();
    const weft_system_desc desc = {
        .name = "hear", .run = count_events, .context = &seen, .terms = {WEFT_READ_EVENTS(Score)}};
    ASSERT_OK(weft_system_add(schedule, &desc));
    ASSERT_OK(weft_system_add(render, &desc));
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1));
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 2));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_EQ(seen_in(schedule), 2);
    ASSERT_EQ(seen_in(render), 2);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 3));
    restore_and_destroy(snapshot);
    ASSERT_EQ(seen_in(schedule), 2);
    ASSERT_EQ(seen_in(render), 0);
}

FIXTURE_TEST(rollback, brings_back_a_partial_fixed_step_and_what_is_enabled, .threads = 1) {
    weft_schedule *fixed = weft_schedule_create(world, &(weft_schedule_desc){.step = 1});
    ASSERT_OK(weft_system_add(fixed, &(weft_system_desc){.name = "slow", .run = idle, .step = 2}));
    ASSERT_OK(weft_schedule_run(fixed, 1.75F, NULL));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_schedule_run(fixed, 5.25F, NULL));
    ASSERT_OK(weft_system_enable(fixed, "slow", false));
    restore_and_destroy(snapshot);
    const weft_clock *clock = weft_schedule_clock(fixed);
    cr_assert(clock->tick == 1 && clock->elapsed == 1 && clock->alpha == 0.75F);
    ASSERT_OK(weft_schedule_run(fixed, 0.25F, NULL));
    ASSERT_EQ(clock->tick, 2);
    ASSERT_EQ(weft_system_find(fixed, "slow")->clock->tick, 1);
}

FIXTURE_TEST(rollback, a_system_that_the_snapshot_lacks_begins_anew, .threads = 1) {
    spawn_crowd(10);
    SYSTEM(.name = "gone", .run = idle, .terms = {WEFT_READ_EVENTS(Owned)});
    ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, WEFT_TYPE(Owned), (Owned[]){owned_new(1)}));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    SYSTEM(.name = "new", .each = count_rows, .context = &seen,
           .terms = {WEFT_CHANGED(Health), WEFT_SEND_EVENTS(Owned)});
    ASSERT_OK(weft_system_remove(schedule, "gone"));
    ASSERT_EQ(seen_in(schedule), 10);
    restore_and_destroy(snapshot);
    cr_assert_null(weft_system_find(schedule, "gone"));
    ASSERT_EQ(seen_in(schedule), 10);
}

FIXTURE_TEST(rollback, schedules_of_another_world_match_by_name_and_then_by_age, .threads = 1) {
    weft_world *other = another_world();
    weft_schedule *theirs[] = {
        weft_schedule_create(other, NULL), weft_schedule_create(other, NULL),
        weft_schedule_create(other, &(weft_schedule_desc){.name = "update"})};
    presentation();
    const weft_schedule *ours[] = {weft_schedule_create(world, NULL),
                                   weft_schedule_create(world, NULL), schedule};
    for (size_t i = 0; i < LENGTH(theirs); i++)
        for (size_t frame = 0; frame <= i; frame++)
            ASSERT_OK(weft_schedule_run(theirs[i], 1, NULL));
    restore_and_destroy(weft_snapshot_create(other));
    for (size_t i = 0; i < LENGTH(ours); i++)
        ASSERT_EQ(weft_schedule_clock(ours[i])->frame, i + 1);
    weft_world_destroy(other);
}

static void burn_the_hurt(weft_world *own, const weft_change *change, void *context) {
    (void)context;
    if (change->kind == WEFT_CHANGE_CHANGED)
        WEFT_DEFER_ADD(weft_world_commands(own), change->entity, Burning);
}

FIXTURE_TEST(rollback, a_watcher_does_not_react_to_a_restore_with_commands, .threads = 1) {
    weft_tracker_create(
        world, &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = burn_the_hurt});
    const weft_entity first = spawn_crowd(2);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, first, Health, -1));
    ASSERT_OK(run_frame());
    restore_and_destroy(snapshot);
    ASSERT_OK(WEFT_SET(world, first + 1, Health, -1));
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Burning), first + 1);
}

static void count_changes(weft_view *view) {
    const weft_change *changes;
    size_t count;
    weft_tracker_poll(view->context, &changes, &count);
    seen += count;
}

FRAME_TEST(rollback, a_tracker_reports_a_restore_to_no_system_that_changes_the_game) {
    const weft_tracker_desc desc = {.type = WEFT_TYPE(Health), .guard = WEFT_TYPE(Frozen)};
    weft_tracker *tracker = weft_tracker_create(world, &desc);
    weft_system_desc poll = {.name = "poll",
                             .run = count_changes,
                             .context = tracker,
                             .terms = {WEFT_READ_OTHERS(Health), WEFT_WRITE_RESOURCE(Frozen)}};
    ASSERT_OK(weft_system_add(schedule, &poll));
    weft_snapshot *empty = weft_snapshot_create(world);
    spawn_crowd(3);
    ASSERT_EQ(seen_in(schedule), 3);
    weft_snapshot *crowded = weft_snapshot_create(world);
    restore_and_destroy(empty);
    ASSERT_EQ(seen_in(schedule), 3);

    poll.defers = true;
    ASSERT_OK(weft_system_replace(schedule, &poll));
    restore_and_destroy(crowded);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "\"poll\"", "\"Health\"", "watcher");
    count_changes(&(weft_view){.context = tracker});
    ASSERT_EQ(seen_in(schedule), 0);
}

static void burn_the_changed(weft_view *view) {
    const weft_change *changes;
    size_t count;
    weft_tracker_poll(view->context, &changes, &count);
    for (size_t i = 0; i < count; i++)
        if (changes[i].kind == WEFT_CHANGE_CHANGED) WEFT_ADD(world, changes[i].entity, Burning);
}

static weft_tracker *poll_exclusively(weft_view_fn *run) {
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    SYSTEM(.name = "poll", .run = run, .context = tracker, .exclusive = true);
    return tracker;
}

FRAME_TEST(rollback, an_exclusive_system_cannot_react_to_a_restore) {
    poll_exclusively(burn_the_changed);
    const weft_entity hero = spawn_health(5);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, hero, Health, 1));
    ASSERT_OK(run_frame());
    restore_and_destroy(snapshot);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "\"poll\"", "watcher");
    ASSERT_EQ(count_with(WEFT_TYPE(Burning)), 0);
    ASSERT_OK(WEFT_ADD(world, hero, Burning));
}

FRAME_TEST(rollback,
           an_exclusive_system_cannot_miss_a_change_that_it_reacted_to_before_the_restore) {
    weft_tracker *tracker = poll_exclusively(burn_the_changed);
    const weft_entity hero = spawn_health(5);
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_SET(world, hero, Health, 1));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(run_frame());
    restore_and_destroy(snapshot);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "\"poll\"", "\"Health\"", "watcher");
    count_changes(&(weft_view){.context = tracker});
    ASSERT_OK(WEFT_SET(world, hero, Health, 2));
    ASSERT_OK(run_frame());
    ASSERT_ROWS(WEFT_WITH(Burning), hero);
}

FRAME_TEST(rollback, an_exclusive_system_that_only_reads_is_notified_of_a_restore) {
    poll_exclusively(count_changes);
    weft_snapshot *empty = weft_snapshot_create(world);
    spawn_crowd(3);
    ASSERT_EQ(seen_in(schedule), 3);
    restore_and_destroy(empty);
    ASSERT_EQ(seen_in(schedule), 3);
}

WORLD_TEST(rollback, a_tracker_does_not_mistake_a_replayed_id_for_its_former_entity) {
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    weft_snapshot *snapshot = weft_snapshot_create(world);
    const weft_entity entity = spawn_health(1);
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    restore_and_destroy(snapshot);
    ASSERT_EQ(spawn_health(1), entity);
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    ASSERT_EQ(count, 2);
    cr_assert(changes[0].kind == WEFT_CHANGE_REMOVED && changes[1].kind == WEFT_CHANGE_ADDED);
}
