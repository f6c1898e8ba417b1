#include "tests/support/fixture.h"

#include <criterion/redirect.h>

static _Atomic size_t given;

static void send_owned(weft_view *view) {
    const Owned value = owned_new(1);
    given += WEFT_VIEW_SEND_FROM(view, WEFT_NO_ENTITY, Owned, &value) == WEFT_OK;
}

static void read_events(weft_view *view) {
    size_t count = 1;
    given += WEFT_EVENTS(view, Score, &count) || count;
}

static void read_targets(weft_view *view) {
    given += WEFT_EVENT_TARGETS(view, Score) != NULL;
}

static void read_inbox(weft_view *view) {
    size_t count = 1;
    given += WEFT_INBOX(view, 1, Score, &count) || count;
}

FRAME_TEST(event_misuse, sending_without_the_term_is_refused_once) {
    spawn_crowd(20);
    SYSTEM(.name = "rogue", .each = send_owned, .grain = 1,
           .terms = {WEFT_READ(Health), WEFT_READ_EVENTS(Owned)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"rogue\"", "weft_view_send",
                 "WEFT_SEND_EVENTS(Owned)");
    ASSERT_EQ(given, 0);
}

FRAME_TEST(event_misuse, each_way_of_reading_needs_its_own_term) {
    spawn_health(1);
    SYSTEM(.name = "a", .each = read_events, .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Score)});
    SYSTEM(.name = "b", .each = read_inbox, .terms = {WEFT_READ(Health), WEFT_READ_EVENTS(Score)});
    SYSTEM(.name = "c", .run = read_targets, .exclusive = true);
    ASSERT_OK(WEFT_SEND(world, 1, Score, 5));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"a\"", "weft_events", "WEFT_READ_EVENTS(Score)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"b\"", "weft_inbox", "WEFT_READ_INBOX(Score)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"c\"", "weft_event_targets", "WEFT_READ_EVENTS(Score)");
    ASSERT_EQ(given, 0);
}

static void find_next_inbox(weft_view *view) {
    size_t count = 1;
    given += WEFT_INBOX_NEXT(view, view->context, Score, &count) || count;
}

FIXTURE_TEST(event_misuse, the_next_inbox_needs_the_term_and_a_row, .threads = 1) {
    size_t row = 0;
    ASSERT_OK(WEFT_SEND(world, spawn_health(1), Score, 5));
    SYSTEM(.name = "a", .each = find_next_inbox, .context = &row, .terms = {WEFT_READ(Health)});
    SYSTEM(.name = "b", .each = find_next_inbox,
           .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Score)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "weft_inbox_next", "WEFT_READ_INBOX(Score)");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_inbox_next", "row is NULL");
    ASSERT_EQ(given, 0);
}

FIXTURE_TEST(event_misuse, loops_and_init_cannot_read, .threads = 1) {
    spawn_health(1);
    ASSERT_FAILS(EACH(read_events, NULL, WEFT_READ(Health)), WEFT_ERR_ACCESS,
                 "only the .each or .run", "WEFT_READ_EVENTS(Score)");
    ASSERT_FAILS(TRY_SYSTEM(.name = "eager", .run = idle, .init = read_events,
                            .terms = {WEFT_READ_EVENTS(Score)}),
                 WEFT_ERR_ACCESS, "\"eager\"", "only the .each or .run");
    ASSERT_EQ(given, 0);
}

FIXTURE_TEST(event_misuse, a_batch_cannot_send, .threads = 2) {
    spawn_health(1);
    ASSERT_FAILS(weft_query_each_on(QUERY(WEFT_READ(Health)), pool, 0, send_owned, NULL),
                 WEFT_ERR_ACCESS, "a batch may not send", "WEFT_SEND_EVENTS(Owned)");
    ASSERT_EQ(given, 0);
}

static void send_through_world(weft_view *view) {
    (void)view;
    const Owned value = owned_new(1);
    WEFT_SEND_FROM(world, WEFT_NO_ENTITY, Owned, &value);
}

FRAME_TEST(event_misuse, a_shared_system_cannot_send_through_the_world) {
    SYSTEM(.name = "rogue", .run = send_through_world, .terms = {WEFT_SEND_EVENTS(Owned)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "\"rogue\"", "weft_send", "view");
}

static void send_on_destroy(void *value, void *context) {
    (void)value;
    (void)context;
    WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1);
}

