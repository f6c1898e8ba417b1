/* Events beside waves, change filters, ranges and the profiler. */
#include "tests/support/fixture.h"

static _Atomic size_t received;

static void send_entity_ids(weft_view *view) {
    for (size_t row = 0; row < view->count; row++)
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Score, (int64_t)view->entities[row]);
}

static void note_scores(weft_view *view) {
    size_t count;
    const Score *scores = WEFT_EVENTS(view, Score, &count);
    received += count;
    if (view->context && count) memcpy(view->context, scores, count * sizeof *scores);
}

FRAME_TEST(event_features, waves_send_by_depth_and_then_by_row) {
    enum { ROWS = 200 };
    Score scores[ROWS];
    const weft_entity first = spawn_crowd(ROWS);
    for (weft_entity child = first; child < first + ROWS; child += 2)
        ASSERT_OK(weft_set_parent(world, child, child + 1));
    SYSTEM(.name = "send", .each = send_entity_ids, .grain = 16,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "read", .run = note_scores, .context = scores,
           .terms = {WEFT_READ_EVENTS(Score)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(received, ROWS);
    for (size_t i = 0; i < ROWS / 2; i++) {
        ASSERT_EQ(scores[i].total, first + 2 * i + 1);
        ASSERT_EQ(scores[ROWS / 2 + i].total, first + 2 * i);
    }
}

FRAME_TEST(event_features, a_turn_in_which_a_filter_skips_every_row_consumes_the_events) {
    const weft_entity entity = spawn_health(1);
    SYSTEM(.name = "read", .each = note_scores,
           .terms = {WEFT_CHANGED(Health), WEFT_READ_EVENTS(Score)});
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1));
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 2));
    ASSERT_OK(WEFT_SET(world, entity, Health, 2));
    ASSERT_OK(run_frame());
    ASSERT_EQ(received, 1);
}

static void send_and_read(weft_view *view) {
    const Owned value = owned_new(1);
    WEFT_VIEW_SEND_FROM(view, WEFT_NO_ENTITY, Owned, &value);
    note_scores(view);
}

static void start_ranges(weft_view *view) {
    weft_parallel_for(view, 10, 1, send_and_read, NULL);
}

FRAME_TEST(event_features, a_range_can_neither_send_nor_read) {
    SYSTEM(.name = "spread", .run = start_ranges,
           .terms = {WEFT_SEND_EVENTS(Owned), WEFT_READ_EVENTS(Score)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"spread\"", "weft_view_send", "weft_parallel_for");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"spread\"", "weft_events", "weft_parallel_for");
    ASSERT_EQ(received, 0);
}

static void count_task(const weft_task *task, void *context) {
    ((_Atomic size_t *)context)[task->kind]++;
}

FRAME_TEST(event_features, a_profile_shows_a_large_inbox_being_built_in_parts) {
    _Atomic size_t tasks[WEFT_TASK_RANGE + 1] = {0};
    spawn_crowd(7000);
    SYSTEM(.name = "send", .each = send_entity_ids,
           .terms = {WEFT_READ(Health), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "read", .each = idle, .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Score)});
    ASSERT_OK(weft_profile_start(
        schedule, &(weft_profile_desc){.end = count_task, .context = (void *)tasks}));
    ASSERT_OK(run_frame());
    ASSERT_EQ(tasks[WEFT_TASK_OPENING], 3); /* Before, between and after the steps. */
    ASSERT_EQ(tasks[WEFT_TASK_UPKEEP], 2);
    ASSERT_EQ(tasks[WEFT_TASK_RANGE], 2 * 4); /* Two steps, on four shards. */
}

static void remove_reader_and_send(weft_view *view) {
    ASSERT_OK(weft_system_remove(schedule, "read"));
    ASSERT_EQ(times_destroyed(*(const Owned *)view->context), 1);
    ASSERT_OK(WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Owned, 0, 0));
}

static void send_three(weft_view *view) {
    for (int i = 0; i < 3; i++)
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Owned, 0, 0);
}

FRAME_TEST(event_features, a_reader_that_is_removed_in_a_run_holds_nothing_from_then_on) {
    Owned waiting = owned_new(1);
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Owned, 1));
    SYSTEM(.name = "remove", .run = remove_reader_and_send, .exclusive = true, .context = &waiting);
    SYSTEM(.name = "send", .run = send_three, .terms = {WEFT_SEND_EVENTS(Owned)});
    SYSTEM(.name = "read", .run = idle, .terms = {WEFT_READ_EVENTS(Owned)});
    ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, WEFT_TYPE(Owned), &waiting));
    ASSERT_OK(run_frame());
}

static void remove_self_and_send(weft_view *view) {
    ASSERT_OK(weft_system_remove(schedule, "leave"));
    for (int i = 0; i < 3; i++)
        ASSERT_OK(WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Score, i));
}

FRAME_TEST(event_features, a_reader_that_has_removed_itself_meets_no_limit) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Score, 1));
    SYSTEM(.name = "leave", .run = remove_self_and_send, .exclusive = true,
           .terms = {WEFT_READ_EVENTS(Score)});
    ASSERT_OK(run_frame());
    SYSTEM(.name = "leave", .run = idle, .init = remove_self_and_send,
           .terms = {WEFT_READ_EVENTS(Score)});
    cr_assert_null(weft_system_find(schedule, "leave"));
}

static void send_back(weft_view *view) {
    size_t count;
    const Score *scores = WEFT_EVENTS(view, Score, &count);
    received += count;
    for (size_t i = 0; i < count; i++)
        WEFT_VIEW_SEND_FROM(view, WEFT_NO_ENTITY, Score, &scores[i]);
    if (view->args) WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Score, 0);
}

FRAME_TEST(event_features, events_that_an_exclusive_reader_is_reading_do_not_count_as_waiting) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Score, 3));
    SYSTEM(.name = "echo", .run = send_back, .exclusive = true, .terms = {WEFT_READ_EVENTS(Score)});
    for (int i = 0; i < 3; i++)
        ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, i));
    ASSERT_OK(run_frame());
    ASSERT_FAILS(weft_schedule_run(schedule, 0, world), WEFT_ERR_LIMIT, "\"echo\"", "limit");
    ASSERT_EQ(received, 6);
}

static void send_to_each_row(weft_view *view) {
    for (size_t row = 0; row < view->count; row++)
        WEFT_VIEW_SEND(view, view->entities[row], Score, 1);
}

FRAME_TEST(event_features, a_steady_frame_allocates_nothing_whoever_sends) {
    enum { ROWS = 5000, FRAMES = 40 };
    const weft_entity first = spawn_crowd(ROWS);
    for (weft_entity child = first; child < first + ROWS; child += 50)
        ASSERT_OK(weft_set_parent(world, child, child + 1));
    SYSTEM(.name = "early", .run = note_scores, .terms = {WEFT_READ_EVENTS(Score)});
    SYSTEM(.name = "rows", .each = send_to_each_row, .grain = 100,
           .terms = {WEFT_READ(Health), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "waves", .each = send_to_each_row, .grain = 300,
           .terms = {WEFT_WRITE(Position), WEFT_READ_PARENT(Position), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "inbox", .each = idle, .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Score)});
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    received = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(received, FRAMES * 2 * ROWS);
}
