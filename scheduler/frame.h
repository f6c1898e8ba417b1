/* What the parts of a frame share: frame.c, stage.c and sync.c. */
#ifndef WF_FRAME_H
#define WF_FRAME_H

#include "scheduler/profile/recorder.h"
#include "scheduler/schedule.h"

/* Each returns false, having reported why, if the run must end. */
bool wf_stage_run(weft_schedule *schedule, wf_stage *stage);
/* The one before the stage `index`, or after the last. */
bool wf_sync_point(weft_schedule *schedule, size_t index);

/* Around work that the caller does alone, for the profiler. `system` may be NULL. */
static inline void wf_serial_begin(const weft_schedule *schedule, weft_task_kind kind,
                                   const wf_system *system) {
    if (schedule->recorder) wf_record_serial_begin(schedule->recorder, kind, system);
}

static inline void wf_serial_end(const weft_schedule *schedule) {
    if (schedule->recorder) wf_record_serial_end(schedule->recorder);
}

#endif
