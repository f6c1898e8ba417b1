/* The rules of a flush, on the world's own buffer. */
#include "tests/support/fixture.h"

static void flush(void) {
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_world_validate(world));
}

static void despawn(weft_entity entity) {
    ASSERT_OK(weft_defer_despawn(commands, entity));
}

static void freeze(weft_entity entity) {
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Frozen));
}

static void set_health(weft_entity entity, int32_t points) {
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, points));
}

static Owned give(weft_entity entity) {
    const Owned value = owned_new(0);
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, entity, Owned, &value));
    return value;
}

WORLD_TEST(flush, of_nothing_changes_nothing) {
    const uint64_t before = weft_world_hash(world);
    flush();
    ASSERT_EQ(weft_world_hash(world), before);
}

WORLD_TEST(flush, commands_have_no_effect_until_the_flush) {
    spawn_crowd(2);
    set_health(1, 9);
    despawn(2);
    const weft_entity spawned = WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 7));
    cr_assert(health_of(1) == 0 && weft_alive(world, 2) && !weft_alive(world, spawned));
    flush();
    cr_assert(health_of(1) == 9 && !weft_alive(world, 2) && health_of(spawned) == 7);
}

WORLD_TEST(flush, applies_a_command_once) {
    set_health(spawn_health(1), 2);
    flush();
    ASSERT_OK(WEFT_SET(world, 1, Health, 3));
    flush();
    ASSERT_EQ(health_of(1), 3);
}

WORLD_TEST(flush, a_queued_entity_is_dead_to_instant_changes) {
    const weft_entity entity = weft_defer_spawn(commands, NULL, 0);
    ASSERT_FAILS(WEFT_SET(world, entity, Health, 1), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_EQ(weft_despawn(world, entity), WEFT_ERR_DEAD_ENTITY);
    flush();
    cr_assert(weft_alive(world, entity));
}

WORLD_TEST(flush, spawns_go_before_a_set_that_was_queued_earlier) {
    set_health(1, 9);
    ASSERT_EQ(WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1)), 1);
    flush();
    ASSERT_EQ(health_of(1), 9);
}

WORLD_TEST(flush, a_spawn_may_give_defaults_and_tags) {
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health),
                                                WEFT_DEFAULT(Frozen), WEFT_VALUE(Position, 1, 2));
    flush();
    cr_assert(health_of(entity) == 0 && WEFT_HAS(world, entity, Frozen));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
}

WORLD_TEST(flush, the_last_set_wins_and_the_others_are_destroyed) {
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
    const Owned loser = give(entity);
    const Owned winner = give(entity);
    flush();
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->identity, winner.identity);
    ASSERT_EQ(times_destroyed(loser), 1);
    ASSERT_EQ(times_destroyed(winner), 0);
}

WORLD_TEST(flush, a_set_without_data_gives_the_default) {
    ASSERT_OK(weft_defer_set(commands, spawn_health(5), WEFT_TYPE(Health), NULL));
    flush();
    ASSERT_EQ(health_of(1), 0);
}

typedef enum step { SET, ADD, REMOVE, STEP_KINDS } step;

/* Queues one step, and applies it at once to a twin. */
static void take_step(step kind, weft_entity deferred, weft_entity instant, int32_t payload) {
    if (kind == SET) {
        ASSERT_OK(WEFT_DEFER_SET_FROM(commands, deferred, Owned, (Owned[]){owned_new(payload)}));
        ASSERT_OK(WEFT_SET(world, instant, Health, payload));
    } else if (kind == ADD) {
        ASSERT_OK(WEFT_DEFER_ADD(commands, deferred, Owned));
        ASSERT_OK(WEFT_ADD(world, instant, Health));
    } else {
        ASSERT_OK(WEFT_DEFER_REMOVE(commands, deferred, Owned));
        ASSERT_OK(WEFT_REMOVE(world, instant, Health));
    }
}

/*
 * The digits of `code` say whether the entity is new, whether it has the type, and which steps to
 * take.
 */
static void assert_steps_match_instant_ones(unsigned code, int steps) {
    const size_t count = code / 2 % 2;
    const weft_value start = count ? NEW_OWNED(100) : WEFT_DEFAULT(Owned);
    const weft_entity deferred =
        code % 2 ? weft_defer_spawn(commands, &start, count) : weft_spawn(world, &start, count);
    const weft_entity instant = weft_spawn(world, &WEFT_VALUE(Health, 100), count);
    code /= 4;
    for (int i = 1; i <= steps; i++, code /= STEP_KINDS)
        take_step((step)(code % STEP_KINDS), deferred, instant, i);
    flush();
    ASSERT_EQ(WEFT_HAS(world, deferred, Owned), WEFT_HAS(world, instant, Health));
    if (WEFT_HAS(world, deferred, Owned))
        ASSERT_EQ(WEFT_GET(world, deferred, Owned)->payload, health_of(instant));
}

WORLD_TEST(flush, every_mix_of_up_to_four_sets_adds_and_removes_ends_as_if_instant) {
    unsigned codes = 4;
    for (int steps = 1; steps <= 4; steps++) {
        codes *= STEP_KINDS;
        for (unsigned code = 0; code < codes; code++)
            assert_steps_match_instant_ones(code, steps);
    }
}

