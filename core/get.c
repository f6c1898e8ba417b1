/* Random access to entities and their components. */
#include "core/world.h"

#include <weft/entity.h>

/* An absent component is an answer, but one asked for with a bad descriptor is an error. */
__attribute__((noinline)) static void *explain_absence(const weft_world *world, const char *call,
                                                       const weft_type *type) {
    wf_type *known;
    wf_type_look_up(world, call, type, &known);
    return NULL;
}

static inline void *get(const weft_world *world, const char *call, weft_entity entity,
                        const weft_type *type) {
    if (wf_enter(world, WF_ITERATING, call) != WEFT_OK) return NULL;
    void *value = wf_component_of(world, entity, wf_key_of(type));
    return WF_LIKELY(value) ? value : explain_absence(world, call, type);
}

const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    return get(world, __func__, entity, type);
}

void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    void *value = get(world, __func__, entity, type);
    if (value && WF_UNLIKELY(world->checks))
        wf_checks_excuse(world->checks, wf_type_by_key(&world->types, wf_key_of(type)));
    return value;
}

bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    return get(world, __func__, entity, type);
}

bool weft_alive(const weft_world *world, weft_entity entity) {
    return wf_enter(world, WF_ITERATING, __func__) == WEFT_OK &&
           wf_entity_find(&world->entities, entity);
}

size_t weft_entity_count(const weft_world *world) {
    return wf_enter(world, WF_ITERATING, __func__) == WEFT_OK ? world->entities.count : 0;
}
