/* Generates random terms, flat or nested, that Weft must accept. */
#ifndef STRESS_MODEL_TERMS_H
#define STRESS_MODEL_TERMS_H

#include "stress/model/config.h"

enum { TERMS_WITH_DATA = 12, TERMS_NESTED = 48, TERMS_SPARE = 8, TERMS_REDUCERS = 2 };

struct term {
    enum type_id type;
    weft_access access;
};

/** The terms that give a callback access to data, in their declared order. */
struct access {
    size_t count;
    struct term terms[TERMS_WITH_DATA];
};

/** Storage for the children and the reducers of one list of terms. */
struct terms {
    weft_term nested[TERMS_NESTED + TERMS_SPARE];
    size_t used;
    weft_reducer reducers[TERMS_REDUCERS];
};

/**
 * Fills `list`, which starts zeroed, and may leave all-zero terms among the others. For a
 * presentation, the terms write only types that are transient or may be provided.
 */
struct access terms_choose(struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                           const struct catalog *catalog, const struct config *config,
                           struct rng *rng, bool is_presentation);

/** Returns one term that tests an entity's types. */
weft_term terms_choose_predicate(struct terms *terms, const struct catalog *catalog,
                                 const struct config *config, struct rng *rng);

/** Returns a group with copies of `children`, which take their room from TERMS_SPARE. */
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

/**
 * Removes contradictions, which Weft would refuse. A term that excludes a type is changed to
 * require it, if another term requires it and no aspect resolves the conflict. Terms that give
 * access to data stay as they are. The children of `list` must lie in `terms`.
 */
void terms_reconcile(struct terms *terms, weft_term *list, size_t count);

/** For a system with no rows: empties the filter-only terms that are outside aspects. */
void terms_drop_filters(struct terms *terms, weft_term list[WEFT_MAX_TERMS]);

#endif
