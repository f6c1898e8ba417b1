/* The CPUs that the process may use, its quota of them, and which CPU each worker belongs on. */
#ifndef WF_POOL_TOPOLOGY_H
#define WF_POOL_TOPOLOGY_H

#include <weft/base.h>

#include <hwloc.h>
#include <pthread.h>

typedef struct wf_topology {
    hwloc_topology_t machine;
    hwloc_bitmap_t usable;    /* The CPUs of the process. */
    hwloc_bitmap_t inherited; /* Those of this thread, and so of any that it starts. */
    unsigned cores;           /* Both counts stop at WEFT_MAX_THREADS. */
    unsigned cpus;
    /* One CPU of each core, then a second of each, and so on. Workers take them in turn. */
    hwloc_obj_t cpu_order[WEFT_MAX_THREADS];
} wf_topology;

/* Returns 0 or an errno value. Either way, wf_topology_free must follow. */
int wf_topology_load(wf_topology *topology);
void wf_topology_free(wf_topology *topology);

/* The bytes of the first CPU's outermost cache, or SIZE_MAX if they are not known. */
size_t wf_topology_cache_size(const wf_topology *topology);

/* Lists all worker indices, nearest first: `worker_index` itself, those that share a cache with it,
 * those of its NUMA node, and the rest. Ties start from the next index up, so that thieves spread
 * out. */
void wf_topology_steal_order(const wf_topology *topology, unsigned worker_index,
                             unsigned thread_count, uint8_t *order);

/* Binds a thread to the CPU of its worker index. Returns 0 or an errno value. */
int wf_topology_pin(const wf_topology *topology, unsigned worker_index, pthread_t thread);

/* Lets a thread use all the process's CPUs, although its creator may be bound to fewer. */
void wf_topology_unpin(const wf_topology *topology, pthread_t thread);

/* The tightest quota of the process's control groups and their ancestors, in CPUs, rounded up;
 * UINT_MAX if there is none. `root` is put before every path: "" for the real files. */
unsigned wf_cpu_quota(const char *root);

#endif
