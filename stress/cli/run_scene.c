/* The command that runs a scene, verifies it if asked, and prints the results. */
#include "stress/cli/commands.h"
#include "stress/cli/measure.h"
#include "stress/cli/progress.h"

#include <inttypes.h>
#include <unistd.h>

enum { SHAKEN_RUNS = 3 }; /* One for each of the default thread counts. */

typedef struct verification {
    const options *opts;
    progress line;
} verification;

static weft_schedule *verify_set_up(weft_world *world, weft_pool *pool, void *context) {
    const options *opts = ((const verification *)context)->opts;
    const scene_params params = options_params(opts);
    weft_schedule *schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    return schedule && opts->scene->create(world, schedule, &params) == WEFT_OK ? schedule : NULL;
}

static weft_status verify_step(weft_world *world, weft_schedule *schedule, uint64_t frame,
                               void *context) {
    (void)world;
    verification *state = context;
    progress_show(&state->line, frame);
    return frame < state->opts->frames ? scene_run_frame(schedule) : WEFT_OK;
}

/** Looks for a divergence in the scene, with weft_verify. */
static bool verify_scene(const options *opts) {
    verification state = {opts, progress_begin("frames of a run to verify", opts->frames)};
    /* weft_verify takes 0 frames for its default. Ask for 1, which verify_step then skips. */
    const weft_verify_desc desc = {.setup = verify_set_up,
                                   .run_frame = verify_step,
                                   .context = &state,
                                   .frames = opts->frames ? opts->frames : 1,
                                   .threads = (unsigned)opts->threads,
                                   .attempts = SHAKEN_RUNS,
                                   .seed = opts->shake};
    weft_divergence found;
    const weft_status status = weft_verify(&desc, &found);
    progress_end(&state.line);
    if (status == WEFT_ERR_DIVERGED)
        fprintf(stderr, "weft-stress: to replay it here, add --threads %u --shake %" PRIu64 "\n",
                found.threads, found.seed);
    else if (status != WEFT_OK)
        fprintf(stderr, "weft-stress: %s could not be verified: %s\n", opts->scene->name,
                weft_status_text(status));
    return status == WEFT_OK;
}

typedef struct scene_results {
    measurement run;
    sweep_table sweep;
    comparison forms;
    bool verified;
} scene_results;

static void print_text(const options *opts, const scene_results *results) {
    const measurement *result = &results->run;
    printf("%-16s%s\n", "scene", opts->scene->name);
    printf("%-16s%" PRIu64 "\n", "seed", opts->seed);
    printf("%-16s%u\n", "threads", result->threads);
    printf("%-16s%" PRIu64 "\n", "frames", opts->frames);
    printf("%-16s%zu\n", "entities", result->entities);
    for (size_t i = 0; result->stats.list[i].name; i++)
        printf("%-16s%" PRIu64 "\n", result->stats.list[i].name, result->stats.list[i].value);
    if (result->stats.measure.name)
        printf("%-16s%.9f\n", result->stats.measure.name, result->stats.measure.value);
    printf("%-16sp50 %.3f, p99 %.3f, max %.3f, mean %.3f\n", "frame ms", result->ms.p50,
           result->ms.p99, result->ms.max, result->ms.mean);
    printf("%-16s%016" PRIx64 "\n", "hash", result->hash);
    if (opts->verify) printf("%-16s%s\n", "verified", results->verified ? "yes" : "no");
    if (opts->sweep) {
        putchar('\n');
        sweep_print_text(&results->sweep);
    }
    if (opts->compare) {
        putchar('\n');
        compare_print_text(&results->forms);
    }
}

/* The seed and the hash are strings, since many readers of JSON round 64-bit numbers. */
static void print_json(const options *opts, const scene_results *results) {
    const measurement *result = &results->run;
    printf("{\"scene\": \"%s\", \"seed\": \"%" PRIu64 "\", \"threads\": %u, \"frames\": %" PRIu64
           ", \"entities\": %zu, ",
           opts->scene->name, opts->seed, result->threads, opts->frames, result->entities);
    for (size_t i = 0; result->stats.list[i].name; i++)
        printf("\"%s\": %" PRIu64 ", ", result->stats.list[i].name, result->stats.list[i].value);
    if (result->stats.measure.name)
        printf("\"%s\": %.9f, ", result->stats.measure.name, result->stats.measure.value);
    printf("\"frame_ms\": {\"p50\": %.6f, \"p99\": %.6f, \"max\": %.6f, \"mean\": %.6f}, ",
           result->ms.p50, result->ms.p99, result->ms.max, result->ms.mean);
    printf("\"work_ms\": %.6f, \"span_ms\": %.6f, ", result->work_ms, result->span_ms);
    printf("\"hash\": \"%016" PRIx64 "\"", result->hash);
    if (opts->verify) printf(", \"verified\": %s", results->verified ? "true" : "false");
    if (opts->sweep) {
        printf(", \"sweep\": ");
        sweep_print_json(&results->sweep);
    }
    if (opts->compare) {
        printf(", \"compare\": ");
        compare_print_json(&results->forms);
    }
    puts("}");
}

static bool write_file(weft_schedule *schedule, weft_profile_format format, const char *path) {
    return !path || weft_profile_write(schedule, format, path) == WEFT_OK;
}

/* Tries every file, even after one has failed. */
static bool write_files(const options *opts, weft_schedule *schedule) {
    const bool trace = write_file(schedule, WEFT_PROFILE_TRACE, opts->trace);
    const bool graph = write_file(schedule, WEFT_PROFILE_DOT, opts->graph);
    const bool report = write_file(schedule, WEFT_PROFILE_HTML, opts->report);
    return trace && graph && report;
}

static bool print_profile(weft_schedule *schedule) {
    putchar('\n');
    return weft_profile_write(schedule, WEFT_PROFILE_TABLE, NULL) == WEFT_OK;
}

/* Redirects stdout: opening /dev/stderr would truncate a file that stderr is redirected to. */
static bool print_profile_to_stderr(weft_schedule *schedule) {
    const int saved = fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
    if (saved < 0) {
        perror("weft-stress: cannot write the result");
        return false;
    }
    const bool printed = dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && print_profile(schedule);
    const bool restored = dup2(saved, STDOUT_FILENO) >= 0;
    close(saved);
    return printed && restored;
}

static bool measure(const options *opts, simulation *sim, scene_results *results) {
    if (opts->compare && !compare_forms(opts, &results->forms)) return false;
    if (!opts->sweep) return measure_scene(opts, (unsigned)opts->threads, sim, &results->run);
    if (!sweep_scene(opts, sim, &results->sweep)) return false;
    results->run = results->sweep.rows[results->sweep.count - 1].run;
    return true;
}

bool run_scene(const options *opts) {
    scene_results results = {.verified = !opts->verify || verify_scene(opts)};
    simulation sim;
    if (!measure(opts, &sim, &results)) return false;
    (opts->json ? print_json : print_text)(opts, &results);
    const bool printed =
        !opts->profile || (opts->json ? print_profile_to_stderr : print_profile)(sim.schedule);
    const bool written = write_files(opts, sim.schedule);
    simulation_stop(&sim);
    return sweep_agrees(&results.sweep) && compare_agrees(&results.forms) && results.verified &&
           printed && written;
}
