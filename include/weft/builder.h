/** @file
 * Builders and prefabs.
 *
 * A builder collects and owns the component values of one entity, at most one of each type.
 * Spawning it moves the values into the world. Spawning copies leaves it unchanged, so it can serve
 * as a prefab.
 *
 * Any number of systems may call the functions that take a const builder at once. Every other
 * function needs exclusive use of the builder, and gives WEFT_ERR_BUSY inside a callback triggered
 * by a call on the same builder. A failed call leaves the builder unchanged.
 */
#ifndef WEFT_BUILDER_H
#define WEFT_BUILDER_H

#include <weft/type.h>

WEFT_BEGIN_

/** The component values of an entity that has not been spawned yet. */
typedef struct weft_builder weft_builder;

/**
 * Creates an empty builder, valid until it or its world is destroyed. Returns NULL on failure.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_builder *weft_builder_create(weft_world *world);

/**
 * Destroys the builder and its values. NULL does nothing. A type's `destroy` may call this, even
 * while the world is being destroyed.
 * Where: the world's thread, or any system.
 */
WEFT_API_ void weft_builder_destroy(weft_builder *builder);

/**
 * Adds a value, or replaces and destroys the existing value of that type. NULL `data` means the
 * default value. Consumes the value: a failed call destroys it.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_builder_set(weft_builder *builder, const weft_type *type,
                                       const void *data);

/**
 * Removes and destroys the builder's value of `type`, if it has one.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_builder_remove(weft_builder *builder, const weft_type *type);

/** Removes and destroys all the builder's values. Where: the world's thread, or any system. */
WEFT_API_ weft_status weft_builder_clear(weft_builder *builder);

/**
 * Returns a pointer to the builder's value of `type`, valid until that value leaves the builder.
 * Silently returns NULL if there is none. The value is whole even for a `split` type. For a tag,
 * the pointer is non-NULL but has no bytes behind it.
 * Where: the world's thread, or any system.
 */
WEFT_API_ const void *weft_builder_get(const weft_builder *builder, const weft_type *type);

/** As weft_builder_get, for writing in place. Where: the world's thread, or any system. */
WEFT_API_ void *weft_builder_get_mut(weft_builder *builder, const weft_type *type);

/** Returns whether the builder has a value of `type`. Where: the world's thread, or any system. */
WEFT_API_ bool weft_builder_has(const weft_builder *builder, const weft_type *type);

/**
 * Spawns an entity from the builder's values, as weft_spawn does, and empties the builder. On
 * failure the builder keeps its values. Refilling it with the same types allocates nothing.
 * Where: idle.
 */
WEFT_API_ weft_entity weft_builder_spawn(weft_builder *builder);

/**
 * Queues a spawn of the builder's values, as weft_defer_spawn does, and empties the builder. On
 * failure the builder keeps its values. `commands` must belong to the builder's world.
 * Where: buffer open.
 */
WEFT_API_ weft_entity weft_builder_defer_spawn(weft_builder *builder, weft_commands *commands);

/**
 * Spawns `count` entities with copies of the builder's values, or none on failure. A type that has
 * `destroy` must also have `copy`; a failed `copy` gives WEFT_ERR_NO_MEMORY. `ids` is NULL, or
 * receives the `count` ids.
 * Where: idle.
 */
WEFT_API_ weft_status weft_builder_spawn_copies(const weft_builder *builder, weft_entity *ids,
                                                size_t count);

/**
 * Queues weft_builder_spawn_copies. The copies are made now, so `copy` runs on this thread.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_builder_defer_spawn_copies(const weft_builder *builder,
                                                      weft_commands *commands, weft_entity *ids,
                                                      size_t count);

WEFT_END_

/** weft_builder_set with a T made from the initializer that follows. */
#define WEFT_BUILDER_SET(builder, T, ...) \
    weft_builder_set(builder, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_builder_set with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_BUILDER_SET_FROM(builder, T, pointer) \
    weft_builder_set(builder, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_builder_set with a tag, or T's default value. */
#define WEFT_BUILDER_SET_DEFAULT(builder, T) weft_builder_set(builder, WEFT_TYPE(T), NULL)
/** weft_builder_remove for T. */
#define WEFT_BUILDER_REMOVE(builder, T) weft_builder_remove(builder, WEFT_TYPE(T))
/** weft_builder_get for T, as a `const T *`. */
#define WEFT_BUILDER_GET(builder, T) WEFT_CAST_(const T, weft_builder_get(builder, WEFT_TYPE(T)))
/** weft_builder_get_mut for T, as a `T *`. */
#define WEFT_BUILDER_GET_MUT(builder, T) WEFT_CAST_(T, weft_builder_get_mut(builder, WEFT_TYPE(T)))
/** weft_builder_has for T. */
#define WEFT_BUILDER_HAS(builder, T) weft_builder_has(builder, WEFT_TYPE(T))

#endif
