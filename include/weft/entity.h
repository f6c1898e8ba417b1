/** @file
 * Entities and their components: instant calls, which take effect at once.
 *
 * commands.h has the deferred forms. A call that takes values always consumes them: if it fails, it
 * destroys them. The values may point into the world. Changing a dead entity gives
 * WEFT_ERR_DEAD_ENTITY.
 *
 * Spawning, despawning, and adding or removing a component are structural changes. A structural
 * change invalidates all pointers to components. So does a flush, a run, a clear, a trim, a restore
 * or a load.
 */
#ifndef WEFT_ENTITY_H
#define WEFT_ENTITY_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * Creates an entity from `count` values of distinct types, and consumes the values. `count` may be
 * 0. Returns WEFT_NO_ENTITY on failure.
 * Where: idle.
 */
WEFT_API_ weft_entity weft_spawn(weft_world *world, const weft_value *values, size_t count);

/**
 * Creates an entity with copies of the components of `entity`, and no parent. A type that has
 * `destroy` must also have `copy`. Returns WEFT_NO_ENTITY on failure; a failed `copy` is reported
 * as WEFT_ERR_NO_MEMORY.
 * Where: idle.
 */
WEFT_API_ weft_entity weft_clone(weft_world *world, weft_entity entity);

/**
 * Destroys an entity, its descendants and their component values. Silently returns
 * WEFT_ERR_DEAD_ENTITY if the entity is already dead.
 * Where: idle.
 */
WEFT_API_ weft_status weft_despawn(weft_world *world, weft_entity entity);

/**
 * Adds a component, or replaces it and destroys the old value. Consumes the new value. NULL `data`
 * means the default value.
 * Where: idle, or loop if the entity has the component.
 */
WEFT_API_ weft_status weft_set(weft_world *world, weft_entity entity, const weft_type *type,
                               const void *data);

/**
 * Adds a component with its default value, unless the entity has it.
 * Where: idle, or loop if the entity has the component.
 */
WEFT_API_ weft_status weft_add(weft_world *world, weft_entity entity, const weft_type *type);

/**
 * Removes a component and destroys its value. Returns WEFT_OK also if the entity lacks it.
 * Where: idle, or loop if the entity lacks the component.
 */
WEFT_API_ weft_status weft_remove(weft_world *world, weft_entity entity, const weft_type *type);

/**
 * Returns a pointer to the entity's component, valid until the next structural change, flush, run,
 * clear, trim, restore or load. Silently returns NULL if the component is absent or the entity is
 * dead. For a tag, the pointer is non-NULL but has no bytes behind it. A `split` type is an error.
 * Where: world readable.
 */
WEFT_API_ const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type);

/**
 * As weft_get, for writing in place. Marks the value as changed at this call. No hook runs.
 * Where: world readable.
 */
WEFT_API_ void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type);

/**
 * As weft_get, but also reports WEFT_ERR_ABSENT or WEFT_ERR_DEAD_ENTITY when it returns NULL.
 * Where: world readable.
 */
WEFT_API_ const void *weft_require(const weft_world *world, weft_entity entity,
                                   const weft_type *type);

/**
 * As weft_get, for the field that begins at `offset`. It works for a `split` type too.
 * Where: world readable.
 */
WEFT_API_ const void *weft_get_field(const weft_world *world, weft_entity entity,
                                     const weft_type *type, size_t offset);

/**
 * As weft_get_field, for writing in place. Marks the value as changed at this call. No hook runs.
 * Where: world readable.
 */
WEFT_API_ void *weft_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                                   size_t offset);

/**
 * Copies a component's bytes to `out`; this works for a `split` type too. The copy is shallow: the
 * entity keeps whatever the value owns. Silently returns WEFT_ERR_ABSENT or WEFT_ERR_DEAD_ENTITY,
 * with `out` unchanged, if there is no such component.
 * Where: world readable.
 */
WEFT_API_ weft_status weft_get_copy(const weft_world *world, weft_entity entity,
                                    const weft_type *type, void *out);

/** Returns whether the entity is alive and has the component. Where: world readable. */
WEFT_API_ bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type);

/**
 * Returns whether the entity is alive. An entity from a deferred spawn is alive only after the
 * flush.
 * Where: world readable.
 */
WEFT_API_ bool weft_alive(const weft_world *world, weft_entity entity);

/**
 * Returns the number of the entity's component types, or 0 if it is dead, and stores up to
 * `capacity` of them in `types`, sorted by name. The descriptors belong to the world and last as
 * long as it does. `types` may be NULL if `capacity` is 0.
 * Where: world readable.
 */
WEFT_API_ size_t weft_entity_types(const weft_world *world, weft_entity entity,
                                   const weft_type **types, size_t capacity);

/**
 * Returns the number of live entities, including those with no components.
 * Where: world readable.
 */
WEFT_API_ size_t weft_entity_count(const weft_world *world);

WEFT_END_

/** weft_spawn with one or more of WEFT_VALUE, WEFT_VALUE_FROM and WEFT_DEFAULT. */
#define WEFT_SPAWN(world, ...) WEFT_SPAWN_(weft_spawn, world, __VA_ARGS__)
/** weft_set with a T made from the initializer that follows. */
#define WEFT_SET(world, entity, T, ...) \
    weft_set(world, entity, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_set with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_SET_FROM(world, entity, T, pointer) \
    weft_set(world, entity, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_add for T. */
#define WEFT_ADD(world, entity, T) weft_add(world, entity, WEFT_TYPE(T))
/** weft_remove for T. */
#define WEFT_REMOVE(world, entity, T) weft_remove(world, entity, WEFT_TYPE(T))
/** weft_get for T, as a `const T *`. */
#define WEFT_GET(world, entity, T) WEFT_CAST_(const T, weft_get(world, entity, WEFT_TYPE(T)))
/** weft_get_mut for T, as a `T *`. */
#define WEFT_GET_MUT(world, entity, T) WEFT_CAST_(T, weft_get_mut(world, entity, WEFT_TYPE(T)))
/** weft_require for T, as a `const T *`. */
#define WEFT_REQUIRE(world, entity, T) \
    WEFT_CAST_(const T, weft_require(world, entity, WEFT_TYPE(T)))
/** weft_get_field for a member of T, as a pointer to that member's type. */
#define WEFT_GET_FIELD(world, entity, T, member) \
    WEFT_MEMBER_(const, weft_get_field, T, member, world, entity)
/** weft_get_field_mut for a member of T, as a pointer to that member's type. */
#define WEFT_GET_FIELD_MUT(world, entity, T, member) \
    WEFT_MEMBER_(, weft_get_field_mut, T, member, world, entity)
/** weft_get_copy with a pointer to a T, type-checked. */
#define WEFT_GET_COPY(world, entity, T, out) \
    weft_get_copy(world, entity, WEFT_TYPE(T), WEFT_WRITABLE_(T, out))
/** weft_has for T. */
#define WEFT_HAS(world, entity, T) weft_has(world, entity, WEFT_TYPE(T))

#endif
