#include "core/state/module.h"
#include "tests/support/fixture.h"

typedef struct counter {
    wf_module module;
    unsigned despawns;
    unsigned limit; /* It unsubscribes after this many. */
} counter;

static void count_despawn(wf_module *module, weft_entity entity) {
    (void)entity;
    counter *own = (counter *)module;
    if (++own->despawns == own->limit) wf_module_unsubscribe(module);
}

static void detach(wf_module *module) {
    wf_module_unsubscribe(module);
    wf_module_detach(module);
}

static const wf_module_type counter_module = {.despawned = count_despawn, .destroy = detach};

WORLD_TEST(module, a_subscriber_is_notified_once_and_may_unsubscribe_meanwhile) {
    static counter counters[] = {{.limit = 1}, {.limit = 5}};
    for (size_t i = 0; i < 2; i++) {
        wf_module_attach(world, &counters[i].module, &counter_module);
        wf_module_subscribe(&counters[i].module);
        wf_module_subscribe(&counters[i].module);
    }
    for (int i = 0; i < 3; i++)
        ASSERT_OK(weft_despawn(world, spawn_health(1)));
    ASSERT_EQ(counters[0].despawns, 1);
    ASSERT_EQ(counters[1].despawns, 3);
}
