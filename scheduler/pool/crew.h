/* One piece of work, from the claim of a crew to its release, and the threads' parts in it. */
#ifndef WF_POOL_CREW_H
#define WF_POOL_CREW_H

#include "scheduler/pool/state.h"

/* Claims a crew, deals out the first jobs and lets workers in. NULL if all crews are in use. */
wf_crew *wf_crew_open(weft_pool *pool, const wf_work *work);

/* For the caller, once nothing is pending. */
void wf_crew_close(weft_pool *pool, wf_crew *crew);

/* Runs the crew's jobs from the worker's seat until there are none to take, and returns whether
 * it took any. It never waits. The crew may have closed, or opened again for other work. */
bool wf_crew_help(wf_worker *worker, wf_crew *crew);

/* The same for the first crew in the visitor's scope that has a job for it. */
bool wf_visit_nested(wf_worker *visitor);

#endif
