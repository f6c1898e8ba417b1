/* The id providers of random programs: one maps ids concurrently, and one recycles them. */
#ifndef STRESS_MODEL_ID_PROVIDER_H
#define STRESS_MODEL_ID_PROVIDER_H

#include "stress/rng.h"

#include <weft/world.h>

/** All zero for a world without a provider. */
struct provider {
    /** If set, it maps the suggested id. Otherwise it uses a counter, and reuses ids. */
    bool concurrent;
    size_t refusal_odds; /**< 0 in a concurrent provider. */
    uint64_t counter;
    struct rng requests; /**< A digest of the suggested ids. */
    uint64_t removed;    /**< The sum of the digests of the removed ids. */
    /** Some removed ids, chosen independently of the order of removal. */
    weft_entity recycled[8];
};

weft_id_provider provider_open(struct provider *provider, struct rng *rng);
uint64_t provider_digest(const struct provider *provider);

/** Returns a number that is higher for later ids, with or without a provider. */
static inline uint64_t provider_ordinal(weft_entity entity) {
    return entity & UINT32_MAX;
}

#endif
