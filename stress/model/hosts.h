/*
 * Host job systems that schedule tasks in unusual ways, and abort if Weft breaks the contract of
 * weft_host.
 */
#ifndef STRESS_MODEL_HOSTS_H
#define STRESS_MODEL_HOSTS_H

#include <weft/pool.h>

typedef struct host_config {
    const char *name;
    unsigned threads; /* The host's own threads. With none, tasks run only in `finish`. */
    bool runs_inline; /* Runs each task inside `enqueue`. */
    bool newest_first;
    bool finish_runs_any; /* A thread in `finish` runs other frames' tasks too, as in oneTBB. */
} host_config;

enum { HOST_KINDS = 6 };
extern const host_config host_kinds[HOST_KINDS];

weft_host host_open(host_config config);

/* Every task must have been finished. */
void host_close(weft_host closed);

/* How many tasks the host has been given. */
size_t host_task_count(weft_host counted);

#endif
