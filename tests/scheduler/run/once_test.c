#include "tests/support/rendezvous.h"
#include "tests/support/run_order.h"

#define ONCE(dt, args, ...) weft_system_run(world, pool, &(weft_system_desc){__VA_ARGS__}, dt, args)

static void heal_and_mark(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        health[i].points += (int32_t)view->dt * *(const int32_t *)view->args;
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[i]));
    }
}

#define HEALER .name = "heal", .each = heal_and_mark, .terms = {WEFT_WRITE(Health)}, .defers = true

FRAME_TEST(once, gives_what_a_frame_of_that_system_would) {
    int32_t rate = 5;
    const weft_entity first = spawn_crowd(700);
    ASSERT_OK(ONCE(2, &rate, HEALER));
    ASSERT_EQ(health_of(first + 699), 709);
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 700);
    const uint64_t hash = weft_world_hash(world);

    fixture_reopen((fixture_desc){.threads = 1});
    spawn_crowd(700);
    SYSTEM(HEALER);
    ASSERT_OK(weft_schedule_run(schedule, 2, &rate));
    ASSERT_EQ(weft_world_hash(world), hash);
}

FRAME_TEST(once, runs_init_and_dispose_and_keeps_nothing) {
    const size_t bytes = heap.bytes;
    ASSERT_OK(ONCE(1, NULL, .name = "a", .run = record_context, .context = "a",
                   .init = record_context, .dispose = record_context));
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_FRAME("a a a");
}

static void meet(weft_view *view) {
    rendezvous_meet(view->context, 2);
}

FIXTURE_TEST(once, shares_its_chunks_out, .threads = 2, .shake = 1) {
    rendezvous point = {0};
    spawn_crowd(2);
    ASSERT_OK(ONCE(1, NULL, .name = "meet", .each = meet, .context = &point, .grain = 1));
    cr_assert(rendezvous_met(&point, 2));
}

static void read_undeclared(weft_view *view) {
    WEFT_COLUMN(view, Health);
}

FRAME_TEST(once, returns_the_systems_error) {
    spawn_crowd(300);
    ASSERT_FAILS(ONCE(1, NULL, .name = "peek", .each = read_undeclared), WEFT_ERR_ACCESS, "peek");
}

static void run_nested(weft_view *view) {
    (void)view;
    ONCE(1, NULL, .name = "inner", .run = idle, .context = "init", .init = record_context);
}

FRAME_TEST(once, is_refused_during_a_run_before_its_init) {
    SYSTEM(.name = "outer", .run = run_nested, .exclusive = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_system_run", "already running");
    ASSERT_TEXT(take_run_order(), "");
}

WORLD_TEST(once, an_invalid_system_is_refused) {
    ASSERT_FAILS(weft_system_run(world, NULL, NULL, 1, NULL), WEFT_ERR_INVALID, "no name");
    ASSERT_FAILS(ONCE(1, NULL, .name = "a"), WEFT_ERR_INVALID, "weft_system_run of \"a\"", ".each");
    ASSERT_FAILS(ONCE(1, NULL, .name = "a", .run = idle, .after = {"b"}), WEFT_ERR_INVALID,
                 "alone");
    ASSERT_FAILS(ONCE(1, NULL, .name = "a", .run = idle, .step = 1), WEFT_ERR_INVALID, "alone");
}

static void use_no_world(void) {
    ASSERT_EQ(ONCE(1, NULL, .name = "a", .run = idle), WEFT_ERR_INVALID);
}

Test(once, needs_a_world) {
    ASSERT_MENTIONS(stderr_of(use_no_world), "weft_system_run", "world is NULL");
}
