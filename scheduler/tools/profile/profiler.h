/* What a schedule holds once it has been profiled. */
#ifndef WF_PROFILE_PROFILER_H
#define WF_PROFILE_PROFILER_H

#include "scheduler/tools/profile/recorder.h"

typedef struct wf_profiler {
    wf_recorder recorder;
    wf_region region; /* Behind `profile`. */
    weft_profile profile;
} wf_profiler;

/* weft_profile_read, for a `function` that needs to know why it failed. */
weft_status wf_profile_read(weft_schedule *schedule, const char *function,
                            const weft_profile **result);
void wf_profiler_destroy(wf_profiler *profiler);

#endif
