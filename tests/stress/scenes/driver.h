/* Runs scenes for the tests. */
#ifndef TESTS_STRESS_SCENES_DRIVER_H
#define TESTS_STRESS_SCENES_DRIVER_H

#include "stress/scenes/scene.h"
#include "tests/support/checks.h"

#include <string.h>

static const unsigned thread_counts[] = {1, 2, 3, 8};

static inline simulation start(simulation_desc desc) {
    simulation sim;
    cr_assert(simulation_start(&sim, &desc));
    return sim;
}

static inline void advance(simulation *sim, int frames) {
    for (int frame = 0; frame < frames; frame++)
        cr_assert(simulation_step(sim));
}

static inline uint64_t stat_value(const simulation *sim, const char *name) {
    const scene_stats stats = sim->scene->stats(sim->world);
    size_t i = 0;
    while (stats.list[i].name && strcmp(stats.list[i].name, name) != 0)
        i++;
    cr_assert_not_null(stats.list[i].name, "there is no figure %s", name);
    return stats.list[i].value;
}

#endif
