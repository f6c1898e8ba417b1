/*
 * Limits that no test could reach by spawning, so these tests advance the world's counters
 * directly.
 */
#include "core/state/world.h"
#include "core/storage/entities.h"
#include "tests/support/fixture.h"

WORLD_TEST(exhaustion, when_ids_run_out_old_handles_stay_dead) {
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    world->entities.next_id = WF_LAST_ID;
    ASSERT_EQ(spawn_health(2), WF_LAST_ID);
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_ERR_LIMIT, "ids");
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, NEW_OWNED(2)), WEFT_ERR_LIMIT, "ids");
    ASSERT_REFUSED(weft_clone(world, WF_LAST_ID), WEFT_ERR_LIMIT, "ids");
    cr_assert_not(weft_alive(world, 1));
    ASSERT_EQ(health_of(WF_LAST_ID), 2);
}

static void spawn_ten(weft_view *view) {
    for (int i = 0; i < 10; i++)
        WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(i));
}

FRAME_TEST(exhaustion, when_ids_run_out_in_a_system_the_rest_are_refused) {
    spawn_crowd(3);
    world->entities.next_id = WF_LAST_ID - 3;
    SYSTEM(.name = "breed", .each = spawn_ten, .terms = {WEFT_WITH(Health)}, .defers = true,
           .grain = 1);
    for (int frame = 0; frame < 2; frame++) {
        ASSERT_FAILS(run_frame(), WEFT_ERR_LIMIT, "breed", "ids");
        ASSERT_ROWS(WEFT_WITH(Owned), WF_LAST_ID - 3, WF_LAST_ID, WF_LAST_ID - 2, WF_LAST_ID - 1);
    }
}

/*
 * Makes the entity table of an empty world claim to hold all but `room` of the maximum, and to have
 * the slots for them. Small ids hash to the real slots, so no other is touched.
 */
static wf_entities pretend_full(size_t room) {
    const wf_entities real = world->entities;
    world->entities.count = WEFT_MAX_ENTITIES - room;
    world->entities.table.mask = (size_t)WEFT_MAX_ENTITIES * 2 - 1;
    world->entities.limit = WEFT_MAX_ENTITIES;
    heap.cap = heap.bytes + (1U << 20);
    return real;
}

static void stop_pretending(wf_entities real, size_t count) {
    world->entities.table.mask = real.table.mask;
    world->entities.limit = real.limit;
    world->entities.count = count;
}

WORLD_TEST(exhaustion, a_spawn_past_the_entity_limit_is_refused_until_one_dies) {
    const wf_entities real = pretend_full(1);
    const weft_entity last = spawn_health(1);
    ASSERT_EQ(weft_entity_count(world), WEFT_MAX_ENTITIES);
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_ERR_LIMIT, "entities");
    ASSERT_REFUSED(weft_clone(world, last), WEFT_ERR_LIMIT, "entities");
    ASSERT_OK(weft_despawn(world, last));
    spawn_health(2);
    stop_pretending(real, 1);
}

WORLD_TEST(exhaustion, a_flush_drops_the_spawns_past_the_entity_limit) {
    const wf_entities real = pretend_full(2);
    for (int i = 0; i < 4; i++)
        WEFT_DEFER_SPAWN(commands, NEW_OWNED(i));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, "entities");
    stop_pretending(real, 2);
    ASSERT_ROWS(WEFT_WITH(Owned), 1, 2);
}
