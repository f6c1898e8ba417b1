/*
 * Computes a weft_profile from the frames in the history. The profile's arrays come from `region`,
 * which also records any failure.
 */
#ifndef WF_PROFILE_ANALYSIS_H
#define WF_PROFILE_ANALYSIS_H

#include "scheduler/tools/profile/profiler.h"

/* Fills in the frames, systems, sync points, workers and predictions. */
void wf_analyse(weft_profile *profile, wf_region *region, const wf_profiler *profiler,
                unsigned threads);
/* Fills in the archetypes. */
void wf_list_archetypes(weft_profile *profile, wf_region *region, const weft_world *world);
/* Fills in the advice, from the rest of the profile (advice.c). */
void wf_advise(weft_profile *profile, wf_region *region, const wf_outline *outline);

#endif
