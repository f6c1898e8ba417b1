/*
 * Records the tasks of a running frame, and the graph of their dependencies, for the profiler
 * (tools/profile). Each chunk of a stage gets its record before the stage starts, so threads write
 * their times without sharing a counter, and those records need no merging.
 */
#ifndef WF_RUN_RECORDER_H
#define WF_RUN_RECORDER_H

#include "core/base/clock.h"
#include "core/change/flush.h"
#include "scheduler/plan/plan.h"

#include <weft/profile.h>

typedef struct wf_task_record {
    /* Ticks, until the profiler measures the frame. */
    union {
        uint64_t start_ticks;
        uint64_t start_ns;
    };
    union {
        uint64_t end_ticks;
        uint64_t duration_ns;
    };
    uint32_t index; /* As in weft_task. */
    uint32_t rows;
    uint8_t kind;
    uint8_t worker;
    bool ran; /* A disabled system's chunks have records too. */
    bool stolen;
    bool critical;
    bool continues; /* It ends at a fork, and another record has the rest of its call. */
} wf_task_record;

/* Records that run in order. Every vertex follows the frame's first vertex, and leads to its
 * last. */
typedef struct wf_vertex {
    uint32_t first_record;
    uint32_t record_count;
    uint32_t first_follower;
    uint32_t follower_count;
} wf_vertex;

typedef struct wf_hook_totals {
    uint64_t spent_ns;
    uint64_t calls;
} wf_hook_totals;

/* What some flushes did. */
typedef struct wf_flush_work {
    wf_flush_totals rows;
    wf_hook_totals hooks; /* With watchers. */
} wf_flush_work;

/* One visit to a sync point. */
typedef struct wf_flush_record {
    size_t sync;
    wf_flush_work work;
} wf_flush_record;

typedef struct wf_recorder wf_recorder;

/* Times one thread's consecutive tasks. */
typedef struct wf_stopwatch {
    const wf_recorder *recorder;
    wf_task_record *records; /* NULL if the frame is dropped. */
    bool stolen;             /* Whether the next task begins a job that was stolen. */
    uint64_t now_ticks;      /* 0 if the next task must read the clock. */
} wf_stopwatch;

/* A part of a call, or one range of a loop, between two junctions. See recorder.c. */
typedef struct wf_interval {
    wf_task_record record;
    uint32_t from; /* Junctions, which count from 1. */
    uint32_t to;
} wf_interval;

/* A planned call that has forked. */
typedef struct wf_forked_call {
    uint32_t record;
    uint32_t first_junction;
    uint32_t last_junction;
} wf_forked_call;

/* The task that a thread context is running. */
typedef struct wf_open_task {
    wf_stopwatch *watch; /* NULL if there is none. */
    const weft_task *task;
    uint32_t first_junction;
    uint32_t last_junction; /* 0 in a planned call that has not forked. */
} wf_open_task;

/* What one thread context has recorded of parallel loops. */
typedef struct wf_track {
    _Alignas(WF_CACHE_LINE) wf_open_task open;
    WF_VECTOR(wf_interval) intervals;
    WF_VECTOR(wf_forked_call) calls;
} wf_track;

typedef struct wf_forks {
    atomic_uint junctions;
    atomic_bool missed;         /* There was no memory for one of the frame's intervals. */
    WF_VECTOR(uint32_t) owners; /* The vertex of each record. */
    size_t track_count;
    wf_track tracks[]; /* One for each thread context. */
} wf_forks;

/* One parallel loop that is being recorded. */
typedef struct wf_fork {
    const wf_recorder *recorder;
    weft_task task;    /* The template for its ranges. */
    uint32_t junction; /* Its fork. The next junction is its join. */
} wf_fork;

struct wf_recorder {
    const weft_allocator *allocator;
    const wf_flush_totals *flush_totals; /* The world's. */
    wf_hook_totals hook_totals;          /* Of all calls so far. The profiler adds to it. */
    weft_profile_desc desc;
    wf_tick_source tick_source;
    size_t size_limit; /* A frame whose arrays would take more bytes is dropped. */
    wf_forks *forks;   /* NULL until wf_recorder_start. */

    /* The running frame. */
    uint64_t start_ns, end_ns;
    uint64_t start_ticks, end_ticks; /* Read just inside those. */
    bool dropping; /* The frame is being dropped, so only the user's callbacks are made. */
    size_t sync;   /* The index of the latest sync point. */
    wf_stopwatch serial_watch; /* Times `serial_task`, which the caller is doing alone. */
    weft_task serial_task;
    wf_flush_work flushed_before; /* When `serial_task` began, if that is part of a flush. */
    WF_VECTOR(wf_flush_record) flushes;
    WF_VECTOR(wf_task_record) records;
    WF_VECTOR(wf_vertex) vertices;
    WF_VECTOR(uint32_t) followers;
};

static inline bool wf_task_has_system(weft_task_kind kind) {
    return kind == WEFT_TASK_SYSTEM || kind == WEFT_TASK_OPENING || kind == WEFT_TASK_CLOSING ||
           kind == WEFT_TASK_RANGE;
}

/* The name of a task that has no system. */
static inline const char *wf_task_kind_name(weft_task_kind kind) {
    if (kind == WEFT_TASK_UPKEEP) return "upkeep";
    return kind == WEFT_TASK_PLAN ? "plan" : "flush";
}

