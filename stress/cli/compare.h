/* A scene's hot systems in their serial forms, beside their parallel ones. */
#ifndef STRESS_TOOL_COMPARE_H
#define STRESS_TOOL_COMPARE_H

#include "stress/cli/measure.h"

/** Medians over the frames that the profiler kept. */
typedef struct form_times {
    double work_ms;
    double span_ms; /**< What lies on the frame's critical path. */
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

bool compare_forms(const options *given, comparison *result);

/** Whether both runs have one hash. If not, it tells stderr. */
bool compare_agrees(const comparison *result);

void compare_print_text(const comparison *result);

/** As a JSON object. */
void compare_print_json(const comparison *result);

#endif
