/* Clocks, and fixed steps. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"
#include "tests/support/run_order.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

#define FIXED_STEP_TEST(name) FIXTURE_TEST(fixed_step, name, .threads = 1)
#define ASSERT_CLOSE(actual, expected) cr_assert_float_eq(actual, expected, 1e-6)

typedef struct run_log {
    size_t count;
    struct {
        weft_clock clock;
        float dt;
    } calls[32];
} run_log;

static void note(weft_view *view) {
    run_log *kept = view->context;
    if (kept->count == LENGTH(kept->calls)) return;
    kept->calls[kept->count].clock = *view->clock;
    kept->calls[kept->count++].dt = view->dt;
}

static void step_the_schedule(float step, unsigned max_ticks) {
    weft_schedule_destroy(schedule);
    schedule = weft_schedule_create(
        world, &(weft_schedule_desc){.pool = pool, .step = step, .max_ticks = max_ticks});
    cr_assert_not_null(schedule);
}

static void advance(float dt) {
    ASSERT_OK(weft_schedule_run(schedule, dt, NULL));
}

FRAME_TEST(fixed_step, every_view_has_the_frame_and_the_seconds) {
    run_log kept = {0};
    spawn_crowd(1);
    SYSTEM(.name = "note", .each = note, .context = &kept);
    advance(0.5F);
    advance(0.25F);
    ASSERT_EQ(kept.count, 2);
    ASSERT_EQ(kept.calls[1].clock.frame, 1);
    ASSERT_EQ(kept.calls[1].clock.tick, 1);
    cr_assert_eq(kept.calls[1].clock.elapsed, 0.75);
    cr_assert_eq(kept.calls[1].dt, 0.25F);
    ASSERT_EQ(weft_schedule_clock(schedule)->frame, 2);
    cr_assert_eq(weft_system_find(schedule, "note")->clock, weft_schedule_clock(schedule));

    ASSERT_OK(EACH(note, &kept, WEFT_READ(Health)));
    cr_assert(kept.calls[2].clock.frame == 0 && kept.calls[2].clock.elapsed == 0);
}

static void check_quarters(const run_log *kept, const weft_clock *clock) {
    advance(1.1F);
    ASSERT_EQ(kept->count, 4);
    for (size_t i = 0; i < 4; i++) {
        ASSERT_EQ(kept->calls[i].clock.tick, i);
        ASSERT_EQ(kept->calls[i].clock.frame, 0);
        cr_assert_eq(kept->calls[i].dt, 0.25F);
        cr_assert_eq(kept->calls[i].clock.elapsed, 0.25 * (double)(i + 1));
        ASSERT_CLOSE(kept->calls[i].clock.alpha, 0.4);
    }
    advance(0.1F);
    ASSERT_EQ(kept->count, 4);
    ASSERT_CLOSE(clock->alpha, 0.8);
    advance(0.1F);
    ASSERT_EQ(kept->count, 5);
    ASSERT_EQ(kept->calls[4].clock.tick, 4);
    ASSERT_EQ(kept->calls[4].clock.frame, 2);
    ASSERT_CLOSE(clock->alpha, 0.2);
    ASSERT_EQ(clock->tick, 5);
    ASSERT_EQ(clock->frame, 3);
}

FRAME_TEST(fixed_step, of_a_system_gives_ticks_and_alpha) {
    run_log kept = {0};
    spawn_crowd(1);
    SYSTEM(.name = "note", .each = note, .context = &kept, .step = 0.25F);
    check_quarters(&kept, weft_system_find(schedule, "note")->clock);
}

FRAME_TEST(fixed_step, of_a_schedule_gives_ticks_and_alpha) {
    run_log kept = {0};
    step_the_schedule(0.25F, 0);
    SYSTEM(.name = "note", .run = note, .context = &kept);
    check_quarters(&kept, weft_schedule_clock(schedule));
}

FRAME_TEST(fixed_step, a_system_ticks_in_its_place) {
    run_log kept = {0};
    RECORDED(.name = "a");
    RECORDED(.name = "b", .step = 0.5F);
    RECORDED(.name = "c", .step = 0.5F);
    SYSTEM(.name = "note", .run = note, .context = &kept);
    advance(1);
    ASSERT_TEXT(take_run_order(), "a b b c c");
    cr_assert_eq(kept.calls[0].dt, 1);
    ASSERT_EQ(kept.calls[0].clock.tick, 0);
}

FRAME_TEST(fixed_step, a_schedule_ticks_as_a_whole_and_feeds_its_systems_steps) {
    step_the_schedule(0.25F, 0);
    RECORDED(.name = "a");
    RECORDED(.name = "slow", .step = 0.5F);
    RECORDED(.name = "b", .layer = "end");
    advance(1);
    ASSERT_TEXT(take_run_order(), "a b a slow b a b a slow b");
}

static void blend(weft_view *view) {
    const weft_clock *physics = view->context;
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = (int32_t)(100 * physics->alpha);
}

FRAME_TEST(fixed_step, other_systems_read_alpha_on_a_frame_with_no_tick) {
    const weft_entity first = spawn_crowd(600);
    RECORDED(.name = "physics", .step = 1);
    SYSTEM(.name = "blend", .each = blend, .terms = {WEFT_WRITE(Health)},
           .context = (void *)weft_system_find(schedule, "physics")->clock);
    advance(0.25F);
    ASSERT_TEXT(take_run_order(), "");
    ASSERT_EQ(health_of(first + 599), 25);
}

FIXED_STEP_TEST(catching_up_is_capped_and_the_rest_is_skipped) {
    run_log capped = {0}, plain = {0};
    SYSTEM(.name = "capped", .run = note, .context = &capped, .step = 0.25F, .max_ticks = 3);
    SYSTEM(.name = "plain", .run = note, .context = &plain, .step = 0.25F);
    advance(100.125F);
    advance(0);
    ASSERT_EQ(capped.count, 3);
    ASSERT_EQ(plain.count, 8);
    cr_assert_eq(weft_system_find(schedule, "capped")->clock->alpha, 0.5F);
    advance(FLT_MAX);
    ASSERT_EQ(capped.count, 6);

    step_the_schedule(FLT_MIN, 2);
    RECORDED(.name = "a");
    advance(FLT_MAX);
    ASSERT_TEXT(take_run_order(), "a a");
}

FIXED_STEP_TEST(a_dt_equal_to_the_step_gives_one_tick_every_time) {
    step_the_schedule(1.0F / 60, 0);
    for (unsigned i = 1; i <= 1000; i++) {
        advance(1.0F / 60);
        ASSERT_EQ(weft_schedule_clock(schedule)->tick, i);
    }
}

FIXED_STEP_TEST(alpha_stays_below_one) {
    step_the_schedule(1, 0);
    advance(1 - 8 * FLT_EPSILON);
    ASSERT_EQ(weft_schedule_clock(schedule)->tick, 0);
    cr_assert_lt(weft_schedule_clock(schedule)->alpha, 1);
}

FIXED_STEP_TEST(rounding_loses_no_tick_and_gains_none) {
    static const unsigned rates[] = {24, 30, 50, 60, 75, 90, 120, 144, 165, 240};
    static const unsigned tick_rates[] = {1, 10, 20, 30, 50, 60, 64, 128};
    for (size_t i = 0; i < LENGTH(rates) * LENGTH(tick_rates); i++) {
        const unsigned rate = rates[i % LENGTH(rates)];
        const unsigned tick_rate = tick_rates[i / LENGTH(rates)];
        step_the_schedule(1.0F / (float)tick_rate, 0);
        for (unsigned frame = 1; frame <= 6 * rate; frame++) {
            advance(1.0F / (float)rate);
            ASSERT_EQ(weft_schedule_clock(schedule)->tick, frame * tick_rate / rate);
        }
    }
}

FIXED_STEP_TEST(the_default_cap_lets_short_steps_keep_up_and_counts_what_it_skips) {
    step_the_schedule(1.0F / 1000, 0);
    const weft_clock *clock = weft_schedule_clock(schedule);
    for (int frame = 0; frame < 600; frame++)
        advance(1.0F / 60);
    ASSERT_EQ(clock->tick, 10000);
    ASSERT_EQ(clock->skipped, 0);
    advance(1);
    ASSERT_EQ(clock->tick, 10250);
    ASSERT_EQ(clock->skipped, 750);

    step_the_schedule(1, 0);
    advance(20);
    ASSERT_EQ(weft_schedule_clock(schedule)->tick, 8);
    ASSERT_EQ(weft_schedule_clock(schedule)->skipped, 12);
}

static void run_at(unsigned rate, unsigned seconds) {
    for (unsigned i = 0; i < rate * seconds; i++)
        advance(1.0F / (float)rate);
}

static const weft_clock *reopen_at(unsigned rate) {
    fixture_reopen((fixture_desc){.threads = 1});
    step_the_schedule(1.0F / (float)rate, 0);
    SYSTEM(.name = "slow", .run = idle, .step = 2.0F / (float)rate);
    return weft_schedule_clock(schedule);
}

FIXED_STEP_TEST(time_goes_on_when_a_save_opens_at_another_step) {
    memory_stream file = {0};
    reopen_at(30);
    run_at(30, 10);
    ASSERT_OK(stream_save(&file, world));
    const weft_clock *clock = reopen_at(60);
    ASSERT_OK(stream_load(&file, world));
    run_at(60, 2);
    cr_assert_float_eq(clock->elapsed, 12, 1e-5);
    cr_assert_float_eq(weft_system_find(schedule, "slow")->clock->elapsed, 12, 1e-5);
    ASSERT_EQ(clock->tick, 420);

    ASSERT_OK(stream_save(&file, world));
    run_at(60, 1);
    const double unbroken = clock->elapsed;
    clock = reopen_at(60);
    ASSERT_OK(stream_load(&file, world));
    run_at(60, 1);
    cr_assert_eq(clock->elapsed, unbroken);
    stream_free(&file);
}

FIXED_STEP_TEST(no_time_passes_for_a_disabled_system) {
    RECORDED(.name = "a", .step = 1);
    advance(0.5F);
    ASSERT_OK(weft_system_enable(schedule, "a", false));
    advance(3.25F);
    ASSERT_OK(weft_system_enable(schedule, "a", true));
    advance(0.25F);
    ASSERT_TEXT(take_run_order(), "");
    advance(0.25F);
    ASSERT_TEXT(take_run_order(), "a");
}

static void quit_at_second_tick(weft_view *view) {
    note(view);
    if (view->clock->tick == 1) ASSERT_OK(weft_system_remove(schedule, "quit"));
}

FRAME_TEST(fixed_step, a_system_that_removes_itself_gets_no_more_ticks) {
    run_log kept = {0};
    SYSTEM(.name = "quit", .run = quit_at_second_tick, .context = &kept, .exclusive = true,
           .step = 0.25F);
    advance(1);
    ASSERT_EQ(kept.count, 2);
}

static void spawn_per_row(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[i]));
}

static uint64_t hash_after_spawning(float step, float dt, unsigned frames) {
    for (size_t i = 0; i < 150; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Target));
    SYSTEM(.name = "divide", .each = spawn_per_row, .terms = {WEFT_READ(Target)}, .defers = true,
           .step = step);
    while (frames--)
        advance(dt);
    ASSERT_EQ(weft_entity_count(world), 150 * 8);
    return weft_world_hash(world);
}

FRAME_TEST(fixed_step, each_tick_sees_the_commands_of_the_last_as_a_frame_would) {
    const uint64_t in_steps = hash_after_spawning(1, 3, 1);
    fixture_reopen((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_after_spawning(0, 1, 3), in_steps);
}

static void heal(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points++;
}

FRAME_TEST(fixed_step, a_change_filter_sees_each_tick) {
    run_log kept = {0};
    spawn_crowd(1);
    step_the_schedule(1, 0);
    SYSTEM(.name = "note", .each = note, .context = &kept, .terms = {WEFT_CHANGED(Health)});
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)}, .step = 2);
    advance(6);
    ASSERT_EQ(kept.count, 3);
    ASSERT_EQ(kept.calls[1].clock.tick, 2);
    ASSERT_EQ(kept.calls[2].clock.tick, 4);
}

static void spawn_one(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
}

FRAME_TEST(fixed_step, its_sync_points_stay_when_no_tick_is_due) {
    run_log kept = {0};
    SYSTEM(.name = "spawn", .run = spawn_one, .defers = true);
    SYSTEM(.name = "rare", .run = idle, .step = 100);
    SYSTEM(.name = "note", .each = note, .context = &kept);
    advance(1);
    ASSERT_EQ(kept.count, 1);

    step_the_schedule(100, 0);
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1));
    advance(1);
    ASSERT_EQ(weft_entity_count(world), 2);
}

FIXED_STEP_TEST(a_steady_frame_allocates_nothing) {
    spawn_crowd(300);
    step_the_schedule(0.5F, 0);
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)}, .step = 0.25F);
    advance(1);
    const size_t calls = heap.calls;
    for (unsigned i = 0; i < 10; i++)
        advance(0.3F * (float)i);
    ASSERT_EQ(heap.calls, calls);
}

FIXED_STEP_TEST(an_invalid_step_is_refused) {
    const float invalid[] = {-1, NAN, INFINITY};
    RECORDED(.name = "a");
    RECORDED(.name = "b", .step = 1);
    for (size_t i = 0; i < LENGTH(invalid); i++) {
        ASSERT_FAILS(TRY_SYSTEM(.name = "c", .run = idle, .step = invalid[i]), WEFT_ERR_INVALID,
                     "\"c\"", ".step");
        ASSERT_REFUSED(weft_schedule_create(world, &(weft_schedule_desc){.step = invalid[i]}),
                       WEFT_ERR_INVALID, "weft_schedule_create", ".step");
        ASSERT_FAILS(weft_schedule_run(schedule, invalid[i], NULL), WEFT_ERR_INVALID, "update",
                     "dt");
    }
    ASSERT_FAILS(TRY_SYSTEM(.name = "c", .run = idle, .max_ticks = 2), WEFT_ERR_INVALID,
                 ".max_ticks");
    advance(1);
    ASSERT_TEXT(take_run_order(), "a b");
    ASSERT_EQ(weft_schedule_clock(schedule)->frame, 1);
}

static void use_no_schedule(void) {
    cr_assert_null(weft_schedule_clock(NULL));
}

Test(fixed_step, a_clock_needs_a_schedule) {
    ASSERT_MENTIONS(stderr_of(use_no_schedule), "weft_schedule_clock", "schedule is NULL");
}

/* Every kind of view that a frame can make has that frame's time. */

