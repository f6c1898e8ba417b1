/* The command line of weft-bench, and the benchmarks that it selects. */
#ifndef BENCH_HARNESS_OPTIONS_H
#define BENCH_HARNESS_OPTIONS_H

#include "harness/benchmark.h"

typedef struct options {
    /* One bit for each that is selected. */
    unsigned workloads, groups, adapters;
    size_t entities; /**< 0 keeps each benchmark's own. */
    /** Ends at the first 0. If empty, each benchmark keeps its own. */
    unsigned threads[MAX_THREAD_COUNTS];
    sampling_plan sampling;
    bool json;
    const char *svg_path;
} options;

/** Ends the process after --help, and with status 2 after a mistake. */
options options_parse(int argc, char **argv);

/** Returns the benchmarks that the options select. */
benchmark_list options_select_benchmarks(const options *chosen);

/** Explains a mistake in the command line, and ends the process with status 2. */
__attribute__((noreturn, format(printf, 1, 2))) void usage_error(const char *format, ...);

#endif
