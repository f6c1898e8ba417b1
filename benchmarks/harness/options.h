/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "harness/heat.h"

typedef struct options {
    /* One bit for each that is selected. */
    unsigned workloads, kinds, contestants;
    size_t entities;                     /**< 0: each heat's own. */
    unsigned threads[MAX_THREAD_COUNTS]; /**< Up to the first 0. None: each heat's own. */
    heat_effort effort;
    bool json;
    const char *svg_path;
} options;

/** Ends the process after --help, and with status 2 after a mistake. */
options options_parse(int count, char **arguments);

/** Explains a mistake in the command line, and ends the process with status 2. */
__attribute__((noreturn, format(printf, 1, 2))) void options_refuse(const char *format, ...);

#endif
