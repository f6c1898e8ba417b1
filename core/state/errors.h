/*
 * Errors, and how they reach the user.
 *
 * Outside a run an error goes to `on_error` at once. Inside one, the failing thread keeps it in its
 * own log, and the caller's thread delivers all logs at the next sync point: in serial order, and
 * once for each system and message. Messages hold no ids, so that each cause is reported once.
 *
 * A callback may crash on the NULL or the zeroed dummy value that a failed function returns. So
 * where the handler allows it, the message is emitted early, before that function returns. The
 * error is still logged: the logs alone decide a run's status and its last error.
 */
#ifndef WF_STATE_ERRORS_H
#define WF_STATE_ERRORS_H

#include <weft/world.h>

#include <stdatomic.h>

#define WF_MESSAGE_SIZE 1536

typedef struct wf_system_context wf_system_context;

typedef struct wf_error {
    struct wf_error *next;
    struct wf_error_log *spare_of; /* Set if this is that log's spare, and not allocated. */
    uint32_t position;             /* With `chunk`, its place in the serial frame. */
    size_t chunk;
    weft_status status;
    char message[WF_MESSAGE_SIZE];
} wf_error;

/* One thread's errors, each at most once for a system and a message. */
typedef struct wf_error_log {
    /* The thread whose errors come here, or 0. This is how a call on the world from inside a
     * system finds that system, without a thread-local variable. */
    _Atomic uintptr_t thread;
    const wf_system_context *system; /* The system that the next error belongs to, or NULL. */
    size_t chunk;
    weft_status status; /* The first error since wf_log_restart. */
    wf_error *errors;   /* In serial order. */
    /* One of `errors`, or NULL. Errors mostly come in order, so searches start here. */
    wf_error *search_hint;
    /* How many failed functions are destroying their values, one within another. */
    unsigned discard_depth;
    bool spare_taken;
    wf_error spare; /* Lets the log hold one error without allocating. */
} wf_error_log;

/* This pair finds the first error between the two, without hiding it from an enclosing pair. */
static inline weft_status wf_log_restart(wf_error_log *log) {
    const weft_status earlier = log->status;
    log->status = WEFT_OK;
    return earlier;
}

static inline weft_status wf_log_resume(wf_error_log *log, weft_status earlier) {
    const weft_status status = log->status;
    if (earlier != WEFT_OK) log->status = earlier;
    return status;
}
/* Adds a copy of the error, unless the log has the same one from no later in the frame, or there is
 * no memory. Returns whether it did. */
bool wf_log_add(wf_error_log *log, const weft_allocator *allocator, const wf_error *error);
/* Empties the log. The caller frees each returned error with wf_error_free. */
wf_error *wf_log_take(wf_error_log *log);
void wf_error_free(wf_error *error, const weft_allocator *allocator);

/* A stage has one for each thread, and as many again for threads that help with ranges. */
#define WF_MAX_THREAD_CONTEXTS (2 * WEFT_MAX_THREADS)

/* The world's thread contexts (exec/). This layer sees only the error log in each. */
typedef struct wf_thread_contexts {
    atomic_uint count;
    atomic_bool adding;
    unsigned for_stages;      /* So many of the first are kept for the threads of a stage. */
    atomic_size_t arena_size; /* Enough for every call so far. */
    wf_error_log *logs[WF_MAX_THREAD_CONTEXTS];
} wf_thread_contexts;

static inline unsigned wf_thread_count(const wf_thread_contexts *threads) {
    /* Acquire, for a thread whose second run is being refused while contexts are added. */
    return atomic_load_explicit(&threads->count, memory_order_acquire);
}

/* How many threads can be in one world's handler at once. Further ones print to stderr. */
#define WF_MAX_HANDLER_THREADS 16

typedef struct wf_errors {
    weft_error_fn *on_error;
    void *context;
    atomic_flag writing; /* Guards `last`, which refused threads write too. */
    _Atomic uintptr_t handlers[WF_MAX_HANDLER_THREADS]; /* The threads that are in `on_error`. */
    unsigned scopes;                                    /* How many error scopes are open. */
    weft_status first_status;
    char first[WF_MESSAGE_SIZE]; /* The first error that the open scope has delivered. */
    char last[WF_MESSAGE_SIZE];
    atomic_bool early_locked; /* Guards `early` while threads share the world. */
    wf_error_log early;       /* The errors emitted early since the last delivery. */
} wf_errors;

/* A span in which the caller's thread logs errors: a run, a loop or a flush. Scopes nest. */
typedef struct wf_error_scope {
    bool outermost;
    weft_status outer_status;
} wf_error_scope;

/* Reports an error. `world` may be NULL. */
__attribute__((cold, format(printf, 3, 4))) void
wf_report(const weft_world *world, weft_status status, const char *format, ...);
/* Calls the handler at once, and fails nothing. Only for the world's own thread, outside stages. */
__attribute__((cold, format(printf, 3, 4))) void
wf_warn(const weft_world *world, weft_status status, const char *format, ...);
/* Reports an error, and yields `status`. */
#define WF_FAIL(world, status, ...) (wf_report(world, status, __VA_ARGS__), (weft_status)(status))

#define WF_FAIL_MEMORY(world, function) \
    WF_FAIL(world, WEFT_ERR_NO_MEMORY, "%s: out of memory; free some and try again", function)

#define WF_FAIL_NULL(world, function, argument) \
    WF_FAIL(world, WEFT_ERR_INVALID, "%s: the %s is NULL; pass a valid one", function, argument)

/* Refuses a name that is missing, empty or too long. `owner` is what it names. */
weft_status wf_check_name(const weft_world *world, const char *function, const char *owner,
                          const char *name);

uintptr_t wf_thread_id(void);
/* NULL outside a scope. `world` may be NULL. */
wf_error_log *wf_log_of_this_thread(const weft_world *world);

/* The same, but outside a run it is the caller's log. NULL for a thread that is not in the run. */
wf_error_log *wf_current_log(const weft_world *world);

wf_error_scope wf_error_scope_open(weft_world *world);
/* Delivers all logged errors. No other thread may be working on the world. */
void wf_errors_deliver(weft_world *world);
/* Returns the scope's first error. The outermost scope delivers. */
weft_status wf_error_scope_close(weft_world *world, wf_error_scope scope);

#endif
