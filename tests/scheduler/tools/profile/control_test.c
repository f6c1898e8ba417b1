/* Starting, stopping and reading at every moment, and the bounds on memory. */
#include "tests/scheduler/tools/profile/profiling.h"

static void add_rows_system(size_t rows, size_t grain) {
    spawn_crowd(rows);
    SYSTEM(.name = "rows", .each = idle, .terms = {WEFT_READ(Health)}, .grain = grain);
}

FRAME_TEST(control, a_schedule_that_was_never_profiled_has_an_outline_and_no_frames) {
    add_rows_system(10, 0);
    run_frames(1);
    ASSERT_OK(weft_profile_stop(schedule));
    const weft_profile *profile = read_profile();
    cr_assert(profile->system_count == 1 && profile->archetype_count > 0);
    cr_assert(!profile->frames_run && !profile->frame_count && !profile->advice_count);
    ASSERT_NEAR(profile->work_ms, 0);
    run_frames(1);
    ASSERT_EQ(read_profile()->frames_run, 0);
}

FRAME_TEST(control, an_empty_schedule_has_frames_without_tasks) {
    schedule = weft_schedule_create(world, NULL);
    const weft_profile *profile = profile_frames(2);
    ASSERT_TEXT(profile->name, "");
    ASSERT_EQ(profile->frame_count, 2);
    ASSERT_EQ(profile->frames[1].task_count, 0);
}

FRAME_TEST(control, stop_keeps_the_frames_and_start_replaces_them) {
    add_rows_system(10, 0);
    profile_frames(3);
    ASSERT_OK(weft_profile_stop(schedule));
    run_frames(2);
    ASSERT_EQ(read_profile()->frames_run, 3);
    ASSERT_EQ(read_profile()->frame_count, 3);
    spawn_crowd(200);
    ASSERT_EQ(profile_frames(0)->frames_run, 0);
    const weft_profile *profile = profile_frames(1);
    ASSERT_EQ(profile->frames[0].number, 0);
    ASSERT_NEAR(profile->systems[0].rows, 210);
}

FRAME_TEST(control, the_latest_frames_are_kept_and_the_older_do_not_count_as_dropped) {
    add_rows_system(10, 0);
    const weft_profile *profile = profile_frames(130);
    cr_assert(profile->frame_count == 128 && profile->frames[0].number == 2);
    START(.frames = 3);
    run_frames(10);
    profile = read_profile();
    cr_assert(profile->frame_count == 3 && profile->frames[0].number == 7);
    cr_assert(profile->frames_run == 10 && profile->frames_dropped == 0);
}

FRAME_TEST(control, work_and_span_are_exact_while_every_frame_is_kept) {
    add_rows_system(10, 0);
    const weft_profile *profile = profile_frames(100);
    double work_ms = 0;
    double span_ms = 0;
    for (size_t i = 0; i < profile->frame_count; i++) {
        work_ms += profile->frames[i].work_ms;
        span_ms += profile->frames[i].span_ms;
    }
    ASSERT_NEAR(profile->work_ms, work_ms / 100);
    ASSERT_NEAR(profile->span_ms, span_ms / 100);
}

FRAME_TEST(control, work_and_span_cover_frames_that_are_no_longer_kept) {
    double ms = 4;
    SYSTEM(.name = "slow", .run = spin, .context = &ms);
    START(.frames = 1);
    run_frames(1);
    const weft_frame_profile first = read_profile()->frames[0];
    ms = 0;
    run_frames(1);
    const weft_profile *profile = read_profile();
    ASSERT_NEAR(profile->work_ms, (first.work_ms + profile->frames[0].work_ms) / 2);
    ASSERT_NEAR(profile->span_ms, (first.span_ms + profile->frames[0].span_ms) / 2);
}

FRAME_TEST(control, frames_that_memory_pushes_out_count_as_dropped) {
    add_rows_system(20, 1);
    START(.size_limit = 10000);
    run_frames(50);
    const weft_profile *profile = read_profile();
    cr_assert(profile->frame_count > 1 && profile->frames_dropped > 0);
    ASSERT_EQ(profile->frame_count + profile->frames_dropped, 50);
    ASSERT_EQ(profile->frames[0].number, profile->frames_dropped);
}

