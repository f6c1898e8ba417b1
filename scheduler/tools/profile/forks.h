/*
 * Records loops over ranges. No plan foresees them, so each seat lists its stretches of work as it
 * goes, and they join the frame's graph at its end.
 *
 * A call that forks is cut into stretches, each from one joint to another: the one before a loop
 * leads to its fork, each range from the fork to the join, and the next begins at the join. The
 * call's own record holds its last stretch. Time spent waiting at a join is in none.
 */
#ifndef WF_PROFILE_FORKS_H
#define WF_PROFILE_FORKS_H

#include "core/exec/executor.h"
#include "scheduler/tools/profile/trace.h"

struct wf_recorder;
struct wf_stopwatch;

typedef struct wf_interval {
    wf_task_record record;
    uint32_t from; /* Joints count from 1. */
    uint32_t to;
} wf_interval;

/* A planned call that has forked. */
typedef struct wf_forked_call {
    uint32_t record;
    uint32_t first_junction;
    uint32_t last_junction;
} wf_forked_call;

/* The task that a seat is in. */
typedef struct wf_open_task {
    struct wf_stopwatch *watch; /* NULL if there is none. */
    const weft_task *task;
    uint32_t first_junction;
    uint32_t last_junction; /* 0 in a planned call that has not forked. */
} wf_open_task;

typedef struct wf_track {
    _Alignas(WF_CACHE_LINE) wf_open_task open;
    WF_VECTOR(wf_interval) intervals;
    WF_VECTOR(wf_forked_call) calls;
} wf_track;

typedef struct wf_forks {
    atomic_uint junctions;
    atomic_bool missed;         /* The frame has a stretch that there was no memory for. */
    WF_VECTOR(uint32_t) owners; /* By record: its vertex. */
    size_t track_count;
    wf_track tracks[]; /* By seat. */
} wf_forks;

/* One loop. */
typedef struct wf_fork {
    const struct wf_recorder *recorder;
    weft_task task;    /* For its ranges. */
    uint32_t junction; /* The next is its join. */
} wf_fork;

/* Breaks off the seat's task. If it is in none, the result is all zero, and nothing is recorded. */
wf_fork wf_record_fork(const struct wf_recorder *recorder, const wf_thread_context *thread);
/* wf_range_run. `worker` counts only for a seat that is in no task. */
void wf_record_range(const wf_fork *fork, const wf_parallel_loop *loop, wf_thread_context *thread,
                     unsigned worker, size_t index);
void wf_record_join(const wf_fork *fork, const wf_thread_context *thread);

/* For the recorder. */

/* For a schedule with this many threads. NULL if there is no memory. */
wf_forks *wf_forks_create(const weft_allocator *allocator, unsigned threads);
/* For one that is at rest, or NULL. */
void wf_forks_destroy(wf_forks *forks, const weft_allocator *allocator);
/* The planned call on this track, which has forked, has ended. */
void wf_forks_note_call(const struct wf_recorder *recorder, wf_track *track, size_t record);
/* Adds the frame's stretches to its graph, to which the last vertex is yet to be added. False if
 * there is no room. Either way it forgets them. */
bool wf_forks_merge(struct wf_recorder *recorder);
/* Frees the lists. */
void wf_forks_rest(wf_forks *forks, const weft_allocator *allocator);

#endif
