/* What happens to a system besides its frames: injection, `init` and `dispose`. */
#ifndef WF_LIFECYCLE_H
#define WF_LIFECYCLE_H

#include "scheduler/schedule.h"

/* Adds a system. The schedule must have been entered. `call` begins each message. */
weft_status wf_enlist(weft_schedule *schedule, const char *call, const weft_system_desc *desc);
/* Gives `system` another descriptor, of the same name. The schedule must not be running. */
weft_status wf_replace(weft_schedule *schedule, const char *call, wf_system *system,
                       const weft_system_desc *desc);
/* Each removes and disposes, and returns the first error of a `dispose`. */
weft_status wf_retire(weft_schedule *schedule, wf_system *system);
weft_status wf_retire_all(weft_schedule *schedule);

/* Around a callback that has the world, and so may remove its own system. */
static inline void wf_system_enter(wf_system *system) {
    system->called = true;
}
void wf_system_leave(weft_schedule *schedule, wf_system *system);

/* Before a stage: makes the lazy resources of its systems, and renews their injected pointers. */
weft_status wf_stage_supply(weft_schedule *schedule, const wf_stage *stage);

#endif
