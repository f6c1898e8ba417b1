/* Whatever a presentation tries, the game stays as it would be without it. */
#include "tests/support/fixture.h"

typedef int32_t Glow;
typedef int32_t Screen;
typedef int32_t Lazy;

static void make_seven(void *value, void *context) {
    (void)context;
    *(Lazy *)value = 7;
}

WEFT_COMPONENT(Glow, .transient = true);
WEFT_COMPONENT(Screen);
WEFT_COMPONENT(Lazy, .lazy = true, .init = make_seven);
WEFT_TAG(Guard);

static weft_schedule *display;
static weft_entity hero;
static weft_entity other;
static weft_group *group;
static int32_t seen;

#define TRY_SHOW(...) weft_system_add(display, &(weft_system_desc){__VA_ARGS__})

static void set_up(void) {
    display = weft_schedule_create(
        world, &(weft_schedule_desc){.name = "display", .pool = pool, .presentation = true});
    hero = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_VALUE(Glow, 0));
    other = spawn_health(6);
    group = weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Guard)});
    ASSERT_OK(weft_group_add(group, other));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 3));
    SYSTEM(.name = "game", .run = idle, .terms = {WEFT_READ_EVENTS(Target)});
}

/* Runs the presentation, and checks that no part of the game has changed. */
static weft_status show(void) {
    weft_snapshot *before = weft_snapshot_create(world);
    const weft_status status = weft_schedule_run(display, 1, NULL);
    weft_snapshot *after = weft_snapshot_create(world);
    weft_difference difference;
    ASSERT_EQ(weft_snapshot_diff(before, after, &difference), WEFT_OK);
    ASSERT_TEXT(difference.message, "");
    weft_snapshot_destroy(before);
    weft_snapshot_destroy(after);
    return status;
}

static void keep_first(void *total, void *part, void *context) {
    (void)total, (void)part, (void)context;
}

FIXTURE_TEST(presentation, write_terms_are_refused_when_added, .threads = 1) {
    set_up();
    const weft_reducer reducer = {.merge = keep_first};
    const weft_term terms[] = {WEFT_WRITE(Health), WEFT_WRITE_OTHERS(Health),
                               WEFT_WRITE_RESOURCE(Score), WEFT_WRITE_PARTS(Score),
                               WEFT_REDUCE(Score, &reducer)};
    for (size_t i = 0; i < LENGTH(terms); i++)
        ASSERT_FAILS(TRY_SHOW(.name = "a", .each = idle, .terms = {WEFT_READ(Glow), terms[i]}),
                     WEFT_ERR_ACCESS, "presentation", i < 2 ? "\"Health\"" : "\"Score\"");
    ASSERT_FAILS(TRY_SHOW(.name = "a", .run = idle, .queries = {QUERY(WEFT_WRITE(Health))}),
                 WEFT_ERR_ACCESS, "presentation", "\"Health\"");
    cr_assert_null(weft_system_find(display, "a"));
}

static void draw(weft_view *view) {
    WEFT_COLUMN_MUT(view, Glow)[0] = WEFT_COLUMN(view, Health)[0].points;
    ++*WEFT_RESOURCE_MUT(view, Screen);
}

FRAME_TEST(presentation, it_writes_transient_and_provided_values) {
    set_up();
    Screen screen = 0;
    ASSERT_OK(weft_resource_provide(world, WEFT_TYPE(Screen), &screen));
    ASSERT_OK(
        TRY_SHOW(.name = "draw", .each = draw,
                 .terms = {WEFT_READ(Health), WEFT_WRITE(Glow), WEFT_WRITE_RESOURCE(Screen)}));
    ASSERT_OK(show());
    ASSERT_EQ(*WEFT_GET(world, hero, Glow), 5);
    ASSERT_EQ(screen, 1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Screen, 0));
    ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "presentation", "\"Screen\"");
}

static void hurt(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)[0].points--;
}

static void spark(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Glow, 1));
}

static void run_all_batches(weft_batches *batches, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++)
        weft_batch_run(batches, i);
}

enum { ENTITY_ATTEMPTS = 14, ATTEMPTS = 32 };
static int attempt;
static weft_query *writer;
static weft_query *reader;
static weft_commands *standalone;

