#include "tests/support/fixture.h"

typedef struct Ping {
    int32_t number;
} Ping;
WEFT_COMPONENT(Ping);

enum { MAX_RECEIVED = 40000, CROWD = 5000 };

typedef struct event_log {
    size_t count;
    int32_t numbers[MAX_RECEIVED];
} event_log;

static event_log early, late;

static void log_events(weft_view *view) {
    event_log *received = view->context;
    size_t count;
    const Ping *pings = WEFT_EVENTS(view, Ping, &count);
    for (size_t i = 0; i < count && received->count < MAX_RECEIVED; i++)
        received->numbers[received->count++] = pings[i].number;
}

static void ping_rows(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    const int32_t offset = view->context ? *(const int32_t *)view->context : 0;
    for (size_t i = 0; i < view->count; i++)
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, offset + health[i].points);
}

static void ping_frame(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, (int32_t)view->clock->frame);
}

#define READER(received, ...)                                          \
    SYSTEM(.name = #received, .run = log_events, .context = &received, \
           .terms = {WEFT_READ_EVENTS(Ping)}, __VA_ARGS__)
#define ROW_SENDER(...) \
    SYSTEM(.each = ping_rows, .terms = {WEFT_READ(Health), WEFT_SEND_EVENTS(Ping)}, __VA_ARGS__)
#define FRAME_SENDER() SYSTEM(.name = "ping", .run = ping_frame, .terms = {WEFT_SEND_EVENTS(Ping)})

/* Checks that the reader received `count` consecutive numbers from `first`, and clears them. */
static void assert_received(event_log *received, int32_t first, size_t count) {
    ASSERT_EQ(received->count, count);
    for (size_t i = 0; i < count; i++)
        ASSERT_EQ(received->numbers[i], first + (int32_t)i);
    received->count = 0;
}

static void run_frames(unsigned count) {
    while (count--)
        ASSERT_OK(run_frame());
}

FRAME_TEST(broadcast, a_later_system_reads_in_serial_order_and_an_earlier_one_in_its_next_run) {
    static int32_t offset = CROWD;
    spawn_crowd(CROWD);
    READER(early, .order = 0);
    ROW_SENDER(.name = "first", .grain = 7, .require_parallel = true);
    ROW_SENDER(.name = "second", .context = &offset);
    READER(late, .order = 0);
    run_frames(1);
    assert_received(&early, 0, 0);
    assert_received(&late, 0, 2 * (size_t)CROWD);
    run_frames(1);
    assert_received(&early, 0, 2 * (size_t)CROWD);
    assert_received(&late, 0, 2 * (size_t)CROWD);
}

FRAME_TEST(broadcast, a_reader_that_runs_every_tenth_frame_misses_nothing) {
    FRAME_SENDER();
    READER(early, .order = 0);
    READER(late, .order = 0);
    for (int32_t frame = 0; frame < 50; frame++) {
        ASSERT_OK(weft_system_enable(schedule, "late", frame % 10 == 9));
        run_frames(1);
        assert_received(&early, frame, 1);
        assert_received(&late, frame - 9, frame % 10 == 9 ? 10 : 0);
    }
}

FRAME_TEST(broadcast, readers_with_a_step_or_in_another_schedule_miss_nothing) {
    weft_schedule *render = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    ASSERT_OK(weft_system_add(render, &(weft_system_desc){.name = "sound",
                                                          .run = log_events,
                                                          .context = &early,
                                                          .terms = {WEFT_READ_EVENTS(Ping)}}));
    FRAME_SENDER();
    READER(late, .step = 4);
    for (int frame = 0; frame < 9; frame++)
        ASSERT_OK(weft_schedule_run(schedule, 1, NULL));
    assert_received(&late, 0, 8);
    ASSERT_OK(weft_schedule_run(render, 1, NULL));
    assert_received(&early, 0, 9);
}

static void count_on(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, (int32_t)view->clock->frame);
    log_events(view);
}

FRAME_TEST(broadcast, a_system_reads_its_own_events_in_its_next_run) {
    SYSTEM(.name = "shared", .run = count_on, .context = &early,
           .terms = {WEFT_SEND_EVENTS(Ping), WEFT_READ_EVENTS(Ping)});
    run_frames(5);
    assert_received(&early, 0, 4);
}

FRAME_TEST(broadcast, a_reader_added_in_play_gets_only_what_is_sent_after_that) {
    run_frames(1);
    READER(early, .order = 0);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 0));
    READER(late, .order = 0);
    ASSERT_OK(WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Ping, &(Ping){1}));
    run_frames(2);
    assert_received(&early, 0, 2);
    assert_received(&late, 1, 1);
}

static void spawn_one(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 2));
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, 1);
}

static void ping_three(weft_view *view) {
    WEFT_SEND(view->world, WEFT_NO_ENTITY, Ping, 3);
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, 4);
}

