/** @file
 * Loops without a system: iterators, copies into arrays, and batches on several threads.
 *
 * If a call takes `within`, that is the view of the callback which makes it, or NULL outside one. A
 * system that is not exclusive must give it, and must list the query in its `.queries`.
 */
#ifndef WEFT_ITER_H
#define WEFT_ITER_H

#include <weft/query.h>

WEFT_BEGIN_

/** For weft_iter_begin and WEFT_FOR. */
typedef struct weft_iter_desc {
    weft_query *query WEFT_ZERO_; /**< Required. */
    /** It must outlast the loop, whose views get its commands, time, `args` and `context`. */
    weft_view *within WEFT_ZERO_;
    /** At most this many rows to a view: 1 goes entity by entity. 0: a whole block. */
    size_t grain WEFT_ZERO_;
} weft_iter_desc;

/** Room for a loop, which allocates nothing. It must not be copied or moved until it has ended. */
typedef struct weft_iter {
    uint64_t private_[160]; /**< The library's. */
} weft_iter;

/**
 * Begins a loop in the caller's `iter`, which then belongs to this thread and callback. Until
 * weft_iter_end, structural changes are WEFT_ERR_BUSY. If it fails, `iter` gives no rows and needs
 * no end.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ weft_status weft_iter_begin(weft_iter *iter, const weft_iter_desc *desc);

/**
 * The next rows, in serial order, or NULL when there are none. The view lasts until the next call
 * on `iter`; pointers to values last until the loop ends.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_view *weft_iter_next(weft_iter *iter);

/**
 * Sets `*view` to a view of one entity, as weft_iter_next would, without moving the loop on. If
 * there is none, it sets NULL and returns WEFT_ERR_DEAD_ENTITY, or WEFT_ERR_ABSENT for an entity
 * that the loop would not visit; both silently.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ weft_status weft_iter_seek(weft_iter *iter, weft_entity entity, weft_view **view);

/**
 * Ends a loop at any point. Loops may end in any order. NULL or a second end does nothing.
 * Where: the callback and thread that began the loop.
 */
WEFT_API_ void weft_iter_end(weft_iter *iter);

/**
 * Copies the query's entities to the caller's array, in serial order, as far as `capacity` allows.
 * Returns how many there are, which may be more; 0 on failure. `entities` may be NULL if `capacity`
 * is 0.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ size_t weft_query_entities(weft_query *query, weft_view *within, weft_entity *entities,
                                     size_t capacity);

/**
 * As weft_query_entities, for their values. A row is laid out as a struct with a member for each
 * column, in term order; a `row_size` other than that struct's is WEFT_ERR_INVALID. Absent values
 * are zero. The copies are shallow: the world still owns what they point to.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ size_t weft_query_values(weft_query *query, weft_view *within, void *rows,
                                   size_t row_size, size_t capacity);

/**
 * As weft_query_each, on the threads of `pool` (NULL: the caller alone), with at most `grain` rows
 * to a call (0: a block). `each` follows the rules of a system that `defers`. Its commands join the
 * world's own buffer, with the same order and ids on any pool. A query that would race with itself
 * runs on the caller, in order.
 * Where: idle.
 */
WEFT_API_ weft_status weft_query_each_on(weft_query *query, weft_pool *pool, size_t grain,
                                         weft_view_fn *each, void *context);

/** The chunks of one weft_query_each_batch. It lasts until the `share` that got it returns. */
typedef struct weft_batches weft_batches;

/**
 * Has weft_batch_run called for the indexes below `count`, on any threads, and returns when those
 * calls have. The caller of weft_query_each_batch then runs any that were left.
 */
typedef void weft_batches_fn(weft_batches *batches, size_t count, void *context);

/**
 * As weft_query_each_on, with the same results, on threads that `share` supplies. Both callbacks
 * get `context`. `share` is not called where fewer than two batches could run at once. Where: idle.
 */
WEFT_API_ weft_status weft_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                            weft_view_fn *each, void *context);

/**
 * Calls `each` for one batch, and returns its first error. Each index may be run once, and only
 * before `share` returns.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_batch_run(weft_batches *batches, size_t index);

WEFT_END_

/**
 * `WEFT_FOR(view, query, members...) statement` runs the statement with each `weft_view *view` of
 * the query, through weft_iter_begin, weft_iter_next and weft_iter_end. The members are those of
 * weft_iter_desc after `.query`. `break`, `return`, `goto` and C++ exceptions end the loop;
 * `longjmp` does not.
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