FRAME_TEST(control, a_frame_larger_than_the_memory_is_dropped_and_the_others_stay) {
    add_rows_system(1, 1);
    START(.size_limit = 10000);
    run_frames(1);
    const weft_entity first = spawn_crowd(1000);
    run_frames(2);
    for (weft_entity entity = first; entity < first + 1000; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    run_frames(1);
    const weft_profile *profile = read_profile();
    cr_assert(profile->frames_dropped == 2 && profile->frame_count == 2);
    cr_assert(profile->frames[0].number == 0 && profile->frames[1].number == 3);
    ASSERT_NEAR(profile->systems[0].rows, 1);
}

FIXTURE_TEST(control, every_size_of_memory_accounts_for_every_frame, .threads = 1) {
    spawn_crowd(3);
    SYSTEM(.name = "set", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true,
           .grain = 1);
    SYSTEM(.name = "alone", .run = idle, .exclusive = true);
    for (size_t memory = 1; memory < 1500; memory++) {
        START(.size_limit = memory);
        run_frames(4);
        const weft_profile *profile = read_profile();
        ASSERT_EQ(profile->frame_count + profile->frames_dropped, 4);
    }
    cr_assert_gt(read_profile()->frame_count, 1);
}

FIXTURE_TEST(control, a_huge_frame_takes_no_memory_beyond_the_bound, .threads = 1) {
    add_rows_system(50000, 1);
    run_frames(1);
    const size_t before = heap.bytes;
    START(.size_limit = 10000);
    run_frames(3);
    cr_assert_lt(heap.bytes - before, 20000);
    ASSERT_EQ(read_profile()->frames_dropped, 3);
}

FIXTURE_TEST(control, a_steady_frame_allocates_nothing, .threads = 1) {
    add_rows_system(5000, 100);
    SYSTEM(.name = "set", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "alone", .run = idle, .exclusive = true);
    START(.size_limit = 100000);
    run_frames(3);
    const size_t calls = heap.calls;
    run_frames(100);
    ASSERT_EQ(heap.calls, calls);
    cr_assert_gt(read_profile()->frames_dropped, 0);
}

FRAME_TEST(control, a_start_that_gets_no_memory_leaves_the_recording_as_it_was) {
    add_rows_system(10, 0);
    profile_frames(1);
    heap.cap = (size_t)1 << 30;
    ASSERT_FAILS(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = heap.cap}),
                 WEFT_ERR_NO_MEMORY, "weft_profile_start");
    run_frames(1);
    ASSERT_EQ(read_profile()->frame_count, 2);
}

Test(control, the_default_allocator_refuses_all_memory) {
    world =
        weft_world_create(&(weft_world_desc){.on_error = record_error, .error_context = &errors});
    schedule = weft_schedule_create(world, NULL);
    ASSERT_FAILS(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = SIZE_MAX}),
                 WEFT_ERR_NO_MEMORY, "weft_profile_start");
    fixture_close();
}

FRAME_TEST(control, a_change_of_systems_empties_the_frames_at_the_next_run) {
    add_rows_system(10, 0);
    profile_frames(2);
    ASSERT_OK(weft_system_remove(schedule, "rows"));
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->frame_count, 2);
    ASSERT_TEXT(profile->systems[0].name, "rows");
    run_frames(1);
    cr_assert(read_profile()->frame_count == 1 && read_profile()->system_count == 0);
    SYSTEM(.name = "new", .run = idle);
    run_frames(1);
    profile = read_profile();
    cr_assert(profile->frame_count == 1 && profile->frames[0].number == 3);
    ASSERT_EQ(profile->frames_dropped, 0);
}

FRAME_TEST(control, without_frames_the_outline_follows_the_systems) {
    ASSERT_EQ(profile_frames(0)->system_count, 0);
    add_rows_system(10, 0);
    ASSERT_EQ(read_profile()->system_count, 1);
    run_frames(1);
    ASSERT_NEAR(read_profile()->systems[0].rows, 10);
}

FRAME_TEST(control, a_result_outlasts_runs_with_other_systems) {
    add_rows_system(10, 0);
    SYSTEM(.name = "write", .each = idle, .terms = {WEFT_WRITE(Health)}, .serial = true);
    const weft_profile *profile = profile_frames(1);
    ASSERT_OK(weft_system_remove(schedule, "rows"));
    run_frames(1);
    ASSERT_OK(weft_system_remove(schedule, "write"));
    run_frames(1);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_null(audit_profile(profile));
    ASSERT_TEXT(profile->systems[0].name, "rows");
    ASSERT_TEXT(profile->systems[1].serial_reason, "is declared .serial");
    ASSERT_TEXT(profile->edges[0].reason, "rows of Health");
    ASSERT_TEXT(profile->syncs[1].reason, "end of the layer basic");
}

FRAME_TEST(control, a_trim_keeps_the_frames_and_the_recording) {
    add_rows_system(300, 0);
    profile_frames(1);
    ASSERT_OK(weft_world_trim(world));
    run_frames(1);
    ASSERT_EQ(read_profile()->frame_count, 2);
    ASSERT_NEAR(read_profile()->systems[0].chunks, 3);
}

FIXTURE_TEST(control, a_stop_gives_back_the_room_for_recording, .threads = 1) {
    enum { MEMORY = 1000000 };
    add_rows_system(5000, 1);
    run_frames(1);
    ASSERT_OK(weft_world_trim(world));
    const size_t before = heap.bytes;
    START(.size_limit = MEMORY);
    run_frames(1);
    ASSERT_OK(weft_profile_stop(schedule));
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes - before, MEMORY + 10000);
    ASSERT_EQ(read_profile()->frame_count, 1);
}

static void add_cycle(void) {
    SYSTEM(.name = "hen", .run = idle, .after = {"egg"});
    SYSTEM(.name = "egg", .run = idle, .after = {"hen"});
}

