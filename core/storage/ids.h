/* Entity ids: the provider that may choose them, and notification of despawns. */
#ifndef WF_STORAGE_IDS_H
#define WF_STORAGE_IDS_H

#include "core/state/world.h"

static inline bool wf_has_provider(const weft_world *world) {
    return world->provider.create;
}

/* Whether systems that defer must run one at a time, so that the provider is called in serial
 * order. */
static inline bool wf_provider_is_serial(const weft_world *world) {
    return world->provider.create && !world->provider.concurrent;
}

/* Replaces `*id`, the id that the world would give, with the provider's. An id that is alive is
 * refused here; one that only a queued spawn has is refused by the flush. Any thread of a stage may
 * call this. */
weft_status wf_provide_id(weft_world *world, const char *function, weft_entity *id);
weft_status wf_refuse_id_in_use(const weft_world *world, const char *function);

/* Checks an array of ids, but not what is in it. */
static inline weft_status wf_check_ids(const weft_world *world, const char *function,
                                       const weft_entity *ids, size_t count) {
    if (!ids && count) return WF_FAIL_NULL(world, function, "array of ids");
    if (count <= WEFT_MAX_ENTITIES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the count passes the limit of %u entities; correct it", function,
                   WEFT_MAX_ENTITIES);
}

typedef void wf_despawn_fn(weft_world *world, weft_entity entity);

/* Calls `notify` for each of some entities that have just been despawned. */
typedef void wf_despawn_list(weft_world *world, const void *context, wf_despawn_fn *notify);

/* Notifies the subscribed modules of all the despawns, and then the id provider, which may read
 * those modules' state. */
void wf_notify_despawns(weft_world *world, wf_despawn_list *list, const void *context);

static inline bool wf_observes_despawns(const weft_world *world) {
    return world->subscribers || world->provider.remove;
}

void wf_provider_reset(weft_world *world);

#endif