WORLD_TEST(flush, a_command_for_a_dead_entity_is_dropped_silently) {
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    const Owned value = give(1);
    freeze(1);
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 1, Health));
    despawn(1);
    flush();
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(flush, a_command_for_no_entity_is_dropped) {
    spawn_health(1);
    const Owned value = give(WEFT_NO_ENTITY);
    despawn(WEFT_NO_ENTITY);
    despawn(UINT64_MAX);
    flush();
    ASSERT_EQ(weft_entity_count(world), 1);
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(flush, despawns_go_last_and_drop_the_other_commands) {
    const weft_entity entity = WEFT_SPAWN(world, NEW_OWNED(1));
    give(entity);
    despawn(entity);
    give(entity);
    despawn(entity);
    flush();
    cr_assert_not(weft_alive(world, entity));
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(flush, an_entity_that_is_spawned_and_despawned_never_has_a_row) {
    const weft_entity brief = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
    const weft_entity second = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Owned));
    const weft_entity third = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Owned));
    despawn(brief);
    flush();
    ASSERT_ROWS(WEFT_WITH(Owned), second, third);
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(flush, an_entity_that_ends_where_it_began_keeps_its_row) {
    spawn_crowd(3);
    freeze(1);
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 1, Health));
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 1, Frozen));
    set_health(1, 9);
    flush();
    ASSERT_ROWS(WEFT_WITH(Health), 1, 2, 3);
    ASSERT_EQ(health_of(1), 9);
}

WORLD_TEST(flush, an_entity_visits_no_intermediate_archetype) {
    spawn_crowd(3);
    freeze(1);
    freeze(2);
    freeze(3);
    ASSERT_OK(WEFT_DEFER_ADD(commands, 1, Burning));
    flush();
    ASSERT_ROWS(WEFT_WITHOUT(Burning), 2, 3);
}

WORLD_TEST(flush, spawns_arrive_before_entities_that_move) {
    freeze(spawn_health(1));
    const weft_entity spawned = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health));
    freeze(spawned);
    flush();
    ASSERT_ROWS(WEFT_WITH(Frozen), spawned, 1);
}

WORLD_TEST(flush, entities_move_in_the_order_of_their_first_command_even_one_with_no_effect) {
    spawn_crowd(3);
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 3, Burning));
    set_health(2, 9);
    freeze(1);
    freeze(2);
    freeze(3);
    flush();
    ASSERT_ROWS(WEFT_WITH(Frozen), 3, 2, 1);
}

WORLD_TEST(flush, holes_take_the_rows_beyond_the_new_length_in_order) {
    spawn_crowd(6);
    despawn(2);
    despawn(1);
    flush();
    ASSERT_ROWS(WEFT_WITH(Health), 6, 5, 3, 4);
    ASSERT_EQ(health_of(6), 5);
}

WORLD_TEST(flush, a_row_that_leaves_fills_no_hole) {
    spawn_crowd(6);
    despawn(1);
    freeze(5);
    flush();
    ASSERT_ROWS(WEFT_WITHOUT(Frozen), 6, 2, 3, 4);
}

WORLD_TEST(flush, holes_of_despawns_are_filled_before_those_of_moves) {
    spawn_crowd(6);
    freeze(1);
    despawn(2);
    flush();
    ASSERT_ROWS(WEFT_WITHOUT(Frozen), 6, 5, 3, 4);
}

WORLD_TEST(flush, new_rows_are_appended_before_holes_are_filled) {
    spawn_crowd(4);
    despawn(2);
    const weft_entity spawned =
        WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Position), WEFT_VALUE(Health, 9));
    flush();
    ASSERT_ROWS(WEFT_WITH(Health), 1, spawned, 3, 4);
    ASSERT_EQ(health_of(spawned), 9);
}

WORLD_TEST(flush, two_archetypes_can_trade_all_their_rows) {
    enum { HALF = 3000 };
    spawn_crowd(2 * HALF);
    for (weft_entity entity = 1; entity <= HALF; entity++) {
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        ASSERT_OK(WEFT_DEFER_REMOVE(commands, entity, Frozen));
        freeze(entity + HALF);
    }
    flush();
    for (weft_entity entity = 1; entity <= 2 * HALF; entity++) {
        ASSERT_EQ(WEFT_HAS(world, entity, Frozen), entity > HALF);
        ASSERT_EQ(health_of(entity), entity - 1);
    }
}

WORLD_TEST(flush, a_set_reaches_a_row_that_fills_a_hole) {
    spawn_crowd(3);
    set_health(3, 9);
    despawn(1);
    flush();
    ASSERT_EQ(health_of(3), 9);
}

WORLD_TEST(flush, a_command_follows_an_entity_that_moved_after_it_was_queued) {
    spawn_crowd(3);
    set_health(1, 9);
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_OK(weft_world_trim(world));
    flush();
    cr_assert(health_of(1) == 9 && health_of(3) == 2);
}

WORLD_TEST(flush, a_type_that_clashes_by_then_is_dropped_and_the_rest_applied) {
    const weft_type early = {
        .name = "Score", .size = sizeof(Owned), .align = 4, .destroy = owned_destroy};
    const Owned values[] = {owned_new(1), owned_new(2)};
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_defer_set(commands, entity, &early, &values[0]));
    const weft_entity invalid = WEFT_DEFER_SPAWN(commands, {&early, &values[1]}, NEW_OWNED(3));
    set_health(entity, 9);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_INVALID, "Score");
    errors_clear(&errors);
    cr_assert(health_of(entity) == 9 && !WEFT_HAS(world, entity, Score));
    cr_assert_not(weft_alive(world, invalid));
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(flush, a_spawn_with_a_type_twice_is_refused_and_its_values_destroyed) {
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1), NEW_OWNED(2));
    if (entity != WEFT_NO_ENTITY) ASSERT_EQ(weft_flush(world), WEFT_ERR_INVALID);
    ASSERT_REPORTED(WEFT_ERR_INVALID, "Owned");
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(flush, a_removal_and_an_add_may_be_the_first_to_name_a_type) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, entity, Position));
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Position));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_HAS(world, entity, Position), true);
}
