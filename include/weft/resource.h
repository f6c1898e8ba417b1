/** @file
 * A resource is a world's one value of a type.
 *
 * For several of one layout, use variants, as from WEFT_VARIANT: each label is a key of its own,
 * and none falls back on another. A system that is not exclusive uses weft_resource.
 */
#ifndef WEFT_RESOURCE_H
#define WEFT_RESOURCE_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * Sets or replaces the world's one value of `type`. It consumes the value, even if it fails. NULL
 * `data` is the default value. An object that was provided is let go, and not written to.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data);

/**
 * The resource, which stays the world's, or NULL, silently, if it is absent. A `lazy` one is made
 * now, and its `init` has run when this returns; but that is WEFT_ERR_BUSY in `on_error`, an id
 * provider or a type's callback, a resource's `init` aside. The pointer lasts, through sets too,
 * until the resource is taken, cleared, provided, restored or loaded. For a provided resource it is
 * the caller's object, which a set lets go.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ void *weft_resource_get(weft_world *world, const weft_type *type);

/**
 * Removes the resource and moves its value to `out`, for the caller to own. With NULL `out` it
 * destroys the value. A provided object stays as it is, and `out` gets a plain copy. An absent
 * resource, even a lazy one, gives WEFT_ERR_ABSENT, silently.
 * Where: idle.
 */
WEFT_API_ weft_status weft_resource_take(weft_world *world, const weft_type *type, void *out);

/**
 * Makes the caller's `object` the resource, in place of any other. The world borrows it until the
 * resource is taken, set or cleared, and never destroys it. No hash, snapshot or file holds it. A
 * tag will do as the key of an opaque object. Keys whose objects overlap count as one resource when
 * systems are ordered.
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
