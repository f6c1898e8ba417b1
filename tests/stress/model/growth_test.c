/* The random programs' brakes, in styles made to breed: no test here rests on a lucky seed. */
#include "stress/model/play.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { POPULATION = 40, SEEDS = 8 };

/* Systems that queue commands for every row, and are all about one type. */
static struct style breeding(enum type_id type) {
    struct style style = {.population = POPULATION,
                          .schedules = 1,
                          .stormy = true,
                          .allowed_types = TYPE_WIDE,
                          .palette = {type},
                          .palette_size = 1,
                          .templates = {1U << type},
                          .template_count = 1,
                          .odds.defers = 1};
    style.uses[FEATURE_CORE] = true;
    return style;
}

/* The most entities that a program of this style ends with, as a multiple of its usual number. */
static size_t growth(struct style style) {
    size_t most = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct transcript transcript = {0};
        struct play play = {
            .api = &backend_serial, .rng = {seed}, .style = style, .expected = &transcript};
        play_program(&play, (weft_world_desc){0});
        free(transcript.notes.items);
        if (play.handles.count > most) most = play.handles.count;
    }
    return most / POPULATION;
}

Test(growth, spawns_by_destroy_callbacks_do_not_compound_from_frame_to_frame) {
    struct style style = breeding(TYPE_FUSE);
    style.systems = 12;
    style.odds.layer = 1;
    style.frames = 5;
    cr_assert_lt(growth(style), 40);
}

Test(growth, spawns_by_systems_do_not_compound_within_a_frame) {
    struct style style = breeding(TYPE_WORD);
    style.systems = PLAY_SYSTEMS;
    style.odds.layer = 1;
    style.frames = 1;
    cr_assert_lt(growth(style), 40);
}
