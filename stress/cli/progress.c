#include "stress/cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

progress progress_begin(const char *unit, uint64_t total) {
    return (progress){.unit = unit, .total = total, .visible = isatty(STDERR_FILENO) != 0};
}

void progress_show(progress *line, uint64_t done) {
    if (!line->visible || clock_seconds() < line->next_due) return;
    line->next_due = clock_seconds() + 0.1;
    /* The cursor is left at the start, so that an error message overwrites the line. */
    fprintf(stderr, ERASE_LINE "%" PRIu64 " of %" PRIu64 " %s\r", done, line->total, line->unit);
}

void progress_end(const progress *line) {
    if (line->visible) fputs(ERASE_LINE, stderr);
}
