/** @file
 * Looping over a query without a system: iterators, copies into arrays, and parallel loops.
 *
 * The argument `within` is the view of the callback that makes the call, or NULL outside a
 * callback. A non-exclusive system must pass it, and must list the query in its `.queries`.
 */
#ifndef WEFT_ITER_H
#define WEFT_ITER_H

#include <weft/query.h>

WEFT_BEGIN_

/** Options for weft_iter_begin and WEFT_FOR. */
typedef struct weft_iter_desc {
    weft_query *query WEFT_ZERO_; /**< Required. */
    /**
     * The enclosing callback's view, which must outlive the loop. The loop's views inherit its
     * commands, time, `args` and `context`.
     */
    weft_view *within WEFT_ZERO_;
    /** The most rows in each view; 1 visits one entity at a time. 0: a whole block. */
    size_t grain WEFT_ZERO_;
} weft_iter_desc;

/**
 * An iterator over a query. It allocates nothing, and must not be copied or moved until it has
 * ended.
 */
typedef struct weft_iter {
    uint64_t private_[160]; /**< Internal. */
} weft_iter;

/**
 * Begins a loop over a query. Only this thread and callback may then use `iter`. Until
 * weft_iter_end, structural changes give WEFT_ERR_BUSY. On failure, `iter` yields no rows and need
 * not be ended.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ weft_status weft_iter_begin(weft_iter *iter, const weft_iter_desc *desc);

/**
 * Returns a view of the next rows, in serial order, or NULL at the end. The view is valid until the
 * next call on `iter`. Pointers to values are valid until the loop ends.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_view *weft_iter_next(weft_iter *iter);

/**
 * Random access: sets `*view` to a view of one entity, as weft_iter_next would, without advancing
 * the loop. Otherwise sets it to NULL, and silently returns WEFT_ERR_DEAD_ENTITY for a dead entity
 * or WEFT_ERR_ABSENT for one that the loop would not visit.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_status weft_iter_seek(weft_iter *iter, weft_entity entity, weft_view **view);

/**
 * Ends a loop, at any point. Loops may end in any order. Does nothing for NULL or a loop that has
 * already ended.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ void weft_iter_end(weft_iter *iter);

/**
 * Copies up to `capacity` of the matching entities to `entities`, in serial order. Returns the
 * total number that match, which may exceed `capacity`, or 0 on failure. `entities` may be NULL if
 * `capacity` is 0.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ size_t weft_query_entities(weft_query *query, weft_view *within, weft_entity *entities,
                                     size_t capacity);

/**
 * As weft_query_entities, but copies the component values. Each row is laid out as a struct with
 * one member for each column, in term order. `row_size` must be the size of that struct, or the
 * call fails with WEFT_ERR_INVALID. Absent values are zeroed. The copies are shallow: the world
 * still owns what they point to.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ size_t weft_query_values(weft_query *query, weft_view *within, void *rows,
                                   size_t row_size, size_t capacity);

/**
 * As weft_query_each, in parallel on `pool` (NULL: only the calling thread), with at most `grain`
 * rows in each call (0: a block). `each` follows the rules for a system that sets `defers`. Its
 * commands go to the world's own buffer, with the same order and ids on any pool. If the query's
 * chunks would race with each other, they run in order on the calling thread.
 * Where: idle.
 */
WEFT_API_ weft_status weft_query_each_on(weft_query *query, weft_pool *pool, size_t grain,
                                         weft_view_fn *each, void *context);

/** The chunks of one weft_query_each_batch call. Valid until the `share` callback returns. */
typedef struct weft_batches weft_batches;

/**
 * Distributes batches to your threads. It should call weft_batch_run for each index below `count`,
 * on any threads, and must wait for those calls before it returns. weft_query_each_batch then runs
 * any remaining batches on the calling thread.
 */
typedef void weft_batches_fn(weft_batches *batches, size_t count, void *context);

/**
 * As weft_query_each_on, with the same results, but on your own threads: `share` distributes the
 * batches. Both callbacks get `context`. `share` is not called if fewer than two batches could run
 * in parallel.
 * Where: idle.
 */
WEFT_API_ weft_status weft_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                            weft_view_fn *each, void *context);

/**
 * Calls `each` for one batch, and returns the batch's first error. Each index may be run only once,
 * and only before `share` returns.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_batch_run(weft_batches *batches, size_t index);

WEFT_END_

/**
 * `WEFT_FOR(view, query, members...) statement` runs the statement for each chunk of the query, as
 * `weft_view *view`. It wraps weft_iter_begin, weft_iter_next and weft_iter_end. The optional
 * members are designated initializers for weft_iter_desc, after `.query`. `break`, `return`, `goto`
 * and C++ exceptions end the loop; `longjmp` does not.
 */
#define WEFT_FOR(view, ...)                                                               \
    for (weft_iter weft_iter_of_##view __attribute__((__cleanup__(weft_iter_end))),       \
         *weft_open_##view = WEFT_ITER_BEGIN_(&weft_iter_of_##view, .query = __VA_ARGS__) \
                                 ? NULL                                                   \
                                 : &weft_iter_of_##view;                                  \
         weft_open_##view; weft_open_##view = NULL)                                       \
        for (weft_view * view; ((view) = weft_iter_next(weft_open_##view));)

#ifdef __cplusplus
#define WEFT_ITER_BEGIN_(iter, ...) \
    weft_iter_begin(iter, weft_detail::address(WEFT_DESIGNATED_ weft_iter_desc{__VA_ARGS__}))
#else
#define WEFT_ITER_BEGIN_(iter, ...) weft_iter_begin(iter, &(const weft_iter_desc){__VA_ARGS__})
#endif

#endif
