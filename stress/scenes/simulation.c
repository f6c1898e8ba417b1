#include "stress/scenes/simulation.h"

#include <stdio.h>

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
