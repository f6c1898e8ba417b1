/* Which heats a run has. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include "harness/options.h"

typedef struct plan {
    heat *heats; /**< The caller frees them. */
    size_t count;
} plan;

plan plan_make(const options *chosen);

#endif