static void change_an_entity(weft_view *view) {
    const weft_value value = WEFT_VALUE(Health, 1);
    const weft_type *const types[] = {WEFT_TYPE(Health)};
    switch (attempt) {
    case 0:
        weft_spawn(world, &value, 1);
        break;
    case 1:
        weft_despawn(world, hero);
        break;
    case 2:
        weft_despawn_many(world, &hero, 1);
        break;
    case 3:
        WEFT_SET(world, hero, Health, 1);
        break;
    case 4:
        WEFT_SET(world, other, Glow, 1);
        break;
    case 5:
        WEFT_ADD(world, hero, Frozen);
        break;
    case 6:
        WEFT_REMOVE(world, hero, Glow);
        break;
    case 7:
        weft_set_many(world, hero, &value, 1);
        break;
    case 8:
        weft_remove_many(world, hero, types, 1);
        break;
    case 9:
        weft_clone(world, hero);
        break;
    case 10:
        weft_set_parent(world, hero, other);
        break;
    case 11:
        WEFT_GET_MUT(world, hero, Health)->points++;
        break;
    case 12:
        WEFT_LOOKUP_MUT(view, hero, Health)->points++;
        break;
    default:
        weft_world_clear(world, WEFT_CLEAR_ENTITIES);
    }
}

static void change_the_game(weft_view *view) {
    switch (attempt - ENTITY_ATTEMPTS) {
    case 0:
        WEFT_RESOURCE_MUT(view, Score)->total++;
        break;
    case 1:
        WEFT_RESOURCE_GET(world, Score)->total++;
        break;
    case 2:
        WEFT_RESOURCE_SET(world, Score, 9);
        break;
    case 3:
        weft_resource_take(world, WEFT_TYPE(Score), NULL);
        break;
    case 4:
        weft_query_each(writer, hurt, NULL);
        break;
    case 5:
        weft_query_each_batch(reader, run_all_batches, 0, spark, NULL);
        break;
    case 6:
        weft_defer_despawn(view->commands, hero);
        break;
    case 7:
        weft_defer_despawn(commands, hero);
        break;
    case 8:
        weft_defer_despawn(standalone, hero);
        break;
    case 9:
        weft_flush(world);
        break;
    case 10:
        WEFT_SEND(world, hero, Target, 1);
        break;
    case 11:
        weft_group_add(group, hero);
        break;
    case 12:
        weft_group_clear(group);
        break;
    case 13:
        weft_group_create(world, NULL);
        break;
    case 14:
        weft_group_destroy(group);
        break;
    case 15:
        weft_system_enable(schedule, "game", false);
        break;
    case 16:
        weft_system_remove(schedule, "game");
        break;
    case 17:
        WEFT_EVENT_SET_LIMIT(world, Target, 1);
        break;
    default:
        change_an_entity(view);
    }
}

FIXTURE_TEST(presentation, an_exclusive_system_is_refused_at_each_call, .threads = 2) {
    set_up();
    writer = QUERY(WEFT_WRITE(Health));
    reader = QUERY(WEFT_READ(Glow));
    standalone = weft_commands_create(world);
    ASSERT_OK(TRY_SHOW(.name = "a", .run = change_the_game, .exclusive = true, .defers = true));
    for (attempt = 0; attempt < ATTEMPTS; attempt++) {
        cr_assert_eq(show(), WEFT_ERR_ACCESS, "attempt %d", attempt);
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "presentation");
    }
}

FIXTURE_TEST(presentation, an_init_is_refused_at_each_call, .threads = 1) {
    set_up();
    attempt = 1;
    ASSERT_FAILS(TRY_SHOW(.name = "a", .run = idle, .init = change_the_game), WEFT_ERR_ACCESS,
                 "presentation");
    cr_assert(weft_alive(world, hero));
}

static void add_to_group(weft_view *view) {
    weft_group_add(group, view->entities[0]);
}

static void aim(weft_view *view) {
    WEFT_VIEW_SEND(view, hero, Target, 1);
}

FRAME_TEST(presentation, a_parallel_system_is_refused_at_each_call) {
    set_up();
    weft_view_fn *const callbacks[] = {spark, add_to_group, aim};
    for (size_t i = 0; i < LENGTH(callbacks); i++) {
        ASSERT_OK(TRY_SHOW(.name = "a", .each = callbacks[i], .defers = true,
                           .terms = {WEFT_READ(Glow), WEFT_WRITE_RESOURCE(Guard),
                                     WEFT_SEND_EVENTS(Target)}));
        ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "presentation");
        ASSERT_OK(weft_system_remove(display, "a"));
    }
}

static void ring(weft_view *view) {
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Position, 4, 0);
}

