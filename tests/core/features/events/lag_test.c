/* A reader that lags past the limit loses its own oldest events, and nothing else is affected. */
#include "tests/core/features/events/readers.h"
#include "tests/support/memory_stream.h"

static received slow;
static received quick;

static void send_tick(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Health, (int32_t)view->clock->tick);
}

static void add_sender(bool exclusive) {
    SYSTEM(.name = "send", .run = send_tick, .exclusive = exclusive,
           .terms = {WEFT_SEND_EVENTS(Health)});
}

static uint64_t lost_by(const weft_schedule *owner, const char *name) {
    return weft_system_find(owner, name)->events_lost;
}

FRAME_TEST(lag, no_send_fails_for_a_disabled_reader) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 3));
    add_reader(schedule, "slow", &slow);
    add_reader(schedule, "quick", &quick);
    ASSERT_OK(weft_system_enable(schedule, "slow", false));
    for (int32_t i = 0; i < 10; i++) {
        ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, i));
        if (i == 3) ASSERT_REPORTED(WEFT_ERR_LIMIT, "\"slow\"", "\"Health\"", "3");
        ASSERT_OK(run_frame());
    }
    ASSERT_RECEIVED(quick, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    ASSERT_EQ(lost_by(schedule, "slow"), 7);
    ASSERT_EQ(lost_by(schedule, "quick"), 0);
    ASSERT_OK(weft_system_enable(schedule, "slow", true));
    ASSERT_OK(run_frame());
    ASSERT_RECEIVED(slow, 7, 8, 9);
}

static void stall_a_presentation(bool exclusive) {
    weft_schedule *display = new_presentation();
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 2));
    add_sender(exclusive);
    add_reader(schedule, "quick", &quick);
    add_reader(display, "slow", &slow);
    for (int i = 0; i < 6; i++)
        ASSERT_EQ(run_frame(), WEFT_OK);
    ASSERT_REPORTED(WEFT_ERR_LIMIT, "\"slow\"");
    ASSERT_RECEIVED(quick, 0, 1, 2, 3, 4, 5);
    ASSERT_EQ(lost_by(display, "slow"), 4);
    ASSERT_OK(weft_schedule_run(display, 1, NULL));
    ASSERT_RECEIVED(slow, 4, 5);
}

FRAME_TEST(lag, a_stalled_presentation_fails_no_run) {
    stall_a_presentation(false);
}

FRAME_TEST(lag, a_stalled_presentation_fails_no_run_that_sends_from_an_exclusive_system) {
    stall_a_presentation(true);
}

FRAME_TEST(lag, events_lost_by_a_game_system_fail_one_run) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 1));
    add_sender(false);
    add_reader(schedule, "slow", &slow);
    ASSERT_OK(weft_system_enable(schedule, "slow", false));
    ASSERT_OK(run_frame());
    ASSERT_FAILS(run_frame(), WEFT_ERR_LIMIT, "\"slow\"");
    ASSERT_OK(run_frame());
    ASSERT_EQ(lost_by(schedule, "slow"), 2);
}

FIXTURE_TEST(lag, the_count_of_lost_events_is_in_snapshots_and_files, .threads = 1) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 1));
    add_reader(schedule, "slow", &slow);
    for (int32_t i = 0; i < 3; i++)
        ASSERT_EQ(WEFT_SEND(world, WEFT_NO_ENTITY, Health, i), WEFT_OK);
    ASSERT_REPORTED(WEFT_ERR_LIMIT, "\"slow\"");
    weft_snapshot *snapshot = weft_snapshot_create(world);
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    for (int way = 0; way < 2; way++) {
        ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, 9));
        ASSERT_EQ(lost_by(schedule, "slow"), 3);
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(lost_by(schedule, "slow"), 2);
    }
    ASSERT_OK(run_frame());
    ASSERT_RECEIVED(slow, 2);
    stream_free(&file);
    weft_snapshot_destroy(snapshot);
}
