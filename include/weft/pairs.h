/** @file
 * Loops over pairs of entities.
 *
 * Each call gets two chunks with no entity in common, `view` and `view->partner`, and should
 * process every row of one against every row of the other. Each view has the columns of its own
 * query, and both may be written. The order of the calls is fixed.
 *
 * A system with `.pairs` makes the same calls in parallel, with the same result.
 */
#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include <weft/query.h>

WEFT_BEGIN_

/**
 * Selects what a query's entities are paired with. Set one of the two members. Neither query may
 * have a WEFT_CHANGED term.
 */
typedef struct weft_pairing {
    bool self WEFT_ZERO_; /**< Pairs them with each other, visiting each unordered pair once. */
    /**
     * Pairs them with this query's entities, which are in `view->partner`. Visits each ordered
     * pair, except an entity with itself.
     */
    weft_query *with WEFT_ZERO_;
} weft_pairing;

/**
 * As weft_query_each, but for pairs. It allocates nothing. `within` is as in iter.h: a
 * non-exclusive system must pass its view, and list both queries in its `.queries`.
 * Where: idle, loop or hook; a system, with `within`.
 */
WEFT_API_ weft_status weft_query_each_pair(weft_query *query, weft_view *within,
                                           weft_pairing pairing, weft_view_fn *each, void *context);

WEFT_END_

#endif
