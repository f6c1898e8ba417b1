#include "stress/scenes/battle/battle.h"
#include "tests/stress/scenes/driver.h"

enum { ENTITIES = 3000 };

static simulation start_battle(void) {
    return start((simulation_desc){
        .scene = &battle_scene, .params = {.entities = ENTITIES, .seed = 3}, .threads = 2});
}

static uint64_t deaths_so_far(const simulation *sim) {
    return stat_value(sim, "red_kills") + stat_value(sim, "blue_kills");
}

static uint64_t units(const simulation *sim) {
    return stat_value(sim, "red") + stat_value(sim, "blue");
}

Test(battle, it_has_hits_deaths_debris_and_reinforcements) {
    simulation sim = start_battle();
    const uint64_t first_units = units(&sim);
    advance(&sim, 300); /* Long after the first debris has gone. */

    cr_assert_gt(stat_value(&sim, "projectiles"), 0);
    cr_assert_gt(stat_value(&sim, "debris"), 0);
    cr_assert_gt(stat_value(&sim, "vehicles"), ENTITIES / 100);
    cr_assert_gt(deaths_so_far(&sim), ENTITIES / 10);
    cr_assert_gt(stat_value(&sim, "hits"), deaths_so_far(&sim));
    cr_assert_gt(stat_value(&sim, "reinforcements"), ENTITIES / 10);
    ASSERT_EQ(units(&sim), first_units + stat_value(&sim, "reinforcements") - deaths_so_far(&sim));
    simulation_stop(&sim);
}

Test(battle, its_population_holds_and_neither_army_wins) {
    simulation sim = start_battle();
    uint64_t deaths = 0;
    for (int period = 0; period < 10; period++) {
        advance(&sim, 200);
        const size_t entities = weft_entity_count(sim.world);
        cr_assert(entities > ENTITIES * 9 / 10 && entities < ENTITIES * 11 / 10, "%zu", entities);
        cr_assert_gt(stat_value(&sim, "red"), ENTITIES / 4);
        cr_assert_gt(stat_value(&sim, "blue"), ENTITIES / 4);
        cr_assert_gt(deaths_so_far(&sim), deaths, "the fighting has stopped");
        deaths = deaths_so_far(&sim);
    }
    simulation_stop(&sim);
}

typedef struct unit_list {
    weft_entity units[ENTITIES];
    army sides[ENTITIES];
    size_t count;
} unit_list;

static void list_units(weft_view *view) {
    unit_list *list = view->context;
    cr_assert_leq(view->total, ENTITIES);
    for (size_t i = 0; i < view->count; i++, list->count++) {
        list->units[list->count] = view->entities[i];
        list->sides[list->count] = WEFT_COLUMN(view, Unit)[i].side;
    }
}

Test(battle, each_army_scores_the_others_losses) {
    simulation sim = start_battle();
    uint64_t expected[ARMIES] = {0};
    weft_query *all = weft_query_create(sim.world, &(weft_query_desc){.terms = {WEFT_READ(Unit)}});
    static unit_list before;
    for (int frame = 0; frame < 100; frame++) {
        before.count = 0;
        ASSERT_EQ(weft_query_each(all, list_units, &before), WEFT_OK);
        advance(&sim, 1);
        for (size_t i = 0; i < before.count; i++)
            expected[enemy_of(before.sides[i])] += !weft_alive(sim.world, before.units[i]);
    }
    cr_assert_neq(expected[RED], expected[BLUE], "a swap of the two would pass");
    ASSERT_EQ(stat_value(&sim, "red_kills"), expected[RED]);
    ASSERT_EQ(stat_value(&sim, "blue_kills"), expected[BLUE]);
    simulation_stop(&sim);
}

static void check_mounts(weft_view *view) {
    const Pose *pose = WEFT_COLUMN(view, Pose);
    const Mount *mount = WEFT_COLUMN(view, Mount);
    for (size_t i = 0; i < view->count; i++) {
        const Pose *parent =
            WEFT_GET(view->world, weft_parent(view->world, view->entities[i]), Pose);
        cr_assert_not_null(parent, "a part has outlived its vehicle");
        const vec offset = vec_unrotate(vec_sub(pose[i].at, parent->at), parent->facing);
        cr_assert_lt(vec_distance_squared(offset, mount[i].at), 1e-6F);
        cr_assert_lt(
            vec_distance_squared(vec_unrotate(pose[i].facing, parent->facing), mount[i].facing),
            1e-6F);
        *(size_t *)view->context += mount[i].facing.x < 0;
    }
}

