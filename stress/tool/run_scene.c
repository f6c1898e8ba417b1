#include "stress/simulation.h"
#include "stress/tool/commands.h"
#include "stress/tool/progress.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct frame_times {
    double p50, p99, max, mean;
} frame_times;

typedef struct report {
    unsigned threads;
    size_t entities; /* At the end. */
    scene_figures figures;
    frame_times ms;
    uint64_t hash;
} report;

static int compare_doubles(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* By nearest rank. */
static double percentile(const double *sorted, size_t count, uint64_t percent) {
    return sorted[(count * percent + 99) / 100 - 1];
}

static frame_times summarize(double *ms, size_t count) {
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
    *times = summarize(ms, frames);
    free(ms);
    return ok;
}

static void print_text(const options *given, const report *result) {
    printf("%-16s%s\n", "scene", given->scene->name);
    printf("%-16s%" PRIu64 "\n", "seed", given->seed);
    printf("%-16s%u\n", "threads", result->threads);
    printf("%-16s%" PRIu64 "\n", "frames", given->frames);
    printf("%-16s%zu\n", "entities", result->entities);
    for (size_t i = 0; result->figures.list[i].name; i++)
        printf("%-16s%" PRIu64 "\n", result->figures.list[i].name, result->figures.list[i].value);
    printf("%-16sp50 %.3f, p99 %.3f, max %.3f, mean %.3f\n", "frame ms", result->ms.p50,
           result->ms.p99, result->ms.max, result->ms.mean);
    printf("%-16s%016" PRIx64 "\n", "hash", result->hash);
}

/* The seed and the hash are strings, since many readers of JSON round 64-bit numbers. */
static void print_json(const options *given, const report *result) {
    printf("{\"scene\": \"%s\", \"seed\": \"%" PRIu64 "\", \"threads\": %u, \"frames\": %" PRIu64
           ", \"entities\": %zu, ",
           given->scene->name, given->seed, result->threads, given->frames, result->entities);
    for (size_t i = 0; result->figures.list[i].name; i++)
        printf("\"%s\": %" PRIu64 ", ", result->figures.list[i].name,
               result->figures.list[i].value);
    printf("\"frame_ms\": {\"p50\": %.6f, \"p99\": %.6f, \"max\": %.6f, \"mean\": %.6f}, ",
           result->ms.p50, result->ms.p99, result->ms.max, result->ms.mean);
    printf("\"hash\": \"%016" PRIx64 "\"}\n", result->hash);
}

bool run_scene(const options *given) {
    const simulation_desc desc = {.scene = given->scene,
                                  .params = {(size_t)given->entities, given->seed},
                                  .threads = (unsigned)given->threads,
                                  .shake = given->shake,
                                  .checked = given->checked != 0};
    simulation sim;
    if (!simulation_start(&sim, &desc)) return false;
    report result = {.threads = weft_pool_threads(sim.pool)};
    const bool ok = time_frames(&sim, (size_t)given->frames, &result.ms);
    if (ok) {
        result.hash = weft_world_hash(sim.world);
        result.entities = weft_entity_count(sim.world);
        result.figures = sim.scene->figures(sim.world);
        (given->json ? print_json : print_text)(given, &result);
    }
    simulation_stop(&sim);
    return ok;
}
