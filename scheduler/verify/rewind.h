/* What a trial does between frames to test rollback and files. Neither may change its course. */
#ifndef WF_REWIND_H
#define WF_REWIND_H

#include "scheduler/verify/trial.h"

/* Follows each moment of a trial that has `count` in all. It may set `trial->moments` back, or
 * replace the trial's world. Errors have been reported. */
weft_status wf_trial_rewind(wf_trial *trial, uint64_t count);

#endif
