/* What every loop over a query does before and after its chunks. */
#ifndef WF_EXEC_LOOPS_H
#define WF_EXEC_LOOPS_H

#include "core/exec/executor.h"

#include <weft/iter.h>

/* Whether the query may be looped over now: from the view `within` or, for NULL, from none. */
weft_status wf_loop_check(const char *function, const weft_view *within, const weft_query *query);
/* The same for a loop that writes nothing, whatever its terms allow. */
weft_status wf_read_loop_check(const char *function, const weft_view *within,
                               const weft_query *query);

/* Who loops from no view. */
static inline wf_system_context wf_loop_context(const weft_query *query) {
    return (wf_system_context){.direct = true, .terms = wf_query_terms(query)};
}

/* Each gives a call with no rows yet. `system` and `within` must outlast it. */
wf_call wf_call_alone(weft_world *world, const wf_system_context *system, void *context);
wf_call wf_call_within(const weft_view *within, void *context);

typedef struct wf_loop {
    wf_error_scope scope;
    wf_phase phase;
    bool stamped; /* The world kept stamps when it began. */
} wf_loop;

/* Between these the query's `visited` is current, and no row moves. Loops nest. Closing one gives
 * its first error. */
wf_loop wf_loop_open(const wf_call *call, weft_query *query);
weft_status wf_loop_close(const wf_call *call, weft_query *query, wf_loop loop);

/* For when an exclusive system has returned: reports the iterators that it left open, and frees
 * the world of them. */
void wf_iterators_abandon(weft_world *world);

/* batches.c: a loop whose chunks go to the threads of an executor. */
weft_status wf_query_each_batch(weft_query *query, const char *function,
                                const wf_executor *executor, size_t grain, weft_view_fn *each,
                                void *context);

extern const wf_module_type wf_batches_module;

#endif
