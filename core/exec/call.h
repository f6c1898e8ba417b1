/*
 * The memory behind weft_scratch: a stack for each seat. A callback's share is given back by
 * restoring `used`. What does not fit is allocated on its own, until the stack can be made larger.
 */
#ifndef WF_EXEC_CALL_H
#define WF_EXEC_CALL_H

#include "core/query/query.h"

typedef struct wf_arena {
    size_t used; /* With what did not fit, so it may pass `size`. */
    /* Held on other seats by the calls around this one, which this seat may have to make too. */
    size_t elsewhere;
    char *memory;
    size_t size;
    struct wf_spill *spills; /* The latest first. */
} wf_arena;

/* After a run or a parallel loop, makes every seat's stack as large as any has had to be: who runs
 * a call varies, and a steady frame must not allocate. It does without what it cannot get. */
void wf_arenas_level(weft_world *world);
/* Frees the stacks that are not in use. */
void wf_arenas_trim(weft_world *world);

/* A call of a user's callback: who makes it, what it may touch, and the thread that it is on. */

/* A bit for each of a query's bindings. */
typedef uint32_t wf_binding_set;
_Static_assert(WEFT_MAX_TERMS <= 32, "a wf_binding_set has a bit for each");

/* The rows of one call, located beforehand so that the call touches none of their bookkeeping. */
typedef struct wf_rows {
    const weft_query *query;
    const wf_match *match;
    const weft_entity *ids;
    char *const *columns; /* For each of the query's bindings. */
    uint32_t first;
    uint32_t count;
} wf_rows;

extern const wf_match wf_no_match;
extern const weft_query wf_no_query;
#define WF_NO_ROWS ((wf_rows){.query = &wf_no_query, .match = &wf_no_match})

/* Where a call lies in a system that runs in waves, whose chunks have several. All false in any
 * other. */
typedef struct wf_wave_call {
    bool in_wave;
    bool begins_chunk;
    bool is_last;             /* Of all the system's. */
    wf_binding_set unchanged; /* Afterwards: what the callback said that it did not write. */
} wf_wave_call;

/* What lies behind a view. */
typedef struct wf_call {
    weft_view view;
    wf_rows rows;
    const wf_system_context *system;
    weft_world *world;
    struct wf_thread_context *thread;
    const struct wf_call *outer; /* The call that weft_view_each was given, or NULL. */
    weft_commands commands;      /* Those of the view, in a system's own call. */
    wf_pass pass;
    wf_wave_call wave;
    wf_binding_set *unchanged; /* Where weft_unchanged leaves its word, or NULL. */
} wf_call;

/* One thread's share of a world. */
typedef struct wf_thread_context {
    _Alignas(WF_CACHE_LINE) wf_call call;
    wf_command_writer writer;
    wf_arena arena;
    struct wf_dummy *dummies; /* Handed to the current callback for what it did not declare. */
    unsigned index;           /* Among the world's seats. */
    wf_error_log log;
} wf_thread_context;

static inline unsigned wf_threads_with_helpers(unsigned threads) {
    return 2 * threads - 1;
}

static inline wf_thread_context *wf_thread_of_log(wf_error_log *log) {
    return (wf_thread_context *)(void *)((char *)log - offsetof(wf_thread_context, log));
}

static inline wf_thread_context *wf_thread_at(const weft_world *world, unsigned index) {
    return wf_thread_of_log(world->threads.logs[index]);
}

/* That of the thread which runs the world. */
static inline wf_thread_context *wf_caller_thread(const weft_world *world) {
    return wf_thread_at(world, 0);
}
bool wf_threads_reserve(weft_world *world, unsigned count);
/* The same while threads share the world. It may fail also because another is adding some. */
bool wf_threads_reserve_shared(weft_world *world, unsigned count);

/* The calling thread's context. If it has none, it borrows a free one from the index `first` on, or
 * adds one. One such must exist, so that a thread that cannot add any can wait. */
wf_thread_context *wf_thread_acquire(weft_world *world, unsigned first, bool *borrowed);
void wf_thread_release(wf_thread_context *thread, bool borrowed);

/* What a thread's context holds for the callback that it is in. */
typedef struct wf_thread_state {
    const wf_system_context *system;
    size_t chunk;
    weft_status status;
    size_t scratch_used;
    struct wf_dummy *dummies;
} wf_thread_state;

/* Around a callback that may run within another on the same thread. Its errors count as those of
 * `system` at `chunk`, and leaving returns the first of them. */
static inline wf_thread_state wf_thread_enter(wf_thread_context *thread,
                                              const wf_system_context *system, size_t chunk) {
    wf_error_log *log = &thread->log;
    const wf_thread_state outer = {log->system, log->chunk, wf_log_restart(log), thread->arena.used,
                                   thread->dummies};
    log->system = system;
    log->chunk = chunk;
    thread->dummies = NULL;
    return outer;
}

weft_status wf_thread_leave(wf_thread_context *thread, wf_thread_state outer);
void wf_threads_release(weft_world *world);

static inline void wf_call_aim(wf_call *call, const wf_rows *rows) {
    call->rows = *rows;
    call->view.count = rows->count;
    call->view.entities = rows->ids;
}

