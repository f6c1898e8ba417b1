/*
 * The work around a system's calls, for its events and its reductions:
 *
 *     upkeep begins   on the caller, before the stage    if the system `needs_upkeep`
 *         prologue    on any thread, before any chunk    if the system `has_prologue`
 *         epilogue    on any thread, after all chunks    if the system `has_epilogue`
 *     upkeep ends     on the caller, after the stage     once, if any system `needs_upkeep`
 *
 * A system's prologue follows the epilogues of all the systems that it waits for. Both run even if
 * the system has no rows, but not if it is disabled. They take no lane, the world is in WF_SHARED,
 * and their errors count as the system's. Profiles call them WEFT_TASK_OPENING and
 * WEFT_TASK_CLOSING.
 */
#ifndef WF_SYSTEM_PROLOGUE_H
#define WF_SYSTEM_PROLOGUE_H

#include "scheduler/system/system.h"

/* Creates a new system's reductions and event ports, as the last step that can fail. Sets
 * `needs_upkeep`, `has_prologue` and `has_epilogue`. */
weft_status wf_prologue_attach(weft_world *world, const char *subject, const wf_compiled *own,
                               wf_system *system);
/* Also safe if attaching failed or was never tried. */
void wf_prologue_detach(weft_world *world, wf_system *system);

/* The system's `chunk_count` and `row_count` must be those of the coming stage. Returns false, with
 * nothing reported, if there is no memory. */
bool wf_upkeep_begin(weft_world *world, const wf_system *system);
void wf_system_prologue(wf_thread_context *thread, wf_system *system);
void wf_system_epilogue(wf_thread_context *thread, wf_system *system);
/* Call it before the sync point's flush, even if wf_upkeep_begin failed or the stage did not
 * start. */
void wf_upkeep_end(weft_world *world);

#endif
