/*
 * Invoking the callback of a system, a loop or a hook, and what surrounds it: the change filter,
 * the stamps for its writes, and the interceptor. A world with neither stamps nor an interceptor
 * takes a fast path past all three.
 */
#ifndef WF_EXEC_INVOKE_H
#define WF_EXEC_INVOKE_H

#include "core/exec/call.h"
#include "core/exec/thread_context.h"

/* A pass is one loop over `query`, and its filter passes what has changed since the previous one.
 * wf_invoke calls both of these for a system's own rows. A loop that is left early does not finish
 * its pass, so that the next one still sees the changes that it missed. */
void wf_pass_begin(wf_call *call, weft_query *query);
void wf_pass_finish(const wf_call *call, weft_query *query);

/* With a NULL `column`, it asks about the rows themselves. */
bool wf_changed_since_last_pass(const wf_call *call, const wf_archetype *archetype,
                                const wf_column *column, size_t first, size_t count);
/* Whether the query's CHANGED terms pass any of the blocks that these rows lie in. */
bool wf_rows_pass_filter(const wf_call *call, const wf_match *match, size_t first, size_t count);
/* The same for the call's own rows. wf_invoke skips a call for which it is false. */
bool wf_passes_filter(const wf_call *call);

/* The stamp for what the call writes now. */
wf_stamp wf_stamp_of(const wf_call *call);
/* Stamps the call's rows in each column that it may write. wf_invoke does so after a callback. */
void wf_stamp_writes(const wf_call *call, wf_binding_set unchanged);

void wf_invoke_slow(wf_call *call, weft_view_fn *callback);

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

/*
 * The checks around each callback of a checked world. They catch writes to memory that the callback
 * may only read, and the use of a view after its callback has returned. Such a world makes all its
 * calls on one thread.
 */

typedef struct wf_checks wf_checks;

wf_checks *wf_checks_create(const weft_allocator *allocator);
void wf_checks_destroy(wf_checks *checks, const weft_allocator *allocator);
void wf_checks_trim(wf_checks *checks, const weft_allocator *allocator);

/* Notes that the current callback has been given a legal way to write any value of `type`. */
void wf_checks_allow_write(wf_checks *checks, const wf_type *type);

/* A checked world's interceptor. It gives `callback` a copy of the view, and afterwards reports and
 * undoes any illegal write. */
void wf_checked_invoke(void *context, wf_call *call, weft_view_fn *callback);

/* Bypasses the interceptor, but not the checks of a checked world. */
void wf_invoke_unintercepted(wf_call *call, weft_view_fn *callback);

#endif
