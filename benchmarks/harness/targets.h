/* What Weft has to reach, and whether it did. */
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include "harness/heat.h"

enum { MAX_VERDICTS = 8 };

#define MIB (1024.0 * 1024.0)

typedef struct verdict {
    const char *measure;
    const char *unit;
    double measured, bound;
    bool at_least; /**< Or else at most. */
    bool met;
    /** Whose time `measured` has over Weft's. CONTESTANT_WEFT for any other measure. */
    contestant_id rival;
    /** What hand-written code reached against that rival in the same heat, or 0. */
    double hand_written;
} verdict;

typedef struct verdicts {
    verdict items[MAX_VERDICTS];
    size_t count;
} verdicts;

/** Judges one row of a heat that has run. A target that needs an absent entrant is left out. */
verdicts targets_judge(const heat *ran, size_t row);

#endif
