/* A call: one invocation of a user's callback, with its system, its rows and its thread. */
#ifndef WF_EXEC_CALL_H
#define WF_EXEC_CALL_H

#include "core/query/query.h"

typedef struct wf_thread_context wf_thread_context;

/* A bit for each of a query's bindings. */
typedef uint32_t wf_binding_set;
_Static_assert(WEFT_MAX_TERMS <= 32, "a wf_binding_set has a bit for each");

/* The rows of one call. They are located beforehand, so that the call reads no archetype. */
typedef struct wf_rows {
    const weft_query *query;
    const wf_match *match;
    const weft_entity *ids;
    char *const *columns; /* One for each of the query's bindings. */
    uint32_t first;
    uint32_t count;
} wf_rows;

extern const wf_match wf_no_match;
extern const weft_query wf_no_query;
#define WF_NO_ROWS ((wf_rows){.query = &wf_no_query, .match = &wf_no_match})

/* In a system that runs in waves a chunk has several calls, and this says which one a call is. All
 * false in any other system. */
typedef struct wf_wave_call {
    bool in_wave;
    bool begins_chunk;
    bool is_last;             /* Of all the system's calls. */
    wf_binding_set unchanged; /* Output: the bindings that were passed to weft_unchanged. */
} wf_wave_call;

struct wf_call {
    weft_view view; /* First, for wf_call_of. */
    wf_rows rows;
    const wf_system_context *system;
    weft_world *world;
    wf_thread_context *thread;
    const wf_call *outer;   /* The call whose view began this loop, or NULL. */
    weft_commands commands; /* The view's buffer, in a system's own call. */
    wf_pass pass;
    wf_wave_call wave;
    wf_binding_set *unchanged; /* Where weft_unchanged sets its bits, or NULL. */
};

/* `view` may be NULL. */
static inline const wf_call *wf_call_of(const weft_view *view) {
    return (const wf_call *)(const void *)view;
}

/* Each returns a call with no rows yet: one that may use the world directly, or one nested in the
 * call of another view. `system` and `within` must outlive it. */
wf_call wf_call_direct(weft_world *world, const wf_system_context *system, void *context);
wf_call wf_call_within(const weft_view *within, void *context);

/* Makes the view and its commands refuse any further use. Those errors name `ended_system`, which
 * may be NULL. */
void wf_call_end(wf_call *call, const wf_system_context *ended_system);

static inline void wf_call_set_rows(wf_call *call, const wf_rows *rows) {
    call->rows = *rows;
    call->view.count = rows->count;
    call->view.entities = rows->ids;
}

/* Sets the view's place among all the rows of its query, before or after its rows are set. */
static inline void wf_call_number(wf_call *call, size_t first, size_t total) {
    call->view.first = first;
    call->view.total = total;
}

/* The same from the call's rows, which must be set and be those of a numbered query. */
static inline void wf_call_number_rows(wf_call *call) {
    wf_call_number(call, call->rows.match->rows_before + call->rows.first,
                   call->rows.query->row_count);
}

#endif
