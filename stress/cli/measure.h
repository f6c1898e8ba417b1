/* Timed runs of a scene: a single one, a sweep over thread counts, and a comparison of forms. */
#ifndef STRESS_CLI_MEASURE_H
#define STRESS_CLI_MEASURE_H

#include "stress/cli/options.h"
#include "stress/scenes/scene.h"

typedef struct frame_times {
    double p50, p99, max, mean;
} frame_times;

typedef struct measurement {
    unsigned threads;
    size_t entities; /**< Alive after the last frame. */
    scene_stats stats;
    frame_times ms;
    double work_ms, span_ms; /**< 0 unless an option needs the profiler. */
    uint64_t hash;
} measurement;

/** Runs and times the scene once. On success the caller must stop `sim`. */
bool measure_scene(const options *opts, unsigned threads, simulation *sim, measurement *result);

/*
 * --sweep: runs a scene on more and more threads, beside the speed-ups that the profiler predicts.
 */

enum { SWEEP_MAX_ROWS = 9 }; /* The powers of two up to WEFT_MAX_THREADS. */

typedef struct sweep_row {
    unsigned threads;
    double predicted; /**< The predicted speed-up, or 0 if there is none. */
    measurement run;
} sweep_row;

typedef struct sweep_table {
    sweep_row rows[SWEEP_MAX_ROWS];
    size_t count;
} sweep_table;

/** On success `sim` is the last row's run, which the caller must stop. */
bool sweep_scene(const options *opts, simulation *sim, sweep_table *table);

/** Returns whether all rows have the same hash, and prints an error if not. */
bool sweep_agrees(const sweep_table *table);

void sweep_print_text(const sweep_table *table);

/** Prints a JSON array. */
void sweep_print_json(const sweep_table *table);

/* --compare: times a scene's hot systems in their serial and their parallel forms. */

/** Medians over the frames that the profiler kept. */
typedef struct form_times {
    double work_ms;
    double span_ms; /**< The part of the work that is on the frame's critical path. */
} form_times;

/** One run, with all the hot systems in one form. */
typedef struct form_run {
    form_times systems[SCENE_MAX_HOT_SYSTEMS];
    form_times frame;
    double p50_ms;
    uint64_t hash;
} form_run;

typedef struct comparison {
    const scene *scene;
    form_run serial, parallel;
} comparison;

bool compare_forms(const options *opts, comparison *result);

/** Returns whether both runs have the same hash, and prints an error if not. */
bool compare_agrees(const comparison *result);

void compare_print_text(const comparison *result);

/** Prints a JSON object. */
void compare_print_json(const comparison *result);

#endif
