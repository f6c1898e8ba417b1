/* What becomes of a pool in the child of a fork. */
#ifndef WF_POOL_FORK_H
#define WF_POOL_FORK_H

#include "scheduler/pool/state.h"

/* 0, or the errno of the reason why forks cannot be followed. */
int wf_fork_setup_error(void);

/* From when a pool is whole until it ends. Removing one that was never added does nothing. */
void wf_fork_list_add(weft_pool *pool);
void wf_fork_list_remove(const weft_pool *pool);

#endif
