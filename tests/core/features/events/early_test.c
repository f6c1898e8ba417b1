/* Events that are sent before their target entity, or their reader, exists. */
#include "tests/core/features/events/readers.h"
#include "tests/support/memory_stream.h"

static received first;
static received second;

static void spawn_and_hit(weft_view *view) {
    if (view->clock->tick) return;
    const weft_entity entity = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Position, 0, 0));
    WEFT_VIEW_SEND(view, entity, Health, 1);
    WEFT_VIEW_SEND(view, entity, Health, 2);
}

static void take_hits(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const Health *hits = WEFT_INBOX(view, view->entities[row], Health, &count);
        for (size_t i = 0; i < count; i++)
            position[row].x = 10 * position[row].x + hits[i].points;
    }
}

static void add_spawner_and_inbox(void) {
    SYSTEM(.name = "spawn", .run = spawn_and_hit, .defers = true,
           .terms = {WEFT_SEND_EVENTS(Health)});
    SYSTEM(.name = "take", .each = take_hits, .context = &first,
           .terms = {WEFT_WRITE(Position), WEFT_READ_INBOX(Health)});
}

static int32_t hits_taken(void) {
    weft_query *query = QUERY(WEFT_READ(Position));
    Position position = {0};
    ASSERT_EQ(weft_query_values(query, NULL, &position, sizeof position, 1), 1);
    weft_query_destroy(query);
    return position.x;
}

FRAME_TEST(queued_spawn, gets_its_events_once_in_the_next_turn) {
    add_spawner_and_inbox();
    add_reader(schedule, "all", &first);
    ASSERT_OK(run_frame());
    ASSERT_EQ(hits_taken(), 0);
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(run_frame());
        ASSERT_EQ(hits_taken(), 12);
    }
    ASSERT_RECEIVED(first, 1, 2);
}

FRAME_TEST(queued_spawn, its_events_come_before_later_ones) {
    add_spawner_and_inbox();
    ASSERT_OK(run_frame());
    weft_entity entity = WEFT_NO_ENTITY;
    weft_query_entities(QUERY(WEFT_READ(Position)), NULL, &entity, 1);
    ASSERT_OK(WEFT_SEND(world, entity, Health, 3));
    ASSERT_OK(run_frame());
    ASSERT_EQ(hits_taken(), 123);
}

FRAME_TEST(queued_spawn, its_events_wait_in_snapshots_and_files) {
    add_spawner_and_inbox();
    ASSERT_OK(run_frame());
    weft_snapshot *snapshot = weft_snapshot_create(world);
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(run_frame());
    for (int way = 0; way < 2; way++) {
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(hits_taken(), 0);
        ASSERT_OK(run_frame());
        ASSERT_OK(run_frame());
        ASSERT_EQ(hits_taken(), 12);
    }
    stream_free(&file);
    weft_snapshot_destroy(snapshot);
}

FIXTURE_TEST(queued_spawn, a_standalone_buffer_holds_them_until_its_flush, .threads = 1) {
    SYSTEM(.name = "take", .each = take_hits,
           .terms = {WEFT_WRITE(Position), WEFT_READ_INBOX(Health)});
    weft_commands *buffer = weft_commands_create(world);
    ASSERT_OK(WEFT_SEND(world, WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Position, 0, 0)), Health, 7));
    for (int i = 0; i < 3; i++)
        ASSERT_OK(run_frame());
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_OK(run_frame());
    ASSERT_EQ(hits_taken(), 7);
}

FIXTURE_TEST(queued_spawn, an_event_for_a_dead_entity_is_not_held, .threads = 1) {
    SYSTEM(.name = "take", .each = idle, .terms = {WEFT_READ(Position), WEFT_READ_INBOX(Owned)});
    const weft_entity dead = spawn_health(1);
    ASSERT_OK(weft_despawn(world, dead));
    const Owned value = owned_new(1);
    ASSERT_OK(WEFT_SEND_FROM(world, dead, Owned, &value));
    ASSERT_OK(run_frame());
    ASSERT_EQ(times_destroyed(value), 1);
}

FRAME_TEST(start_up, events_wait_for_the_readers_added_before_the_first_run) {
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, 1));
    add_reader(schedule, "first", &first);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, 2));
    weft_schedule *display = new_presentation();
    add_reader(display, "second", &second);
    ASSERT_OK(run_frame());
    ASSERT_RECEIVED(first, 1, 2);
    add_reader(schedule, "late", &first);
    ASSERT_OK(run_frame());
    ASSERT_EQ(first.count, 0);
    ASSERT_OK(weft_schedule_run(display, 1, NULL));
    ASSERT_RECEIVED(second, 1, 2);
}

FIXTURE_TEST(start_up, a_loading_screen_does_not_end_it, .threads = 1) {
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, 1));
    ASSERT_OK(weft_schedule_run(new_presentation(), 1, NULL));
    add_reader(schedule, "first", &first);
    ASSERT_OK(run_frame());
    ASSERT_RECEIVED(first, 1);
}

FIXTURE_TEST(start_up, unread_events_are_dropped_when_it_ends, .threads = 1) {
    const Owned early = owned_new(1);
    ASSERT_OK(WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Owned, &early));
    ASSERT_EQ(times_destroyed(early), 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(times_destroyed(early), 1);
    const Owned late = owned_new(2);
    ASSERT_OK(WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Owned, &late));
    ASSERT_EQ(times_destroyed(late), 1);
}

FIXTURE_TEST(start_up, a_restore_goes_back_to_it, .threads = 1) {
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, 1));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    add_reader(schedule, "first", &first);
    ASSERT_OK(run_frame());
    ASSERT_RECEIVED(first, 1);
    weft_snapshot_destroy(snapshot);
}

FIXTURE_TEST(start_up, a_loss_to_the_limit_is_counted, .threads = 1) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 2));
    for (int32_t i = 0; i < 5; i++)
        ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, i));
    add_reader(schedule, "first", &first);
    ASSERT_FAILS(run_frame(), WEFT_ERR_LIMIT, "\"first\"");
    ASSERT_RECEIVED(first, 3, 4);
    ASSERT_EQ(weft_system_find(schedule, "first")->events_lost, 3);
}

FIXTURE_TEST(start_up, a_replay_counts_that_loss_again, .threads = 1) {
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Health, 2));
    for (int32_t i = 0; i < 5; i++)
        ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Health, i));
    add_reader(schedule, "first", &first);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    for (int round = 0; round < 2; round++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_LIMIT, "\"first\"");
        ASSERT_EQ(weft_system_find(schedule, "first")->events_lost, 3);
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
    }
    weft_snapshot_destroy(snapshot);
}
