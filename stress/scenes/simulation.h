/* A scene with a world, a pool and a schedule of its own. Errors are told to stderr. */
#ifndef STRESS_SIMULATION_H
#define STRESS_SIMULATION_H

#include "stress/scenes/scene.h"

typedef struct simulation_desc {
    const scene *scene;
    scene_params params;
    unsigned threads; /**< 0: by topology. */
    uint64_t shake;   /**< 0: natural timing. */
    bool checked;
    weft_allocator allocator;
} simulation_desc;

typedef struct simulation {
    const scene *scene;
    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedule;
} simulation;

/** On false there is nothing to stop. */
bool simulation_start(simulation *sim, const simulation_desc *desc);

/** Runs one frame. */
bool simulation_step(simulation *sim);

void simulation_stop(simulation *sim);

/** Runs a whole simulation, stores the hash after each frame, and validates the final world. */
bool simulation_record(const simulation_desc *desc, uint64_t *hashes, size_t frames);

#endif
