/* Prints the results as text, JSON or SVG. */
#ifndef BENCH_REPORT_REPORT_H
#define BENCH_REPORT_REPORT_H

#include "harness/benchmark.h"

#include <stdio.h>

/* The text is printed piece by piece, as the benchmarks finish. */
void report_text_header(FILE *out);
void report_text_benchmark(FILE *out, const benchmark *ran);
void report_text_summary(FILE *out, const benchmark_list *ran);

void report_json(FILE *out, const benchmark_list *ran, sampling_plan sampling);

/** Draws Weft against the best peer, for the benchmarks of the group `speed`. */
void report_svg(FILE *out, const benchmark_list *ran);

/** A short string, returned by value. */
typedef struct short_text {
    char text[512];
} short_text;

/** As in "1,000,000". */
short_text format_count(size_t count);

/** Three figures and a unit, as in "14.1 ms". */
short_text format_time(double seconds);

/** As in "1.25", with a third decimal place below 0.1. */
short_text format_ratio(double ratio);

/** As in "flecs/ref". */
short_text format_contestant(contestant who);

/** As format_contestant, and says so if the runner has fewer threads than the row. */
short_text format_runner(const runner *it, workload_size row);

/** The libraries' versions, the processor and the compiler. */
short_text format_environment(void);

#endif
