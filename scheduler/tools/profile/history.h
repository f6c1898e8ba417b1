/* The latest frame records, in a ring buffer of fixed size. */
#ifndef WF_PROFILE_HISTORY_H
#define WF_PROFILE_HISTORY_H

#include "scheduler/tools/profile/frame_record.h"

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
