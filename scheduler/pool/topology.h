/* The part of the machine that the process may use, and where each seat belongs in it. */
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
    /* One CPU of each core, then a second of each, and so on. Seats take them in turn. */
    hwloc_obj_t places[WEFT_MAX_THREADS];
} wf_topology;

/* Returns 0 or an errno value. Either way, wf_topology_free must follow. */
int wf_topology_load(wf_topology *topology);
void wf_topology_free(wf_topology *topology);

/* The bytes of the first CPU's outermost cache, or SIZE_MAX if they are not known. */
size_t wf_topology_cache_size(const wf_topology *topology);

/* Lists all `seats`: `seat` itself, those that share a cache with it, those of its NUMA node, and
 * the rest. Equals start from the next seat up, so that thieves spread out. */
void wf_topology_steal_order(const wf_topology *topology, unsigned seat, unsigned seats,
                             uint8_t *order);

/* Binds a thread to its seat's CPU. Returns 0 or an errno value. */
int wf_topology_pin(const wf_topology *topology, unsigned seat, pthread_t thread);

/* Lets a thread use all the process's CPUs, although its creator may be bound to fewer. */
void wf_topology_unpin(const wf_topology *topology, pthread_t thread);

#endif
