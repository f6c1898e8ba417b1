/* One timed run of a scene. */
#ifndef STRESS_TOOL_MEASURE_H
#define STRESS_TOOL_MEASURE_H

#include "stress/cli/options.h"
#include "stress/scenes/simulation.h"

typedef struct frame_times {
    double p50, p99, max, mean;
} frame_times;

/** Sorts `ms`. */
frame_times summarize_times(double *ms, size_t count);

typedef struct measurement {
    unsigned threads;
    size_t entities; /**< At the end. */
    scene_figures figures;
    frame_times ms;
    double work_ms, span_ms; /**< 0 unless a flag needs the profiler. */
    uint64_t hash;
} measurement;

/** Leaves `sim` for the caller to stop. On false there is nothing to stop. */
bool measure_scene(const options *given, unsigned threads, simulation *sim, measurement *result);

#endif
