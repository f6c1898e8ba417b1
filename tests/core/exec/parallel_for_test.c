#include "tests/support/fixture.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

enum { SIDE = 5, CUBE = SIDE * SIDE * SIDE, ITEMS = 1000 };

static atomic_size_t mismatches;

/* A system's context: the one loop that it runs. */
typedef struct loop {
    size_t count, grain;
    weft_view_fn *each;
    void *context;
    weft_status status;
} loop;

static void run_loop(weft_view *view) {
    loop *wanted = view->context;
    wanted->status =
        weft_parallel_for(view, wanted->count, wanted->grain, wanted->each, wanted->context);
}

static void note_cut(weft_view *range) {
    ((size_t *)range->context)[range->first] += range->count;
    mismatches += range->entities || range->world || range->total != ITEMS || range->dt != 0.5F ||
                  range->args != &mismatches;
}

FRAME_TEST(parallel_for, ranges_follow_from_the_count_and_the_grain) {
    static size_t counts[ITEMS];
    static const size_t grains[][2] = {{1, 1}, {7, 7}, {ITEMS, ITEMS}, {SIZE_MAX, ITEMS}, {0, 16}};
    loop wanted = {ITEMS, 0, note_cut, counts, WEFT_OK};
    SYSTEM(.name = "loop", .run = run_loop, .context = &wanted);
    for (size_t i = 0; i < LENGTH(grains); i++) {
        const size_t size = grains[i][1];
        wanted.grain = grains[i][0];
        memset(counts, 0, sizeof counts);
        ASSERT_OK(weft_schedule_run(schedule, 0.5F, &mismatches));
        for (size_t k = 0; k < ITEMS; k++)
            mismatches += counts[k] != (k % size ? 0 : (ITEMS - k < size ? ITEMS - k : size));
    }
    wanted.count = 0;
    ASSERT_OK(run_frame());
    ASSERT_EQ(mismatches, 0);
}

typedef struct level {
    unsigned *cells;
    size_t stride;
} level;

static void descend(weft_view *range) {
    const level *outer = range->context;
    level inner = {outer->cells + range->first * outer->stride, outer->stride / SIDE};
    size_t *mark = WEFT_SCRATCH(range, size_t, 1);
    *mark = (size_t)inner.cells;
    if (inner.stride)
        weft_parallel_for(range, SIDE, 1, descend, &inner);
    else
        ++*inner.cells;
    mismatches += *mark != (size_t)inner.cells;
}

static void nest_three_deep(size_t systems) {
    static unsigned cells[12][CUBE];
    static level levels[12];
    static loop loops[12];
    for (size_t i = 0; i < systems; i++) {
        levels[i] = (level){cells[i], CUBE / SIDE};
        loops[i] = (loop){SIDE, 1, descend, &levels[i], WEFT_OK};
        SYSTEM(.name = DIGITS(i), .run = run_loop, .context = &loops[i], .exclusive = i == 0,
               .main_thread = i == 1);
    }
    for (int frame = 0; frame < 5; frame++)
        ASSERT_OK(run_frame());
    for (size_t i = 0; i < systems * CUBE; i++)
        mismatches += cells[i / CUBE][i % CUBE] != 5;
    ASSERT_EQ(mismatches, 0);
}

FRAME_TEST(parallel_for, more_systems_than_threads_nest_three_deep) {
    nest_three_deep(12);
}

FIXTURE_TEST(parallel_for, systems_nest_three_deep_in_a_checked_world, .threads = 1,
             .checked = true) {
    nest_three_deep(3);
}

static void meet(weft_view *range) {
    atomic_uint *arrived = range->context;
    ++*arrived;
    while (*arrived < range->total)
        sched_yield();
}

static atomic_uint leaves;
static unsigned leaves_to_meet;

/* Forks in two, as many times as the number at `context` says. */
static void fork_in_two(weft_view *range) {
    const int left = *(const int *)range->context;
    if (left) {
        weft_parallel_for(range, 2, 1, fork_in_two, &(int){left - 1});
        return;
    }
    ++leaves;
    while (leaves < leaves_to_meet)
        sched_yield();
}