FIXTURE_TEST(event_misuse, a_types_callback_cannot_send, .threads = 1) {
    ASSERT_OK(run_frame());
    const weft_type noisy = {.name = "Noisy", .size = 4, .destroy = send_on_destroy};
    weft_send(world, WEFT_NO_ENTITY, &noisy, &(int32_t){0});
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_send", "a type's callback");
}

FIXTURE_TEST(event_misuse, an_inbox_beside_a_change_filter_is_refused, .threads = 1) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "deaf", .each = idle,
                            .terms = {WEFT_CHANGED(Health), WEFT_READ_INBOX(Score),
                                      WEFT_SEND_EVENTS(Target)}),
                 WEFT_ERR_INVALID, "\"deaf\"", "WEFT_CHANGED(Health)", "WEFT_READ_INBOX(Score)");
    cr_assert_null(weft_type_find(world, "Target"));
}

static void pass_bad_arguments(weft_view *view) {
    size_t count;
    weft_view_send(view, WEFT_NO_ENTITY, NULL, NULL);
    weft_view_send(view, 1, CLASHING_POSITION, NULL);
    weft_events(view, WEFT_TYPE(Position), NULL);
    weft_inbox(view, 1, NULL, &count);
}

FIXTURE_TEST(event_misuse, bad_arguments_are_named, .threads = 1) {
    SYSTEM(.name = "sloppy", .run = pass_bad_arguments,
           .terms = {WEFT_SEND_EVENTS(Position), WEFT_READ_EVENTS(Position)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "weft_view_send:", "NULL");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_view_send", "\"Position\"", "clashes");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_events", "count", "NULL");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_inbox", "NULL");
    ASSERT_FAILS(weft_send(world, WEFT_NO_ENTITY, NULL, NULL), WEFT_ERR_INVALID, "weft_send",
                 "NULL");
    ASSERT_FAILS(weft_send(world, 1, CLASHING_POSITION, NULL), WEFT_ERR_INVALID, "clashes");
    ASSERT_FAILS(weft_event_set_limit(world, NULL, 1), WEFT_ERR_INVALID, "weft_event_set_limit",
                 "NULL");
}

WORLD_TEST(event_misuse, a_null_view_or_world_is_refused_and_the_value_destroyed) {
    cr_redirect_stderr();
    send_owned(NULL);
    read_events(NULL);
    read_targets(NULL);
    read_inbox(NULL);
    ASSERT_EQ(given, 0);
    const Owned value = owned_new(1);
    ASSERT_EQ(WEFT_SEND_FROM(NULL, WEFT_NO_ENTITY, Owned, &value), WEFT_ERR_INVALID);
    ASSERT_EQ(WEFT_EVENT_SET_LIMIT(NULL, Owned, 1), WEFT_ERR_INVALID);
}

static void keep_view(weft_view *view) {
    *(weft_view **)view->context = view;
}

FIXTURE_TEST(event_misuse, a_kept_view_is_refused, .threads = 1, .checked = true) {
    weft_view *kept;
    SYSTEM(.name = "keeper", .run = keep_view, .context = &kept,
           .terms = {WEFT_SEND_EVENTS(Owned), WEFT_READ_EVENTS(Score)});
    ASSERT_OK(run_frame());
    send_owned(kept);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_view_send", "\"keeper\"", "after the callback");
    read_events(kept);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_events", "\"keeper\"", "after the callback");
    ASSERT_EQ(given, 0);
}

static void write_to_events(weft_view *view) {
    size_t count;
    ((Score *)WEFT_EVENTS(view, Score, &count))->total = 0;
}

static void write_to_inbox(weft_view *view) {
    size_t count;
    ((Score *)WEFT_INBOX(view, view->entities[0], Score, &count))->total = 0;
}

static void take_total(weft_view *view) {
    size_t count;
    given = (size_t)WEFT_EVENTS(view, Score, &count)->total;
}

FIXTURE_TEST(event_misuse, a_checked_world_catches_a_write_to_events, .threads = 1,
             .checked = true) {
    const weft_entity entity = spawn_health(1);
    SYSTEM(.name = "a", .run = write_to_events, .terms = {WEFT_READ_EVENTS(Score)});
    SYSTEM(.name = "b", .each = write_to_inbox,
           .terms = {WEFT_READ(Health), WEFT_READ_INBOX(Score)});
    SYSTEM(.name = "honest", .run = take_total, .terms = {WEFT_READ_EVENTS(Score)});
    ASSERT_OK(WEFT_SEND(world, entity, Score, 5));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"a\"", "\"Score\"", "const");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"b\"", "\"Score\"", "const");
    ASSERT_EQ(given, 5);
}