static weft_query *query;
static atomic_size_t timely, untimely;

/* Counts a view by whether it has the time of the second frame. */
static void check_time(weft_view *view) {
    const bool right = view->dt == 0.25F && view->clock->frame == 1 && view->clock->elapsed == 0.75;
    atomic_fetch_add(right ? &timely : &untimely, 1);
}

static void check_both_sides(weft_view *view) {
    check_time(view);
    check_time(view->partner);
}

static void populate(void) {
    spawn_crowd(300);
    query = QUERY(WEFT_READ(Health));
}

static void assert_second_frame_is_timely(void) {
    ASSERT_OK(weft_schedule_run(schedule, 0.5F, NULL));
    timely = untimely = 0;
    ASSERT_OK(weft_schedule_run(schedule, 0.25F, NULL));
    ASSERT_EQ(untimely, 0);
    cr_assert_gt(timely, 0);
}

static void loop_within(weft_view *view) {
    weft_view_each(view, query, check_time, NULL);
    weft_query_each_pair(query, view, (weft_pairing){.self = true}, check_both_sides, NULL);
    WEFT_FOR(rows, query, .within = view) check_time(rows);
}

FRAME_TEST(view_time, is_set_for_loops_in_a_parallel_system) {
    populate();
    SYSTEM(.name = "loop", .each = loop_within, .terms = {WEFT_READ(Health)}, .queries = {query});
    assert_second_frame_is_timely();
}