FIXTURE_TEST(parallel_for, nested_ranges_need_no_memory_once_they_have_run, .threads = 8,
             .shake = 1) {
    SYSTEM(.name = "fork", .run = fork_in_two, .context = &(int){3});
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    leaves = 0;
    leaves_to_meet = 8;
    heap_fail_permanently(&heap, 0);
    ASSERT_OK(run_frame());
    ASSERT_EQ(heap.failures, 0);
    heap_recover(&heap);
}

FIXTURE_TEST(parallel_for, ranges_run_at_once, .threads = 3) {
    atomic_uint arrived = 0;
    loop wanted = {3, 1, meet, &arrived, WEFT_OK};
    SYSTEM(.name = "meet", .run = run_loop, .context = &wanted);
    ASSERT_OK(run_frame());
    ASSERT_EQ(arrived, 3);
}

static void heal_some(weft_view *range) {
    Health *health = range->context;
    for (size_t i = range->first; i < range->first + range->count; i++)
        health[i].points += (int32_t)WEFT_RESOURCE(range, Score)->total;
}

static void heal(weft_view *view) {
    weft_parallel_for(view, view->count, 8, heal_some, WEFT_COLUMN_MUT(view, Health));
}

FRAME_TEST(parallel_for, chunks_and_loops_can_start_one) {
    const weft_entity first = spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1000));
    weft_query *query = QUERY(WEFT_WRITE(Health), WEFT_READ_RESOURCE(Score));
    SYSTEM(.name = "heal", .each = heal, .grain = 50,
           .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Score)});
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_query_each(query, heal, NULL));
    ASSERT_OK(weft_query_each_on(query, pool, 50, heal, NULL));
    WEFT_FOR(view, query)
    heal(view);
    for (int i = 0; i < 300; i++)
        ASSERT_EQ(health_of(first + (weft_entity)i), i + 4000);
}

static void write_others(weft_view *range) {
    const weft_entity first = *(const weft_entity *)range->context;
    WEFT_LOOKUP_MUT(range, first + range->first, Health)->points = -1;
    if (!range->first) WEFT_RESOURCE_MUT(range, Score)->total++;
}

static void count_seen(weft_view *view) {
    *(size_t *)view->context += view->count;
}

FRAME_TEST(parallel_for, ranges_write_what_is_declared_and_filters_see_it_once) {
    weft_entity first = spawn_crowd(40);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    loop wanted = {40, 1, write_others, &first, WEFT_OK};
    weft_query *changed = QUERY(WEFT_CHANGED(Health));
    size_t seen = 0;
    ASSERT_OK(weft_query_each(changed, count_seen, &seen));
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        const weft_system_desc desc = {
            .name = "write",
            .run = run_loop,
            .context = &wanted,
            .exclusive = exclusive,
            .terms = {WEFT_WRITE_OTHERS(Health), WEFT_WRITE_RESOURCE(Score)}};
        ASSERT_OK(weft_system_run(world, pool, &desc, 0, NULL));
        ASSERT_OK(weft_query_each(changed, count_seen, &seen));
        ASSERT_OK(weft_query_each(changed, count_seen, &seen));
    }
    ASSERT_EQ(seen, 3 * 40);
    ASSERT_EQ(score(), 2);
    ASSERT_EQ(health_of(first + 39), -1);
}

static void report_from_range(weft_view *range) {
    char text[32];
    (void)snprintf(text, sizeof text, "third %zu", range->first * 3 / range->total);
    weft_report_error(world, range->first ? WEFT_ERR_LIMIT : WEFT_ERR_FORMAT, text);
}

FRAME_TEST(parallel_for, errors_come_once_and_in_the_order_of_the_ranges) {
    loop wanted = {90, 1, report_from_range, NULL, WEFT_OK};
    SYSTEM(.name = "loop", .run = run_loop, .context = &wanted);
    for (int frame = 0; frame < 4; frame++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_FORMAT, "\"loop\"", "third 0");
        ASSERT_REPORTED(WEFT_ERR_LIMIT, "third 1");
        ASSERT_REPORTED(WEFT_ERR_LIMIT, "third 2");
        ASSERT_EQ(wanted.status, WEFT_ERR_FORMAT);
    }
}

static weft_query *listed;
static weft_group *group;

