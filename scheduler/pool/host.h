/* Crews on the host's job system, where helpers that come and go stand in for the workers. */
#ifndef WF_POOL_HOST_H
#define WF_POOL_HOST_H

#include "scheduler/pool/state.h"

/* Asks the host for a helper for each of `jobs` jobs, within the crew's width. Only for the crew's
 * caller, or a thread that holds a job or a credit in it, so that wf_host_finish comes later. */
void wf_host_call(weft_pool *pool, wf_crew *crew, uint64_t jobs);

/* For the caller, once nothing is pending. Returns when the last helper has left. */
void wf_host_finish(weft_pool *pool, const wf_crew *crew);

/* A thread other than the caller takes whichever seat is vacant. These return 0 if none is. */
unsigned wf_vacant_seat(const wf_crew *crew);
unsigned wf_take_seat(wf_crew *crew);
void wf_vacate_seat(wf_crew *crew, unsigned seat);

#endif
