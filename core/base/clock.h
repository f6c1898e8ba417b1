/* The monotonic clock. Time may decide which thread runs a call, never what the call sees. */
#ifndef WF_BASE_CLOCK_H
#define WF_BASE_CLOCK_H

#include <stdint.h>

uint64_t wf_now_ns(void);
/* The overhead that reading the clock adds to a measurement. */
uint64_t wf_clock_cost_ns(void);

#endif