FRAME_TEST(control, an_unorderable_schedule_can_be_read_only_for_its_kept_frames) {
    add_rows_system(10, 0);
    profile_frames(1);
    add_cycle();
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "hen", "egg");
    cr_assert(read_profile()->frames_run == 1 && read_profile()->system_count == 1);
    START(0);
    ASSERT_REFUSED(weft_profile_read(schedule), WEFT_ERR_ORDER, "hen", "egg");
    ASSERT_OK(weft_system_remove(schedule, "hen"));
    ASSERT_OK(weft_system_remove(schedule, "egg"));
    run_frames(1);
    ASSERT_EQ(read_profile()->frame_count, 1);
}

static void read_on_error(weft_status status, const char *message, void *context) {
    (void)message;
    if (status == WEFT_ERR_ORDER) *(int *)context = weft_profile_read(schedule) ? 1 : -1;
}

Test(control, the_handler_of_a_failed_ordering_gets_no_half_made_outline) {
    int outcome = 0;
    world =
        weft_world_create(&(weft_world_desc){.on_error = read_on_error, .error_context = &outcome});
    schedule = weft_schedule_create(world, NULL);
    SYSTEM(.name = "first", .run = idle);
    SYSTEM(.name = "second", .run = idle, .after = {"first"});
    run_frames(1);
    add_cycle();
    ASSERT_EQ(run_frame(), WEFT_ERR_ORDER);
    ASSERT_EQ(outcome, -1);
    fixture_close();
}

static void edit_and_read(weft_view *view) {
    size_t *frames_seen = view->context;
    if (weft_system_find(schedule, "rows")) {
        ASSERT_OK(weft_system_remove(schedule, "rows"));
        SYSTEM(.name = "new", .run = idle, .layer = "begin");
        ASSERT_OK(weft_world_trim(world));
        ASSERT_TEXT(read_profile()->systems[1].name, "rows");
    }
    *frames_seen = read_profile()->frame_count;
}

FRAME_TEST(control, an_exclusive_system_reads_the_earlier_frames) {
    size_t frames_seen = SIZE_MAX;
    SYSTEM(.name = "overlay", .run = edit_and_read, .context = &frames_seen, .exclusive = true);
    add_rows_system(10, 0);
    ASSERT_EQ(profile_frames(1)->frame_count, 1);
    ASSERT_EQ(frames_seen, 0);
    run_frames(3);
    ASSERT_EQ(frames_seen, 2);
}

FRAME_TEST(control, an_exclusive_system_reads_the_outline_that_its_run_began_with) {
    size_t frames_seen = SIZE_MAX;
    SYSTEM(.name = "overlay", .run = edit_and_read, .context = &frames_seen, .exclusive = true);
    add_rows_system(10, 0);
    run_frames(1);
    ASSERT_EQ(frames_seen, 0);
    ASSERT_TEXT(read_profile()->systems[0].name, "new");
}

static void start_and_stop(weft_view *view) {
    weft_status *statuses = view->context;
    statuses[0] = weft_profile_start(schedule, NULL);
    statuses[1] = weft_profile_stop(schedule);
}

FRAME_TEST(control, start_and_stop_are_refused_while_the_schedule_runs) {
    weft_status statuses[2];
    SYSTEM(.name = "alone", .run = start_and_stop, .context = statuses, .exclusive = true);
    START(0);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_profile_start");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_profile_stop");
    cr_assert(statuses[0] == WEFT_ERR_BUSY && statuses[1] == WEFT_ERR_BUSY);
    ASSERT_EQ(read_profile()->frame_count, 1);
}

static void try_all(weft_view *view) {
    *(int *)view->context = (weft_profile_start(schedule, NULL) != WEFT_OK) +
                            (weft_profile_stop(schedule) != WEFT_OK) + !weft_profile_read(schedule);
}

FRAME_TEST(control, an_ordinary_system_is_refused_everything) {
    int refusals = 0;
    SYSTEM(.name = "nosy", .run = try_all, .context = &refusals);
    START(0);
    const weft_status status = run_frame();
    cr_assert_neq(status, WEFT_OK);
    ASSERT_REPORTED(status, "nosy", "weft_profile_start");
    errors_clear(&errors);
    ASSERT_EQ(refusals, 3);
    ASSERT_EQ(read_profile()->frame_count, 1);
}

FRAME_TEST(control, each_schedule_has_a_profile_of_its_own) {
    add_rows_system(10, 0);
    START(0);
    weft_schedule *other = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    ASSERT_OK(weft_profile_start(other, NULL));
    ASSERT_OK(weft_schedule_run(other, 1, NULL));
    ASSERT_EQ(weft_profile_read(other)->frames_run, 1);
    weft_schedule_destroy(other);
    ASSERT_EQ(read_profile()->frames_run, 0);
}

static void pass_null(void) {
    ASSERT_EQ(weft_profile_start(NULL, NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_profile_stop(NULL), WEFT_ERR_INVALID);
    cr_assert_null(weft_profile_read(NULL));
}

Test(control, a_null_schedule_is_refused) {
    ASSERT_MENTIONS(stderr_of(pass_null), "weft_profile_start", "weft_profile_stop",
                    "weft_profile_read");
}
