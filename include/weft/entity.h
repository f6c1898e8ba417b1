/*
 * Entities and their components, changed at once. commands.h has the deferred forms.
 *
 * A call that takes values consumes them on every path: if it fails, it destroys them. They may
 * point into the world. A change that adds, removes or moves a row is refused during iteration
 * with WEFT_ERR_BUSY. It ends every pointer to a component, and so does a trim.
 */
#ifndef WEFT_ENTITY_H
#define WEFT_ENTITY_H

#include <weft/type.h>

WEFT_BEGIN_

/** Makes an entity from `count` values of distinct types. Returns WEFT_NO_ENTITY on failure. */
WEFT_API_ weft_entity weft_spawn(weft_world *world, const weft_value *values, size_t count);

/**
 * Makes an entity with copies of another's components, and no parent. A type with `destroy` needs
 * `copy`. Returns WEFT_NO_ENTITY on failure; a `copy` that fails counts as WEFT_ERR_NO_MEMORY.
 */
WEFT_API_ weft_entity weft_clone(weft_world *world, weft_entity entity);

/** Its descendants go too. For a dead entity it returns WEFT_ERR_DEAD_ENTITY, and reports nothing.
 */
WEFT_API_ weft_status weft_despawn(weft_world *world, weft_entity entity);

/** Adds or replaces a component. NULL `data` is the default value. */
WEFT_API_ weft_status weft_set(weft_world *world, weft_entity entity, const weft_type *type,
                               const void *data);

/** Adds a component with its default value, unless the entity has it. */
WEFT_API_ weft_status weft_add(weft_world *world, weft_entity entity, const weft_type *type);

/** Removes a component, if the entity has it. */
WEFT_API_ weft_status weft_remove(weft_world *world, weft_entity entity, const weft_type *type);

/** NULL if the component is absent or the entity dead. A tag gives a pointer to no bytes. */
WEFT_API_ const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type);

/** As weft_get, for writing in place. The value counts as changed now; no hook runs. */
WEFT_API_ void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type);

/** As weft_get, but NULL comes with an error: WEFT_ERR_ABSENT or WEFT_ERR_DEAD_ENTITY. */
WEFT_API_ const void *weft_require(const weft_world *world, weft_entity entity,
                                   const weft_type *type);

/** As weft_get, for the field that begins at `offset`. It works for a `split` type too. */
WEFT_API_ const void *weft_get_field(const weft_world *world, weft_entity entity,
                                     const weft_type *type, size_t offset);
WEFT_API_ void *weft_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                                   size_t offset);

/**
 * Copies a value's bytes out, in either layout; what it owns stays the entity's. It returns
 * WEFT_ERR_ABSENT or WEFT_ERR_DEAD_ENTITY, and leaves `out` alone, without reporting either.
 */
WEFT_API_ weft_status weft_get_copy(const weft_world *world, weft_entity entity,
                                    const weft_type *type, void *out);

WEFT_API_ bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type);

WEFT_API_ bool weft_alive(const weft_world *world, weft_entity entity);

/**
 * Returns how many types the entity has, 0 if it is dead, and stores up to `capacity` of them, by
 * name. They are the world's own. A system that is not exclusive may not ask.
 */
WEFT_API_ size_t weft_entity_types(const weft_world *world, weft_entity entity,
                                   const weft_type **types, size_t capacity);

/** How many entities are alive, those with no components included. */
WEFT_API_ size_t weft_entity_count(const weft_world *world);

WEFT_END_

#define WEFT_SPAWN(world, ...) WEFT_SPAWN_(weft_spawn, world, __VA_ARGS__)
#define WEFT_SET(world, entity, T, ...) \
    weft_set(world, entity, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
#define WEFT_SET_FROM(world, entity, T, pointer) \
    weft_set(world, entity, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
#define WEFT_ADD(world, entity, T) weft_add(world, entity, WEFT_TYPE(T))
#define WEFT_REMOVE(world, entity, T) weft_remove(world, entity, WEFT_TYPE(T))
#define WEFT_GET(world, entity, T) WEFT_CAST_(const T, weft_get(world, entity, WEFT_TYPE(T)))
#define WEFT_GET_MUT(world, entity, T) WEFT_CAST_(T, weft_get_mut(world, entity, WEFT_TYPE(T)))
#define WEFT_REQUIRE(world, entity, T) \
    WEFT_CAST_(const T, weft_require(world, entity, WEFT_TYPE(T)))
#define WEFT_GET_FIELD(world, entity, T, member) \
    WEFT_MEMBER_(const, weft_get_field, T, member, world, entity)
#define WEFT_GET_FIELD_MUT(world, entity, T, member) \
    WEFT_MEMBER_(, weft_get_field_mut, T, member, world, entity)
#define WEFT_GET_COPY(world, entity, T, out) \
    weft_get_copy(world, entity, WEFT_TYPE(T), WEFT_WRITABLE_(T, out))
#define WEFT_HAS(world, entity, T) weft_has(world, entity, WEFT_TYPE(T))

#endif
