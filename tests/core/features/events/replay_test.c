/* The events that a presentation receives when the game is restored and replayed. */
#include "tests/core/features/events/readers.h"
#include "tests/support/memory_stream.h"

static received sounds;
static received game;
static weft_schedule *display;
static int32_t input; /* No snapshot holds it, so a replay can differ. */
static int copies = 1;

static void send_tick(weft_view *view) {
    for (int i = 0; i < copies; i++)
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Health, (int32_t)view->clock->tick + input);
}

static void play(int frames) {
    for (int i = 0; i < frames; i++)
        ASSERT_OK(run_frame());
}

static void show(void) {
    ASSERT_OK(weft_schedule_run(display, 1, NULL));
}

/* Plays ticks 0 and 1, and takes a snapshot. */
static weft_snapshot *begin(void) {
    display = new_presentation();
    SYSTEM(.name = "send", .run = send_tick, .terms = {WEFT_SEND_EVENTS(Health)});
    add_reader(display, "sound", &sounds);
    play(2);
    return weft_snapshot_create(world);
}

/* Then plays ticks 2 and 3, and has the presentation receive all four. */
static weft_snapshot *begin_and_receive_more(void) {
    weft_snapshot *snapshot = begin();
    play(2);
    show();
    sounds.count = 0;
    return snapshot;
}

FRAME_TEST(replay, waiting_events_stay_only_if_their_tick_is_not_undone) {
    weft_snapshot *snapshot = begin();
    play(2);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    show();
    ASSERT_RECEIVED(sounds, 0, 1);
    weft_snapshot_destroy(snapshot);
}

/* Each restore brings the lagging reader's events back, and those fill the limit. */
FRAME_TEST(replay, a_lagging_reader_of_the_game_costs_the_presentation_nothing) {
    ASSERT_OK(weft_event_set_limit(world, WEFT_TYPE(Health), 6));
    add_reader(schedule, "lagging", &game);
    ASSERT_OK(weft_system_enable(schedule, "lagging", false));
    weft_snapshot *snapshot = begin();
    play(2);
    for (int tick = 4; tick < 6; tick++) {
        ASSERT_OK(weft_snapshot_update(snapshot, world));
        play(1);
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
        play(1);
    }
    show();
    ASSERT_RECEIVED(sounds, 0, 1, 2, 3, 4, 5);
    weft_snapshot_destroy(snapshot);
}

static void count_inbox(weft_view *view) {
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        weft_inbox(view, view->entities[row], WEFT_TYPE(Health), &count);
        sounds.count += count;
    }
}

static void greet_a_queued_spawn(void) {
    const weft_entity queued =
        WEFT_DEFER_SPAWN(weft_world_commands(world), WEFT_VALUE(Position, 0, 0));
    ASSERT_OK(WEFT_SEND(world, queued, Health, 1));
}

FRAME_TEST(replay, an_undone_event_that_was_held_for_a_spawn_arrives_from_the_replay) {
    display = new_presentation();
    ASSERT_OK(weft_system_add(
        display, &(weft_system_desc){.name = "mail",
                                     .each = count_inbox,
                                     .terms = {WEFT_READ(Position), WEFT_READ_INBOX(Health)}}));
    play(1);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    greet_a_queued_spawn();
    show();
    play(1);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    greet_a_queued_spawn();
    play(1);
    show();
    ASSERT_EQ(sounds.count, 1);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, what_was_received_is_withheld_and_what_is_new_arrives) {
    weft_snapshot *snapshot = begin();
    play(2);
    show();
    ASSERT_RECEIVED(sounds, 0, 1, 2, 3);
    for (int round = 0; round < 3; round++) {
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
        input = 0;
        play(1);
        input = 100;
        play(2);
        show();
        if (round == 0) ASSERT_RECEIVED(sounds, 103, 104);
        ASSERT_EQ(sounds.count, 0);
    }
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, equal_events_are_counted) {
    weft_snapshot *snapshot = begin();
    copies = 2;
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 0, 1, 2, 2);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    copies = 3;
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 2);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, an_equal_value_of_another_tick_arrives) {
    weft_snapshot *snapshot = begin_and_receive_more();
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    input = 1;
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 3);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, a_game_that_rewinds_still_delivers_events) {
    weft_snapshot *snapshot = begin_and_receive_more();
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    show();
    play(2);
    show();
    ASSERT_RECEIVED(sounds, 2, 3);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, two_restores_between_turns_repeat_nothing) {
    weft_snapshot *snapshot = begin_and_receive_more();
    for (int frames = 1; frames <= 3; frames += 2) {
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
        play(frames);
    }
    show();
    ASSERT_RECEIVED(sounds, 4);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, restoring_an_old_snapshot_forgets_nothing_that_was_received) {
    weft_snapshot *past = begin();
    play(2);
    show();
    sounds.count = 0;
    weft_snapshot *present = weft_snapshot_create(world);
    ASSERT_OK(weft_snapshot_restore(world, past));
    ASSERT_OK(weft_snapshot_restore(world, present));
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 4);
    ASSERT_OK(weft_snapshot_restore(world, past));
    play(4);
    show();
    ASSERT_RECEIVED(sounds, 5);
    weft_snapshot_destroy(past);
    weft_snapshot_destroy(present);
}

