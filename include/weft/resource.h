/*
 * A resource is a world's one value of a type. For several of one layout, use tagged types: each
 * tag is a key of its own, and none falls back on another.
 */
#ifndef WEFT_RESOURCE_H
#define WEFT_RESOURCE_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * Sets or replaces the world's one value of `type`. It consumes the value, even if it fails. NULL
 * `data` is the default value. An object that was provided is let go, and not written to.
 */
WEFT_API_ weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data);

/**
 * NULL if it is absent; but a `lazy` one is made now, and its `init` has run when this returns.
 * The pointer lasts, through sets too, until the resource is taken, cleared or provided.
 */
WEFT_API_ void *weft_resource_get(weft_world *world, const weft_type *type);

/**
 * Removes the resource and moves its value to `out`, for the caller to own. With NULL `out` it
 * destroys the value. A provided object stays as it is, and `out` gets a plain copy. An absent
 * resource, even a lazy one, gives WEFT_ERR_ABSENT, silently. Not during iteration.
 */
WEFT_API_ weft_status weft_resource_take(weft_world *world, const weft_type *type, void *out);

/**
 * Makes the caller's `object` the resource, in place of any other. The world borrows it until the
 * resource is taken, set or cleared, and never destroys it. A tag will do as the key of an opaque
 * object. Keys whose objects overlap count as one resource when systems are ordered. Not during
 * iteration.
 */
WEFT_API_ weft_status weft_resource_provide(weft_world *world, const weft_type *type, void *object);

WEFT_END_

#define WEFT_RESOURCE_SET(world, T, ...) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
#define WEFT_RESOURCE_SET_FROM(world, T, pointer) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
#define WEFT_RESOURCE_GET(world, T) WEFT_CAST_(T, weft_resource_get(world, WEFT_TYPE(T)))
#define WEFT_RESOURCE_TAKE(world, T, out) \
    weft_resource_take(world, WEFT_TYPE(T), WEFT_WRITABLE_(T, out))
#define WEFT_RESOURCE_PROVIDE(world, T, object) \
    weft_resource_provide(world, WEFT_TYPE(T), WEFT_WRITABLE_(T, object))

#endif
