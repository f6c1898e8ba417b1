/* Profiles to write. */
#ifndef TESTS_SAMPLES_H
#define TESTS_SAMPLES_H

#include "scheduler/tools/report/report.h"
#include "tests/scheduler/tools/report/temp_folder.h"

/* Figures that are known exactly, and one of every kind of task, edge and system. */
extern const weft_profile sample;

/* The same, with metadata on "move", and a hook. */
const weft_profile *annotated_sample(void);

/* Like report_as, for any profile. */
const char *render(wf_format_fn *format, const weft_profile *profile);

typedef struct awkward_name {
    const char *given;
    const char *exact;   /* With what is not UTF-8 replaced. */
    const char *visible; /* With control characters spelled out as well. */
} awkward_name;

enum { AWKWARD_COUNT = 10 };
extern const awkward_name awkward_names[AWKWARD_COUNT];

/*
 * Replaces the schedule by one with the first awkward name, and records two frames. Each name also
 * goes to a component, to a serial system that writes it on other entities, and with a "2" in
 * front to a system that waits for that one.
 */
void record_awkward_names(void);

/* A profile of one system, whose description is the awkward names over and over: enough for every
 * character to lie across any cut. Returns what a reader should see, in static storage. */
const char *record_long_description(void);

/* Records systems named "system 0" and so on, in several stages and with every kind of edge. */
void record_many_systems(size_t count, size_t frames_to_run);

#endif
