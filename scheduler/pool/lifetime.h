/* Making a pool on a stand-in for the operating system, which can fail or lie on demand. */
#ifndef WF_POOL_LIFETIME_H
#define WF_POOL_LIFETIME_H

#include <weft/pool.h>

#include <pthread.h>

typedef struct wf_platform {
    void *(*allocate)(size_t alignment, size_t size); /* As aligned_alloc. */
    int (*start_thread)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    const char *root; /* As for wf_cpu_quota. */
} wf_platform;

weft_pool *wf_pool_create_on(const wf_platform *platform, const weft_pool_desc *desc);

/* A pool of one thread starts a worker for its first background job. Returns false if it cannot. */
bool wf_ensure_worker(weft_pool *pool);

#endif
