/*
 * Measures what the profiler costs in `battle`, and how well it predicts two threads. Every figure
 * is a ratio between two identical worlds that alternate frame by frame, so that drift in the
 * machine's speed affects both alike.
 */
#include "harness/platform.h"
#include "stress/scenes/scene.h"

#include <stdio.h>
#include <stdlib.h>

/* A profile keeps 128 frames, so by default the prediction covers exactly the timed frames. */
enum { WARM_UP_FRAMES = 20, DEFAULT_FRAMES = 128, MAX_FRAMES = 10000 };

typedef struct settings {
    size_t entities, frames;
} settings;

typedef struct instance {
    /* Shared where both have one, since one pool's spinning would slow another down. */
    weft_pool *pool;
    bool profiled;
    weft_world *world;
    weft_schedule *schedule;
    double total_ms;
} instance;

typedef struct outcome {
    double first_ms; /* The first instance's mean frame. */
    double ratio,
        /* The second instance's time over the first's: in total, and the median per frame. */
        median_ratio;
    double predicted_speedup; /* For two cores, if the second was profiled. */
} outcome;

static double time_frame(const instance *side) {
    const double start_ms = bench_now_ms();
    bench_require(scene_run_frame(side->schedule) == WEFT_OK, "a frame failed");
    return bench_now_ms() - start_ms;
}

static void prepare(instance *side, size_t entities) {
    side->world = weft_world_create(NULL);
    bench_require(side->world, "a world could not be made");
    side->schedule = weft_schedule_create(side->world, &(weft_schedule_desc){.pool = side->pool});
    const scene_params params = {.entities = entities, .seed = 1};
    bench_require(side->schedule &&
                      battle_scene.create(side->world, side->schedule, &params) == WEFT_OK,
                  "the scene could not be made");
    for (size_t frame = 0; frame < WARM_UP_FRAMES; frame++)
        time_frame(side);
    if (side->profiled)
        bench_require(weft_profile_start(side->schedule, NULL) == WEFT_OK,
                      "profiling did not start");
}

static int compare_ratios(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double predict_two_cores(const instance *side) {
    const weft_profile *profile = weft_profile_read(side->schedule);
    bench_require(profile && profile->prediction_count && profile->predictions[0].cores == 2,
                  "the profile has no prediction for two cores");
    return profile->predictions[0].speedup;
}

static outcome compare_pair(settings size, instance first, instance second) {
    static double ratios[MAX_FRAMES];
    instance *const instances[] = {&first, &second};
    prepare(&first, size.entities);
    prepare(&second, size.entities);
    for (size_t frame = 0; frame < size.frames; frame++) {
        double ms[2];
        for (size_t side = 0; side < 2; side++)
            instances[side]->total_ms += ms[side] = time_frame(instances[side]);
        ratios[frame] = ms[1] / ms[0];
    }
    const uint64_t hash = weft_world_hash(first.world);
    bench_require(hash && hash == weft_world_hash(second.world), "the two worlds' hashes differ");
    qsort(ratios, size.frames, sizeof ratios[0], compare_ratios);
    const outcome result = {first.total_ms / (double)size.frames, second.total_ms / first.total_ms,
                            ratios[size.frames / 2],
                            second.profiled ? predict_two_cores(&second) : 0};
    weft_world_destroy(first.world);
    weft_world_destroy(second.world);
    return result;
}

/* Returns the speed-up that its profile predicts. */
static double report_cost(settings size, weft_pool *pool) {
    const instance off = {.pool = pool};
    const outcome noise = compare_pair(size, off, off);
    const outcome cost = compare_pair(size, off, (instance){.pool = pool, .profiled = true});
    printf(
        "  %u thread%s  frame %7.3f ms   on/off %.3f (median %.3f)   off/off %.3f (median %.3f)\n",
        weft_pool_threads(pool), pool ? "s" : " ", cost.first_ms, cost.ratio, cost.median_ratio,
        noise.ratio, noise.median_ratio);
    return cost.predicted_speedup;
}

static void report(settings size, weft_pool *pair) {
    printf("battle, %zu entities, %zu frames\n", size.entities, size.frames);
    const double predicted = report_cost(size, NULL);
    report_cost(size, pair);
    const outcome real = compare_pair(size, (instance){.pool = pair}, (instance){.pool = NULL});
    printf("  speed-up on 2 threads: predicted from 1 %.2f, real %.2f (median %.2f), "
           "predicted/real %.2f\n",
           predicted, real.ratio, real.median_ratio, predicted / real.ratio);
}

int main(int argc, char **argv) {
    static const size_t sizes[] = {10000, 100000};
    char *end = NULL;
    const size_t frames = argc > 1 ? strtoul(argv[1], &end, 10) : DEFAULT_FRAMES;
    bench_require(argc <= 2 && (!end || !*end) && frames >= 1 && frames <= MAX_FRAMES,
                  "the only argument is a number of frames, from 1 to 10000");
    weft_pool *pair = weft_pool_create(&(weft_pool_desc){.threads = 2});
    bench_require(pair, "the pool could not be made");
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++)
        report((settings){sizes[i], frames}, pair);
    weft_pool_destroy(pair);
    puts("The hashes of all pairs of worlds agree.");
    return EXIT_SUCCESS;
}
