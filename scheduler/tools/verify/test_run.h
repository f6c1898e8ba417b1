/*
 * A test run: one run of the user's program for weft_verify, in a world of its own, with each call
 * recorded in a journal. It advances by checkpoints: number 0 follows the set-up, and each later
 * one follows a frame.
 */
#ifndef WF_VERIFY_TEST_RUN_H
#define WF_VERIFY_TEST_RUN_H

#include "core/exec/thread_context.h"
#include "scheduler/tools/verify/journal.h"

#include <weft/snapshot.h>
#include <weft/verify.h>

/*
 * Injected stalls, which provoke races. A shaken pool's delays are short, and on few or busy cores
 * one thread may still make every call in the serial order. So some calls, chosen by the seed,
 * sleep until every call that can overtake them has done so.
 */

/* The counts are relaxed: they publish nothing, and so hide no race from a sanitizer. */
typedef struct wf_stalls {
    unsigned threads;
    /* Set before each frame. */
    uint64_t seed;
    size_t systems;  /* How many systems the serial frame called. */
    size_t calls;    /* How many calls it made. */
    bool waits_long; /* Wait long for a thread that is slow to wake. */

    _Atomic uint64_t ranks[WEFT_MAX_THREADS]; /* Of the stalled calls; 0 in a free slot. */
    atomic_uint running;
    _Atomic uint64_t ended;
} wf_stalls;

/* Before a call. It may stall the call. */
void wf_stalls_enter(wf_stalls *stalls, const wf_call *call);
/* After a call. Returns how many calls ended earlier. */
uint64_t wf_stalls_leave(wf_stalls *stalls);

/* Around which calls read-only resources are hashed, to catch writes to them. That needs a run on
 * one thread. */
typedef enum wf_write_check {
    WF_CHECK_NO_CALLS,
    WF_CHECK_SOME_CALLS,
    WF_CHECK_ALL_CALLS
} wf_write_check;

/* The frames that a run with rollbacks is playing twice. */
typedef struct wf_rollback_window {
    weft_snapshot *snapshot; /* From before them. */
    uint64_t start;          /* The run's `checkpoints` then. */
    unsigned length;
    bool replaying;
} wf_rollback_window;

/* The creator sets the first group of members, and zeroes the rest. */
typedef struct wf_test_run {
    const weft_verify_desc *desc; /* With its defaults filled in. */
    wf_journal *journal;
    weft_divergence_kind kind; /* What to report if this run diverges. */
    unsigned threads;
    uint64_t seed;
    bool checked;
    wf_write_check write_check;

    uint64_t checkpoints; /* How many it has begun. */
    bool diverged;        /* Set by verify.c: the latest checkpoint differs from the reference. */
    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedule;
    wf_interceptor inner;
    wf_stalls stalls;
    wf_rollback_window window;
    /* The latest error, unless an earlier one was WEFT_ERR_NO_MEMORY. */
    _Atomic weft_status reported;
    /* The first system that changed a resource which it only reads, or "". */
    char writer[WEFT_MAX_NAME + 1];
    const char *written; /* That resource. The name is the world's. */
} wf_test_run;

/* Runs to the next checkpoint, and closes the journal. `systems` and `calls` are how many of each
 * to expect. Errors have been reported. */
weft_status wf_test_run_advance(wf_test_run *run, size_t systems, size_t calls);

/* Follows each checkpoint of a run that has `count` in all, to test rollback or reloading. It may
 * set `run->checkpoints` back, or replace the run's world. Neither should change what the program
 * computes. Errors have been reported. */
weft_status wf_test_run_rewind(wf_test_run *run, uint64_t count);

void wf_test_run_end(wf_test_run *run);

/* Reports to the descriptor's handler, or to stderr, and returns `status`. */
weft_status wf_verify_report(const weft_verify_desc *desc, weft_status status, const char *message);
weft_status wf_verify_out_of_memory(const weft_verify_desc *desc);

#endif
