/* Loops, reductions, parts, ranges and scratch while memory runs out. */
#include "tests/support/out_of_memory.h"

static void prepare(void) {
    spawn_crowd(300);
}

static void heal_and_spawn(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points++;
    WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(1));
}

static void heal(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points++;
}

static void loop_on_the_pool(void) {
    weft_query *query = NULL;
    MAKE(query = QUERY(WEFT_WRITE(Health)));
    STEP(weft_query_each_on(query, pool, 0, heal, NULL));
    STEP(weft_query_each_on(query, pool, 2, heal, NULL));
}

Test(loops_out_of_memory, a_parallel_loop_that_cannot_begin_changes_nothing) {
    sweep_allocations_after(prepare, loop_on_the_pool, (fixture_desc){.threads = 1});
    sweep_allocations_after(prepare, loop_on_the_pool, (fixture_desc){.threads = 3, .shake = 1});
}

FRAME_TEST(loops_out_of_memory,
           a_command_that_cannot_be_queued_fails_the_loop_but_does_not_end_it) {
    prepare();
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_OK(weft_query_each_on(query, pool, 1, heal, NULL));
    heap_fail_permanently(&heap, 0);
    const weft_status status = weft_query_each_on(query, pool, 1, heal_and_spawn, NULL);
    heap_recover(&heap);
    ASSERT_FAILS(status, WEFT_ERR_NO_MEMORY, "weft_defer_spawn");
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 300);
    ASSERT_EQ(health_of(300), 301);
}

WORLD_TEST(loops_out_of_memory, iterators_and_copies_need_no_memory) {
    prepare();
    weft_query *query = QUERY(WEFT_WRITE(Health));
    heap_fail_permanently(&heap, 0);
    WEFT_FOR(row, query, .grain = 1) heal(row);
    Health values[300];
    ASSERT_EQ(weft_query_values(query, NULL, values, sizeof(Health), 300), 300);
    heap_recover(&heap);
    ASSERT_EQ(values[299].points, 300);
    ASSERT_EQ(heap.failures, 0);
}

/* Reductions, parts, loops over ranges and scratch while memory runs out.
 */

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    ((Score *)into)->total += ((const Score *)partial)->total;
}

static const weft_reducer adding = {.merge = add_scores, .restart = true};

static void count_rows(weft_view *view) {
    note_system_call();
    WEFT_PARTIAL(view, Score)->total += (int64_t)view->count;
}

static void use_scratch(weft_view *range) {
    int *numbers = WEFT_SCRATCH(range, int, 100);
    if (numbers) numbers[99] = 1;
}

static void spread(weft_view *view) {
    note_system_call();
    use_scratch(view);
    weft_parallel_for(view, 4, 1, use_scratch, NULL);
}

typedef struct Roll {
    weft_entity entities[12];
} Roll;
WEFT_COMPONENT(Roll, .fields = WEFT_FIELDS(WEFT_FIELD(Roll, entities, WEFT_KIND_ENTITY)));

static void list_entities(weft_view *view) {
    note_system_call();
    Roll *roll = WEFT_RESOURCE_MUT(view, Roll);
    for (size_t i = 0; i < view->count; i++)
        roll->entities[view->first + i] = view->entities[i];
}

static void populate(void) {
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Roll), NULL));
    spawn_crowd(12);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
}

static void script(void) {
    STEP(TRY_SYSTEM(.name = "count", .each = count_rows, .grain = 3,
                    .terms = {WEFT_READ(Health), WEFT_REDUCE(Score, &adding)}));
    STEP(TRY_SYSTEM(.name = "enrol", .each = list_entities, .grain = 5,
                    .terms = {WEFT_WRITE_PARTS(Roll)}, .require_parallel = true));
    STEP(TRY_SYSTEM(.name = "spread", .run = spread));
    FRAME();
    FRAME();
}

static void profiled_script(void) {
    STEP(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = 1 << 16}));
    script();
}

Test(parallel_out_of_memory, systems_are_added_and_run) {
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1, .checked = true});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 3, .shake = 1});
}

Test(parallel_out_of_memory, systems_are_profiled) {
    sweep_allocations_after(populate, profiled_script, (fixture_desc){.threads = 1});
}
