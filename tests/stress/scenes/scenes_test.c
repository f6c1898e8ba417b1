#include "tests/stress/scenes/driver.h"

#include <math.h>

Test(life, the_r_pentomino_has_116_cells_at_generation_1103) {
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        /* Unshaken, a frame this small would stay on the caller. */
        simulation sim =
            start((simulation_desc){.scene = &life_scene, .threads = thread_counts[i], .shake = i});
        ASSERT_EQ(stat_value(&sim, "population"), 5);
        advance(&sim, 1103);
        ASSERT_EQ(stat_value(&sim, "population"), 116);
        ASSERT_EQ(weft_entity_count(sim.world), 116);
        simulation_stop(&sim);
    }
}

/* The published figures have nine decimals. */
static long long energy_in_billionths(const simulation *sim) {
    return llround(sim->scene->stats(sim->world).measure.value * 1e9);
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
        const simulation_desc desc = {.scene = &nbody_scene,
                                      .params = {.entities = 5000, .seed = 1},
                                      .threads = thread_counts[i]};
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
        .scene = tested,
        .params = {.entities = scene_check_entities(tested, ENTITIES), .seed = 7},
        .threads = 1};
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
                &(simulation_desc){
                    .scene = *each, .params = {.entities = 100, .seed = seed}, .threads = 1},
                &hashes[seed], 1));
        cr_assert_neq(hashes[0], hashes[1], "%s ignores its seed", (*each)->name);
    }
}

Test(scenes, they_start_with_the_entities_asked_for) {
    static const size_t sizes[] = {4, 5, 799, 800, 10007};
    for (const scene *const *each = all_scenes; *each; each++) {
        for (size_t i = 0; i < LENGTH(sizes); i++) {
            const size_t size = scene_check_entities(*each, sizes[i]);
            simulation sim = start((simulation_desc){
                .scene = *each, .params = {.entities = size, .seed = 1}, .threads = 1});
            ASSERT_EQ(weft_entity_count(sim.world), size);
            advance(&sim, 3);
            simulation_stop(&sim);
        }
    }
}

/* Checks what snapshots and files need of a type. */
static void assert_can_be_saved(const weft_type *type) {
    cr_assert(!type->size || type->fields || type->transient, "%s has no fields", type->name);
    cr_assert(!type->destroy || type->copy, "%s has no copy", type->name);
}

static void check_types_of_chunk(weft_view *view) {
    const weft_type *types[WEFT_MAX_TERMS];
    const size_t count = weft_entity_types(view->world, view->entities[0], types, LENGTH(types));
    cr_assert_leq(count, LENGTH(types));
    for (size_t i = 0; i < count; i++)
        assert_can_be_saved(types[i]);
    ++*(size_t *)view->context;
}

Test(scenes, every_component_declares_its_fields) {
    for (const scene *const *each = all_scenes; *each; each++) {
        simulation sim =
            start((simulation_desc){.scene = *each, .params = {.entities = 200}, .threads = 1});
        advance(&sim, 60);
        size_t chunks = 0;
        weft_query *all = weft_query_create(sim.world, &(weft_query_desc){0});
        ASSERT_EQ(weft_query_each(all, check_types_of_chunk, &chunks), WEFT_OK);
        cr_assert_gt(chunks, 0);
        simulation_stop(&sim);
    }
}

/* One world loses the resource before each frame, and the other continues with a copy of it. */
static void assert_is_derived(const scene *tested, const char *resource) {
    const simulation_desc desc = {.scene = tested, .params = {.entities = 500}, .threads = 1};
    simulation kept = start(desc), lost = start(desc);
    for (int frame = 0; frame < 20; frame++) {
        advance(&kept, 1);
        advance(&lost, 1);
        ASSERT_EQ(weft_world_hash(lost.world), weft_world_hash(kept.world));
        const weft_type *type = weft_type_find(kept.world, resource);
        cr_assert(type->transient);
        max_align_t copy[8] = {0};
        cr_assert_leq(type->size, sizeof copy);
        cr_assert(type->copy(copy, weft_resource_get(kept.world, type), NULL));
        ASSERT_EQ(weft_resource_set(kept.world, type, copy), WEFT_OK);
        ASSERT_EQ(weft_resource_take(lost.world, weft_type_find(lost.world, resource), NULL),
                  WEFT_OK);
    }
    simulation_stop(&kept);
    simulation_stop(&lost);
}

Test(scenes, no_frame_needs_the_transient_data_of_the_one_before) {
    assert_is_derived(&life_scene, "Board");
    assert_is_derived(&battle_scene, "Grid");
}

static uint64_t hash_after(simulation *sim, int frames) {
    advance(sim, frames);
    return weft_world_hash(sim->world);
}

/* The second world has another seed and size, so that only restored state can match. */
Test(scenes, a_snapshot_holds_all_their_state) {
    for (const scene *const *each = all_scenes; *each; each++) {
        const size_t entities = scene_check_entities(*each, 1000);
        simulation sim = start(
            (simulation_desc){.scene = *each, .params = {.entities = entities}, .threads = 1});
        simulation other = start((simulation_desc){
            .scene = *each, .params = {.entities = 50, .seed = 2}, .threads = 3, .shake = 1});
        advance(&sim, 30);
        advance(&other, 3);
        weft_snapshot *snapshot = weft_snapshot_create(sim.world);
        const uint64_t expected = hash_after(&sim, 20);
        ASSERT_EQ(weft_snapshot_restore(sim.world, snapshot), WEFT_OK);
        ASSERT_EQ(weft_snapshot_restore(other.world, snapshot), WEFT_OK);
        cr_assert_eq(hash_after(&sim, 20), expected, "%s", (*each)->name);
        cr_assert_eq(hash_after(&other, 20), expected, "%s", (*each)->name);
        weft_snapshot_destroy(snapshot);
        simulation_stop(&sim);
        simulation_stop(&other);
    }
}
