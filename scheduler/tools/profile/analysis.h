/* From the kept frames to a weft_profile. What the profile points to comes from the heap, on which
 * a failure is noted. */
#ifndef WF_PROFILE_ANALYSIS_H
#define WF_PROFILE_ANALYSIS_H

#include "scheduler/tools/profile/profiler.h"

/* analysis.c: the frames, systems, sync points, workers and predictions. */
void wf_analyse(weft_profile *profile, wf_region *region, const wf_profiler *profiler,
                unsigned threads);
/* census.c: the archetypes. */
void wf_list_archetypes(weft_profile *profile, wf_region *region, const weft_world *world);
/* advice.c: from all the rest. */
void wf_advise(weft_profile *profile, wf_region *region, const wf_outline *outline);

#endif
