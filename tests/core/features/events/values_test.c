/* The fixture itself checks that each owning value is destroyed exactly once. */
#include "tests/support/fixture.h"

static _Atomic size_t seen, seen_dead;

static void send_owned(weft_view *view) {
    for (size_t row = 0; row < view->count; row++) {
        const Owned value = owned_new(1);
        WEFT_VIEW_SEND_FROM(view, view->entities[row], Owned, &value);
    }
}

static void inspect(weft_view *view) {
    size_t count;
    const Owned *values = WEFT_EVENTS(view, Owned, &count);
    seen += count;
    for (size_t i = 0; i < count; i++)
        seen_dead += times_destroyed(values[i]);
}

#define READER(...) SYSTEM(.run = inspect, .terms = {WEFT_READ_EVENTS(Owned)}, __VA_ARGS__)
#define SENDER()                                           \
    SYSTEM(.name = "send", .each = send_owned, .grain = 9, \
           .terms = {WEFT_READ(Health), WEFT_SEND_EVENTS(Owned)})

static Owned send_from_outside(void) {
    const Owned value = owned_new(1);
    ASSERT_OK(WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Owned, &value));
    return value;
}

FRAME_TEST(event_values, events_live_until_the_last_reader_has_read_them) {
    spawn_crowd(200);
    READER(.name = "early");
    SENDER();
    READER(.name = "late");
    SYSTEM(.name = "inbox", .each = idle, .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Owned)});
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 5 * 200);
    ASSERT_EQ(seen_dead, 0);
}

FRAME_TEST(event_values, with_no_reader_events_are_destroyed_at_once_or_with_their_stage) {
    const Owned early = send_from_outside();
    ASSERT_EQ(times_destroyed(early), 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(times_destroyed(early), 1);
    ASSERT_EQ(times_destroyed(send_from_outside()), 1);
    spawn_crowd(200);
    SENDER();
    ASSERT_EQ(times_destroyed(send_from_outside()), 1);
    ASSERT_OK(run_frame());
    ASSERT_EQ(owned_check_and_reset(), 0);
}

FIXTURE_TEST(event_values, events_are_destroyed_with_the_last_reader_that_waits, .threads = 1) {
    READER(.name = "one");
    READER(.name = "two");
    ASSERT_OK(run_frame());
    const Owned value = send_from_outside();
    ASSERT_OK(weft_system_remove(schedule, "one"));
    ASSERT_EQ(times_destroyed(value), 0);
    ASSERT_OK(weft_system_remove(schedule, "two"));
    ASSERT_EQ(times_destroyed(value), 1);
}

FIXTURE_TEST(event_values, a_clear_of_the_entities_destroys_events_and_one_of_resources_does_not,
             .threads = 1) {
    READER(.name = "reader");
    const Owned value = send_from_outside();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_EQ(times_destroyed(value), 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_EQ(times_destroyed(value), 1);
    send_from_outside();
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 1);
}

static void clear_then_inspect(weft_view *view) {
    weft_world_clear(view->world, WEFT_CLEAR_ENTITIES);
    inspect(view);
}

FIXTURE_TEST(event_values, an_exclusive_reader_that_clears_has_none_left, .threads = 1) {
    SYSTEM(.name = "reset", .run = clear_then_inspect, .exclusive = true,
           .terms = {WEFT_READ_EVENTS(Owned)});
    const Owned value = send_from_outside();
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 0);
    ASSERT_EQ(times_destroyed(value), 1);
}

FRAME_TEST(event_values, events_past_the_limit_are_destroyed) {
    spawn_crowd(200);
    READER(.name = "early");
    SENDER();
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Owned, 50));
    ASSERT_FAILS(run_frame(), WEFT_ERR_LIMIT, "\"early\"");
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 50);
    const Owned oldest = send_from_outside();
    for (int i = 0; i < 50; i++) {
        ASSERT_EQ(times_destroyed(oldest), 0);
        send_from_outside();
    }
    ASSERT_EQ(times_destroyed(oldest), 1);
}

FIXTURE_TEST(event_values, the_callbacks_are_the_senders_and_not_those_of_an_earlier_reader,
             .threads = 1) {
    weft_type bare = *WEFT_TYPE(Owned);
    bare.destroy = NULL;
    bare.copy = NULL;
    spawn_crowd(10);
    SYSTEM(.name = "read", .run = inspect, .order = 1,
           .terms = {{.type = &bare, .access = WEFT_ACCESS_READ_EVENTS}});
    SENDER();
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 10);
    ASSERT_EQ(owned_check_and_reset(), 0);
}

static void spawn_on_destroy(void *value, void *context) {
    (void)context;
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Position, *(const int32_t *)value, 0));
}

static void send_one(weft_view *view) {
    weft_view_send(view, WEFT_NO_ENTITY, view->context, NULL);
}

FRAME_TEST(event_values, what_destroy_queues_is_applied_at_the_sync_point_of_the_stage) {
    static weft_type mortal = {.name = "Mortal", .size = 4, .destroy = spawn_on_destroy};
    SYSTEM(.name = "send", .run = send_one, .context = &mortal,
           .terms = {{.type = &mortal, .access = WEFT_ACCESS_SEND_EVENTS}});
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Position)), 1);
}

static void fill_with_sevens(void *value, void *context) {
    memset(value, 7, ((const weft_type *)context)->size);
}

static void send_defaults(weft_view *view) {
    for (size_t row = 0; row < view->count; row++)
        weft_view_send(view, view->entities[row], view->context, NULL);
}

static bool are_sevens(const weft_type *type, const char *values, size_t count) {
    const size_t size = type->size * count;
    return is_aligned(values, type->align) && (!size || (values[0] == 7 && values[size - 1] == 7));
}

static void check_defaults(weft_view *view) {
    const weft_type *type = view->context;
    size_t all;
    const char *events = weft_events(view, type, &all);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const char *received = weft_inbox(view, view->entities[row], type, &count);
        seen += all == view->total && count == 1 && are_sevens(type, events, all) &&
                are_sevens(type, received, 1);
    }
}

FRAME_TEST(event_values, tags_odd_sizes_and_large_alignments_arrive_as_their_defaults) {
    static const size_t layouts[][2] = {{0, 1},     {1, 1},       {3, 1},
                                        {256, 256}, {4096, 4096}, {40000, 8}};
    static weft_type types[LENGTH(layouts)];
    static char names[LENGTH(layouts)][3][DIGITS_BYTES];
    spawn_crowd(20);
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        weft_type *type = &types[i];
        *type = (weft_type){.name = write_digits(names[i][0], i),
                            .size = layouts[i][0],
                            .align = layouts[i][1],
                            .init = layouts[i][0] ? fill_with_sevens : NULL,
                            .context = type};
        SYSTEM(.name = type->name, .each = send_defaults, .context = type, .grain = 3,
               .terms = {WEFT_WITH(Health), {.type = type, .access = WEFT_ACCESS_SEND_EVENTS}});
        /* One reads in the same stage, and the other from the log. */
        for (size_t k = 1; k <= 2; k++)
            SYSTEM(.name = write_digits(names[i][k], 100 * k + i), .each = check_defaults,
                   .context = type, .layer = k == 2 ? "end" : NULL,
                   .terms = {WEFT_WITH(Health),
                             {.type = type, .access = WEFT_ACCESS_READ_EVENTS},
                             {.type = type, .access = WEFT_ACCESS_READ_INBOX}});
    }
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, LENGTH(layouts) * 2 * 20);
}
