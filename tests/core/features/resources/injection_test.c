/* What systems are given: injected, lazy and provided resources, and a provider's ids. */
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"
#include "tests/support/run_order.h"

#define INJECTION_TEST(name) FIXTURE_TEST(injection, name, .threads = 1)

typedef struct Match {
    Position place;
    Score score;
} Match;
WEFT_COMPONENT(Match);
WEFT_COMPONENT_VARIANT(AwayScore, Score, "away");

typedef Score Rate;
static unsigned rates_made;

static void make_rate(void *value, void *context) {
    (void)context;
    ((Rate *)value)->total = 10 * (int64_t)++rates_made;
}

WEFT_COMPONENT(Rate, .init = make_rate, .lazy = true);

typedef struct scorer {
    Score *score;
    const Rate *rate;
    int64_t rate_at_init;
    const Score *score_at_dispose;
} scorer;

static void begin_scoring(weft_view *view) {
    scorer *self = view->context;
    self->rate_at_init = self->rate->total;
}

static void score_rows(weft_view *view) {
    const scorer *self = view->context;
    self->score->total += self->rate->total * (int64_t)view->count;
}

static void end_scoring(weft_view *view) {
    scorer *self = view->context;
    self->score_at_dispose = self->score;
}

static scorer state;

static weft_status add_scorer(void) {
    return TRY_SYSTEM(.name = "scorer", .each = score_rows, .context = &state,
                      .terms = {WEFT_INJECT(Rate, &state.rate),
                                WEFT_INJECT_MUT(Score, &state.score)},
                      .init = begin_scoring, .dispose = end_scoring);
}

FRAME_TEST(injection, pointers_are_injected_before_init_and_count_as_access) {
    static Score object;
    spawn_crowd(1000);
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &object));
    ASSERT_OK(add_scorer());
    ASSERT_EQ(state.rate_at_init, 10);
    ASSERT_TEXT(weft_system_find(schedule, "scorer")->serial_reason, "writes the resource Score");
    ASSERT_OK(run_frame());
    ASSERT_EQ(object.total, 10000);
}

INJECTION_TEST(an_unmet_request_names_the_system_and_the_key) {
    ASSERT_FAILS(add_scorer(), WEFT_ERR_ABSENT, "scorer", "Score", "provide");
    cr_assert_null(weft_system_find(schedule, "scorer"));
    cr_assert_null(state.rate);
    ASSERT_EQ(rates_made, 0);
}

static void swap_score(weft_view *view) {
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(view->world, Score, view->context));
}

FRAME_TEST(injection, an_injected_pointer_follows_its_resource) {
    static Score object;
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 100));
    SYSTEM(.name = "swap", .run = swap_score, .exclusive = true, .context = &object);
    ASSERT_OK(add_scorer());
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_OK(run_frame());
    ASSERT_EQ(object.total, 20);
}

FRAME_TEST(injection, a_run_ends_before_a_system_whose_injected_resource_is_gone) {
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    RECORDED(.name = "early", .layer = "begin");
    RECORDED(.name = "late", .layer = "end");
    ASSERT_OK(add_scorer());
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Score, NULL));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ABSENT, "scorer", "Score");
    ASSERT_TEXT(take_run_order(), "early");
    ASSERT_OK(weft_system_enable(schedule, "scorer", false));
    ASSERT_FRAME("early late");
    state.score_at_dispose = &(Score){0};
    ASSERT_OK(weft_system_remove(schedule, "scorer"));
    cr_assert_null(state.score_at_dispose);
}

static void heal(weft_view *view) {
    const Rate *rate = WEFT_RESOURCE(view, Rate);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points += (int32_t)rate->total;
}

FRAME_TEST(injection, a_lazy_resource_is_made_once_for_the_first_system_that_runs) {
    const weft_entity first = spawn_crowd(1000);
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Rate)});
    ASSERT_OK(weft_system_enable(schedule, "heal", false));
    ASSERT_OK(run_frame());
    ASSERT_EQ(rates_made, 0);
    ASSERT_OK(weft_system_enable(schedule, "heal", true));
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(first + 999), 1019);
}

