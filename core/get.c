/* Random access to entities and their components. */
#include "core/world.h"

#include <weft/entity.h>

__attribute__((noinline)) static void *search(const weft_world *world, weft_entity entity,
                                              const weft_type *type, const char *call) {
    if (wf_enter(world, WF_REPORTING, call) != WEFT_OK) return NULL;
    void *value = wf_component_of(world, entity, wf_key_of(type));
    /* An absent component is an answer, but one asked for with a bad descriptor is an error. */
    wf_type *known;
    if (!value) wf_type_look_up(world, call, type, &known);
    return value;
}

WF_ALWAYS_INLINE void *get(const weft_world *world, weft_entity entity, const weft_type *type,
                           const char *call) {
    void *value;
    if (WF_LIKELY(wf_allows(world, WF_REPORTING) && type &&
                  wf_component_at_once(world, entity, type, wf_cached_key(type), &value)))
        return value;
    return search(world, entity, type, call);
}

WF_ALWAYS_INLINE void *lend(const weft_world *world, weft_entity entity, const weft_type *type,
                            const char *call) {
    if (WF_LIKELY(world))
        atomic_store_explicit((atomic_bool *)&world->catalog.lent, true, memory_order_relaxed);
    return get(world, entity, type, call);
}

const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    return lend(world, entity, type, __func__);
}

WF_COLD static void *get_excused(weft_world *world, weft_entity entity, const weft_type *type,
                                 const char *call) {
    void *value = lend(world, entity, type, call);
    if (value) wf_checks_excuse(world->checks, wf_type_by_key(&world->types, wf_key_of(type)));
    return value;
}

void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    if (WF_UNLIKELY(world && world->checks)) return get_excused(world, entity, type, __func__);
    return lend(world, entity, type, __func__);
}

bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    return get(world, entity, type, __func__);
}

bool weft_alive(const weft_world *world, weft_entity entity) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK &&
           wf_entity_find(&world->entities, entity);
}

size_t weft_entity_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->entities.count : 0;
}
