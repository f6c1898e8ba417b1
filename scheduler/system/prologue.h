/*
 * What is done around a system's calls, for its events and its reductions:
 *
 *     preparation   on the caller, before the stage     if a system in it `needs_upkeep`
 *         opening   on any thread, before any chunk     if the system `has_prologue`
 *         closing   on any thread, after all chunks     if the system `has_epilogue`
 *     settlement    on the caller, after the stage      as the preparation
 *
 * An opening follows the closings of all the systems that its own waits for. Both run even if the
 * system has no rows, and not if it is disabled. They take no lane, the world is in WF_SHARED, and
 * their errors count as the system's.
 */
#ifndef WF_SYSTEM_PROLOGUE_H
#define WF_SYSTEM_PROLOGUE_H

#include "scheduler/system/system.h"

/* The last step in making a system. It sets `needs_upkeep`, `has_prologue` and `has_epilogue`. */
weft_status wf_prologue_attach(weft_world *world, const char *subject, const wf_compiled *own,
                               wf_system *system);
/* Also for a system on which attaching failed, or was never tried. */
void wf_prologue_detach(weft_world *world, wf_system *system);

/* Each system's `chunk_count` and `row_count` are those of the stage that is to run. False, with
 * nothing reported, if there is no memory. The settlement follows even then, and
 * also if the stage fails to begin. */
bool wf_upkeep_begin(weft_world *world, const wf_system *system);
void wf_system_prologue(wf_thread_context *thread, wf_system *system);
void wf_system_epilogue(wf_thread_context *thread, wf_system *system);
/* Before the sync point's flush. */
void wf_upkeep_end(weft_world *world);

#endif
