/** @file
 * Accessors: the fastest way to read one type of component by entity, many times over.
 *
 * weft_get and weft_lookup check the type and the right to read it at every call. An accessor has
 * been checked once. It is a small value that needs no destroying, and may be copied.
 */
#ifndef WEFT_ACCESSOR_H
#define WEFT_ACCESSOR_H

#include <weft/view.h>

WEFT_BEGIN_

/** Reads the components of one type in one world. Its members are private. */
typedef struct weft_accessor {
    const weft_world *world_; /**< Private. */
    const void *guard_;       /**< Private. */
    uint64_t words_[4];       /**< Private. */
} weft_accessor;

/**
 * Returns an accessor that lasts as long as the world, whatever changes in it. A `split` type is an
 * error. After an error, the accessor finds nothing.
 * Where: world readable.
 */
WEFT_API_ weft_accessor weft_world_accessor(const weft_world *world, const weft_type *type);

/**
 * Returns an accessor for the view's callback, and for the ranges of its weft_parallel_for.
 * Requires WEFT_READ_OTHERS or WEFT_WRITE_OTHERS; without that, the accessor gives dummy memory as
 * weft_lookup does. A `split` type is an error.
 * Where: the view's callback.
 */
WEFT_API_ weft_accessor weft_view_accessor(const weft_view *view, const weft_type *type);

/**
 * Returns the entity's component, as weft_get or weft_lookup would.
 * Where: world readable, or for a view's accessor the view's callback.
 */
WEFT_API_ const void *weft_accessor_get(const weft_accessor *accessor, weft_entity entity);

/**
 * Sets each of `values` to what weft_accessor_get returns for that one of `entities`, and begins to
 * fetch the components into the cache. A few hundred at a time is best. If it returns an error, all
 * are NULL.
 * Where: as weft_accessor_get.
 */
WEFT_API_ weft_status weft_accessor_get_many(const weft_accessor *accessor,
                                             const weft_entity *entities, size_t count,
                                             const void **values);

WEFT_END_

/** weft_world_accessor for T. */
#define WEFT_ACCESSOR(world, T) weft_world_accessor(world, WEFT_TYPE(T))
/** weft_view_accessor for T. */
#define WEFT_VIEW_ACCESSOR(view, T) weft_view_accessor(view, WEFT_TYPE(T))

#endif
