/* Makes up terms, flat or nested, that Weft is to accept. */
#ifndef STRESS_MODEL_TERMS_H
#define STRESS_MODEL_TERMS_H

#include "style.h"

enum { TERMS_GIVING = 12, TERMS_NESTED = 48, TERMS_SPARE = 8, TERMS_REDUCERS = 2 };

struct term {
    enum type_id type;
    weft_access access;
};

/** The terms that give a callback something, in the order in which they were written. */
struct access {
    size_t count;
    struct term terms[TERMS_GIVING];
};

/** The room that a list's groups have their children in, and its terms their reducers. */
struct terms {
    weft_term nested[TERMS_NESTED + TERMS_SPARE];
    size_t used;
    weft_reducer reducers[TERMS_REDUCERS];
};

/**
 * Fills `list`, which starts zeroed, and may leave all-zero terms among the others. If it
 * `presents`, they write only types that are transient or may be provided.
 */
struct access terms_choose(struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                           const struct catalog *catalog, const struct style *style,
                           struct rng *rng, bool presents);

/** One term about an entity's types. */
weft_term terms_question(struct terms *terms, const struct catalog *catalog,
                         const struct style *style, struct rng *rng);

/** A further group, with copies of the children. TERMS_SPARE is the room for these. */
weft_term terms_group(struct terms *terms, weft_access access, const weft_term *children,
                      size_t count);

enum reach { REACH_ROWS, REACH_OTHERS, REACH_RESOURCE, REACH_COUNT };

static inline enum reach term_reach(struct term term) {
    if (term.access == WEFT_ACCESS_READ_RESOURCE || term.access == WEFT_ACCESS_WRITE_RESOURCE)
        return REACH_RESOURCE;
    if (term.access == WEFT_ACCESS_READ_OTHERS || term.access == WEFT_ACCESS_WRITE_OTHERS)
        return REACH_OTHERS;
    return REACH_ROWS;
}

static inline bool term_writes(struct term term) {
    return term.access == WEFT_ACCESS_WRITE || term.access == WEFT_ACCESS_WRITE_OPTIONAL ||
           term.access == WEFT_ACCESS_WRITE_OTHERS || term.access == WEFT_ACCESS_WRITE_RESOURCE;
}

#endif
