/* The latest frames, in a ring of bytes that never grows. */
#ifndef WF_PROFILE_HISTORY_H
#define WF_PROFILE_HISTORY_H

#include "scheduler/tools/profile/trace.h"

/* A trace, with its arrays behind it. */
typedef struct wf_kept {
    wf_trace trace;
    struct wf_kept *newer;
    size_t size;
} wf_kept;

typedef struct wf_history {
    char *memory;
    size_t size;
    size_t most_frames;
    wf_kept *oldest;
    wf_kept *newest;
    size_t count;
} wf_history;

size_t wf_kept_size(const wf_trace *trace);

/* Copies in a trace that is no larger than the history. Returns how many older ones it pushed out
 * before their time. */
size_t wf_history_keep(wf_history *history, const wf_trace *trace);

static inline void wf_history_clear(wf_history *history) {
    history->oldest = history->newest = NULL;
    history->count = 0;
}

#endif