FRAME_TEST(broadcast, the_world_hooks_and_exclusive_systems_send_in_their_place) {
    cr_assert(weft_hook_create(
        world,
        &(weft_hook_desc){.name = "born", .on_add = ping_rows, .terms = {WEFT_READ(Health)}}));
    SYSTEM(.name = "spawn", .run = spawn_one, .defers = true, .terms = {WEFT_SEND_EVENTS(Ping)});
    SYSTEM(.name = "alone", .run = ping_three, .exclusive = true);
    READER(late, .order = 0);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 0));
    run_frames(1);
    assert_received(&late, 0, 5);
}

static void flood_then_read(weft_view *view) {
    for (int32_t i = 0; i < 1000; i++)
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Ping, 1 + i);
    weft_world_trim(view->world);
    log_events(view);
}

FRAME_TEST(broadcast, an_exclusive_reader_keeps_its_array_while_it_sends_and_trims) {
    SYSTEM(.name = "alone", .run = flood_then_read, .context = &late, .exclusive = true,
           .terms = {WEFT_READ_EVENTS(Ping)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 0));
    run_frames(1);
    assert_received(&late, 0, 1);
    run_frames(1);
    assert_received(&late, 1, 1000);
}

static void sum_into_rows(weft_view *view) {
    size_t count;
    const Ping *pings = WEFT_EVENTS(view, Ping, &count);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t row = 0; row < view->count; row++)
        for (size_t i = 0; i < count; i++)
            health[row].points += pings[i].number;
}

FRAME_TEST(broadcast, every_chunk_gets_all_and_a_reader_with_no_rows_skips_them) {
    SYSTEM(.name = "sum", .each = sum_into_rows, .grain = 3, .require_parallel = true,
           .terms = {WEFT_WRITE(Health), WEFT_READ_EVENTS(Ping)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 1000));
    run_frames(1);
    const weft_entity first = spawn_crowd(100);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 200));
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Ping, 300));
    run_frames(2);
    for (int32_t i = 0; i < 100; i++)
        ASSERT_EQ(health_of(first + (weft_entity)i), 500 + i);
}

static void ping_within(weft_view *view) {
    weft_view_each(view, view->context, ping_rows, NULL);
}

FRAME_TEST(broadcast, an_inner_loop_sends_for_its_system) {
    spawn_crowd(CROWD);
    weft_query *all = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "loop", .run = ping_within, .context = all, .queries = {all},
           .terms = {WEFT_SEND_EVENTS(Ping)});
    READER(late, .order = 0);
    run_frames(1);
    assert_received(&late, 0, CROWD);
}

FRAME_TEST(broadcast, the_limit_does_not_drop_events_that_are_read_in_its_own_stage) {
    spawn_crowd(100);
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Ping, 1));
    ROW_SENDER(.name = "ping");
    READER(late, .order = 0);
    run_frames(1);
    assert_received(&late, 0, 100);
}

FIXTURE_TEST(broadcast, the_default_limit_goes_by_size, .threads = 1) {
    const weft_type large = {.name = "Large", .size = WEFT_MAX_TYPE_SIZE};
    ASSERT_OK(weft_event_set_limit(world, &large, 1));
    SYSTEM(.name = "slow", .run = idle,
           .terms = {{.type = &large, .access = WEFT_ACCESS_READ_EVENTS}});
    ASSERT_OK(weft_event_set_limit(world, &large, 0));
    for (size_t i = 0; i < WEFT_DEFAULT_EVENT_BYTES / (large.size + 8); i++)
        ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, &large, NULL));
    ASSERT_EQ(weft_system_find(schedule, "slow")->events_lost, 0);
    ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, &large, NULL));
    ASSERT_REPORTED(WEFT_ERR_LIMIT, "\"slow\"", "3 events");
    ASSERT_EQ(weft_system_find(schedule, "slow")->events_lost, 1);
    ASSERT_OK(weft_system_remove(schedule, "slow"));
}

FIXTURE_TEST(broadcast, a_hash_depends_on_no_reader_or_waiting_event, .threads = 1) {
    const uint64_t quiet = weft_world_hash(world);
    READER(early, .order = 0);
    READER(late, .order = 0);
    ASSERT_OK(WEFT_SEND(world, 7, Ping, 1));
    ASSERT_EQ(weft_world_hash(world), quiet);
    ASSERT_OK(weft_system_enable(schedule, "late", false));
    run_frames(1);
    ASSERT_EQ(weft_world_hash(world), quiet);
}

FIXTURE_TEST(broadcast, a_steady_frame_allocates_nothing_and_a_trim_frees_the_memory,
             .threads = 1) {
    spawn_crowd(CROWD);
    READER(early, .order = 0);
    ROW_SENDER(.name = "ping", .grain = 100);
    READER(late, .order = 0);
    SYSTEM(.name = "inbox", .each = idle, .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Ping)});
    ASSERT_OK(weft_world_trim(world));
    const size_t bytes = heap.bytes;
    run_frames(4);
    const size_t calls = heap.calls;
    run_frames(10);
    ASSERT_EQ(heap.calls, calls);
    ASSERT_OK(weft_system_enable(schedule, "ping", false));
    run_frames(1);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes, bytes + CROWD * sizeof(Ping));
}
