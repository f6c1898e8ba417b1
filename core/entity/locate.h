/* The way from an entity to its archetype, and to one of its values. */
#ifndef WF_LOCATE_H
#define WF_LOCATE_H

#include "core/world.h"

static inline wf_archetype *wf_archetype_of(const weft_world *world, const wf_slot *slot) {
    return world->catalog.directory.owners.items[wf_slot_segment(slot)];
}

/* NULL if the component is absent or the entity dead. For a split type it points to no bytes. */
static inline void *wf_component_of(const weft_world *world, weft_entity entity, wf_key key) {
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (WF_UNLIKELY(!slot)) return NULL;
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_column *column = wf_column_of(archetype, key);
    return column ? wf_value_at(wf_place_of(archetype, slot->row), column) : NULL;
}

/* The same for the usual case, through the slot's home and a shortcut. It calls nothing. On false
 * the answer is open. `key` is what wf_cached_key gave for `type`. */
WF_ALWAYS_INLINE bool wf_component_at_once(const weft_world *world, weft_entity entity,
                                           const weft_type *type, wf_key key, void **value) {
    const wf_slot *slot = wf_entity_home(&world->entities, entity);
    if (WF_UNLIKELY(slot->id != entity)) return false;
    const wf_shortcut *shortcut = wf_shortcut_for(&world->catalog.directory, slot, key);
    if (WF_UNLIKELY(!shortcut)) return false;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an origin need not lie in any object. */
    *value = (void *)(uintptr_t)(shortcut->origin + slot->row * type->size);
    return true;
}

#endif