Test(battle, turrets_and_guns_turn_and_move_and_die_with_their_hulls) {
    simulation sim = start_battle();
    weft_query *parts = weft_query_create(
        sim.world, &(weft_query_desc){.terms = {WEFT_READ(Pose), WEFT_READ(Mount)}});
    size_t facing_backwards = 0;
    bool one_was_lost = false;
    for (int frame = 0; frame < 200; frame++) {
        const uint64_t vehicles = stat_value(&sim, "vehicles");
        advance(&sim, 1);
        one_was_lost |= stat_value(&sim, "vehicles") < vehicles;
        ASSERT_EQ(weft_query_count(parts),
                  stat_value(&sim, "vehicles") * (ENTITIES_PER_VEHICLE - 1));
        ASSERT_EQ(weft_query_each(parts, check_mounts, &facing_backwards), WEFT_OK);
    }
    cr_assert(one_was_lost);
    cr_assert_gt(facing_backwards, 0);
    simulation_stop(&sim);
}

static uint64_t hash_after(simulation_desc desc, int frames) {
    simulation sim = start(desc);
    advance(&sim, frames);
    cr_assert_gt(stat_value(&sim, "hits"), 0);
    const uint64_t hash = weft_world_hash(sim.world);
    simulation_stop(&sim);
    return hash;
}

Test(battle, fifty_thousand_entities_have_one_hash_on_any_threads) {
    simulation_desc desc = {.scene = &battle_scene, .params = {.entities = 50000}, .threads = 1};
    const uint64_t expected = hash_after(desc, 12);
    for (size_t i = 1; i < LENGTH(thread_counts); i++) {
        desc.threads = thread_counts[i];
        ASSERT_EQ(hash_after(desc, 12), expected);
    }
}

Test(battle, each_serial_form_gives_the_hash_of_the_parallel_one) {
    simulation_desc desc = {.scene = &battle_scene, .params = {.entities = ENTITIES}, .threads = 1};
    const uint64_t expected = hash_after(desc, 60);
    desc.threads = 3;
    for (size_t i = 0; battle_scene.hot_systems[i]; i++) {
        desc.params.serial = 1U << i;
        cr_assert_eq(hash_after(desc, 60), expected, "%s", battle_scene.hot_systems[i]);
    }
    desc.params.serial = SCENE_ALL_SERIAL;
    desc.shake = 5;
    ASSERT_EQ(hash_after(desc, 60), expected);
}

/* `sort` is a `run` system in both forms, so only its ranges tell them apart. */
static bool runs_in_parallel(const weft_profile *profile, const char *name) {
    for (size_t i = 0; i < profile->system_count; i++)
        if (strcmp(profile->systems[i].name, name) == 0 && profile->systems[i].has_rows)
            return !profile->systems[i].serial_reason;
    const weft_frame_profile *frame = &profile->frames[0];
    for (size_t i = 0; i < frame->task_count; i++)
        if (frame->tasks[i].kind == WEFT_TASK_RANGE && strcmp(frame->tasks[i].name, name) == 0)
            return true;
    return false;
}

Test(battle, just_the_systems_asked_for_are_serial) {
    const char *const *hot = battle_scene.hot_systems;
    for (size_t chosen = 0; hot[chosen]; chosen++) {
        simulation sim =
            start((simulation_desc){.scene = &battle_scene,
                                    .params = {.entities = ENTITIES, .serial = 1U << chosen},
                                    .threads = 1});
        ASSERT_EQ(weft_profile_start(sim.schedule, NULL), WEFT_OK);
        advance(&sim, 1);
        const weft_profile *profile = weft_profile_read(sim.schedule);
        for (size_t i = 0; hot[i]; i++)
            cr_assert_eq(runs_in_parallel(profile, hot[i]), i != chosen, "%s", hot[i]);
        simulation_stop(&sim);
    }
}

static void count_reds_at_the_flag(weft_view *view) {
    const vec flag = WEFT_RESOURCE(view, Orders)->flag[RED];
    const Waypoint *waypoint = WEFT_COLUMN(view, Waypoint);
    for (size_t i = 0; i < view->count; i++)
        *(size_t *)view->context += vec_distance_squared(waypoint[i], flag) < 20 * 20;
}

