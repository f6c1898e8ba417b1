/* The command line of weft-bench, and the benchmarks that it selects. */
#ifndef BENCH_HARNESS_OPTIONS_H
#define BENCH_HARNESS_OPTIONS_H

#include "harness/benchmark.h"

enum { MAX_SIZES = 4, MAX_CHOICES = 16 };

/** An item of --only. */
typedef struct form_choice {
    adapter_id adapter;
    const char *form; /**< NULL: all its forms. */
} form_choice;

typedef struct options {
    unsigned workloads, groups; /**< One bit for each that is selected. */
    form_choice only[MAX_CHOICES];
    size_t only_count; /**< 0 selects every contestant. */
    /* These end at the first 0. If one is empty, each benchmark keeps its own values. */
    unsigned entities[MAX_SIZES], threads[MAX_THREAD_COUNTS];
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
