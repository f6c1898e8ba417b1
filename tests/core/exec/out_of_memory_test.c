/* Loops while memory runs out. */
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
