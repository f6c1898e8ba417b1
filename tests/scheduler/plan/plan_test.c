/* A plan holds pointers to columns, and must notice whatever moves them between two frames. */
#include "scheduler/plan/cost_model.h"
#include "scheduler/run/schedule.h"
#include "tests/support/storage.h"

#include <stdlib.h>

#define CARGO WEFT_TYPE(Cargo)
#define FREIGHT WEFT_TYPE(Freight)

static void zero_health(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = 0;
}

static void require_one_point(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        ASSERT_EQ(health_of(view->entities[i]), 1);
}

/* The system "heal" must reach each row once, at the row's current address. */
static void assert_frame_heals_all(void) {
    ASSERT_OK(EACH(zero_health, NULL, WEFT_WRITE(Health)));
    ASSERT_OK(run_frame());
    ASSERT_OK(EACH(require_one_point, NULL, WEFT_WITH(Health)));
}

/* Grows the archetype by `extra` rows, and takes them away again. */
static void spike(const weft_type *load, size_t extra) {
    const weft_entity first = spawn_in_archetype(0, load);
    for (size_t i = 1; i < extra; i++)
        spawn_in_archetype(0, load);
    for (weft_entity entity = first; weft_alive(world, entity); entity++)
        ASSERT_OK(weft_despawn(world, entity));
}

FRAME_TEST(plan, follows_growth_row_by_row) {
    add_heal_system();
    for (int rows = 1; rows <= 300; rows++) {
        spawn_crowd(1);
        assert_frame_heals_all();
    }
}

FRAME_TEST(plan, follows_growth_that_leaves_the_count_as_it_was) {
    add_heal_system();
    spawn_archetypes(1, CARGO);
    assert_frame_heals_all();
    const uintptr_t before = address_of(1);
    spike(CARGO, 1);
    cr_assert_neq(address_of(1), before);
    assert_frame_heals_all();
}

FRAME_TEST(plan, follows_packing_by_another_schedule) {
    add_heal_system();
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    /* A kept pointer postpones packing, until a row moves that "heal" does not visit. */
    ASSERT_EQ(health_of(1), 0);
    assert_frame_heals_all();
    spawn_combination(1);
    pack_by(weft_schedule_create(world, NULL));
    assert_frame_heals_all();
    assert_payloads_intact(CARGO);
}

FRAME_TEST(plan, follows_a_trim) {
    add_heal_system();
    spawn_archetypes(1, CARGO);
    spike(CARGO, 100);
    assert_frame_heals_all();
    const uintptr_t before = address_of(1);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_neq(address_of(1), before);
    assert_frame_heals_all();
}

FRAME_TEST(plan, follows_a_later_segment_that_is_freed_and_made_again) {
    add_heal_system();
    for (int i = 0; i <= FREIGHT_ROWS; i++)
        spawn_in_archetype(0, FREIGHT);
    assert_frame_heals_all();
    ASSERT_OK(weft_despawn(world, 1));
    ASSERT_OK(weft_world_trim(world));
    for (int i = 0; i < FREIGHT_ROWS; i++) /* These may take the memory that was freed. */
        weft_spawn(world, &WEFT_DEFAULT(Freight), 1);
    spawn_in_archetype(0, FREIGHT);
    assert_frame_heals_all();
}

static void trim(weft_view *view) {
    weft_world_trim(view->world);
}

FRAME_TEST(plan, follows_a_trim_and_a_packing_in_every_frame) {
    SYSTEM(.name = "trim", .run = trim, .exclusive = true);
    add_heal_system();
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    for (int frame = 0; frame < 3; frame++)
        assert_frame_heals_all();
    assert_payloads_intact(CARGO);
}

