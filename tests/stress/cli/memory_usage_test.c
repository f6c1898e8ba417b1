#include "stress/cli/memory_usage.h"
#include "tests/support/checks.h"

Test(memory_usage, the_allocator_counts_allocations_and_frees) {
    allocation_counter counter = {0};
    weft_world *world =
        weft_world_create(&(weft_world_desc){.allocator = counting_allocator(&counter)});
    for (int i = 0; i < 1000; i++)
        cr_assert_neq(weft_spawn(world, NULL, 0), WEFT_NO_ENTITY);
    cr_assert_geq(atomic_load(&counter.bytes), 1000 * sizeof(weft_entity));
    weft_world_destroy(world);
    ASSERT_EQ(atomic_load(&counter.bytes), 0);
}

/* Takes 100 noisy samples, each `leak` bytes higher than the one before. */
static bool is_level_with(size_t leak) {
    memory_trend trend = {0};
    for (size_t sample = 0; sample < 100; sample++)
        trend_add(&trend, 10000 + sample % 7 * 100 + sample * leak, sample >= 50);
    return trend_is_level(&trend, 100);
}

Test(memory_usage, noise_is_level_and_a_leak_is_not) {
    cr_assert(is_level_with(0));
    cr_assert_not(is_level_with(100));
}
