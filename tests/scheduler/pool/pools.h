/* Pools on made-up machines, and ways to see their threads from outside. */
#ifndef TESTS_POOLS_H
#define TESTS_POOLS_H

#include "scheduler/pool/pool.h"

/* Memory and threads as usual, and no control groups. */
wf_platform plain_platform(void);

weft_pool *make_pool(weft_pool_desc desc);

/* Has hwloc show later pools the machine of a synthetic description. */
void pretend_machine(const char *description);

/* Calls `run` with each of the first `width` worker indices, all at once. */
void on_each_worker(weft_pool *pool, unsigned width, wf_job_fn *run, void *context);

/* Waits until a thread is blocked in the kernel, and returns how many times it has blocked. */
unsigned long await_sleep(pid_t thread_id);

/* Fills in the kernel's id for the thread of each worker index. */
void find_thread_ids(weft_pool *pool, pid_t *thread_ids);

void nap_ms(long milliseconds);

#endif