FRAME_TEST(plan, follows_a_failed_clone_that_moved_the_rows) {
    add_heal_system();
    size_t moves = 0;
    for (int rows = 1; rows <= 100; rows++) {
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), NEW_OWNED(UNCOPYABLE));
        assert_frame_heals_all();
        const uintptr_t before = address_of(1);
        ASSERT_REFUSED(weft_clone(world, 1), WEFT_ERR_NO_MEMORY, "copy");
        moves += address_of(1) != before;
        /* Nothing but the clone may come between the two frames. */
        ASSERT_OK(run_frame());
        ASSERT_EQ(health_of(1), 2);
    }
    cr_assert_gt(moves, 0);
}

/* Two archetypes grow in one flush, so that one has moved when the other cannot. */
static bool failed_flush_moves_rows(size_t successes) {
    add_heal_system();
    spawn_archetypes(2, CARGO);
    assert_frame_heals_all();
    const uintptr_t before[] = {address_of(1), address_of(2)};
    for (weft_entity entity = 1; entity <= 2; entity++) {
        const weft_entity spawned =
            WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health), WEFT_DEFAULT(Cargo));
        if (entity == 2) ASSERT_OK(weft_defer_add(commands, spawned, &(weft_type){.name = "h0"}));
    }
    heap.failures = 0;
    heap_fail_permanently(&heap, successes);
    const bool failed = weft_flush(world) == WEFT_ERR_NO_MEMORY;
    heap_recover(&heap);
    errors_clear(&errors);
    const bool moved = address_of(1) != before[0] || address_of(2) != before[1];
    assert_frame_heals_all();
    ASSERT_EQ(weft_entity_count(world), 2 * SMALL_ARCHETYPE_ROWS + 2);
    return failed && moved;
}

FIXTURE_TEST(plan, follows_a_flush_without_memory_that_moved_the_rows, .threads = 1) {
    size_t moves = 0;
    size_t successes = 0;
    do {
        moves += failed_flush_moves_rows(successes++);
        fixture_reopen((fixture_desc){.threads = 1});
    } while (heap.failures);
    cr_assert_gt(moves, 0);
}

static void append_digit(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const Cargo *cargo = WEFT_COLUMN(view, Cargo);
    for (size_t i = 0; i < view->count; i++)
        if (has_pattern(&cargo[i], sizeof(Cargo), view->entities[i]))
            health[i].points = health[i].points * 10 + *(const int32_t *)view->context;
}

static void fold_rows(weft_view *view) {
    uint64_t *fold = view->context;
    for (size_t i = 0; i < view->count; i++)
        *fold = *fold * 31 + view->entities[i];
}

static void copy_health_of_next(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Health *next = WEFT_LOOKUP(view, view->entities[i] + 1, Health);
        if (next) WEFT_DEFER_SET(view->commands, view->entities[i], Position, next->points, 0);
    }
}

/* Above a mebibyte, a task takes each archetype through its systems before the next archetype. */
FRAME_TEST(plan, a_large_stage_keeps_the_order_of_systems_and_of_serial_chunks) {
    static int32_t digits[] = {1, 2, 3, 4};
    spawn_archetypes(4 * SMALL_ARCHETYPES, CARGO);
    const weft_term odd_archetypes = {.type = &(weft_type){.name = "h0"},
                                      .access = WEFT_ACCESS_WITH};
    uint64_t expected_fold = 0;
    uint64_t fold = 0;
    ASSERT_OK(EACH(fold_rows, &expected_fold, WEFT_READ(Health)));
    for (size_t i = 0; i < LENGTH(digits); i++) {
        SYSTEM(.name = DIGITS(i), .each = append_digit, .context = &digits[i], .grain = i ? 0 : 5,
               .terms = {WEFT_WRITE(Health), WEFT_READ(Cargo),
                         i == 1 ? odd_archetypes : (weft_term){0}});
        if (i == 1)
            SYSTEM(.name = "fold", .each = fold_rows, .context = &fold, .serial = true,
                   .terms = {WEFT_READ(Health)});
        if (i == 2)
            SYSTEM(.name = "copy", .each = copy_health_of_next, .defers = true,
                   .terms = {WEFT_READ_OTHERS(Health)});
    }
    ASSERT_OK(run_frame());
    ASSERT_EQ(fold, expected_fold);
    for (weft_entity entity = 1; entity < 4 * SMALL_ARCHETYPE_ENTITIES; entity++) {
        ASSERT_EQ(health_of(entity), entity % 2 ? 134 : 1234);
        ASSERT_EQ(WEFT_GET(world, entity, Position)->x, entity % 2 ? 123 : 13);
    }
}