FRAME_TEST(replay, a_snapshot_from_a_replay_leaves_the_first_run_undone) {
    weft_snapshot *past = begin();
    play(2);
    show();
    sounds.count = 0;
    ASSERT_OK(weft_snapshot_restore(world, past));
    play(1);
    weft_snapshot *replayed = weft_snapshot_create(world);
    ASSERT_OK(weft_snapshot_restore(world, replayed));
    play(2);
    show();
    ASSERT_RECEIVED(sounds, 4);
    weft_snapshot_destroy(past);
    weft_snapshot_destroy(replayed);
}

static void send_health(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Health, 77);
}

static void hook_spawns(weft_view *view) {
    weft_hook_create(view->world, &(weft_hook_desc){.name = "born", .on_add = send_health});
}

FRAME_TEST(replay, what_a_presentations_hook_sends_is_received_once) {
    weft_snapshot *snapshot = begin();
    ASSERT_OK(weft_system_add(display,
                              &(weft_system_desc){.name = "a", .run = idle, .init = hook_spawns}));
    spawn_health(1);
    show();
    ASSERT_RECEIVED(sounds, 0, 1, 77);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    spawn_health(1);
    show();
    ASSERT_EQ(sounds.count, 0);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, events_that_wait_for_the_game_are_not_received_again) {
    add_reader(schedule, "before the sender", &game);
    weft_snapshot *snapshot = begin();
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 0, 1, 2);
    ASSERT_RECEIVED(game, 0, 1);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    play(2);
    show();
    ASSERT_RECEIVED(sounds, 3);
    ASSERT_RECEIVED(game, 1, 2);
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(replay, a_load_drops_what_waits_and_withholds_nothing) {
    weft_snapshot *snapshot = begin();
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    play(1);
    show();
    sounds.count = 0;
    play(1);
    ASSERT_OK(stream_load(&file, world));
    play(1);
    show();
    ASSERT_RECEIVED(sounds, 2);
    stream_free(&file);
    weft_snapshot_destroy(snapshot);
}

FIXTURE_TEST(replay, a_snapshot_refuses_a_type_that_cannot_be_compared, .threads = 1) {
    const weft_type opaque = {.name = "Opaque", .size = 16, .align = 8};
    display = new_presentation();
    ASSERT_OK(weft_system_add(
        display,
        &(weft_system_desc){.name = "sound",
                            .run = idle,
                            .terms = {{.type = &opaque, .access = WEFT_ACCESS_READ_EVENTS}}}));
    ASSERT_REFUSED(weft_snapshot_create(world), WEFT_ERR_INVALID, "\"Opaque\"", "WEFT_MEMBERS");
    ASSERT_OK(weft_system_add(
        display,
        &(weft_system_desc){.name = "click",
                            .run = idle,
                            .terms = {{.type = &opaque, .access = WEFT_ACCESS_SEND_EVENTS}}}));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    cr_assert_not_null(snapshot);
    weft_snapshot_destroy(snapshot);
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

/* As a rollback game does: each frame goes back some ticks, and plays up to one past the last. */
FRAME_TEST(replay, a_rollback_game_receives_each_tick_once) {
    enum { DEPTH = 8, FRAMES = 60 };
    weft_snapshot *ring[DEPTH] = {0};
    weft_snapshot_destroy(begin());
    uint64_t state = 1;
    for (uint32_t now = 2; now < FRAMES; now++) {
        const uint32_t back = next_random(&state) % (now - 2 < DEPTH ? now - 1 : DEPTH);
        if (back) ASSERT_OK(weft_snapshot_restore(world, ring[(now - back) % DEPTH]));
        for (uint32_t tick = now - back; tick <= now; tick++) {
            weft_snapshot **slot = &ring[tick % DEPTH];
            if (*slot) ASSERT_OK(weft_snapshot_update(*slot, world));
            if (!*slot) *slot = weft_snapshot_create(world);
            play(1);
        }
        if (next_random(&state) % 3 || now + 1 == FRAMES) show();
    }
    ASSERT_EQ(sounds.count, FRAMES);
    for (size_t i = 0; i < FRAMES; i++)
        ASSERT_EQ(sounds.points[i], i);
    for (size_t i = 0; i < DEPTH; i++)
        weft_snapshot_destroy(ring[i]);
}
