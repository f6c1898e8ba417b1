/* Takes out of random terms what Weft would refuse. No term that gives something is changed. */
#ifndef STRESS_MODEL_CONTRADICTIONS_H
#define STRESS_MODEL_CONTRADICTIONS_H

#include "terms.h"

/**
 * Has the terms that exclude a type require it, if another does and no aspect settles that. Their
 * children lie in `terms`.
 */
void terms_reconcile(struct terms *terms, weft_term *list, size_t count);

/** For a system with no rows: empties the terms outside aspects that only filter. */
void terms_drop_filters(struct terms *terms, weft_term list[WEFT_MAX_TERMS]);

#endif
