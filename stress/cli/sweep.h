/* The same scene on more and more threads, beside what the profiler predicts from one. */
#ifndef STRESS_TOOL_SWEEP_H
#define STRESS_TOOL_SWEEP_H

#include "stress/cli/measure.h"

enum { SWEEP_MAX_ROWS = 9 }; /* The powers of two up to WEFT_MAX_THREADS. */

typedef struct sweep_row {
    unsigned threads;
    double predicted; /**< The speed-up; 0 if there is no prediction for this many. */
    measurement run;
} sweep_row;

typedef struct sweep_table {
    sweep_row rows[SWEEP_MAX_ROWS];
    size_t count;
} sweep_table;

/** Leaves `sim` as the last row's run, as measure_scene does. */
bool sweep_scene(const options *given, simulation *sim, sweep_table *table);

/** Whether all rows have one hash. If not, it tells stderr. */
bool sweep_agrees(const sweep_table *table);

void sweep_print_text(const sweep_table *table);

/** As a JSON array. */
void sweep_print_json(const sweep_table *table);

#endif
