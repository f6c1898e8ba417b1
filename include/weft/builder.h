/** @file
 * Builders and prefabs.
 *
 * A builder gathers the values of one entity, at most one of each type, and owns them. Spawning it
 * moves them into the world. Spawning copies of it leaves it as it is, which makes it a prefab.
 *
 * Any number of systems may at once make the calls that take a const builder; every other call
 * needs the builder to itself, and is WEFT_ERR_BUSY from a callback that a call on the same builder
 * led to. A call that fails leaves it as it was.
 */
#ifndef WEFT_BUILDER_H
#define WEFT_BUILDER_H

#include <weft/type.h>

WEFT_BEGIN_

/** The values of an entity that is yet to be spawned. */
typedef struct weft_builder weft_builder;

/**
 * Makes an empty builder, which lasts until it or its world is destroyed. Returns NULL on failure.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_builder *weft_builder_create(weft_world *world);

/**
 * Destroys its values too. NULL does nothing. A type's `destroy` may call it, also while the world
 * ends.
 * Where: the world's thread, or any system.
 */
WEFT_API_ void weft_builder_destroy(weft_builder *builder);

/**
 * Adds a value, or replaces and destroys the one of its type. NULL `data` is the default value. It
 * consumes the value: if it fails, it destroys it.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_builder_set(weft_builder *builder, const weft_type *type,
                                       const void *data);

/** Destroys the value of `type`, if there is one. Where: the world's thread, or any system. */
WEFT_API_ weft_status weft_builder_remove(weft_builder *builder, const weft_type *type);

/** Destroys all its values. Where: the world's thread, or any system. */
WEFT_API_ weft_status weft_builder_clear(weft_builder *builder);

/**
 * The builder's own value, whole also for a `split` type, or NULL, silently, if it is absent. A tag
 * gives a pointer to no bytes. The pointer lasts until the value leaves the builder.
 * Where: the world's thread, or any system.
 */
WEFT_API_ const void *weft_builder_get(const weft_builder *builder, const weft_type *type);

/** As weft_builder_get, for writing in place. Where: the world's thread, or any system. */
WEFT_API_ void *weft_builder_get_mut(weft_builder *builder, const weft_type *type);

/** Whether it holds a value of `type`. Where: the world's thread, or any system. */
WEFT_API_ bool weft_builder_has(const weft_builder *builder, const weft_type *type);

/**
 * As weft_spawn, and empties the builder; on failure that keeps its values. Filling it with the
 * same types allocates nothing.
 * Where: idle.
 */
WEFT_API_ weft_entity weft_builder_spawn(weft_builder *builder);

/**
 * As weft_defer_spawn, and empties the builder; on failure that keeps its values. `commands` must
 * be of the builder's world.
 * Where: buffer open.
 */
WEFT_API_ weft_entity weft_builder_defer_spawn(weft_builder *builder, weft_commands *commands);

/**
 * Spawns `count` entities with copies of its values, or else none. A type with `destroy` needs
 * `copy`; a `copy` that fails counts as WEFT_ERR_NO_MEMORY. `ids` is NULL, or has room for `count`.
 * Where: idle.
 */
WEFT_API_ weft_status weft_builder_spawn_copies(const weft_builder *builder, weft_entity *ids,
                                                size_t count);

/**
 * Queues weft_builder_spawn_copies. It makes the copies at once, so `copy` runs on this thread.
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
