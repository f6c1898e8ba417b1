#include "core/entity/ids.h"

weft_status wf_refuse_id_in_use(const weft_world *world, const char *call) {
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the id provider gave an id that is in use; give each id once", call);
}

/* The provider may read the world, unless that is in flux or shared: then it does not get it. */
static const weft_world *readable(const weft_world *world) {
    return wf_phase_of(world) <= WF_REPORTING ? world : NULL;
}

static weft_entity ask(weft_world *world, weft_entity suggested) {
    const weft_id_provider *provider = &world->provider;
    if (wf_phase_of(world) == WF_SHARED)
        return provider->create(NULL, suggested, provider->context);
    const wf_bystander bystander = wf_bystander_begin(world);
    const weft_entity id = provider->create(readable(world), suggested, provider->context);
    wf_bystander_end(world, bystander);
    return id;
}

weft_status wf_provide_id(weft_world *world, const char *call, weft_entity *id) {
    /* The spawn is discarded, and a peer that did not load has not used up an id for it. */
    if (world->role == WF_DISCARDING) return WEFT_OK;
    *id = ask(world, *id);
    if (*id == WEFT_NO_ENTITY)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the id provider has no id to give; supply it with more", call);
    /* While a flush is under way its table has the spawns to come, and lacks the despawns. */
    if (wf_phase_of(world) == WF_SEALED || !wf_entity_find(&world->entities, *id)) return WEFT_OK;
    return wf_refuse_id_in_use(world, call);
}

void wf_tell_listeners(weft_world *world, weft_entity entity) {
    for (wf_listener *listener = world->listeners; listener; listener = listener->next)
        if (listener->despawned) listener->despawned(listener, entity);
}

void wf_tell_provider(weft_world *world, weft_entity entity) {
    if (!world->provider.remove) return;
    const wf_bystander bystander = wf_bystander_begin(world);
    world->provider.remove(readable(world), entity, world->provider.context);
    wf_bystander_end(world, bystander);
}

void wf_tell_despawned(weft_world *world, weft_entity entity) {
    wf_tell_listeners(world, entity);
    wf_tell_provider(world, entity);
}

void wf_provider_reset(weft_world *world) {
    if (!world->provider.reset) return;
    const wf_bystander bystander = wf_bystander_begin(world);
    world->provider.reset(readable(world), world->provider.context);
    wf_bystander_end(world, bystander);
}
