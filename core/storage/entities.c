#include "core/storage/entities.h"
#include "core/state/module.h"

#include <string.h>

enum { MIN_SLOTS = 16 };

static uint32_t probe_count(const wf_slot *slot) {
    return wf_slot_packed(slot) & WF_MAX_PROBES;
}

static size_t slots_for(size_t count) {
    size_t slots = MIN_SLOTS;
    while (!wf_slots_hold(slots, count))
        slots *= 2;
    return slots;
}

wf_slot *wf_entity_search(const wf_entities *entities, weft_entity id) {
    if (id == WEFT_NO_ENTITY) return NULL;
    const size_t step = wf_entity_step(id);
    size_t index = id & entities->mask;
    /* The bound is for a small table in which every slot has been probed past. */
    for (size_t left = entities->mask; left && probe_count(&entities->slots[index]); left--) {
        index = (index + step) & entities->mask;
        if (entities->slots[index].id == id) return &entities->slots[index];
    }
    return NULL;
}

wf_slot *wf_entity_probe_free(wf_entities *entities, weft_entity id) {
    size_t index = id & entities->mask;
    for (; entities->slots[index].id; index = (index + wf_entity_step(id)) & entities->mask)
        if (probe_count(&entities->slots[index]) < WF_MAX_PROBES) entities->slots[index].packed++;
    return &entities->slots[index];
}

void wf_entity_undo_probes(wf_entities *entities, const wf_slot *slot) {
    const weft_entity id = slot->id;
    size_t index = id & entities->mask;
    for (; &entities->slots[index] != slot; index = (index + wf_entity_step(id)) & entities->mask)
        if (probe_count(&entities->slots[index]) < WF_MAX_PROBES) entities->slots[index].packed--;
}

void wf_entities_clear(wf_entities *entities) {
    memset(entities->slots, 0, (entities->mask + 1) * sizeof(wf_slot));
    entities->count = 0;
}

static bool rebuild(wf_entities *entities, const weft_allocator *allocator, size_t slots) {
    if (slots > SIZE_MAX / sizeof(wf_slot)) return false;
    wf_entities fresh = {wf_alloc_zeroed(allocator, slots * sizeof(wf_slot)), slots - 1, 0,
                         entities->next_id};
    if (!fresh.slots) return false;
    for (size_t i = 0; entities->slots && i <= entities->mask; i++) {
        const wf_slot *old = &entities->slots[i];
        if (old->id)
            wf_slot_point(wf_entity_insert(&fresh, old->id), wf_slot_segment(old), old->row);
    }
    wf_entities_release(entities, allocator);
    *entities = fresh;
    return true;
}

bool wf_entities_init(wf_entities *entities, const weft_allocator *allocator) {
    *entities = (wf_entities){.next_id = WF_FIRST_ID};
    return rebuild(entities, allocator, MIN_SLOTS);
}

bool wf_entities_grow(wf_entities *entities, const weft_allocator *allocator, size_t needed) {
    return rebuild(entities, allocator, slots_for(needed));
}

bool wf_entities_trim(wf_entities *entities, const weft_allocator *allocator) {
    const size_t slots = slots_for(entities->count);
    return slots > entities->mask || rebuild(entities, allocator, slots);
}

void wf_entities_release(wf_entities *entities, const weft_allocator *allocator) {
    wf_free(allocator, entities->slots, (entities->mask + 1) * sizeof(wf_slot));
}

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
