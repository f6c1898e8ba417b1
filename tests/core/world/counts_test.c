/* A world's counts, its capacity hint, and what a one-off query costs. */
#include "tests/support/fixture.h"

enum { HINT = 20000 };

static weft_world *world_with_capacity(size_t capacity) {
    return weft_world_create(&(weft_world_desc){.allocator = heap_allocator(&heap),
                                                .on_error = record_error,
                                                .error_context = &errors,
                                                .capacity = capacity});
}

typedef struct growth {
    size_t allocations;
    uint64_t hash;
} growth;

static growth grow_from(size_t capacity) {
    weft_world *grown = world_with_capacity(capacity);
    const size_t calls = heap.calls;
    for (weft_entity id = 1; id <= HINT; id++)
        ASSERT_EQ(weft_spawn(grown, NULL, 0), id);
    const growth result = {heap.calls - calls, weft_world_hash(grown)};
    ASSERT_OK(weft_world_validate(grown));
    weft_world_destroy(grown);
    return result;
}

WORLD_TEST(world_counts, a_capacity_saves_growth_and_is_no_limit) {
    const growth plain = grow_from(0);
    const growth hinted = grow_from(HINT);
    cr_assert_lt(hinted.allocations, plain.allocations);
    ASSERT_EQ(hinted.hash, plain.hash);
    ASSERT_EQ(grow_from(10).hash, plain.hash);
}

WORLD_TEST(world_counts, a_capacity_beyond_the_limit_is_refused) {
    ASSERT_REFUSED(world_with_capacity((size_t)WEFT_MAX_ENTITIES + 1), WEFT_ERR_LIMIT,
                   "weft_world_create", ".capacity");
}

#define ASSERT_COUNTS(entities, archetypes)         \
    (ASSERT_EQ(weft_entity_count(world), entities), \
     ASSERT_EQ(weft_archetype_count(world), archetypes))

WORLD_TEST(world_counts, counts_follow_live_entities_and_do_not_change_the_version) {
    const weft_entity bare = weft_spawn(world, NULL, 0);
    ASSERT_COUNTS(1, 1);
    const weft_entity first = spawn_health(1);
    const weft_entity second = spawn_health(2);
    ASSERT_COUNTS(3, 2);
    ASSERT_OK(WEFT_ADD(world, first, Frozen));
    ASSERT_COUNTS(3, 3);
    ASSERT_OK(WEFT_DEFER_ADD(commands, second, Frozen));
    ASSERT_OK(weft_defer_despawn(commands, bare));
    ASSERT_COUNTS(3, 3);
    ASSERT_OK(weft_flush(world));
    ASSERT_COUNTS(2, 1);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_COUNTS(2, 1);
    ASSERT_EQ(weft_world_clear_count(world), 0);
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

WORLD_TEST(world_counts, a_callback_loop_and_a_count_allocate_nothing) {
    spawn_crowd(1000);
    spawn_health(1);
    weft_query *query = QUERY(WEFT_WRITE(Health));
    size_t rows = 0;
    const size_t calls = heap.calls;
    ASSERT_OK(weft_query_each(query, count_rows, &rows));
    ASSERT_EQ(weft_query_count(query), 1001);
    ASSERT_EQ(rows, 1001);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(world_counts, one_off_queries_leave_nothing_behind) {
    spawn_crowd(10);
    size_t rows = 0;
    ASSERT_OK(EACH(count_rows, &rows, WEFT_READ(Health)));
    const size_t bytes = heap.bytes;
    for (int i = 1; i < 100; i++)
        ASSERT_OK(EACH(count_rows, &rows, WEFT_READ(Health)));
    ASSERT_EQ(rows, 1000);
    ASSERT_EQ(heap.bytes, bytes);
}
