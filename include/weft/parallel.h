/** @file
 * A parallel-for and scratch memory, for work in a callback that is not a loop over rows.
 */
#ifndef WEFT_PARALLEL_H
#define WEFT_PARALLEL_H

#include <weft/view.h>

WEFT_BEGIN_

/**
 * Splits `count` items into ranges of `grain` items, calls `each` once for each range, waits for
 * all the calls and returns their first error. A `grain` of 0 makes at most 64 ranges. In a system,
 * the calls may run on any thread of its pool. Elsewhere they run in order on this thread.
 *
 * Each range gets its own view, with `first`, `count`, `total` and `context` set. Through it, the
 * range may use the resources and the other entities' components that `view` declares, scratch
 * memory and nested weft_parallel_for calls. It has no rows, commands, events, partial results or
 * world. A range must not use `view`, or access data that another range writes.
 * Where: the view's callback.
 */
WEFT_API_ weft_status weft_parallel_for(weft_view *view, size_t count, size_t grain,
                                        weft_view_fn *each, void *context);

/**
 * Returns zeroed scratch memory for `count` values of `size` bytes, aligned to `align` and to a
 * cache line, or NULL on failure. Do not free it. It is valid until this thread's innermost
 * callback returns or, outside any callback, while an iterator is open.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_scratch(weft_view *view, size_t count, size_t size, size_t align);

WEFT_END_

/** weft_scratch for `count` values of any C type T, as a `T *`. */
#define WEFT_SCRATCH(view, T, count) \
    WEFT_CAST_(T, weft_scratch(view, count, sizeof(T), __alignof__(T)))

#endif
