#include "core/storage/ids.h"

#include "core/state/module.h"
#include "core/storage/entities.h"

weft_status wf_refuse_id_in_use(const weft_world *world, const char *function) {
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the id provider gave an id that is in use; give each id once", function);
}

/* The provider gets the world only if that is safe to read: not while it is sealed or shared. */
static const weft_world *readable(const weft_world *world) {
    return wf_phase_of(world) <= WF_REPORTING ? world : NULL;
}

static weft_entity call_provider(weft_world *world, weft_entity suggested) {
    const weft_id_provider *provider = &world->provider;
    if (wf_phase_of(world) == WF_SHARED)
        return provider->create(NULL, suggested, provider->context);
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    const weft_entity id = provider->create(readable(world), suggested, provider->context);
    wf_read_only_end(world, read_only);
    return id;
}

weft_status wf_provide_id(weft_world *world, const char *function, weft_entity *id) {
    /* The spawn will be discarded, and a peer that did not load uses no id for it. */
    if (world->role == WF_DISCARDING) return WEFT_OK;
    *id = call_provider(world, *id);
    if (*id == WEFT_NO_ENTITY)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the id provider has no id to give; supply it with more", function);
    /* During a flush the entity table already has the coming spawns, and lacks the despawns. */
    if (wf_phase_of(world) == WF_SEALED || !wf_entity_find(&world->entities, *id)) return WEFT_OK;
    return wf_refuse_id_in_use(world, function);
}

static void notify_modules(weft_world *world, weft_entity entity) {
    WF_EACH_SUBSCRIBER(module, world, despawned) {
        module->type->despawned(module, entity);
    }
}

static void notify_provider(weft_world *world, weft_entity entity) {
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    world->provider.remove(readable(world), entity, world->provider.context);
    wf_read_only_end(world, read_only);
}

void wf_notify_despawns(weft_world *world, wf_despawn_list *list, const void *context) {
    if (world->subscribers) list(world, context, notify_modules);
    /* After a restore or a load, the program updates its provider itself. */
    const bool restoring = world->cause == WEFT_CAUSE_RESTORE || world->cause == WEFT_CAUSE_LOAD;
    if (world->provider.remove && !restoring) list(world, context, notify_provider);
}

void wf_provider_reset(weft_world *world) {
    if (!world->provider.reset) return;
    const wf_read_only_scope read_only = wf_read_only_begin(world);
    world->provider.reset(readable(world), world->provider.context);
    wf_read_only_end(world, read_only);
}