/* Adds to `sum` what was done between `before` and `after`. */
void wf_flush_work_add(wf_flush_work *sum, const wf_flush_work *before, const wf_flush_work *after);

/* Readies a recorder for a schedule with this many threads. False if there is no memory. */
bool wf_recorder_start(wf_recorder *recorder, unsigned threads);
/* Frees what only a running frame needs. */
void wf_recorder_trim(wf_recorder *recorder);
void wf_recorder_release(wf_recorder *recorder);

void wf_record_frame_begin(wf_recorder *recorder);
/* Takes the frame's start time, once the profiler has done its own preparing. */
void wf_record_clock_begin(wf_recorder *recorder);
/* Completes the frame's graph. False if the frame is dropped. */
bool wf_record_frame_end(wf_recorder *recorder);

/* Around a task that the caller does alone. `system` is NULL for a kind that has none. */
void wf_record_serial_begin(wf_recorder *recorder, weft_task_kind kind, const wf_system *system);
void wf_record_serial_end(wf_recorder *recorder);

/* The same, for a `recorder` that may be NULL. */
static inline void wf_serial_begin(wf_recorder *recorder, weft_task_kind kind,
                                   const wf_system *system) {
    if (recorder) wf_record_serial_begin(recorder, kind, system);
}

static inline void wf_serial_end(wf_recorder *recorder) {
    if (recorder) wf_record_serial_end(recorder);
}

/* Ends the flush's serial task before a parallel loop, and returns the stopwatch for its ranges. */
wf_stopwatch wf_record_flush_fork(wf_recorder *recorder, size_t ranges);
/* A timed wf_range_run. */
void wf_record_flush_range(wf_stopwatch watch, const wf_parallel_loop *loop, unsigned worker,
                           bool stolen, size_t range);

/* Whether a stage of this many chunks can still be recorded. If not, the frame is dropped. */
bool wf_record_has_room(wf_recorder *recorder, size_t chunks);
/* Adds a stage to the graph, and returns the records for its chunks, or NULL. `ungrouped` is NULL
 * if there was no memory to build it, which drops the frame. */
wf_task_record *wf_record_stage(wf_recorder *recorder, const wf_plan *ungrouped);

/* Suspends the thread's task for a parallel loop. If the thread is in no task, the result is all
 * zero and the loop is not recorded. */
wf_fork wf_record_fork(const wf_recorder *recorder, const wf_thread_context *thread);
/* A timed wf_range_run. `worker` is used only if the thread is in no task. */
void wf_record_range(const wf_fork *fork, const wf_parallel_loop *loop, wf_thread_context *thread,
                     unsigned worker, size_t index);
void wf_record_join(const wf_fork *fork, const wf_thread_context *thread);
/* Notes that the planned call on this track has ended, having forked. */
void wf_forks_note_call(const wf_recorder *recorder, wf_track *track, size_t record);

/* The stopwatch is inline, because every chunk of a profiled frame passes through it. */

static inline weft_task wf_task_of_system(const wf_system *system, unsigned worker, size_t rows) {
    return (weft_task){.kind = WEFT_TASK_SYSTEM,
                       .name = system->info.name,
                       .index = wf_system_index(system),
                       .worker = worker,
                       .rows = rows};
}

/* Around one interval of work. */
static inline void wf_stopwatch_start(wf_stopwatch *watch, const weft_task *task) {
    const weft_profile_desc *desc = &watch->recorder->desc;
    if (desc->begin) desc->begin(task, desc->context);
    /* Without callbacks, one task's end serves as the next one's start. */
    if (desc->begin || desc->end || !watch->now_ticks)
        watch->now_ticks = wf_ticks_in_order(watch->recorder->tick_source);
}

static inline wf_task_record wf_stopwatch_stop(wf_stopwatch *watch, const weft_task *task) {
    const uint64_t start_ticks = watch->now_ticks;
    watch->now_ticks = wf_ticks(watch->recorder->tick_source);
    const wf_task_record record = {.start_ticks = start_ticks,
                                   .end_ticks = watch->now_ticks,
                                   .index = (uint32_t)task->index,
                                   .rows = (uint32_t)task->rows,
                                   .kind = (uint8_t)task->kind,
                                   .worker = (uint8_t)task->worker,
                                   .ran = true,
                                   .stolen = watch->stolen};
    watch->stolen = false;
    const weft_profile_desc *desc = &watch->recorder->desc;
    if (desc->end) desc->end(task, desc->context);
    return record;
}

/* Around a task that already has its record. `watch` and `task` must last until the end. */
WF_ALWAYS_INLINE void wf_stopwatch_begin(wf_stopwatch *watch, const weft_task *task) {
    if (wf_task_has_system(task->kind))
        watch->recorder->forks->tracks[task->worker].open = (wf_open_task){watch, task, 0, 0};
    wf_stopwatch_start(watch, task);
}

WF_ALWAYS_INLINE void wf_stopwatch_end(wf_stopwatch *watch, const weft_task *task, size_t record) {
    const wf_recorder *recorder = watch->recorder;
    const wf_task_record last = wf_stopwatch_stop(watch, task);
    if (watch->records) watch->records[record] = last;
    if (!wf_task_has_system(task->kind)) return;
    wf_track *track = &recorder->forks->tracks[task->worker];
    if (track->open.last_junction && watch->records)
        wf_forks_note_call(recorder, track,
                           (size_t)(watch->records - recorder->records.items) + record);
    track->open.watch = NULL;
}

#endif
