/** @file
 * A resource is a singleton: a world's one value of a type.
 *
 * For several resources with the same layout, use variants (WEFT_VARIANT). Each label is a separate
 * resource, and a lookup never falls back to another label. A non-exclusive system uses
 * weft_resource instead of these functions.
 */
#ifndef WEFT_RESOURCE_H
#define WEFT_RESOURCE_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * Sets or replaces the resource of `type`. Consumes the value, even on failure. NULL `data` means
 * the default value. If the resource was a provided object, that object is released and not
 * overwritten.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data);

/**
 * Returns a pointer to the resource, which the world still owns, or silently NULL if it is absent.
 * The pointer is valid, across sets too, until the resource is taken, cleared, provided, restored
 * or loaded. For a provided resource it is the caller's object, which a set releases.
 *
 * An absent `lazy` resource is created, and its `init` runs, before this returns. Creating one
 * gives WEFT_ERR_BUSY in `on_error`, in an id provider, and in a type's callback other than a
 * resource's `init`.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ void *weft_resource_get(weft_world *world, const weft_type *type);

/**
 * Removes the resource and moves its value to `out`, which the caller then owns. If `out` is NULL,
 * destroys the value. A provided object is left unchanged, and `out` gets a shallow copy. Silently
 * returns WEFT_ERR_ABSENT if the resource is absent, even a lazy one.
 * Where: idle.
 */
WEFT_API_ weft_status weft_resource_take(weft_world *world, const weft_type *type, void *out);

/**
 * Makes the caller's `object` the resource of `type`, replacing any other. The world borrows the
 * object until the resource is taken, set or cleared, and never destroys it. Hashes, snapshots and
 * files omit it. For an opaque object, `type` may be a tag. When systems are ordered, provided
 * objects that overlap in memory count as one resource.
 * Where: idle.
 */
WEFT_API_ weft_status weft_resource_provide(weft_world *world, const weft_type *type, void *object);

WEFT_END_

/** weft_resource_set with a T made from the initializer that follows. */
#define WEFT_RESOURCE_SET(world, T, ...) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_resource_set with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_RESOURCE_SET_FROM(world, T, pointer) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_resource_get for T, as a `T *`. */
#define WEFT_RESOURCE_GET(world, T) WEFT_CAST_(T, weft_resource_get(world, WEFT_TYPE(T)))
/** weft_resource_take with a pointer to a T, type-checked. */
#define WEFT_RESOURCE_TAKE(world, T, out) \
    weft_resource_take(world, WEFT_TYPE(T), WEFT_WRITABLE_(T, out))
/** weft_resource_provide with a pointer to a T, type-checked. */
#define WEFT_RESOURCE_PROVIDE(world, T, object) \
    weft_resource_provide(world, WEFT_TYPE(T), WEFT_WRITABLE_(T, object))

#endif
