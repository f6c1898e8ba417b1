#include "stress/cli/memory_usage.h"
#include "stress/scenes/rollback.h"
#include "tests/support/checks.h"

enum { TICKS = 30 };

static match_desc small_match(uint64_t seed) {
    return (match_desc){.params = {.entities = 400, .seed = seed},
                        .ticks = TICKS,
                        .threads = {1, 3},
                        .shake = seed};
}

/* Runs one world with no snapshots, in which the first `players` give their orders on time. */
static uint64_t hash_without_rollback(const match_desc *desc, unsigned players) {
    simulation sim;
    cr_assert(simulation_start(
        &sim, &(simulation_desc){.scene = &battle_scene, .params = desc->params, .threads = 1}));
    for (uint64_t tick = 1; tick <= desc->ticks; tick++) {
        scene_input input = {0};
        for (unsigned player = 0; player < players; player++)
            input.orders[player] = peer_order(desc->params.seed, player, tick);
        ASSERT_EQ(scene_run_frame_with(sim.schedule, input), WEFT_OK);
    }
    const uint64_t hash = weft_world_hash(sim.world);
    simulation_stop(&sim);
    return hash;
}

Test(rollback, the_peers_end_as_a_world_that_got_every_order_on_time) {
    for (uint64_t seed = 1; seed <= 2; seed++) {
        allocation_counter counter = {0};
        match_desc desc = small_match(seed);
        desc.allocator = counting_allocator(&counter);
        match_result result;
        cr_assert(match_run(&desc, &result), "%s", result.difference.message);
        ASSERT_EQ(result.confirmed, TICKS);
        ASSERT_EQ(result.hash, hash_without_rollback(&desc, SCENE_PLAYERS));
        cr_assert_neq(result.hash, hash_without_rollback(&desc, 1),
                      "a wrong prediction would not show");
        cr_assert_gt(result.replayed_ticks, TICKS);
        cr_assert_geq(result.joined_tick, TICKS / 2 - PEER_MAX_DELAY);
        cr_assert_gt(result.saved_bytes, 0);
        ASSERT_EQ(counter.bytes, 0);
    }
}

Test(rollback, a_match_may_be_shorter_than_the_ring) {
    for (uint64_t ticks = 0; ticks <= 3; ticks++) {
        match_desc desc = small_match(3);
        desc.ticks = ticks;
        match_result result;
        cr_assert(match_run(&desc, &result));
        ASSERT_EQ(result.confirmed, ticks);
        ASSERT_EQ(result.hash, hash_without_rollback(&desc, SCENE_PLAYERS));
    }
}

Test(rollback, a_planted_desync_is_found_at_its_tick_before_or_after_the_join) {
    static const uint64_t ticks[] = {1, TICKS / 2, TICKS};
    for (size_t i = 0; i < LENGTH(ticks); i++) {
        match_desc desc = small_match(4);
        desc.desync_tick = ticks[i];
        match_result result;
        cr_assert_not(match_run(&desc, &result));
        cr_assert(result.desynced);
        ASSERT_EQ(result.desync_tick, ticks[i]);
        ASSERT_EQ(result.confirmed, ticks[i] - 1);
        ASSERT_EQ(result.difference.entity, 1);
        ASSERT_TEXT(result.difference.type, "Camp");
        ASSERT_TEXT(result.difference.field, "sent");
    }
}
