#include "stress/cli/measure.h"

#include "stress/cli/progress.h"

#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* By nearest rank. */
static double percentile(const double *sorted, size_t count, uint64_t percent) {
    return sorted[(count * percent + 99) / 100 - 1];
}

frame_times summarize_times(double *ms, size_t count) {
    if (count == 0) return (frame_times){0};
    qsort(ms, count, sizeof *ms, compare_doubles);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += ms[i];
    return (frame_times){.p50 = percentile(ms, count, 50),
                         .p99 = percentile(ms, count, 99),
                         .max = ms[count - 1],
                         .mean = total / (double)count};
}

static bool time_frames(simulation *sim, size_t frames, frame_times *times) {
    double *ms = calloc(frames + 1, sizeof *ms);
    if (!ms) {
        fprintf(stderr, "weft-stress: no memory for the times of %zu frames\n", frames);
        return false;
    }
    progress line = progress_begin("frames", frames);
    bool ok = true;
    for (size_t frame = 0; frame < frames && ok; frame++) {
        progress_show(&line, frame);
        const double start = clock_seconds();
        ok = simulation_step(sim);
        ms[frame] = (clock_seconds() - start) * 1000;
    }
    progress_end(&line);
    *times = summarize_times(ms, frames);
    free(ms);
    return ok;
}

static bool needs_profiler(const options *given) {
    return given->json || given->profile || given->sweep || given->compare || given->trace ||
           given->graph || given->report;
}

static bool take_measurement(const options *given, simulation *sim, measurement *result) {
    if (needs_profiler(given) && weft_profile_start(sim->schedule, NULL) != WEFT_OK) return false;
    if (!time_frames(sim, (size_t)given->frames, &result->ms)) return false;
    const weft_profile *profile = weft_profile_read(sim->schedule);
    if (!profile) return false;
    result->work_ms = profile->work_ms;
    result->span_ms = profile->span_ms;
    result->threads = weft_pool_threads(sim->pool);
    result->hash = weft_world_hash(sim->world);
    result->entities = weft_entity_count(sim->world);
    result->figures = sim->scene->figures(sim->world);
    return result->hash != 0;
}

bool measure_scene(const options *given, unsigned threads, simulation *sim, measurement *result) {
    const simulation_desc desc = {.scene = given->scene,
                                  .params = options_params(given),
                                  .threads = threads,
                                  .shake = given->shake,
                                  .checked = given->checked != 0};
    if (!simulation_start(sim, &desc)) return false;
    if (take_measurement(given, sim, result)) return true;
    simulation_stop(sim);
    return false;
}