/* Says where among its query's rows the call is, or is about to be aimed. */
static inline void wf_call_number(wf_call *call, size_t first, size_t total) {
    call->view.first = first;
    call->view.total = total;
}

/* The same for a call that has been aimed at the rows of a numbered query. */
static inline void wf_call_number_rows(wf_call *call) {
    wf_call_number(call, call->rows.match->rows_before + call->rows.first,
                   call->rows.query->row_count);
}

/* pass.c */

/* Around a loop over `query`; wf_invoke does both for a system's own rows. A loop that is left
 * early does not finish its pass, so that the next one still sees what it has missed. */
void wf_pass_begin(wf_call *call, weft_query *query);
void wf_pass_finish(const wf_call *call, weft_query *query);
/* The stamp for what the call writes now. */
wf_stamp wf_stamp_of(const wf_call *call);
/* Whether a column, or for NULL the rows themselves, has changed since the call's last pass. */
bool wf_is_new_to(const wf_call *call, const wf_archetype *archetype, const wf_column *column,
                  size_t first, size_t count);
/* Whether the query's CHANGED terms pass any of the blocks that these rows lie in. */
bool wf_rows_pass_filter(const wf_call *call, const wf_match *match, size_t first, size_t count);
/* wf_invoke does these two around each callback. False if the call's block is to be skipped. */
bool wf_passes_filter(const wf_call *call);
void wf_stamp_writes(const wf_call *call, wf_binding_set unchanged);
void wf_invoke_slow(wf_call *call, weft_view_fn *callback);

/* From now on the view and its commands are refused, in the name of `ghost`, or of nobody. */
void wf_call_end(wf_call *call, const wf_system_context *ghost);

/* Zeroed room for `count` values, or NULL. It lasts until wf_dummies_release. */
void *wf_dummy_for(wf_thread_context *thread, const weft_type *type, size_t count);
void wf_dummies_release(wf_thread_context *thread);

/* What stands around the callback of a system, a loop or a hook. */

static inline bool wf_needs_slow_invoke(const weft_world *world) {
    return world->interceptor.invoke || world->catalog.stamps.on;
}

static inline void wf_invoke(wf_call *call, weft_view_fn *callback) {
    wf_arena *arena = &call->thread->arena;
    const size_t scratch_used = arena->used;
    if (WF_UNLIKELY(wf_needs_slow_invoke(call->world)))
        wf_invoke_slow(call, callback);
    else
        callback(&call->view);
    arena->used = scratch_used;
}

/* What a checked world does around each callback. All its callbacks run on one thread. */

typedef struct wf_checks wf_checks;

wf_checks *wf_checks_create(const weft_allocator *allocator);
void wf_checks_destroy(wf_checks *checks, const weft_allocator *allocator);
void wf_checks_trim(wf_checks *checks, const weft_allocator *allocator);

/* The world's interceptor. It calls `callback` with a view of its own, then reports and undoes
 * what that wrote out of turn. */
void wf_checked_invoke(void *context, wf_call *call, weft_view_fn *callback);

/* Calls back past the interceptor, but with the checks of a world that has them. */
void wf_invoke_unintercepted(wf_call *call, weft_view_fn *callback);

/* Notes that the current callback was given a rightful way to write any value of `type`. */
void wf_checks_allow_write(wf_checks *checks, const wf_type *type);

/* A place in a query's rows, which moves chunk by chunk in serial order. */

typedef struct wf_walk {
    const weft_query *query;
    size_t grain;
    size_t index; /* In the query's `visited`. */
    size_t block; /* The rows in a block of that archetype. */
    uint32_t row;
} wf_walk;

typedef struct wf_chunk {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
} wf_chunk;

/* The query must have been refreshed. A `grain` of 0 is none. */
static inline wf_walk wf_walk_over(const weft_query *query, size_t grain) {
    return (wf_walk){.query = query, .grain = grain ? grain : SIZE_MAX};
}

static inline bool wf_walk_next(wf_walk *walk, wf_chunk *chunk) {
    for (; walk->index < walk->query->active.count; walk->index++, walk->row = 0) {
        const wf_match *match = walk->query->active.items[walk->index];
        const uint32_t rows = match->archetype->count;
        if (walk->row >= rows) continue;
        if (walk->row == 0) walk->block = wf_block_rows(match->archetype, rows);
        const size_t block_end = wf_min((walk->row | (walk->block - 1)) + 1, rows);
        *chunk = (wf_chunk){match, walk->row, (uint32_t)wf_min(block_end - walk->row, walk->grain)};
        walk->row += chunk->count;
        return true;
    }
    return false;
}

/* Passes over what is left of the latest chunk's block. */
static inline void wf_walk_skip_block(wf_walk *walk) {
    walk->row = (uint32_t)wf_round_up(walk->row, walk->block);
}

/* `columns` has room for the query's bindings, and must last while the call is aimed there. */
static inline void wf_call_aim_at(wf_call *call, wf_chunk chunk, char **columns) {
    const wf_rows rows = {.query = chunk.match->query,
                          .match = chunk.match,
                          .ids = wf_match_locate(chunk.match, chunk.first, columns),
                          .columns = columns,
                          .first = chunk.first,
                          .count = chunk.count};
    wf_call_aim(call, &rows);
    wf_call_number_rows(call);
}

#endif
