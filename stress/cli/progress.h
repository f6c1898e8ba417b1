/* A line of progress on stderr, shown only if that is a terminal. */
#ifndef STRESS_CLI_PROGRESS_H
#define STRESS_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *unit; /**< What is counted, as in "frames". */
    uint64_t total;
    bool visible;
    double next_due; /**< In clock_seconds. */
} progress;

/** A monotonic clock. */
double clock_seconds(void);

progress progress_begin(const char *unit, uint64_t total);

/** Redraws at most ten times a second. */
void progress_show(progress *line, uint64_t done);

/** Erases the line. */
void progress_end(const progress *line);

#endif
