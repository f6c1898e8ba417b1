/*
 * How an error reaches the user.
 *
 * Outside a run it goes to `on_error` at once. Inside one, the failing thread keeps it in a log
 * of its own, and the caller's thread delivers all logs at the next sync point: in serial order,
 * and once for each system and cause. So that a cause is reported once, messages hold no ids.
 *
 * A callback may crash on the NULL or the zeroed scratch that its failed call returns. So where the
 * handler allows it, the message goes out early, before that call returns. The error is logged all
 * the same: the logs alone decide a run's status and its last error.
 */
#ifndef WF_ERRORS_H
#define WF_ERRORS_H

#include "core/errors/faults.h"

/* How many threads can be in one world's handler at once. More fall back on stderr. */
#define WF_HANDLERS 16

typedef struct wf_errors {
    weft_error_fn *on_error;
    void *context;
    atomic_flag writing;                     /* A thread whose run was refused writes `last` too. */
    _Atomic uintptr_t handlers[WF_HANDLERS]; /* The threads that are in `on_error`. */
    unsigned scopes;                         /* How many are open. */
    weft_status first_status;
    char first[WF_MESSAGE_SIZE]; /* The first error that the open scope has delivered. */
    char last[WF_MESSAGE_SIZE];
    atomic_bool early_locked; /* Guards `early` while threads share the world. */
    wf_fault_log early;       /* The messages that have gone out since the last delivery. */
} wf_errors;

/* A stretch of the caller's thread that gathers errors: a run, a loop or a flush. They nest. */
typedef struct wf_scope {
    bool outermost;
    weft_status outer_status;
} wf_scope;

/* Reports an error, and returns `status`. `world` may be NULL. */
__attribute__((cold, format(printf, 3, 4))) void
wf_report(const weft_world *world, weft_status status, const char *format, ...);
/* Tells the handler at once, and fails no call or run. For the world's own thread, in no stage. */
__attribute__((cold, format(printf, 3, 4))) void
wf_warn(const weft_world *world, weft_status status, const char *format, ...);
#define WF_FAIL(world, status, ...) (wf_report(world, status, __VA_ARGS__), (weft_status)(status))

#define WF_FAIL_MEMORY(world, call) \
    WF_FAIL(world, WEFT_ERR_NO_MEMORY, "%s: out of memory; free some and try again", call)

#define WF_FAIL_NULL(world, call, argument) \
    WF_FAIL(world, WEFT_ERR_INVALID, "%s: the %s is NULL; pass a valid one", call, argument)

/* Refuses a name that is missing, empty or too long. `owner` is what it names. */
weft_status wf_check_name(const weft_world *world, const char *call, const char *owner,
                          const char *name);

uintptr_t wf_this_thread(void);
/* NULL outside a scope. `world` may be NULL. */
wf_fault_log *wf_log_of_this_thread(const weft_world *world);

wf_scope wf_scope_open(weft_world *world);
/* Delivers what has been logged. No other thread may be at work on the world. */
void wf_faults_deliver(weft_world *world);
/* Returns the scope's first error. The outermost scope delivers. */
weft_status wf_scope_close(weft_world *world, wf_scope scope);

#endif
