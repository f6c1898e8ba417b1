/* What a worker thread does all its life. A caller's loop is wf_pool_run. */
#ifndef WF_POOL_LOOPS_H
#define WF_POOL_LOOPS_H

/* The start routine, given its wf_thread. */
void *wf_worker_main(void *thread);

#endif
