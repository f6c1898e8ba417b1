#include "stress/model/id_provider.h"

#include <string.h>

static uint64_t scramble(uint64_t value) {
    return rng_next(&(struct rng){value});
}

/* Runs of ids share their high bits, so that `id + 1` is still often a valid id. */
static weft_entity id_of(uint64_t ordinal) {
    return scramble(ordinal / 16) << 32 | ordinal;
}

static weft_entity map_id(const weft_world *world, weft_entity suggested, void *context) {
    (void)world;
    (void)context;
    return id_of(suggested);
}

static weft_entity pick_id(const weft_world *world, weft_entity suggested, void *context) {
    (void)world;
    struct provider *provider = context;
    rng_mix(&provider->requests, suggested);
    if (rng_one_in(&provider->requests, provider->refusal_odds)) return WEFT_NO_ENTITY;
    weft_entity *recycled = &RNG_PICK(&provider->requests, provider->recycled);
    const weft_entity id = *recycled != WEFT_NO_ENTITY ? *recycled : id_of(++provider->counter);
    *recycled = WEFT_NO_ENTITY;
    return id;
}

static void remove_id(const weft_world *world, weft_entity entity, void *context) {
    (void)world;
    struct provider *provider = context;
    provider->removed += scramble(entity);
    weft_entity *recycled = &provider->recycled[entity % COUNT_OF(provider->recycled)];
    if (entity > *recycled) *recycled = entity;
}

static void reset_ids(const weft_world *world, void *context) {
    (void)world;
    struct provider *provider = context;
    provider->counter = 0;
    provider->removed = scramble(provider->removed);
    memset(provider->recycled, 0, sizeof provider->recycled);
}

weft_id_provider provider_open(struct provider *provider, struct rng *rng) {
    *provider = (struct provider){.concurrent = rng_one_in(rng, 3)};
    if (!provider->concurrent && rng_one_in(rng, 2)) provider->refusal_odds = 40;
    return (weft_id_provider){provider->concurrent ? map_id : pick_id, remove_id, reset_ids,
                              provider, provider->concurrent};
}

uint64_t provider_digest(const struct provider *provider) {
    return provider->requests.state + provider->removed;
}
