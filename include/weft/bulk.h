/* Many entities, or many components, in one call. entity.h's rules hold here too. */
#ifndef WEFT_BULK_H
#define WEFT_BULK_H

#include <weft/type.h>

WEFT_BEGIN_

/** A value of `type` for each row of a lot. NULL `data` is a tag, or the default value for all. */
typedef struct weft_array {
    const weft_type *type WEFT_ZERO_;
    const void *data WEFT_ZERO_;
} weft_array;

/** Entities of one shape: `rows` of them, from `array_count` arrays of distinct types. */
typedef struct weft_lot {
    size_t rows WEFT_ZERO_;
    const weft_array *arrays WEFT_ZERO_;
    size_t array_count WEFT_ZERO_;
} weft_lot;

/**
 * Makes the entities of all the lots, or none. Unless `ids` is NULL it receives them in input
 * order, and on failure holds nothing of use; it must not point into the world. The call consumes
 * every value in the arrays.
 */
WEFT_API_ weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                                      size_t lot_count);

/** Despawns in order, and skips ids that are dead or repeated. `ids` may point into the world. */
WEFT_API_ weft_status weft_despawn_many(weft_world *world, const weft_entity *ids, size_t count);

/** Adds or replaces components of distinct types, all or none, in one move. Not during iteration.
 */
WEFT_API_ weft_status weft_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                                    size_t count);

/** Removes those of the components that the entity has, in one move. */
WEFT_API_ weft_status weft_remove_many(weft_world *world, weft_entity entity,
                                       const weft_type *const *types, size_t count);

WEFT_END_

/** An array of T, type-checked. */
#define WEFT_ARRAY(T, pointer) WEFT_MAKE_(weft_array, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** A tag, or T's default value in every row. */
#define WEFT_DEFAULT_ARRAY(T) WEFT_MAKE_(weft_array, WEFT_TYPE(T), NULL)
/** `WEFT_LOT(rows, array, ...)`. It lasts at least to the end of the statement. */
#define WEFT_LOT(rows, ...) WEFT_MAKE_(weft_lot, rows, WEFT_LIST_(weft_array, __VA_ARGS__))
/** `WEFT_SPAWN_MANY(world, ids, lot, ...)`: the ids come before the lots, whose number varies. */
#define WEFT_SPAWN_MANY(world, ids, ...) \
    weft_spawn_many(world, ids, WEFT_LIST_(weft_lot, __VA_ARGS__))
/** `WEFT_SET_MANY(world, entity, value, ...)` */
#define WEFT_SET_MANY(world, entity, ...) \
    weft_set_many(world, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
/** `WEFT_REMOVE_MANY(world, entity, WEFT_TYPE(T), ...)` */
#define WEFT_REMOVE_MANY(world, entity, ...) \
    weft_remove_many(world, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

/* Two arguments: an array of T, and its length. The items are evaluated once. */
#ifdef __cplusplus
namespace weft_detail {
template <typename T, size_t N> constexpr const T *items(const T (&array)[N]) {
    return array;
}
template <typename T, size_t N> char (&count(const T (&array)[N]))[N];
} // namespace weft_detail
#define WEFT_LIST_(T, ...) \
    weft_detail::items<T>({__VA_ARGS__}), sizeof weft_detail::count<T>({__VA_ARGS__})
#else
#define WEFT_LIST_(T, ...) (T const[]){__VA_ARGS__}, sizeof((T const[]){__VA_ARGS__}) / sizeof(T)
#endif

#endif
