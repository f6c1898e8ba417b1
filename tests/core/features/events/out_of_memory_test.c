#include "tests/support/out_of_memory.h"

enum { ROWS = 30 };

static _Atomic size_t received;

static void send_owned(weft_view *view) {
    note_system_call();
    for (size_t row = 0; row < view->count; row++) {
        const Owned value = owned_new((int32_t)view->entities[row]);
        note_command(WEFT_VIEW_SEND_FROM(view, view->entities[row], Owned, &value) == WEFT_OK);
    }
}

static void take_inbox(weft_view *view) {
    note_system_call();
    Health *health = WEFT_COLUMN_MUT(view, Health);
    size_t count;
    const Owned *events;
    for (size_t row = 0; (events = WEFT_INBOX_NEXT(view, &row, Owned, &count)); row++)
        for (size_t i = 0; i < count; i++)
            health[row].points += events[i].payload;
}

static void count_events(weft_view *view) {
    note_system_call();
    size_t count;
    (void)WEFT_EVENTS(view, Owned, &count);
    received += count;
}

static weft_status send_owned_to(weft_entity to) {
    const Owned value = owned_new(1);
    return WEFT_SEND_FROM(world, to, Owned, &value);
}

/* A reader that loses events, or gets them late, changes the result; and the error says so. */
static weft_status frame_noting_loss(void) {
    const size_t reported = errors_unread(&errors);
    const weft_status status = run_frame();
    note_command(errors_unread(&errors) == reported || !strstr(weft_last_error(world), "events"));
    return status;
}

static void exchange(void) {
    for (int32_t i = 0; i < ROWS; i++)
        MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, i)));
    STEP(WEFT_EVENT_SET_LIMIT(world, Owned, 1000));
    STEP(TRY_SYSTEM(.name = "early", .run = count_events, .exclusive = true,
                    .terms = {WEFT_READ_EVENTS(Owned), WEFT_READ_EVENTS(Score)}));
    STEP(TRY_SYSTEM(.name = "send", .each = send_owned, .grain = 8,
                    .terms = {WEFT_WITH(Health), WEFT_SEND_EVENTS(Owned)}));
    STEP(TRY_SYSTEM(.name = "take", .each = take_inbox,
                    .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Owned)}));
    for (int frame = 0; frame < 2; frame++) {
        STEP(send_owned_to(3));
        STEP_OF_KIND_(STEP_FRAME, frame_noting_loss());
    }
}

Test(events_out_of_memory, sending_and_reading) {
    sweep_allocations(exchange, (fixture_desc){.threads = 1});
    sweep_allocations(exchange, (fixture_desc){.threads = 1, .checked = true});
    sweep_allocations(exchange, (fixture_desc){.threads = 3, .shake = 1});
}

static void spawn_and_greet(weft_view *view) {
    note_system_call();
    const weft_entity entity = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 0));
    const Owned value = owned_new(5);
    const weft_status sent = WEFT_VIEW_SEND_FROM(view, entity, Owned, &value);
    note_command(entity && sent == WEFT_OK);
}

typedef int32_t Volume;
WEFT_COMPONENT(Volume, .lazy = true);

static void play_sounds(weft_view *view) {
    count_events(view);
    (void)WEFT_RESOURCE(view, Volume);
}

static weft_schedule *display;

static void prepare_greetings(void) {
    SYSTEM(.name = "greet", .run = spawn_and_greet, .defers = true,
           .terms = {WEFT_SEND_EVENTS(Owned)});
    SYSTEM(.name = "take", .each = take_inbox,
           .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Owned)});
    display = weft_schedule_create(world, &(weft_schedule_desc){.presentation = true});
    ASSERT_OK(weft_system_add(display, &(weft_system_desc){.name = "sound",
                                                           .run = play_sounds,
                                                           .terms = {WEFT_READ_EVENTS(Owned),
                                                                     WEFT_READ_RESOURCE(Volume)}}));
}

/* Events are held for a deferred spawn, shown to a presentation, restored and replayed. */
static void greet_and_replay(void) {
    weft_snapshot *snapshot = NULL;
    STEP_OF_KIND_(STEP_FRAME, frame_noting_loss());
    MAKE(snapshot = weft_snapshot_create(world));
    for (int round = 0; snapshot && round < 2; round++) {
        STEP(weft_snapshot_restore(world, snapshot));
        STEP_OF_KIND_(STEP_FRAME, frame_noting_loss());
        STEP_OF_KIND_(STEP_FRAME, weft_schedule_run(display, 1, NULL));
    }
    weft_snapshot_destroy(snapshot);
}

Test(events_out_of_memory, held_and_replayed_events) {
    sweep_allocations_after(prepare_greetings, greet_and_replay, (fixture_desc){.threads = 1});
    sweep_allocations_after(prepare_greetings, greet_and_replay,
                            (fixture_desc){.threads = 1, .checked = true});
}

FIXTURE_TEST(events_out_of_memory, a_reader_that_cannot_open_gets_its_events_in_its_next_run,
             .threads = 1) {
    SYSTEM(.name = "read", .run = count_events, .exclusive = true,
           .terms = {WEFT_READ_EVENTS(Owned)});
    ASSERT_OK(run_frame());
    ASSERT_OK(send_owned_to(WEFT_NO_ENTITY));
    heap_fail_once(&heap, 0);
    ASSERT_FAILS(run_frame(), WEFT_ERR_NO_MEMORY, "\"read\"", "\"Owned\"", "next run");
    ASSERT_EQ(received, 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(received, 1);
}
