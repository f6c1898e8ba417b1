/* What a program keeps for long: entities in components, and types as accessors. */
#include "core/storage/entities.h"
#include "tests/support/fixture.h"

#include <criterion/criterion.h>

enum { ROWS = 600, DEAD = -1, TORN = -2 };

static void aim(weft_view *view) {
    const Target *targets = WEFT_COLUMN(view, Target);
    Score *scores = WEFT_COLUMN_MUT(view, Score);
    for (size_t i = 0; i < view->count; i++) {
        const Health *health = WEFT_LOOKUP(view, targets[i].entity, Health);
        if (weft_view_alive(view, targets[i].entity) != (health != NULL))
            scores[i].total = TORN;
        else
            scores[i].total = health ? health->points : DEAD;
    }
}

static void replace_odd(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        if (health[i].points % 2 == 0) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Health, &health[i]));
    }
}

FRAME_TEST(handle, a_stored_entity_stays_dead_after_its_despawn) {
    const weft_entity prey = spawn_crowd(ROWS);
    weft_entity hunters[ROWS];
    for (weft_entity i = 0; i < ROWS; i++)
        hunters[i] = WEFT_SPAWN(world, WEFT_VALUE(Target, prey + i), WEFT_DEFAULT(Score));
    const weft_entity aimless = WEFT_SPAWN(world, WEFT_DEFAULT(Target), WEFT_DEFAULT(Score));
    ASSERT_EQ(WEFT_GET(world, aimless, Target)->entity, WEFT_NO_ENTITY);
    SYSTEM(.name = "replace", .each = replace_odd, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "aim", .each = aim, .after = {"replace"},
           .terms = {WEFT_READ(Target), WEFT_WRITE(Score), WEFT_READ_OTHERS(Health)});
    for (int frame = 0; frame < 4; frame++) {
        ASSERT_OK(run_frame());
        for (int32_t i = 0; i < ROWS; i++)
            ASSERT_EQ(WEFT_GET(world, hunters[i], Score)->total, i % 2 ? DEAD : i);
        ASSERT_EQ(WEFT_GET(world, aimless, Score)->total, DEAD);
        ASSERT_OK(weft_world_trim(world));
    }
}

WORLD_TEST(handle, a_found_type_serves_every_access_across_moves_and_clears) {
    ASSERT_OK(weft_type_register(world, &(weft_type){.name = "Mana", .size = sizeof(int32_t)}));
    const weft_type *mana = weft_type_find(world, "Mana");
    for (int32_t turn = 1; turn <= 2; turn++) {
        const weft_entity entity = spawn_health(1);
        cr_assert(!weft_has(world, entity, mana) && !weft_get(world, entity, mana));
        ASSERT_OK(weft_set(world, entity, mana, &turn));
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        ASSERT_OK(weft_world_trim(world));

        const size_t calls = heap.calls;
        cr_assert(weft_has(world, entity, mana));
        *(int32_t *)weft_get_mut(world, entity, mana) *= 10;
        ASSERT_EQ(*(const int32_t *)weft_require(world, entity, mana), 10 * turn);
        ASSERT_EQ(heap.calls, calls);

        ASSERT_OK(weft_remove(world, entity, mana));
        ASSERT_REFUSED(weft_require(world, entity, mana), WEFT_ERR_ABSENT, "\"Mana\"");
        ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL));
    }
}

static weft_entity from_the_top(const weft_world *at_hand, weft_entity suggested, void *context) {
    (void)at_hand, (void)context;
    return UINT64_MAX - ((suggested - 1) << 40);
}

FIXTURE_TEST(handle, a_providers_ids_serve_loops_groups_and_trackers,
             .id_provider = {.create = from_the_top}) {
    const weft_entity bare = weft_spawn(world, NULL, 0);
    const weft_entity high = spawn_health(1);
    const weft_entity low = spawn_health(2);
    ASSERT_EQ(bare, UINT64_MAX);
    ASSERT_ROWS((weft_term){0}, bare, high, low);

    weft_group *group = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(group, high));
    ASSERT_OK(weft_group_combine(group, group, WEFT_GROUP_INVERSE, NULL));
    ASSERT_EQ(weft_group_count(group), 2);
    cr_assert_arr_eq(weft_group_entities(group), ((weft_entity[]){low, bare}), 2 * sizeof low);

    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    cr_assert(count == 2 && changes[0].entity == low && changes[1].entity == high);

    ASSERT_OK(weft_despawn(world, low));
    cr_assert(!weft_group_has(group, low) && weft_group_has(group, bare));
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    cr_assert(count == 1 && changes[0].entity == low && changes[0].kind == WEFT_CHANGE_REMOVED);
}
