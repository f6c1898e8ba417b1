/* Worlds, schedules and pools together. */
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

enum { ROWS = 2000 };

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void add_heal(weft_schedule *target) {
    ASSERT_OK(weft_system_add(
        target, &(weft_system_desc){.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)}}));
}

static void destroy_part(char part) {
    if (part == 'w') destroy_world();
    if (part == 's') {
        weft_schedule_destroy(schedule);
        schedule = NULL;
    }
    if (part == 'p') {
        weft_pool_destroy(pool);
        pool = NULL;
    }
}

WORLD_TEST(lifetime, world_schedule_and_pool_can_be_destroyed_in_any_order) {
    const char *const orders[] = {"wp", "pw", "swp", "spw", "psw"};
    for (size_t i = 0; i < LENGTH(orders); i++) {
        fixture_reopen((fixture_desc){.threads = 3, .shake = 1});
        spawn_crowd(ROWS);
        add_heal(schedule);
        int frames = 0;
        for (const char *part = orders[i]; *part; part++) {
            if (schedule) frames += run_frame() == WEFT_OK;
            if (world) ASSERT_EQ(health_of(1), frames);
            destroy_part(*part);
        }
        ASSERT_EQ(frames, orders[i][0] == 'p' ? 2 : 1);
    }
}

FRAME_TEST(lifetime, schedules_of_one_world_have_their_own_systems) {
    spawn_crowd(ROWS);
    weft_schedule *others[] = {weft_schedule_create(world, NULL),
                               weft_schedule_create(world, &(weft_schedule_desc){.pool = pool})};
    add_heal(schedule);
    add_heal(others[0]);
    add_heal(others[1]);
    ASSERT_OK(weft_schedule_run(others[0], 1, NULL));
    weft_schedule_destroy(others[0]);
    ASSERT_OK(weft_schedule_run(others[1], 1, NULL));
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(ROWS), ROWS - 1 + 3);
}

FRAME_TEST(lifetime, a_schedule_follows_archetypes_that_come_and_go) {
    add_heal(schedule);
    const weft_entity entity = spawn_health(0);
    for (size_t frame = 0; frame < 20; frame++) {
        ASSERT_OK(weft_add(world, entity, numbered_type(frame, 0)));
        if (frame % 3 == 0) ASSERT_OK(weft_world_trim(world));
        ASSERT_OK(run_frame());
    }
    ASSERT_EQ(health_of(entity), 20);
}

static void run_from_loop(weft_view *view) {
    ASSERT_EQ(weft_schedule_run(view->context, 1, NULL), WEFT_ERR_BUSY);
}

FRAME_TEST(lifetime, a_run_during_iteration_is_refused) {
    spawn_health(0);
    add_heal(schedule);
    ASSERT_FAILS(EACH(run_from_loop, schedule, WEFT_READ(Health)), WEFT_ERR_BUSY,
                 "weft_schedule_run");
    ASSERT_EQ(health_of(1), 0);
}

typedef struct runner {
    weft_schedule *schedule;
    int frames;
    rendezvous *point;
    weft_status status;
    pthread_t thread;
} runner;

static void *run_frames(void *context) {
    runner *self = context;
    for (int frame = 0; frame < self->frames && self->status == WEFT_OK; frame++)
        self->status = weft_schedule_run(self->schedule, 1, self->point);
    return NULL;
}

static void start(runner *self) {
    ASSERT_EQ(pthread_create(&self->thread, NULL, run_frames, self), 0);
}

static weft_status finish(const runner *self) {
    ASSERT_EQ(pthread_join(self->thread, NULL), 0);
    return self->status;
}

static void meet(weft_view *view) {
    rendezvous_meet(view->args, 2);
}

