#include "tests/support/fixture.h"

static void despawn_range(weft_entity first, weft_entity last) {
    for (weft_entity entity = first; entity <= last; entity++)
        ASSERT_OK(weft_despawn(world, entity));
}

WORLD_TEST(trim, of_an_empty_world_leaves_it_usable) {
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(health_of(spawn_health(5)), 5);
}

WORLD_TEST(trim, keeps_ids_order_and_values) {
    spawn_crowd(5000);
    despawn_range(3, 4998);
    const uint64_t before = weft_world_hash(world);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(weft_world_hash(world), before);
    ASSERT_EQ(health_of(5000), 4999);
    ASSERT_EQ(spawn_health(1), 5001);
}

WORLD_TEST(trim, frees_the_memory_of_rows_and_commands) {
    spawn_crowd(10);
    const size_t before = heap.bytes;
    for (weft_entity entity = spawn_crowd(50000); weft_alive(world, entity); entity++)
        ASSERT_OK(weft_defer_despawn(commands, entity));
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_world_trim(world));
    cr_assert_leq(heap.bytes, before);
}

WORLD_TEST(trim, keeps_queued_commands) {
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, NEW_OWNED(7));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 7);
}

WORLD_TEST(trim, a_freed_archetype_can_be_reached_again_by_every_route) {
    weft_query *frozen = QUERY(WEFT_WITH(Frozen));
    const weft_entity entity = spawn_health(5);
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        const weft_entity now = WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
        const weft_entity later = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Frozen));
        ASSERT_OK(weft_flush(world));
        ASSERT_EQ(weft_query_count(frozen), 3);
        ASSERT_OK(weft_world_trim(world));
        ASSERT_OK(WEFT_REMOVE(world, entity, Frozen));
        despawn_range(now, later);
        ASSERT_OK(weft_world_trim(world));
        ASSERT_EQ(weft_query_count(frozen), 0);
    }
    ASSERT_EQ(health_of(entity), 5);
}

WORLD_TEST(trim, memory_returns_after_10000_combinations_and_a_million_entities) {
    weft_query *query = QUERY(WEFT_READ(Health));
    spawn_crowd(100);
    ASSERT_OK(weft_despawn(world, spawn_combination(0x3FFF)));
    ASSERT_EQ(weft_query_count(query), 100);
    const size_t before = heap.bytes;
    for (uint32_t bits = 1; bits <= 10000; bits++)
        ASSERT_OK(WEFT_ADD(world, spawn_combination(bits), Health));
    const weft_entity last = spawn_crowd(1000000) + 999999;
    ASSERT_EQ(weft_query_count(query), 1010100);
    despawn_range(102, last);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(weft_query_count(query), 100);
    cr_assert_leq(heap.bytes, 2 * before, "%zu bytes, from %zu", (size_t)heap.bytes, before);
}

WORLD_TEST(trim, an_archetype_of_three_entities_costs_little) {
    ASSERT_OK(weft_despawn(world, spawn_combination(0xFF)));
    const size_t before = heap.bytes;
    for (uint32_t i = 0; i < 3 * 256; i++)
        ASSERT_OK(WEFT_ADD(world, spawn_combination(i / 3), Position));
    ASSERT_OK(weft_world_trim(world));
    cr_assert_leq((heap.bytes - before) / 256, 2048);
}
