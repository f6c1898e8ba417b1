/*
 * The change filter of a system that runs in waves. A call is made if any of its rows is marked.
 *
 * The system's opening marks the rows that pass for what happened before it, from the stamps. A
 * call that writes a value which the system reads of parents then marks its rows' children. So the
 * cost follows the changes, and no call reads a stamp that another of its wave may be raising.
 *
 * A row's mark is written by the opening and by the call on its parent, and read by its own call.
 * Those lie in different waves, which the plan orders.
 */
#ifndef WF_WAVE_FILTER_H
#define WF_WAVE_FILTER_H

#include "scheduler/systems/waves.h"

/* Before the system's first call. It moves the system's cursor on. */
void wf_wave_filter_open(weft_world *world, const wf_system *system);

/* False only if none of the chunk's rows passes. */
bool wf_wave_filter_may_pass(const wf_system *system, const wf_wave_chunk *chunk);
/* Whether a call is to be made on these rows, which have one depth. */
bool wf_wave_filter_passes(const weft_world *world, const wf_system *system, const wf_rows *rows);
/* After a call on rows of `chunk`. */
void wf_wave_filter_note_call(const wf_call *call, const wf_system *system,
                              const wf_wave_chunk *chunk);

#endif
