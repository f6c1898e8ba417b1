/* The id providers that programs use. */
#ifndef STRESS_MODEL_PROVIDER_H
#define STRESS_MODEL_PROVIDER_H

#include "stress/rng.h"

#include <weft/world.h>

/** All zero for a world without one. */
struct provider {
    bool concurrent;     /**< It maps the suggestion. Otherwise it counts, and gives ids again. */
    size_t refusal_odds; /**< Never in one that is concurrent. */
    uint64_t counter;
    struct rng asked;     /**< Stirred with each suggestion. */
    uint64_t ended;       /**< The sum of a digest of each id that has. */
    weft_entity spare[8]; /**< Some of those. Which ones does not depend on their order. */
};

weft_id_provider provider_open(struct provider *provider, struct rng *rng);
uint64_t provider_digest(const struct provider *provider);

/** A number that is higher for later ids, with a provider or without. */
static inline uint64_t provider_ordinal(weft_entity entity) {
    return entity & UINT32_MAX;
}

#endif
