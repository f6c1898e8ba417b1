/* One run of the user's program, in a world of its own, with each call written to a journal. */
#ifndef WF_VERIFY_TRIAL_H
#define WF_VERIFY_TRIAL_H

#include "scheduler/tools/verify/holds.h"
#include "scheduler/tools/verify/journal.h"

#include <weft/snapshot.h>
#include <weft/verify.h>

/* Around which calls read-only resources are hashed. That needs one thread. */
typedef enum wf_vigil { WF_NO_CALLS, WF_SOME_CALLS, WF_ALL_CALLS } wf_vigil;

/* The frames that a trial with rollbacks is playing twice. */
typedef struct wf_replayed_stretch {
    weft_snapshot *snapshot; /* From before them. */
    uint64_t start;          /* The trial's `moments` then. */
    unsigned length;
    bool replaying;
} wf_replayed_stretch;

/* Its maker sets the first group and zeroes the rest. A moment is the set-up, 0, or a frame. */
typedef struct wf_trial {
    const weft_verify_desc *desc; /* With its defaults filled in. */
    wf_journal *journal;
    weft_divergence_kind seeks; /* What it is, if this trial strays. */
    unsigned threads;
    uint64_t seed;
    bool checked;
    wf_vigil vigil;

    uint64_t moments; /* How many it has begun. */
    bool strayed;     /* For the search: the latest of them differs from the reference. */
    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedule;
    wf_interceptor inner;
    wf_holds holds;
    wf_replayed_stretch stretch;
    _Atomic weft_status reported; /* The latest error, unless an earlier one was of memory. */
    /* The first system that changed a resource which it only reads, or "". */
    char writer[WEFT_MAX_NAME + 1];
    const char *written; /* That resource. The name is the world's. */
} wf_trial;

/* Plays the next moment, and closes the journal on it. `systems` and `calls` are how many of each
 * it is expected to have. Errors have been reported. */
weft_status wf_trial_advance(wf_trial *trial, size_t systems, size_t calls);
/* Ends the world and sets up another, at the same moment. */
weft_status wf_trial_start_over(wf_trial *trial);
void wf_trial_end(wf_trial *trial);

/* Tells the descriptor's handler, or stderr, and returns `status`. */
weft_status wf_verify_report(const weft_verify_desc *desc, weft_status status, const char *message);
weft_status wf_verify_out_of_memory(const weft_verify_desc *desc);

#endif
