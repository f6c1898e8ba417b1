/* One thread's errors, kept in serial order and once for each system and cause. */
#ifndef WF_FAULTS_H
#define WF_FAULTS_H

#include <stdatomic.h>
#include <weft/world.h>

#define WF_MESSAGE_SIZE 1536

typedef struct wf_actor wf_actor;

typedef struct wf_fault {
    struct wf_fault *next;
    struct wf_fault_log *lender; /* Set if this is that log's spare, and not allocated. */
    uint32_t position;           /* With `chunk`, its place in the serial frame. */
    size_t chunk;
    weft_status status;
    char message[WF_MESSAGE_SIZE];
} wf_fault;

typedef struct wf_fault_log {
    /* The thread whose errors come here, or 0. This is how a call on the world from inside a
     * system finds that system, without a thread-local variable. */
    _Atomic uintptr_t thread;
    const wf_actor *actor; /* Who is to blame for the next error, or NULL. */
    size_t chunk;
    weft_status status; /* The first error since wf_log_restart. */
    wf_fault *faults;   /* In serial order. */
    wf_fault
        *bookmark; /* One of them, or NULL: faults mostly come in order, so searches start here. */
    bool spare_taken;
    wf_fault spare; /* With no memory left, there is still room to say so. */
} wf_fault_log;

/* A pair that finds the first error between them, without hiding it from an enclosing pair. */
static inline weft_status wf_log_restart(wf_fault_log *log) {
    const weft_status earlier = log->status;
    log->status = WEFT_OK;
    return earlier;
}

static inline weft_status wf_log_resume(wf_fault_log *log, weft_status earlier) {
    const weft_status status = log->status;
    if (earlier != WEFT_OK) log->status = earlier;
    return status;
}

/* Whether the log has a fault of the same system and cause. */
bool wf_log_has(wf_fault_log *log, const wf_fault *fault);
/* Copies the fault in, unless the log has its like from earlier in the frame, or there is no
 * memory. Returns whether it did. */
bool wf_log_add(wf_fault_log *log, const weft_allocator *allocator, const wf_fault *fault);
/* Moves the faults of `other` in. */
void wf_log_gather(wf_fault_log *log, const weft_allocator *allocator, wf_fault_log *other);
/* Empties the log. Each fault in the list is for wf_fault_free. */
wf_fault *wf_log_take(wf_fault_log *log);
void wf_log_clear(wf_fault_log *log, const weft_allocator *allocator);
void wf_fault_free(wf_fault *fault, const weft_allocator *allocator);

#endif
