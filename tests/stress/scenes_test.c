#include "stress/simulation.h"
#include "tests/support/checks.h"

#include <math.h>
#include <string.h>

static const unsigned thread_counts[] = {1, 2, 3, 8};

static simulation start(simulation_desc desc) {
    simulation sim;
    cr_assert(simulation_start(&sim, &desc));
    return sim;
}

static void advance(simulation *sim, int frames) {
    for (int frame = 0; frame < frames; frame++)
        cr_assert(simulation_step(sim));
}

static uint64_t figure(const simulation *sim, const char *name) {
    const scene_figures figures = sim->scene->figures(sim->world);
    size_t i = 0;
    while (figures.list[i].name && strcmp(figures.list[i].name, name) != 0)
        i++;
    cr_assert_not_null(figures.list[i].name, "there is no figure %s", name);
    return figures.list[i].value;
}

Test(life, the_r_pentomino_has_116_cells_at_generation_1103) {
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        /* Unshaken, a frame this small would stay on the caller. */
        simulation sim =
            start((simulation_desc){.scene = &life_scene, .threads = thread_counts[i], .shake = i});
        ASSERT_EQ(figure(&sim, "population"), 5);
        advance(&sim, 1103);
        ASSERT_EQ(figure(&sim, "population"), 116);
        ASSERT_EQ(weft_entity_count(sim.world), 116);
        simulation_stop(&sim);
    }
}

/* The published figures have nine decimals. */
static long long energy_in_billionths(const simulation *sim) {
    return llround(sim->scene->figures(sim->world).measure.value * 1e9);
}

Test(nbody, the_outer_planets_have_the_published_energies) {
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        simulation sim = start(
            (simulation_desc){.scene = &nbody_scene, .threads = thread_counts[i], .shake = i});
        ASSERT_EQ(energy_in_billionths(&sim), -169075164);
        advance(&sim, 1000);
        ASSERT_EQ(energy_in_billionths(&sim), -169087605);
        simulation_stop(&sim);
    }
}

Test(nbody, five_thousand_bodies_have_the_same_bits_on_any_threads) {
    uint64_t hashes[LENGTH(thread_counts)];
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        const simulation_desc desc = {
            .scene = &nbody_scene, .params = {5000, 1}, .threads = thread_counts[i]};
        cr_assert(simulation_record(&desc, &hashes[i], 1));
        ASSERT_EQ(hashes[i], hashes[0]);
    }
}

enum { FRAMES = 80, ENTITIES = 3000 };

static void assert_same_hashes(const simulation_desc *desc, const uint64_t expected[FRAMES]) {
    uint64_t actual[FRAMES];
    cr_assert(simulation_record(desc, actual, FRAMES));
    for (int frame = 0; frame < FRAMES; frame++)
        cr_assert_eq(actual[frame], expected[frame],
                     "%s differs after frame %d on %u threads (shaken %d, checked %d)",
                     desc->scene->name, frame + 1, desc->threads, desc->shake != 0, desc->checked);
}

static void assert_deterministic(const scene *tested) {
    simulation_desc desc = {
        .scene = tested, .params = {scene_quick_entities(tested, ENTITIES), 7}, .threads = 1};
    uint64_t expected[FRAMES];
    cr_assert(simulation_record(&desc, expected, FRAMES));
    for (int frame = 1; frame < FRAMES; frame++)
        cr_assert_neq(expected[frame], expected[frame - 1], "frame %d changed nothing", frame + 1);

    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        desc.threads = thread_counts[i];
        desc.shake = 0;
        assert_same_hashes(&desc, expected);
        desc.shake = 100 + i;
        assert_same_hashes(&desc, expected);
    }
    desc.checked = true;
    assert_same_hashes(&desc, expected);
}

Test(scenes, every_frame_has_one_hash_on_any_threads_shaken_or_checked) {
    for (const scene *const *each = all_scenes; *each; each++)
        assert_deterministic(*each);
}

Test(scenes, the_seed_matters) {
    for (const scene *const *each = all_scenes; *each; each++) {
        uint64_t hashes[2];
        for (size_t seed = 0; seed < LENGTH(hashes); seed++)
            cr_assert(simulation_record(
                &(simulation_desc){.scene = *each, .params = {100, seed}, .threads = 1},
                &hashes[seed], 1));
        cr_assert_neq(hashes[0], hashes[1], "%s ignores its seed", (*each)->name);
    }
}

Test(scenes, they_start_with_the_entities_asked_for) {
    static const size_t sizes[] = {4, 5, 799, 800, 10007};
    for (const scene *const *each = all_scenes; *each; each++) {
        for (size_t i = 0; i < LENGTH(sizes); i++) {
            const size_t size = scene_quick_entities(*each, sizes[i]);
            simulation sim =
                start((simulation_desc){.scene = *each, .params = {size, 1}, .threads = 1});
            ASSERT_EQ(weft_entity_count(sim.world), size);
            advance(&sim, 3);
            simulation_stop(&sim);
        }
    }
}

static simulation start_battle(void) {
    return start((simulation_desc){.scene = &battle_scene, .params = {ENTITIES, 3}, .threads = 2});
}

static uint64_t soldiers(const simulation *sim) {
    return figure(sim, "red") + figure(sim, "blue");
}

Test(battle, it_has_hits_deaths_debris_and_reinforcements) {
    simulation sim = start_battle();
    const uint64_t first_soldiers = soldiers(&sim);
    advance(&sim, 300); /* Long after the first debris has gone. */

    cr_assert_gt(figure(&sim, "projectiles"), 0);
    cr_assert_gt(figure(&sim, "debris"), 0);
    cr_assert_gt(figure(&sim, "deaths"), ENTITIES / 10);
    cr_assert_gt(figure(&sim, "hits"), figure(&sim, "deaths"));
    cr_assert_gt(figure(&sim, "reinforcements"), ENTITIES / 10);
    ASSERT_EQ(soldiers(&sim),
              first_soldiers + figure(&sim, "reinforcements") - figure(&sim, "deaths"));
    simulation_stop(&sim);
}

Test(battle, its_population_holds_and_neither_army_wins) {
    simulation sim = start_battle();
    uint64_t deaths = 0;
    for (int period = 0; period < 10; period++) {
        advance(&sim, 200);
        const size_t entities = weft_entity_count(sim.world);
        cr_assert(entities > ENTITIES * 9 / 10 && entities < ENTITIES * 11 / 10, "%zu", entities);
        cr_assert_gt(figure(&sim, "red"), ENTITIES / 4);
        cr_assert_gt(figure(&sim, "blue"), ENTITIES / 4);
        cr_assert_gt(figure(&sim, "deaths"), deaths, "the fighting has stopped");
        deaths = figure(&sim, "deaths");
    }
    simulation_stop(&sim);
}

Test(battle, the_heavy_systems_are_parallel) {
    static const char *const heavy[] = {"target", "steer", "move", "fire", "collide", "die"};
    simulation sim = start_battle();
    advance(&sim, 1);
    for (size_t i = 0; i < LENGTH(heavy); i++)
        cr_assert_null(weft_system_find(sim.schedule, heavy[i])->serial_reason, "%s", heavy[i]);
    cr_assert_not_null(weft_system_find(sim.schedule, "damage")->serial_reason);
    simulation_stop(&sim);
}
