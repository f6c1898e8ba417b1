/* Callbacks for pairs of entities. */
#ifndef WEFT_PAIRS_H
#define WEFT_PAIRS_H

#include <weft/query.h>

WEFT_BEGIN_

/** With whom a query's entities are paired. Set one of the two. */
typedef struct weft_pairing {
    bool within WEFT_ZERO_;      /**< With each other: each unordered pair once. */
    weft_query *with WEFT_ZERO_; /**< With this query's: each ordered pair but (e, e). */
} weft_pairing;

WEFT_END_

#endif