static size_t reds_bound_for_the_flag(const simulation *sim) {
    size_t count = 0;
    weft_query *reds = weft_query_create(
        sim->world, &(weft_query_desc){.terms = {WEFT_READ(Waypoint), WEFT_WITH(Red),
                                                 WEFT_READ_RESOURCE(Orders)}});
    ASSERT_EQ(weft_query_each(reds, count_reds_at_the_flag, &count), WEFT_OK);
    weft_query_destroy(reds);
    return count;
}

Test(battle, an_order_to_rally_stands_until_it_is_dismissed) {
    simulation sim = start_battle();
    ASSERT_EQ(
        scene_run_frame_with(sim.schedule, (scene_input){.orders[RED] = {SCENE_RALLY, 128, 128}}),
        WEFT_OK);
    advance(&sim, 5);
    const Orders *orders = WEFT_RESOURCE_GET(sim.world, Orders);
    cr_assert(orders->rallying[RED] && !orders->rallying[BLUE]);
    /*
     * A tenth of the field is this near the rally point, and four tenths are in the order's range.
     */
    cr_assert_gt(reds_bound_for_the_flag(&sim), stat_value(&sim, "red") / 3);
    ASSERT_EQ(
        scene_run_frame_with(sim.schedule, (scene_input){.orders[RED] = {.kind = SCENE_DISMISS}}),
        WEFT_OK);
    cr_assert_not(orders->rallying[RED]);
    simulation_stop(&sim);
}

static uint64_t hash_of_random_orders(uint64_t seed, unsigned threads) {
    simulation sim = start((simulation_desc){.scene = &battle_scene,
                                             .params = {.entities = 1000},
                                             .threads = threads,
                                             .shake = threads - 1});
    Rng rng = {seed};
    for (int frame = 0; frame < 40; frame++) {
        scene_input input;
        for (int player = 0; player < SCENE_PLAYERS; player++) {
            const uint64_t bits = rng_next(&rng);
            input.orders[player] = (scene_order){(uint8_t)(bits % SCENE_ORDER_KINDS),
                                                 (uint8_t)(bits >> 8), (uint8_t)(bits >> 16)};
        }
        ASSERT_EQ(scene_run_frame_with(sim.schedule, input), WEFT_OK);
    }
    const uint64_t hash = weft_world_hash(sim.world);
    simulation_stop(&sim);
    return hash;
}

Test(battle, the_orders_decide_the_hash_and_the_threads_do_not) {
    const uint64_t hash = hash_of_random_orders(1, 1);
    ASSERT_EQ(hash_of_random_orders(1, 3), hash);
    cr_assert_neq(hash_of_random_orders(2, 1), hash);
}

static float nearest_by_search(const Grid *grid, army side, vec centre, float radius) {
    float least = radius * radius;
    for (size_t i = 0; i < grid->count; i++)
        if (grid->cells[i].band / grid->columns == side)
            least = fminf(least, vec_distance_squared(centre, grid->gathered[i].position));
    return least;
}

Test(battle, a_copy_of_the_grid_finds_what_a_search_of_all_units_finds) {
    simulation sim = start_battle();
    advance(&sim, 1);
    const float side = WEFT_RESOURCE_GET(sim.world, Field)->side, radius = 3;
    Grid grid = {0};
    cr_assert(grid_copy(&grid, WEFT_RESOURCE_GET(sim.world, Grid), NULL));
    simulation_stop(&sim);
    Rng rng = {1};
    int found = 0;
    for (int i = 0; i < 400; i++) {
        const vec centre = vec_near(&rng, (vec){side / 2, side / 2}, side / 2 + radius);
        const grid_entry *nearest =
            grid_nearest(&grid, (army)(i % ARMIES), centre, radius, WEFT_NO_ENTITY);
        const float distance =
            nearest ? vec_distance_squared(centre, nearest->position) : radius * radius;
        cr_assert_float_eq(distance, nearest_by_search(&grid, (army)(i % ARMIES), centre, radius),
                           1e-4F);
        found += nearest != NULL;
    }
    cr_assert(found > 100 && found < 400, "%d", found);
    grid_destroy(&grid, NULL);
}
