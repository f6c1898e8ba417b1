/* A resource is a world's one value of a type. */
#ifndef WEFT_RESOURCE_H
#define WEFT_RESOURCE_H

#include <weft/type.h>

WEFT_BEGIN_

/** Sets or replaces the world's one value of `type`. It consumes the value, even if it fails. */
WEFT_API_ weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data);

/** NULL if it was never set. The pointer lasts as long as the world. */
WEFT_API_ void *weft_resource_get(weft_world *world, const weft_type *type);

WEFT_END_

#define WEFT_RESOURCE_SET(world, T, ...) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
#define WEFT_RESOURCE_SET_FROM(world, T, pointer) \
    weft_resource_set(world, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
#define WEFT_RESOURCE_GET(world, T) WEFT_CAST_(T, weft_resource_get(world, WEFT_TYPE(T)))

#endif
