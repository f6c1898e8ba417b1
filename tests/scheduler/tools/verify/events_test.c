#include "tests/support/fixture.h"

typedef struct program {
    bool flawed;
    int32_t setups; /* What the flawed sender lets into its events. */
} program;

static void send_scores(weft_view *view) {
    const program *self = view->context;
    for (size_t row = 0; row < view->count; row++)
        for (int64_t i = 0; i < 40; i++)
            WEFT_VIEW_SEND(view, view->entities[row], Score,
                           i + (self->flawed && view->entities[row] == 70 ? self->setups : 0));
}

static void take_scores(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const Score *scores = WEFT_INBOX(view, view->entities[row], Score, &count);
        for (size_t i = 0; i < count; i++)
            health[row].points += (int32_t)scores[i].total;
    }
}

static weft_schedule *set_up(weft_world *made, weft_pool *threads, void *context) {
    ((program *)context)->setups++;
    for (int32_t i = 0; i < 100; i++)
        WEFT_SPAWN(made, WEFT_VALUE(Health, i));
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    weft_system_add(update,
                    &(weft_system_desc){.name = "send",
                                        .each = send_scores,
                                        .context = context,
                                        .grain = 7,
                                        .terms = {WEFT_WITH(Health), WEFT_SEND_EVENTS(Score)}});
    weft_system_add(update,
                    &(weft_system_desc){.name = "take",
                                        .each = take_scores,
                                        .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Score)}});
    return update;
}

static weft_status verify(program tried, weft_divergence *found) {
    return weft_verify(
        &(weft_verify_desc){.setup = set_up,
                            .context = &tried,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        found);
}

WORLD_TEST(verify_events, a_correct_program_passes_wherever_its_pages_break) {
    ASSERT_OK(verify((program){0}, NULL));
}

WORLD_TEST(verify_events, the_sender_is_reported_and_not_the_reader) {
    weft_divergence found;
    ASSERT_FAILS(verify((program){.flawed = true}, &found), WEFT_ERR_DIVERGED, "\"send\"",
                 "an event \"Score\" for entity 70");
    ASSERT_EQ(found.entity, 70);
}

static const weft_type opaque = {.name = "Opaque", .size = 8};

static void send_opaque(weft_view *view) {
    weft_view_send(view, WEFT_NO_ENTITY, &opaque, NULL);
}

/* `context` says whether the value is an event, which is gone when its frame ends. */
static weft_schedule *set_up_opaque(weft_world *made, weft_pool *threads, void *context) {
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    weft_system_desc sender = {
        .name = "send", .run = send_opaque, .terms = {WEFT_SEND_EVENTS(Score)}};
    weft_system_desc reader = {.name = "take", .run = idle, .terms = {WEFT_READ_EVENTS(Score)}};
    sender.terms[0].type = reader.terms[0].type = &opaque;
    if (*(const bool *)context)
        weft_system_add(update, &sender);
    else
        weft_resource_set(made, &opaque, NULL);
    weft_system_add(update, &reader);
    return update;
}

WORLD_TEST(verify_events, a_value_that_cannot_be_compared_ends_the_search) {
    for (int i = 0; i < 2; i++) {
        const weft_verify_desc desc = {
            .setup = set_up_opaque,
            .context = &(bool){i},
            .frames = 2,
            .world = {.on_error = record_error, .error_context = &errors}};
        weft_divergence found;
        ASSERT_FAILS(weft_verify(&desc, &found), WEFT_ERR_INVALID, "Opaque", "WEFT_MEMBERS");
    }
}