static void work_for_dt(weft_view *view) {
    for (volatile int i = 0; i < (int)view->dt;)
        i = i + 1;
}

static void count_plans(const weft_task *task, void *context) {
    if (task->kind == WEFT_TASK_PLAN) ++*(size_t *)context;
}

/* Frames turn costly and cheap by turns. Each stretch outlasts the time between two samples. */
static void vary_costs(void) {
    for (int frame = 0; frame < 400; frame++)
        ASSERT_OK(weft_schedule_run(schedule, frame / 100 % 2 ? 0 : 2000, NULL));
}

static void assert_regrouping_allocates_nothing(void) {
    add_heal_system();
    SYSTEM(.name = "work", .each = work_for_dt, .terms = {WEFT_READ(Health)}, .grain = 8);
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    spawn_crowd(500);
    ASSERT_OK(weft_schedule_run(schedule, 0, NULL));
    const size_t calls = heap.calls;
    vary_costs();
    ASSERT_EQ(heap.calls, calls);
}

FIXTURE_TEST(plan, regrouping_by_measured_times_allocates_nothing, .threads = 2) {
    assert_regrouping_allocates_nothing();
}

/* A shaken pool invents costs, so here it is certain that the stage is planned again. */
FIXTURE_TEST(plan, regrouping_by_shaken_times_allocates_nothing, .threads = 3, .shake = 1) {
    assert_regrouping_allocates_nothing();
    size_t plans = 0;
    ASSERT_OK(weft_profile_start(schedule,
                                 &(weft_profile_desc){.begin = count_plans, .context = &plans}));
    for (int frame = 0; frame < 20; frame++)
        ASSERT_OK(run_frame());
    cr_assert_gt(plans, 1);
}

static size_t plans_made(void) {
    const weft_profile *profile = weft_profile_read(schedule);
    size_t plans = 0;
    for (size_t i = 0; i < profile->frame_count; i++)
        for (size_t k = 0; k < profile->frames[i].task_count; k++)
            plans += profile->frames[i].tasks[k].kind == WEFT_TASK_PLAN;
    return plans;
}

/* On one thread, where no change in the times can ask for another. */
FIXTURE_TEST(plan, outlasts_archetypes_that_empty_and_fill_in_turn, .threads = 1) {
    add_heal_system();
    const weft_entity entity = spawn_health(0);
    const int frames = 8;
    for (int frame = 0; frame < frames; frame++) {
        if (frame == 2) ASSERT_OK(weft_profile_start(schedule, NULL));
        ASSERT_OK(frame % 2 ? WEFT_ADD(world, entity, Position)
                            : WEFT_REMOVE(world, entity, Position));
        ASSERT_OK(run_frame());
    }
    ASSERT_EQ(health_of(entity), frames);
    ASSERT_EQ(plans_made(), 0);
}

/* Otherwise a plan made for one archetype's peak would have no steps for the other's. */
FIXTURE_TEST(plan, outlasts_counts_that_rise_and_fall_in_turn, .threads = 1) {
    enum { LOW = 1270, SWING = 30, FRAMES = 10 }; /* Blocks have 128 rows. */
    add_heal_system();
    weft_entity movers[SWING];
    for (size_t i = 0; i < LOW; i++) {
        spawn_health(0);
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Position));
    }
    for (size_t i = 0; i < SWING; i++)
        movers[i] = spawn_health(0);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == 4) ASSERT_OK(weft_profile_start(schedule, NULL));
        for (size_t i = 0; i < SWING; i++)
            ASSERT_OK(frame % 2 ? WEFT_ADD(world, movers[i], Position)
                                : WEFT_REMOVE(world, movers[i], Position));
        assert_frame_heals_all();
    }
    ASSERT_EQ(plans_made(), 0);
}

