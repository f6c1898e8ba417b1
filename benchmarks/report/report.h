/* The three forms of the results, and the wording that they share. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/plan.h"
#include "harness/targets.h"

#include <stdio.h>

/* The tables come piece by piece, as the heats end. */
void report_text_header(FILE *out, heat_effort effort);
void report_text_heat(FILE *out, const heat *ran);
void report_text_summary(FILE *out, const plan *ran);

void report_json(FILE *out, const plan *ran, heat_effort effort);

/** Draws the heats of the group `speed`. */
void report_svg(FILE *out, const plan *ran);

/** A few words, returned by value. */
typedef struct phrase {
    char text[512];
} phrase;

/** As in "1,000,000". */
phrase phrase_count(size_t count);

/** Three figures and a unit, as in "14.1 ms". */
phrase phrase_time(double seconds);

/** The libraries' versions, the processor and the compiler. */
phrase phrase_setting(void);

#endif
