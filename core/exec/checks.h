/*
 * The checks around each callback of a checked world. They catch writes to memory that the callback
 * may only read, and the use of a view after its callback has returned. Such a world makes all its
 * calls on one thread.
 */
#ifndef WF_EXEC_CHECKS_H
#define WF_EXEC_CHECKS_H

#include "core/exec/call.h"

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