static void assert_second_run_refused(bool exclusive) {
    rendezvous point = {0};
    SYSTEM(.name = "wait", .run = meet, .exclusive = exclusive);
    weft_schedule *other = weft_schedule_create(world, NULL);
    add_heal(other);
    spawn_health(0);
    runner first = {.schedule = schedule, .frames = 1, .point = &point};
    start(&first);
    rendezvous_await(&point, 1);
    const weft_status same_status = run_frame();
    const weft_status other_status = weft_schedule_run(other, 1, NULL);
    rendezvous_arrive(&point);
    finish(&first);
    cr_assert(same_status == WEFT_ERR_BUSY && other_status == WEFT_ERR_BUSY);
    ASSERT_EQ(health_of(1), 0);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_schedule_run");
    errors_clear(&errors);
}

FRAME_TEST(lifetime, a_second_run_from_another_thread_is_refused) {
    assert_second_run_refused(false);
}

FRAME_TEST(lifetime, a_second_run_beside_an_exclusive_system_is_refused) {
    assert_second_run_refused(true);
}

static void replace_rows(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        if (health[i].points % 16) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, health[i].points),
                         WEFT_VALUE(Target, view->entities[i]));
    }
}

static weft_schedule *start_game(weft_world *target, weft_pool *workers) {
    for (int i = 0; i < ROWS; i++)
        WEFT_SPAWN(target, WEFT_VALUE(Health, i));
    weft_schedule *game = weft_schedule_create(target, &(weft_schedule_desc){.pool = workers});
    add_heal(game);
    ASSERT_OK(weft_system_add(game, &(weft_system_desc){.name = "renew",
                                                        .each = replace_rows,
                                                        .terms = {WEFT_READ(Health)},
                                                        .defers = true}));
    ASSERT_OK(weft_system_add(game, &(weft_system_desc){.name = "meet", .run = meet}));
    return game;
}

FRAME_TEST(lifetime, two_worlds_run_at_once_on_one_pool_and_one_is_destroyed) {
    enum { FRAMES = 100 };
    weft_world *worlds[] = {another_world(), another_world()};
    ASSERT_OK(weft_type_register(worlds[1], WEFT_TYPE(Target)));
    rendezvous point = {0};
    runner brief = {.schedule = start_game(worlds[0], pool), .frames = 10, .point = &point};
    runner lasting = {.schedule = start_game(worlds[1], pool), .frames = FRAMES, .point = &point};
    start(&brief);
    start(&lasting);
    ASSERT_OK(finish(&brief));
    weft_world_destroy(worlds[0]);
    ASSERT_OK(finish(&lasting));
    cr_assert(rendezvous_met(&point, 2));

    runner alone = {.schedule = start_game(world, NULL), .frames = FRAMES, .point = &point};
    run_frames(&alone);
    ASSERT_EQ(weft_world_hash(worlds[1]), weft_world_hash(world));
    weft_world_destroy(worlds[1]);
}

static void run_inner_world(weft_view *view) {
    weft_schedule *const *inner = view->context;
    WEFT_COLUMN_MUT(view, Health)->points =
        (int32_t)weft_schedule_run(inner[view->entities[0] - 1], 1, NULL);
}

FRAME_TEST(lifetime, a_system_may_run_another_world_on_the_same_pool) {
    weft_world *worlds[4];
    weft_schedule *inner[LENGTH(worlds)];
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        worlds[i] = another_world();
        inner[i] = weft_schedule_create(worlds[i], &(weft_schedule_desc){.pool = pool});
        add_heal(inner[i]);
        for (int row = 0; row < ROWS; row++)
            WEFT_SPAWN(worlds[i], WEFT_DEFAULT(Health));
        spawn_health(-1);
    }
    SYSTEM(.name = "nest", .each = run_inner_world, .terms = {WEFT_WRITE(Health)},
           .context = (void *)inner, .grain = 1);
    ASSERT_OK(run_frame());
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        ASSERT_EQ(health_of(i + 1), WEFT_OK);
        ASSERT_EQ(WEFT_GET(worlds[i], ROWS, Health)->points, 1);
        weft_world_destroy(worlds[i]);
    }
}
