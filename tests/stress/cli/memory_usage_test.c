#include "stress/cli/memory_usage.h"
#include "tests/support/checks.h"

Test(meter, it_counts_a_world_up_and_down) {
    memory_meter meter = {0};
    weft_world *world = weft_world_create(&(weft_world_desc){.allocator = meter_allocator(&meter)});
    for (int i = 0; i < 1000; i++)
        cr_assert_neq(weft_spawn(world, NULL, 0), WEFT_NO_ENTITY);
    cr_assert_geq(atomic_load(&meter.bytes), 1000 * sizeof(weft_entity));
    weft_world_destroy(world);
    ASSERT_EQ(atomic_load(&meter.bytes), 0);
}

/* A hundred samples that wobble above a base, and rise by `leak` each. */
static bool is_level_with(size_t leak) {
    memory_trend trend = {0};
    for (size_t sample = 0; sample < 100; sample++)
        trend_add(&trend, 10000 + sample % 7 * 100 + sample * leak, sample >= 50);
    return trend_is_level(&trend, 100);
}

Test(meter, a_wobble_is_level_and_a_leak_is_not) {
    cr_assert(is_level_with(0));
    cr_assert_not(is_level_with(100));
}
