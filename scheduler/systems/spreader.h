/* Shares a system's loops over ranges among the threads of its schedule. */
#ifndef WF_SPREADER_H
#define WF_SPREADER_H

#include "core/call/spread.h"

#include <weft/schedule.h>

/* What an item of one loop took the last time. It decides only who runs the ranges. */
typedef struct wf_loop_cost {
    _Atomic uintptr_t identity;
    _Atomic uint64_t item_ps;
} wf_loop_cost;

enum { WF_LOOPS_TIMED = 8 };

typedef struct wf_pool_spreader {
    wf_spreader seam;
    const weft_schedule *schedule;
    atomic_uint replaced; /* How many of `costs` have been. */
    wf_loop_cost costs[WF_LOOPS_TIMED];
} wf_pool_spreader;

/* Returns its seam. */
wf_spreader *wf_pool_spreader_init(wf_pool_spreader *spreader, const weft_schedule *schedule);

#endif
