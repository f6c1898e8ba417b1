/*
 * How an error reaches the user.
 *
 * Outside a run it goes to `on_error` at once. Inside one, the failing thread keeps it in a log
 * of its own, and the caller's thread delivers all logs at the next sync point: in serial order,
 * and once for each system and cause. So that a cause is reported once, messages hold no ids.
 */
#ifndef WF_ERRORS_H
#define WF_ERRORS_H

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
    bool spare_taken;
    wf_fault spare; /* With no memory left, there is still room to say so. */
} wf_fault_log;

typedef struct wf_errors {
    weft_error_fn *on_error;
    void *context;
    atomic_flag writing; /* A thread whose run was refused writes `last` too. */
    bool delivering;
    unsigned scopes; /* How many are open. */
    weft_status first_status;
    char first[WF_MESSAGE_SIZE]; /* The first error that the open scope has delivered. */
    char last[WF_MESSAGE_SIZE];
} wf_errors;

/* A stretch of the caller's thread that gathers errors: a run, a loop or a flush. They nest. */
typedef struct wf_scope {
    bool outermost;
    weft_status outer_status;
} wf_scope;

/* Reports an error, and returns `status`. `world` may be NULL. */
__attribute__((cold, format(printf, 3, 4))) void
wf_report(const weft_world *world, weft_status status, const char *format, ...);
#define WF_FAIL(world, status, ...) (wf_report(world, status, __VA_ARGS__), (weft_status)(status))

#define WF_FAIL_MEMORY(world, call) \
    WF_FAIL(world, WEFT_ERR_NO_MEMORY, "%s: out of memory; free some and try again", call)

#define WF_FAIL_NULL(world, call, argument) \
    WF_FAIL(world, WEFT_ERR_INVALID, "%s: the %s is NULL; pass a valid one", call, argument)

/* Refuses a name that is missing, empty or too long. `owner` is what it names. */
weft_status wf_check_name(const weft_world *world, const char *call, const char *owner,
                          const char *name);

uintptr_t wf_this_thread(void);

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

wf_scope wf_scope_open(weft_world *world);
/* Delivers what has been logged. No other thread may be at work on the world. */
void wf_faults_deliver(weft_world *world);
/* Returns the scope's first error. The outermost scope delivers. */
weft_status wf_scope_close(weft_world *world, wf_scope scope);

#endif
