/* Tests the limits on a random program's population, with configurations built to make it grow. */
#include "stress/model/program.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { POPULATION = 40, SEEDS = 8 };

/* Returns a configuration whose systems all use one type, and queue commands for every row. */
static struct config spawn_heavy_config(enum type_id type) {
    struct config config = {.population = POPULATION,
                            .schedules = 1,
                            .command_heavy = true,
                            .allowed_types = TYPE_WIDE,
                            .common_types = {type},
                            .common_type_count = 1,
                            .templates = {1U << type},
                            .template_count = 1,
                            .odds.defers = 1};
    config.uses[FEATURE_CORE] = true;
    return config;
}

/* Returns the largest final entity count over several seeds, as a multiple of the target. */
static size_t growth(struct config config) {
    size_t most = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct transcript transcript = {0};
        struct program program = {
            .api = &backend_serial, .rng = {seed}, .config = config, .expected = &transcript};
        program_run(&program, (weft_world_desc){0});
        free(transcript.observations.items);
        if (program.handles.count > most) most = program.handles.count;
    }
    return most / POPULATION;
}

Test(growth, spawns_by_destroy_callbacks_do_not_compound_from_frame_to_frame) {
    struct config config = spawn_heavy_config(TYPE_SPAWNER);
    config.systems = 12;
    config.odds.layer = 1;
    config.frames = 5;
    cr_assert_lt(growth(config), 40);
}

Test(growth, spawns_by_systems_do_not_compound_within_a_frame) {
    struct config config = spawn_heavy_config(TYPE_WORD);
    config.systems = PROGRAM_SYSTEMS;
    config.odds.layer = 1;
    config.frames = 1;
    cr_assert_lt(growth(config), 40);
}
