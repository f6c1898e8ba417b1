/* Entities' ids: the provider that may pick them, and who is told when one ends. */
#ifndef WF_IDS_H
#define WF_IDS_H

#include "core/world.h"

static inline bool wf_has_provider(const weft_world *world) {
    return world->provider.create;
}

/* Whether systems that defer must take turns, so that the provider is asked in serial order. */
static inline bool wf_provider_is_serial(const weft_world *world) {
    return world->provider.create && !world->provider.concurrent;
}

/* `*id` is the one that the world would give, and becomes the provider's. An id that is alive is
 * refused here; one that only a queued spawn has, by the flush. Any thread of a stage may call. */
weft_status wf_provide_id(weft_world *world, const char *call, weft_entity *id);
weft_status wf_refuse_id_in_use(const weft_world *world, const char *call);

/* Checks an array of ids, but not what is in it. */
static inline weft_status wf_check_ids(const weft_world *world, const char *call,
                                       const weft_entity *ids, size_t count) {
    if (!ids && count) return WF_FAIL_NULL(world, call, "array of ids");
    if (count <= WEFT_MAX_ENTITIES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the count passes the limit of %u entities; correct it", call,
                   WEFT_MAX_ENTITIES);
}

/* Each tells that an entity has ended. Where several end at once, the listeners must hear of all
 * before the provider does of any, since it may read what they keep. */
typedef void wf_teller(weft_world *world, weft_entity entity);
void wf_tell_listeners(weft_world *world, weft_entity entity);
void wf_tell_provider(weft_world *world, weft_entity entity);

/* Both, for one that ends alone. */
void wf_tell_despawned(weft_world *world, weft_entity entity);

static inline bool wf_minds_despawns(const weft_world *world) {
    return world->listeners || world->provider.remove;
}

void wf_provider_reset(weft_world *world);

#endif