static void heal_by_query(weft_view *view) {
    weft_view_each(view, view->context, heal, NULL);
}

FRAME_TEST(injection, a_lazy_resource_is_made_for_a_systems_further_query) {
    const weft_entity first = spawn_crowd(1);
    weft_query *query = QUERY(WEFT_WRITE(Health), WEFT_READ_RESOURCE(Rate));
    SYSTEM(.name = "heal", .run = heal_by_query, .queries = {query}, .context = query);
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(first), 10);
}

static void meet(weft_view *view) {
    rendezvous_meet(view->args, 2);
}

FIXTURE_TEST(injection, tags_and_neighbouring_objects_do_not_conflict, .threads = 2, .shake = 1) {
    static Score objects[2];
    rendezvous point = {0};
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &objects[0]));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, AwayScore, &objects[1]));
    SYSTEM(.name = "home", .run = meet, .terms = {WEFT_WRITE_RESOURCE(Score)});
    SYSTEM(.name = "away", .run = meet, .terms = {WEFT_WRITE_RESOURCE(AwayScore)});
    ASSERT_OK(weft_schedule_run(schedule, 1, &point));
    cr_assert(rendezvous_met(&point, 2));
}

static Match match;
static rendezvous reader_began;
static bool overlapped;

static void write_whole(weft_view *view) {
    overlapped |= rendezvous_wait_briefly(&reader_began, 1);
    WEFT_RESOURCE_MUT(view, Match)->score.total++;
}

static void read_part(weft_view *view) {
    rendezvous_arrive(&reader_began);
    *(int64_t *)view->args = WEFT_RESOURCE(view, Score)->total;
}

static void provide_part(weft_view *view) {
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(view->world, Score, &match.score));
}

static void add_writer_and_reader(void) {
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Match, &match));
    SYSTEM(.name = "write", .run = write_whole, .terms = {WEFT_WRITE_RESOURCE(Match)});
    SYSTEM(.name = "read", .run = read_part, .terms = {WEFT_READ_RESOURCE(Score)});
}

FRAME_TEST(injection, a_second_key_orders_systems_even_if_it_comes_during_the_run) {
    int64_t seen = 0;
    SYSTEM(.name = "provide", .run = provide_part, .exclusive = true);
    add_writer_and_reader();
    ASSERT_OK(weft_schedule_run(schedule, 1, &seen));
    ASSERT_EQ(seen, 1);
    cr_assert_not(overlapped);
}

INJECTION_TEST(the_graph_follows_the_keys_of_an_object) {
    add_writer_and_reader();
    ASSERT_EQ(weft_profile_read(schedule)->edge_count, 0);
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &match.score));
    ASSERT_EQ(weft_profile_read(schedule)->edge_count, 1);
    ASSERT_TEXT(weft_profile_read(schedule)->edges[0].reason, "the resource Match");
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_EQ(weft_profile_read(schedule)->edge_count, 0);
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &match.score));
    ASSERT_EQ(weft_profile_read(schedule)->edge_count, 1);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_EQ(weft_profile_read(schedule)->edge_count, 0);
}

static void write_through_view(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Match)->score.total++;
}

static void write_through_world(weft_view *view) {
    WEFT_RESOURCE_GET(view->world, Match)->score.total++;
}

FIXTURE_TEST(injection, a_checked_world_allows_a_write_under_the_other_key, .threads = 1,
             .checked = true) {
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Match, &match));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &match.score));
    SYSTEM(.name = "both", .run = write_through_view,
           .terms = {WEFT_READ_RESOURCE(Score), WEFT_WRITE_RESOURCE(Match)});
    SYSTEM(.name = "by_world", .run = write_through_world, .exclusive = true,
           .terms = {WEFT_READ_RESOURCE(Score)});
    SYSTEM(.name = "by_view", .run = write_through_view, .exclusive = true,
           .terms = {WEFT_READ_RESOURCE(Score)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(match.score.total, 3);
}

static void take_score(weft_view *view) {
    ASSERT_OK(WEFT_RESOURCE_TAKE(view->world, Score, NULL));
}

FIXTURE_TEST(injection, a_checked_system_takes_what_it_reads, .threads = 1, .checked = true) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    SYSTEM(.name = "take", .run = take_score, .exclusive = true,
           .terms = {WEFT_READ_RESOURCE(Score)});
    ASSERT_OK(run_frame());
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

/* An id provider that is not concurrent */

static weft_entity count_down(const weft_world *asker, weft_entity suggested, void *context) {
    (void)asker;
    (void)suggested;
    return --*(weft_entity *)context;
}

static void spawn_marks(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[i]));
}