static void listen(weft_view *view) {
    size_t count;
    const Position *events = WEFT_EVENTS(view, Position, &count);
    for (size_t i = 0; i < count; i++)
        seen += events[i].x;
}

FRAME_TEST(presentation, its_systems_may_send_to_each_other) {
    set_up();
    ASSERT_OK(run_frame());
    ASSERT_OK(TRY_SHOW(.name = "ring", .run = ring, .terms = {WEFT_SEND_EVENTS(Position)}));
    ASSERT_OK(TRY_SHOW(.name = "listen", .run = listen, .terms = {WEFT_READ_EVENTS(Position)}));
    ASSERT_OK(show());
    ASSERT_EQ(seen, 4);
}

static void read_lazy(weft_view *view) {
    seen = *WEFT_RESOURCE(view, Lazy);
}

FRAME_TEST(presentation, reading_a_lazy_resource_does_not_make_it) {
    set_up();
    ASSERT_OK(TRY_SHOW(.name = "a", .run = read_lazy, .terms = {WEFT_READ_RESOURCE(Lazy)}));
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(show());
    ASSERT_EQ(seen, 7);
    ASSERT_EQ(weft_world_hash(world), hash);
    ++*WEFT_RESOURCE_GET(world, Lazy);
    ASSERT_OK(show());
    ASSERT_EQ(seen, 8);
}

static void count_change(weft_world *changed, const weft_change *change, void *context) {
    (void)changed, (void)change, (void)context;
    seen++;
}

FRAME_TEST(presentation, its_sync_points_apply_nothing) {
    set_up();
    weft_tracker_create(world,
                        &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = count_change});
    ASSERT_OK(TRY_SHOW(.name = "a", .run = idle, .exclusive = true));
    ASSERT_OK(weft_defer_despawn(commands, other));
    ASSERT_OK(weft_schedule_run(display, 1, NULL));
    cr_assert(weft_alive(world, other));
    ASSERT_EQ(seen, 0);
    ASSERT_OK(run_frame());
    cr_assert_not(weft_alive(world, other));
    ASSERT_EQ(seen, 1);
}

static void count_changed_rows(weft_view *view) {
    seen += (int32_t)weft_query_entities(reader, view, (weft_entity[2]){0}, 2);
}

FIXTURE_TEST(presentation, it_hides_no_change_from_a_query_that_the_game_shares, .threads = 1) {
    set_up();
    reader = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(TRY_SHOW(.name = "a", .run = count_changed_rows, .exclusive = true));
    SYSTEM(.name = "b", .run = count_changed_rows, .exclusive = true);
    ASSERT_OK(show());
    ASSERT_OK(show());
    ASSERT_EQ(seen, 2);
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 4);
}

static void poll_tracker(weft_view *view) {
    const weft_change *changes;
    size_t count;
    weft_tracker_poll(view->context, &changes, &count);
    seen += (int32_t)count;
}

FIXTURE_TEST(presentation, it_cannot_poll_the_games_tracker, .threads = 1) {
    set_up();
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ASSERT_OK(TRY_SHOW(.name = "a", .run = poll_tracker, .exclusive = true, .context = tracker));
    SYSTEM(.name = "b", .run = poll_tracker, .exclusive = true, .context = tracker);
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_SET(world, hero, Health, 1));
    ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "its own tracker");
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 3);
}

static void brighten(weft_view *view) {
    ++*WEFT_GET_MUT(view->world, hero, Glow);
}

FRAME_TEST(presentation, it_cannot_write_a_transient_value_that_affects_the_game) {
    set_up();
    SYSTEM(.name = "looks", .each = idle, .terms = {WEFT_READ(Glow)});
    SYSTEM(.name = "lights", .each = idle, .terms = {WEFT_WRITE(Glow), WEFT_WRITE(Health)});
    ASSERT_OK(TRY_SHOW(.name = "a", .each = idle, .terms = {WEFT_WRITE(Glow)}));
    ASSERT_OK(show());

    weft_system_desc burns = {
        .name = "burns", .each = idle, .terms = {WEFT_READ(Glow), WEFT_WRITE(Health)}};
    ASSERT_OK(weft_system_add(schedule, &burns));
    ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "presentation", "\"Glow\"", "reads");
    ASSERT_OK(weft_system_remove(display, "a"));
    ASSERT_FAILS(TRY_SHOW(.name = "a", .each = idle, .terms = {WEFT_WRITE(Glow)}), WEFT_ERR_ACCESS,
                 "presentation", "\"Glow\"", "reads");
    ASSERT_OK(TRY_SHOW(.name = "a", .run = brighten, .exclusive = true));
    ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "presentation", "\"Glow\"", "reads");
    ASSERT_EQ(*WEFT_GET(world, hero, Glow), 0);

    burns.terms[0] = WEFT_WITH(Glow);
    ASSERT_OK(weft_system_replace(schedule, &burns));
    ASSERT_OK(show());
    ASSERT_EQ(*WEFT_GET(world, hero, Glow), 1);
}

