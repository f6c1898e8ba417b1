/*
 * One recorded frame: its tasks, and the graph of their dependencies. The graph comes from the
 * declared access alone, not from how tasks were grouped. So a frame that ran on one thread
 * predicts the time on many as well as any other.
 */
#ifndef WF_PROFILE_FRAME_RECORD_H
#define WF_PROFILE_FRAME_RECORD_H

#include "scheduler/run/recorder.h"

typedef struct wf_command_counts {
    uint64_t queued;
    uint64_t dropped;
} wf_command_counts;

typedef struct wf_frame_record {
    uint64_t number;
    uint64_t start_ns, duration_ns;
    uint64_t start_ticks, end_ticks;
    /* If false, the records' times are still ticks, and the work and the span are estimates. */
    bool measured;
    uint64_t work_ns, span_ns;
    wf_task_record *records;
    wf_command_counts *commands; /* One for each system. */
    wf_hook_totals *hooks;       /* One for each hook name seen up to the end of this frame. */
    wf_flush_record *flushes;
    wf_vertex *vertices;
    uint32_t *followers;
    size_t record_count, system_count, hook_count, flush_count, vertex_count, follower_count;
} wf_frame_record;

/* The state of one vertex during a walk through a frame's graph. */
typedef struct wf_vertex_state {
    uint64_t ready_ns;
    uint32_t waits;
    uint32_t cause; /* The vertex that it waited for longest. */
    uint32_t next;  /* Links the queue of ready vertices. */
} wf_vertex_state;

/* Turns the records' ticks into nanoseconds. Call it once, before measuring. */
void wf_frame_record_convert(const wf_frame_record *frame);

/* Sets the work and the span, and marks the critical path. */
void wf_frame_record_measure(wf_frame_record *frame, wf_vertex_state *states);

#define WF_MAX_REPLAY_CORES 64
/* How long the frame would take on `cores`, if each task took as long as it did. */
uint64_t wf_frame_record_replay(const wf_frame_record *frame, unsigned cores,
                                wf_vertex_state *states);

/* The latest frame records, in a ring buffer of fixed size. */

/* A frame record, followed in memory by its arrays. */
typedef struct wf_history_entry {
    wf_frame_record frame;
    struct wf_history_entry *newer;
    size_t size;
} wf_history_entry;

typedef struct wf_history {
    char *memory;
    size_t size;
    size_t max_frames;
    wf_history_entry *oldest;
    wf_history_entry *newest;
    size_t count;
} wf_history;

size_t wf_history_entry_size(const wf_frame_record *frame);

/* Copies in a frame, which must be no larger than the history. Returns how many older frames it
 * evicted for lack of memory, as opposed to the limit of `max_frames`. */
size_t wf_history_add(wf_history *history, const wf_frame_record *frame);

static inline void wf_history_clear(wf_history *history) {
    history->oldest = history->newest = NULL;
    history->count = 0;
}

#endif