static void read_cargo(weft_view *view) {
    ASSERT_EQ(has_pattern(WEFT_COLUMN(view, Cargo), sizeof(Cargo), view->entities[0]), true);
}

/* Two readers of all Cargo make each archetype worth prefetching. */
FRAME_TEST(plan, prefetches_across_an_emptied_archetype) {
    add_heal_system();
    SYSTEM(.name = "first", .each = read_cargo, .terms = {WEFT_READ(Cargo)});
    SYSTEM(.name = "second", .each = read_cargo, .terms = {WEFT_READ(Cargo)});
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    ASSERT_OK(run_frame());
    for (weft_entity entity = 2; entity <= SMALL_ARCHETYPE_ENTITIES; entity += SMALL_ARCHETYPES)
        ASSERT_OK(weft_despawn(world, entity));
    spawn_in_archetype(SMALL_ARCHETYPES, CARGO);
    assert_frame_heals_all();
    spawn_in_archetype(1, CARGO);
    assert_frame_heals_all();
}

Test(cost_model, a_flush_of_few_rows_is_shared_once_it_has_been_slow) {
    wf_cost_model model = {0};
    cr_assert(!wf_cost_model_shares_flush(NULL, 1000) && wf_cost_model_shares_flush(NULL, 4096));
    wf_cost_model_learn_flush(&model, 1000, 20000);
    cr_assert(!wf_cost_model_shares_flush(&model, 1000));
    wf_cost_model_learn_flush(&model, 1000, 200000);
    cr_assert(wf_cost_model_shares_flush(&model, 1000));
}

/* What a frame prefetches depends on the machine's cache, and changes no result. */

static void heal_carriers(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void assert_prefetching(const char *machine, uint32_t archetypes,
                               wf_prefetch_mode expected) {
    ASSERT_EQ(setenv("HWLOC_SYNTHETIC", machine, 1), 0);
    fixture_reopen((fixture_desc){.threads = 3});
    spawn_archetypes(archetypes, WEFT_TYPE(Cargo));
    /* Two, since one alone uses a little less than a whole segment. */
    const char *const names[] = {"a", "b"};
    for (size_t i = 0; i < 2; i++)
        SYSTEM(.name = names[i], .each = heal_carriers,
               .terms = {WEFT_WRITE(Health), WEFT_READ(Cargo), WEFT_READ_OPTIONAL(Position)});
    SYSTEM(.name = "rowless", .run = idle);
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(schedule->stages.items[0].plan.prefetch, expected);
    for (weft_entity entity = 1; entity <= archetypes * SMALL_ARCHETYPE_ROWS; entity++)
        ASSERT_EQ(health_of(entity), 8);
}

WORLD_TEST(prefetch, skips_a_small_world) {
    assert_prefetching("l3:1(size=65536) core:3 pu:1", SMALL_ARCHETYPES / 4, WF_PREFETCH_NONE);
}

WORLD_TEST(prefetch, covers_small_archetypes_whole_if_they_fit_the_shared_cache) {
    assert_prefetching("l3:1(size=8388608) core:3 pu:1", SMALL_ARCHETYPES, WF_PREFETCH_EXTENTS);
}

WORLD_TEST(prefetch, covers_the_first_rows_of_archetypes_that_exceed_the_cache) {
    assert_prefetching("l3:1(size=1048576) core:3 pu:1", SMALL_ARCHETYPES, WF_PREFETCH_HEADS);
}