static void dim_the_room(weft_view *view) {
    WEFT_RESOURCE_SET(view->world, Glow, 9);
}

FRAME_TEST(presentation, it_cannot_set_a_transient_resource_that_affects_the_game) {
    set_up();
    ASSERT_OK(WEFT_RESOURCE_SET(world, Glow, 1));
    SYSTEM(.name = "burns", .each = idle, .terms = {WEFT_READ_RESOURCE(Glow), WEFT_WRITE(Health)});
    ASSERT_OK(TRY_SHOW(.name = "dim", .run = dim_the_room, .exclusive = true));
    ASSERT_FAILS(show(), WEFT_ERR_ACCESS, "presentation", "\"Glow\"", "reads");
    ASSERT_EQ(*WEFT_RESOURCE_GET(world, Glow), 1);
    ASSERT_OK(weft_system_remove(schedule, "burns"));
    ASSERT_OK(show());
    ASSERT_EQ(*WEFT_RESOURCE_GET(world, Glow), 9);
}

static void spark_for_change(weft_world *changed, const weft_change *change, void *context) {
    (void)context;
    if (change->kind == WEFT_CHANGE_CHANGED)
        WEFT_DEFER_SPAWN(weft_world_commands(changed), WEFT_VALUE(Glow, 1));
}

static void make_reactions(weft_view *view) {
    const weft_hook_desc hooks[] = {
        {.name = "spark", .terms = {WEFT_WITH(Frozen)}, .on_add = spark},
        {.name = "look",
         .terms = {WEFT_WITH(Burning), WEFT_READ_RESOURCE(Lazy)},
         .on_add = read_lazy}};
    for (size_t i = 0; i < LENGTH(hooks); i++)
        weft_hook_create(view->world, &hooks[i]);
    weft_tracker_create(view->world, &(weft_tracker_desc){.type = WEFT_TYPE(Health),
                                                          .on_change = spark_for_change});
}

FRAME_TEST(presentation, its_hooks_and_watchers_cannot_change_the_game) {
    set_up();
    ASSERT_OK(TRY_SHOW(.name = "a", .run = idle, .init = make_reactions));
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_DEFER_ADD(commands, hero, Frozen));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "presentation");
    ASSERT_OK(WEFT_SET(world, hero, Health, 1));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "presentation");
    ASSERT_EQ(count_with(WEFT_TYPE(Glow)), 1);
    ASSERT_OK(WEFT_DEFER_ADD(commands, hero, Burning));
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 7);
    ASSERT_EQ(weft_resource_take(world, WEFT_TYPE(Lazy), NULL), WEFT_ERR_ABSENT);
}

static void make_writing_hook(weft_view *view) {
    weft_hook_create(
        view->world,
        &(weft_hook_desc){.name = "hurt", .terms = {WEFT_WRITE(Health)}, .on_add = hurt});
}

FIXTURE_TEST(presentation, a_hook_that_writes_the_game_is_refused_when_made, .threads = 1) {
    set_up();
    ASSERT_FAILS(TRY_SHOW(.name = "a", .run = idle, .init = make_writing_hook), WEFT_ERR_ACCESS,
                 "presentation", "\"Health\"");
    ASSERT_EQ(health_of(spawn_health(3)), 3);
}

FIXTURE_TEST(presentation, a_peer_that_has_a_presentation_equals_a_peer_that_has_none,
             .threads = 1) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 3));
    WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_VALUE(Glow, 0));
    weft_snapshot *without = weft_snapshot_create(world);
    display = weft_schedule_create(world, &(weft_schedule_desc){.presentation = true});
    reader = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(TRY_SHOW(.name = "a", .run = count_changed_rows, .queries = {reader}));
    ASSERT_OK(show());
    ASSERT_WORLD_AS_IN(without);
    weft_snapshot_destroy(without);
}
