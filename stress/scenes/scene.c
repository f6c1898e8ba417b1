/* The list of scenes, the helpers that they share, and simulations. */
#include "stress/scenes/scene.h"

#include <stdio.h>
#include <string.h>

const scene *const all_scenes[] = {&life_scene, &battle_scene, &nbody_scene, NULL};

const scene *scene_find(const char *name) {
    for (const scene *const *each = all_scenes; *each; each++)
        if (strcmp((*each)->name, name) == 0) return *each;
    return NULL;
}

size_t scene_check_entities(const scene *sized, size_t wanted) {
    const size_t max = sized->max_check_entities;
    return max && max < wanted ? max : wanted;
}

weft_status scene_add_systems(weft_schedule *schedule, const weft_system_desc *systems,
                              size_t count) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_system_add(schedule, &systems[i]);
    return status;
}

size_t scene_count(weft_world *world, const weft_type *type) {
    weft_query *query = weft_query_create(
        world, &(weft_query_desc){.terms = {{.type = type, .access = WEFT_ACCESS_WITH}}});
    const size_t count = weft_query_count(query);
    weft_query_destroy(query);
    return count;
}

/* A run's `args`. */
typedef struct frame_args {
    scene_input input;
    weft_status status;
} frame_args;

static const scene_input no_orders;

void scene_fail(const weft_view *view, weft_status status) {
    if (view->args) ((frame_args *)view->args)->status = status;
}

scene_input scene_input_of(const weft_view *view) {
    return view->args ? ((const frame_args *)view->args)->input : no_orders;
}

weft_status scene_run_frame_with(weft_schedule *schedule, scene_input input) {
    frame_args args = {input, WEFT_OK};
    const weft_status status = weft_schedule_run(schedule, 1.0F / 60, &args);
    return status != WEFT_OK ? status : args.status;
}

weft_status scene_run_frame(weft_schedule *schedule) {
    return scene_run_frame_with(schedule, no_orders);
}

static bool succeeded(const simulation *sim, weft_status status, const char *action) {
    if (status != WEFT_OK)
        fprintf(stderr, "weft-stress: %s could not %s: %s\n", sim->scene->name, action,
                weft_status_text(status));
    return status == WEFT_OK;
}

static weft_status create(simulation *sim, const simulation_desc *desc) {
    sim->pool = weft_pool_create(&(weft_pool_desc){.threads = desc->threads, .shake = desc->shake});
    if (!sim->pool) return WEFT_ERR_OS;
    sim->world = weft_world_create(
        &(weft_world_desc){.allocator = desc->allocator, .checked = desc->checked});
    if (!sim->world) return WEFT_ERR_NO_MEMORY;
    sim->schedule = weft_schedule_create(
        sim->world, &(weft_schedule_desc){.name = sim->scene->name, .pool = sim->pool});
    if (!sim->schedule) return WEFT_ERR_NO_MEMORY;
    return sim->scene->create(sim->world, sim->schedule, &desc->params);
}

bool simulation_start(simulation *sim, const simulation_desc *desc) {
    *sim = (simulation){.scene = desc->scene};
    if (succeeded(sim, create(sim, desc), "start")) return true;
    simulation_stop(sim);
    return false;
}

bool simulation_step(simulation *sim) {
    return succeeded(sim, scene_run_frame(sim->schedule), "finish a frame");
}

void simulation_stop(simulation *sim) {
    weft_world_destroy(sim->world);
    weft_pool_destroy(sim->pool);
    *sim = (simulation){0};
}

bool simulation_record(const simulation_desc *desc, uint64_t *hashes, size_t frames) {
    simulation sim;
    if (!simulation_start(&sim, desc)) return false;
    bool ok = true;
    for (size_t frame = 0; frame < frames && ok; frame++) {
        ok = simulation_step(&sim);
        hashes[frame] = weft_world_hash(sim.world);
        ok = ok && succeeded(&sim, hashes[frame] ? WEFT_OK : WEFT_ERR_INVALID, "hash its world");
    }
    ok = ok && succeeded(&sim, weft_world_validate(sim.world), "validate its world");
    simulation_stop(&sim);
    return ok;
}
