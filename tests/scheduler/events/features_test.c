/* Events beside waves, change filters, ranges and the profiler. */
#include "tests/support/fixture.h"

static _Atomic size_t heard;

static void pass_down(weft_view *view) {
    for (size_t row = 0; row < view->count; row++)
        WEFT_EMIT(view, Score, (int64_t)view->entities[row]);
}

static void note_scores(weft_view *view) {
    size_t count;
    const Score *scores = WEFT_EVENTS(view, Score, &count);
    heard += count;
    if (view->context && count) memcpy(view->context, scores, count * sizeof *scores);
}

FRAME_TEST(event_features, waves_send_by_depth_and_then_by_row) {
    enum { ROWS = 200 };
    Score scores[ROWS];
    const weft_entity first = spawn_crowd(ROWS);
    for (weft_entity child = first; child < first + ROWS; child += 2)
        ASSERT_OK(weft_set_parent(world, child, child + 1));
    SYSTEM(.name = "send", .each = pass_down, .grain = 16,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health), WEFT_SEND(Score)});
    SYSTEM(.name = "read", .run = note_scores, .context = scores, .terms = {WEFT_RECEIVE(Score)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(heard, ROWS);
    for (size_t i = 0; i < ROWS / 2; i++) {
        ASSERT_EQ(scores[i].total, first + 2 * i + 1);
        ASSERT_EQ(scores[ROWS / 2 + i].total, first + 2 * i);
    }
}

FRAME_TEST(event_features, a_turn_in_which_a_filter_skips_every_row_uses_the_events_up) {
    const weft_entity entity = spawn_health(1);
    SYSTEM(.name = "read", .each = note_scores,
           .terms = {WEFT_CHANGED(Health), WEFT_RECEIVE(Score)});
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_WORLD_EMIT(world, Score, 1));
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_WORLD_EMIT(world, Score, 2));
    ASSERT_OK(WEFT_SET(world, entity, Health, 2));
    ASSERT_OK(run_frame());
    ASSERT_EQ(heard, 1);
}

static void send_and_read(weft_view *view) {
    const Owned value = owned_new(1);
    WEFT_EMIT_FROM(view, Owned, &value);
    note_scores(view);
}

static void spread_out(weft_view *view) {
    weft_parallel_for(view, 10, 1, send_and_read, NULL);
}

FRAME_TEST(event_features, a_range_can_neither_send_nor_read) {
    SYSTEM(.name = "spread", .run = spread_out, .terms = {WEFT_SEND(Owned), WEFT_RECEIVE(Score)});
    ASSERT_OK(WEFT_WORLD_EMIT(world, Score, 1));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"spread\"", "weft_emit", "weft_parallel_for");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"spread\"", "weft_events", "weft_parallel_for");
    ASSERT_EQ(heard, 0);
}

static void count_task(const weft_task *task, void *context) {
    ((_Atomic size_t *)context)[task->kind]++;
}

FRAME_TEST(event_features, a_profile_shows_a_large_inbox_being_built_in_parts) {
    _Atomic size_t tasks[WEFT_TASK_RANGE + 1] = {0};
    spawn_crowd(7000);
    SYSTEM(.name = "send", .each = pass_down, .terms = {WEFT_READ(Health), WEFT_SEND(Score)});
    SYSTEM(.name = "read", .each = idle, .terms = {WEFT_READ(Health), WEFT_INBOX(Score)});
    ASSERT_OK(weft_profile_start(
        schedule, &(weft_profile_desc){.end = count_task, .context = (void *)tasks}));
    ASSERT_OK(run_frame());
    ASSERT_EQ(tasks[WEFT_TASK_OPENING], 3); /* Before, between and after the steps. */
    ASSERT_EQ(tasks[WEFT_TASK_UPKEEP], 2);
    ASSERT_EQ(tasks[WEFT_TASK_RANGE], 2 * 4); /* Two steps, on four shards. */
}