static void misuse_range(weft_view *range) {
    const Owned value = owned_new(1);
    weft_defer_spawn(range->commands, &WEFT_VALUE_FROM(Owned, &value), 1);
    WEFT_COLUMN_MUT(range, Health)[range->first].points++;
    WEFT_PARTIAL(range, Score)->total++;
    weft_view_each(range, listed, idle, NULL);
    weft_spawn(world, NULL, 0);
    weft_group_clear(group);
    weft_parallel_for(range, 1, 1, NULL, NULL);
}

FRAME_TEST(parallel_for, what_would_depend_on_the_order_is_refused) {
    listed = QUERY(WEFT_READ(Health));
    group = weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Frozen)});
    loop wanted = {20, 1, misuse_range, NULL, WEFT_OK};
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        const weft_system_desc desc = {.name = "loop",
                                       .run = run_loop,
                                       .context = &wanted,
                                       .exclusive = exclusive,
                                       .defers = true,
                                       .queries = {listed},
                                       .terms = {WEFT_WRITE_RESOURCE(Frozen)}};
        ASSERT_FAILS(weft_system_run(world, pool, &desc, 0, NULL), WEFT_ERR_ACCESS, "loop",
                     "weft_defer_spawn", "weft_parallel_for");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_column_mut", "Health", "range");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_partial", "Score", "range");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_view_each", "weft_parallel_for");
        ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_spawn");
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_group_clear", "weft_parallel_for");
        ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_parallel_for", "callback");
        ASSERT_EQ(wanted.status, WEFT_ERR_ACCESS);
    }
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(weft_parallel_for(NULL, 1, 1, idle, NULL), WEFT_ERR_INVALID);
}

static void keep_view(weft_view *range) {
    *(weft_view **)range->context = range;
}

FIXTURE_TEST(parallel_for, a_checked_world_catches_a_kept_view, .threads = 1, .checked = true) {
    weft_view *kept = NULL;
    loop wanted = {1, 1, keep_view, (void *)&kept, WEFT_OK};
    SYSTEM(.name = "loop", .run = run_loop, .context = &wanted);
    ASSERT_OK(run_frame());
    ASSERT_FAILS(weft_parallel_for(kept, 1, 1, idle, NULL), WEFT_ERR_ACCESS, "loop",
                 "after the callback");
    ASSERT_REFUSED(WEFT_SCRATCH(kept, int, 1), WEFT_ERR_ACCESS, "weft_scratch",
                   "after the callback");
}

typedef int Seeded;

static void init_seeded(void *value, void *context) {
    (void)context;
    *(Seeded *)value = 5;
}

WEFT_COMPONENT(Seeded, .lazy = true, .init = init_seeded);

static void read_seeded(weft_view *range) {
    *(int *)range->context = *WEFT_RESOURCE(range, Seeded);
}

static void read_score(weft_view *range) {
    *(int *)range->context = (int)WEFT_RESOURCE(range, Score)->total;
}

static void loop_over_listed(weft_view *view) {
    weft_view_each(view, listed, run_loop, view->context);
}

FRAME_TEST(parallel_for, a_range_gets_the_terms_of_an_inner_loop_that_is_not_listed) {
    int seen = 0;
    loop wanted = {1, 1, read_score, &seen, WEFT_OK};
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    listed = QUERY(WEFT_READ(Health), WEFT_READ_RESOURCE(Score));
    weft_hook_create(
        world, &(weft_hook_desc){.name = "hook", .on_add = loop_over_listed, .context = &wanted});
    WEFT_SPAWN(world, WEFT_VALUE(Health, 1));
    ASSERT_EQ(seen, 7);

    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 8));
    SYSTEM(.name = "alone", .run = loop_over_listed, .context = &wanted, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen, 8);
}

WORLD_TEST(parallel_for, a_range_may_be_the_first_to_use_a_lazy_resource) {
    int seen = 0;
    loop wanted = {1, 1, read_seeded, &seen, WEFT_OK};
    WEFT_SPAWN(world, WEFT_VALUE(Health, 1));
    EACH(run_loop, &wanted, WEFT_READ_RESOURCE(Seeded));
    ASSERT_OK(wanted.status);
    ASSERT_EQ(seen, 5);
}
