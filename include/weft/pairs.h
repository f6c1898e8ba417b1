/** @file
 * Callbacks for pairs of entities.
 *
 * Each call gets two chunks that share no entity, `view` and `view->partner`, and is to handle
 * every row of one with every row of the other. Each view gives the columns of its own query, and
 * both may be written. The calls come in a fixed order.
 *
 * A system with `.pairs` makes the same calls on many threads, with the same result.
 */
#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include <weft/query.h>

WEFT_BEGIN_

/** With whom a query's entities are paired. Set one of the two. Neither side may use CHANGED. */
typedef struct weft_pairing {
    bool self WEFT_ZERO_; /**< With each other: each unordered pair once. */
    /** With this query's, which are the `partner`: each ordered pair but (e, e). */
    weft_query *with WEFT_ZERO_;
} weft_pairing;

/**
 * As weft_query_each, but for pairs. It allocates nothing. `within` is as in iter.h: a system that
 * is not exclusive must give its view, and list both queries.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ weft_status weft_query_each_pair(weft_query *query, weft_view *within,
                                           weft_pairing pairing, weft_view_fn *each, void *context);

WEFT_END_

#endif
