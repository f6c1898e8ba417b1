#include "stress/cli/commands.h"
#include "stress/cli/progress.h"

#include <inttypes.h>

enum { SHAKEN_RUNS = 3 }; /* One for each of the default thread counts. */

typedef struct verification {
    const options *given;
    progress line;
} verification;

static weft_schedule *set_up(weft_world *world, weft_pool *pool, void *context) {
    const options *given = ((const verification *)context)->given;
    const scene_params params = options_params(given);
    weft_schedule *schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    return schedule && given->scene->create(world, schedule, &params) == WEFT_OK ? schedule : NULL;
}

static weft_status step(weft_world *world, weft_schedule *schedule, uint64_t frame, void *context) {
    (void)world;
    verification *state = context;
    progress_show(&state->line, frame);
    return frame < state->given->frames ? scene_run_frame(schedule) : WEFT_OK;
}

bool verify_scene(const options *given) {
    verification state = {given, progress_begin("frames of a run to verify", given->frames)};
    /* To the library 0 frames means its default, so `step` skips the one that is asked for. */
    const weft_verify_desc desc = {.setup = set_up,
                                   .run_frame = step,
                                   .context = &state,
                                   .frames = given->frames ? given->frames : 1,
                                   .threads = (unsigned)given->threads,
                                   .attempts = SHAKEN_RUNS,
                                   .seed = given->shake};
    weft_divergence found;
    const weft_status status = weft_verify(&desc, &found);
    progress_end(&state.line);
    if (status == WEFT_ERR_DIVERGED)
        fprintf(stderr, "weft-stress: to replay it here, add --threads %u --shake %" PRIu64 "\n",
                found.threads, found.seed);
    else if (status != WEFT_OK)
        fprintf(stderr, "weft-stress: %s could not be verified: %s\n", given->scene->name,
                weft_status_text(status));
    return status == WEFT_OK;
}
