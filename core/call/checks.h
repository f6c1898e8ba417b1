/* What a checked world does around each callback. All its callbacks run on one thread. */
#ifndef WF_CHECKS_H
#define WF_CHECKS_H

#include "core/call/call.h"

typedef struct wf_checks wf_checks;

wf_checks *wf_checks_create(const weft_allocator *allocator);
void wf_checks_destroy(wf_checks *checks, const weft_allocator *allocator);
void wf_checks_trim(wf_checks *checks, const weft_allocator *allocator);

/* The world's interceptor. It calls `callback` with a view of its own, then reports and undoes
 * what that wrote out of turn. */
void wf_checked_invoke(void *context, wf_call *call, weft_view_fn *callback);

/* Calls back past the interceptor, but with the checks of a world that has them. */
void wf_invoke_unseen(wf_call *call, weft_view_fn *callback);

/* Notes that the current callback was given a rightful way to write any value of `type`. */
void wf_checks_excuse(wf_checks *checks, wf_type *type);

#endif
