/* Running background jobs. The public calls are in weft/background.h. */
#ifndef WF_POOL_BACKGROUND_H
#define WF_POOL_BACKGROUND_H

#include "scheduler/pool/state.h"

/* For a worker that found no other job. Returns whether it ran one. */
bool wf_background_help(wf_worker *worker);

/* Refuses further jobs, asks all to stop, and returns when they have ended. Fails, having said why,
 * if this thread is running one. */
bool wf_background_close(weft_pool *pool);

#endif
