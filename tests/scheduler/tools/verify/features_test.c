/* weft_verify on events, hierarchies, parts of a resource and reductions. */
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

static weft_schedule *set_up_events(weft_world *made, weft_pool *threads, void *context) {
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

static weft_status verify_events_with(program tried, weft_divergence *found) {
    return weft_verify(
        &(weft_verify_desc){.setup = set_up_events,
                            .context = &tried,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        found);
}

WORLD_TEST(verify_events, a_correct_program_passes_wherever_its_pages_break) {
    ASSERT_OK(verify_events_with((program){0}, NULL));
}

WORLD_TEST(verify_events, the_sender_is_reported_and_not_the_reader) {
    weft_divergence found;
    ASSERT_FAILS(verify_events_with((program){.flawed = true}, &found), WEFT_ERR_DIVERGED,
                 "\"send\"", "an event \"Score\" for entity 70");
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

static unsigned tree_setups;

static void accumulate(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Health *above = WEFT_PARENT_VALUE(view, i, Health);
        if (above) WEFT_COLUMN_MUT(view, Health)[i].points += above->points;
    }
}

/* The first row is the deepest, so its call is the system's last. */
static void score_by_setup(weft_view *view) {
    if (view->first == 0) WEFT_RESOURCE_MUT(view, Score)->total = tree_setups;
}

static void adopt_by_setup(weft_view *view) {
    weft_defer_set_parent(view->commands, view->entities[0], view->entities[1 + tree_setups % 2]);
}

static weft_schedule *set_up_tree(weft_world *fresh, weft_pool *threads, void *system) {
    tree_setups++;
    weft_entity child = WEFT_SPAWN(fresh, WEFT_VALUE(Health, 1));
    for (int i = 1; i < 40; i++) {
        const weft_entity parent = WEFT_SPAWN(fresh, WEFT_VALUE(Health, 1));
        if (i % 3) weft_set_parent(fresh, child, parent);
        child = parent;
    }
    WEFT_RESOURCE_SET(fresh, Score, 0);
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    weft_system_add(made, system);
    return made;
}

static weft_divergence verify_tree(weft_system_desc system) {
    weft_divergence found;
    const weft_status status = weft_verify(
        &(weft_verify_desc){.setup = set_up_tree,
                            .context = &system,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        &found);
    ASSERT_EQ(status, found.kind ? WEFT_ERR_DIVERGED : WEFT_OK);
    return found;
}

Test(verify_hierarchy, correct_waves_pass) {
    const weft_divergence found =
        verify_tree((weft_system_desc){.name = "sum",
                                       .each = accumulate,
                                       .grain = 8,
                                       .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)}});
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
}

Test(verify_hierarchy, a_write_in_the_last_wave_is_traced_to_its_system) {
    const weft_divergence found = verify_tree(
        (weft_system_desc){.name = "score",
                           .each = score_by_setup,
                           .terms = {WEFT_READ_PARENT(Health), WEFT_WRITE_RESOURCE(Score)}});
    ASSERT_TEXT(found.system, "score");
    ASSERT_TEXT(found.type, "Score");
}

Test(verify_hierarchy, a_differing_parent_is_traced_to_its_system) {
    const weft_divergence found = verify_tree((weft_system_desc){
        .name = "adopt", .each = adopt_by_setup, .defers = true, .terms = {WEFT_WITH(Health)}});
    ASSERT_TEXT(found.system, "adopt");
}

/* The divergence finder on parts of a resource and on loops over ranges. */

enum { ROWS = 64 };

typedef struct Ranks {
    int32_t of[ROWS];
} Ranks;
WEFT_COMPONENT(Ranks, .fields = WEFT_FIELDS(WEFT_MEMBERS(Ranks, of)));

static void raise_ranks(weft_view *view) {
    Ranks *ranks = WEFT_RESOURCE_MUT(view, Ranks);
    for (size_t i = view->first; i < view->first + view->count; i++)
        ranks->of[i] = ranks->of[i] % 1000 * 3 + (int32_t)i;
}

static void raise_in_ranges(weft_view *view) {
    weft_parallel_for(view, ROWS, 3, raise_ranks, NULL);
}

static weft_schedule *set_up_parts(weft_world *fresh, weft_pool *threads, void *context) {
    (void)context;
    for (int i = 0; i < ROWS; i++)
        WEFT_SPAWN(fresh, WEFT_DEFAULT(Health));
    weft_resource_set(fresh, WEFT_TYPE(Ranks), NULL);
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    weft_system_add(made,
                    &(weft_system_desc){.name = "parts",
                                        .each = raise_ranks,
                                        .grain = 5,
                                        .terms = {WEFT_WITH(Health), WEFT_WRITE_PARTS(Ranks)}});
    weft_system_add(made, &(weft_system_desc){.name = "ranges",
                                              .run = raise_in_ranges,
                                              .terms = {WEFT_WRITE_RESOURCE(Ranks)}});
    return made;
}

Test(verify_parts, disjoint_writes_do_not_diverge) {
    weft_divergence found;
    ASSERT_EQ(
        weft_verify(&(weft_verify_desc){.setup = set_up_parts, .frames = 4, .attempts = 2}, &found),
        WEFT_OK);
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
}

static int64_t sum_setups;

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    ((Score *)into)->total += ((const Score *)partial)->total;
}

static void count_rows(weft_view *view) {
    const bool *flawed = view->context;
    if (view->first % 2) return;
    WEFT_PARTIAL(view, Score)->total += *flawed ? sum_setups : (int64_t)view->count;
}

static weft_schedule *set_up_sum(weft_world *made, weft_pool *threads, void *flawed) {
    static const weft_reducer sum = {.merge = add_scores};
    sum_setups++;
    for (int32_t i = 0; i < 40; i++)
        WEFT_SPAWN(made, WEFT_VALUE(Health, i));
    WEFT_RESOURCE_SET(made, Score, 0);
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    weft_system_add(update,
                    &(weft_system_desc){.name = "count",
                                        .each = count_rows,
                                        .context = flawed,
                                        .grain = 7,
                                        .terms = {WEFT_WITH(Health), WEFT_REDUCE(Score, &sum)}});
    return update;
}

static weft_status verify_sum(bool flawed) {
    return weft_verify(
        &(weft_verify_desc){.setup = set_up_sum,
                            .context = &flawed,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        NULL);
}

WORLD_TEST(verify_reduction, a_differing_partial_result_is_traced_to_its_system) {
    ASSERT_OK(verify_sum(false));
    ASSERT_FAILS(verify_sum(true), WEFT_ERR_DIVERGED, "system \"count\"", "the resource \"Score\"");
}