FRAME_TEST(view_time, is_set_for_both_sides_of_a_pair_system) {
    populate();
    SYSTEM(.name = "pairs", .each = check_both_sides, .terms = {WEFT_WRITE(Health)},
           .pairs = {.self = true});
    assert_second_frame_is_timely();
}

FRAME_TEST(view_time, is_set_for_an_exclusive_system_and_its_loops) {
    populate();
    SYSTEM(.name = "alone", .run = check_time, .exclusive = true);
    SYSTEM(.name = "loop", .run = loop_within, .exclusive = true);
    assert_second_frame_is_timely();
}

static void loop_on_world(weft_view *view) {
    (void)view;
    weft_query_each(query, check_time, NULL);
    weft_query_each_on(query, pool, 50, check_time, NULL);
    weft_query_each_pair(query, NULL, (weft_pairing){.self = true}, check_both_sides, NULL);
    WEFT_FOR(rows, query) check_time(rows);
}

FRAME_TEST(view_time, is_set_for_loops_that_are_given_no_view) {
    populate();
    SYSTEM(.name = "loop", .run = loop_on_world, .exclusive = true);
    assert_second_frame_is_timely();
}

static void queue_a_spawn(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Frozen));
}

FRAME_TEST(view_time, is_set_for_a_hook_at_a_sync_point) {
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "time", .on_add = check_time}));
    SYSTEM(.name = "spawn", .run = queue_a_spawn, .defers = true);
    assert_second_frame_is_timely();
}

static void add_and_remove(weft_view *view) {
    (void)view;
    SYSTEM(.name = "guest", .run = idle, .init = check_time, .dispose = check_time);
    ASSERT_OK(weft_system_remove(schedule, "guest"));
}

FRAME_TEST(view_time, is_set_for_init_and_dispose_during_a_run) {
    SYSTEM(.name = "host", .run = add_and_remove, .exclusive = true);
    assert_second_frame_is_timely();
}
