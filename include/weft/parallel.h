/** @file
 * What a callback can use for work that is not a walk over rows.
 */
#ifndef WEFT_PARALLEL_H
#define WEFT_PARALLEL_H

#include <weft/view.h>

WEFT_BEGIN_

/**
 * Cuts `count` items into ranges of `grain`, calls `each` once for every range, and returns their
 * first error when all have ended. A `grain` of 0 makes at most 64 ranges. In a system any thread
 * of its pool may make a call; elsewhere this one makes them all, in order.
 *
 * A range has a view of its own, with `first`, `count`, `total` and `context` set. It gives the
 * resources and the other entities that `view` declares, scratch, and further loops like this one;
 * but no rows, commands, events, partial results or world. A range must not use `view`, nor touch
 * what another range writes.
 * Where: the view's callback.
 */
WEFT_API_ weft_status weft_parallel_for(weft_view *view, size_t count, size_t grain,
                                        weft_view_fn *each, void *context);

/**
 * Zeroed room for `count` values of `size` bytes, aligned to `align` and to a cache line; or NULL
 * on failure. It is not to be freed, and lasts until the innermost callback that this thread is in
 * returns. Outside any, it lasts while an iterator is open.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_scratch(weft_view *view, size_t count, size_t size, size_t align);

WEFT_END_

/** weft_scratch for `count` values of any C type T, as a `T *`. */
#define WEFT_SCRATCH(view, T, count) \
    WEFT_CAST_(T, weft_scratch(view, count, sizeof(T), __alignof__(T)))

#endif
