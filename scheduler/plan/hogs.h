/*
 * A plan takes a system's rows to cost the same. Where they do not, a thread may come to a costly
 * task last, and the others wait for it. So a hog, which is a task that takes several times as long
 * as those that are offered with it, moves to where a thread will begin with it.
 */
#ifndef WF_HOGS_H
#define WF_HOGS_H

#include "scheduler/plan/plan.h"

/* For the thread that ran the task, in a sampled frame. */
void wf_task_took(wf_task *task, uint64_t ns);

/* After a sampled frame on `width` threads. One slow run may be the machine's doing, so it takes
 * two in a row to make a hog. Returns whether a task has had its first. */
bool wf_advance_hogs(wf_plan *plan, unsigned width);

#endif