FRAME_TEST(injection, systems_take_a_providers_ids_in_serial_order) {
    enum { ROWS = 400, TOP = 100000 };
    weft_entity last = TOP;
    weft_world *served = weft_world_create(
        &(weft_world_desc){.id_provider = {.create = count_down, .context = &last}});
    weft_schedule *update = weft_schedule_create(served, &(weft_schedule_desc){.pool = pool});
    for (size_t i = 0; i < ROWS; i++)
        WEFT_SPAWN(served, WEFT_VALUE(Health, 0));
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(weft_system_add(
            update, &(weft_system_desc){.name = DIGITS(i), .each = spawn_marks, .defers = true}));
    ASSERT_MENTIONS(weft_system_find(update, "0")->serial_reason, "id provider");
    ASSERT_TEXT(weft_profile_read(update)->edges[0].reason, "the id provider");
    ASSERT_OK(weft_schedule_run(update, 1, NULL));
    for (weft_entity i = 0; i < 2 * (weft_entity)ROWS; i++)
        ASSERT_EQ(WEFT_GET(served, TOP - 1 - ROWS - i, Target)->entity, TOP - 1 - i % ROWS);
    weft_world_destroy(served);
}

INJECTION_TEST(one_pointer_takes_one_resource) {
    const void *pointer;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 1));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 2));
    const weft_term health = {WEFT_TYPE(Health), WEFT_ACCESS_READ_RESOURCE,
                              .inject = (void *)&pointer};
    const weft_term score = {WEFT_TYPE(Score), WEFT_ACCESS_READ_RESOURCE,
                             .inject = (void *)&pointer};
    ASSERT_FAILS(TRY_SYSTEM(.name = "a", .run = idle, .terms = {health, score}), WEFT_ERR_INVALID,
                 "\"Health\" and \"Score\"", "one pointer");
    SYSTEM(.name = "a", .run = idle, .terms = {WEFT_ASPECT(score), WEFT_ASPECT(score)});
}

/* One object that is injected under its own key and under its base's. */

typedef struct Contest {
    Score base;
    int64_t bonus;
} Contest;
WEFT_COMPONENT(Contest);

static Contest *whole;
static const Score *base;
static int64_t total_at_init;

static void award(weft_view *view) {
    whole->base.total += whole->bonus * (int64_t)view->count;
}

static void read_total(weft_view *view) {
    (void)view;
    total_at_init = base->total;
}

static void publish(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = (int32_t)base->total;
}

static weft_status add_reader(void) {
    return TRY_SYSTEM(.name = "publish", .each = publish, .init = read_total,
                      .terms = {WEFT_WRITE(Health), WEFT_INJECT(Score, &base)});
}

FRAME_TEST(base_key, is_injected_once_provided_and_orders_its_readers) {
    static Contest match = {.base = {7}, .bonus = 2};
    const weft_entity first = spawn_crowd(1000);
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Contest, &match));
    SYSTEM(.name = "award", .each = award,
           .terms = {WEFT_WITH(Position), WEFT_INJECT_MUT(Contest, &whole)});
    ASSERT_FAILS(add_reader(), WEFT_ERR_ABSENT, "publish", "Score");

    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &match.base));
    ASSERT_OK(add_reader());
    cr_assert(whole == &match && base == &match.base);
    ASSERT_EQ(total_at_init, 7);
    ASSERT_OK(run_frame());
    for (weft_entity i = 0; i < 1000; i++)
        ASSERT_EQ(health_of(first + i), 2007);
}
