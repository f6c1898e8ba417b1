/* What a trial does between frames to test rollback and files. Neither may change its course. */
#ifndef WF_VERIFY_REWIND_H
#define WF_VERIFY_REWIND_H

#include "scheduler/tools/verify/trial.h"

/* Follows each moment of a trial that has `count` in all. It may set `trial->moments` back, or
 * replace the trial's world. Errors have been reported. */
weft_status wf_trial_rewind(wf_trial *trial, uint64_t count);

#endif
