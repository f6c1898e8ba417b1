/** @file
 * Many entities, or many components, in one call.
 *
 * The rules of entity.h hold here too.
 */
#ifndef WEFT_BULK_H
#define WEFT_BULK_H

#include <weft/type.h>

WEFT_BEGIN_

/** A value for each row of a lot. WEFT_ARRAY and WEFT_DEFAULT_ARRAY make one. */
typedef struct weft_array {
    const weft_type *type WEFT_ZERO_; /**< Required. */
    const void *data WEFT_ZERO_; /**< Whole values. NULL is a tag, or the default value for all. */
} weft_array;

/** Entities of one shape. WEFT_LOT makes one. */
typedef struct weft_lot {
    size_t rows WEFT_ZERO_;              /**< How many entities. */
    const weft_array *arrays WEFT_ZERO_; /**< Of distinct types, each with `rows` values. */
    size_t array_count WEFT_ZERO_;       /**< May be 0, for entities with no components. */
} weft_lot;

/**
 * Makes the entities of all the lots, or none. Unless `ids` is NULL it receives them in input
 * order, and on failure holds nothing of use; it must not point into the world. The call consumes
 * every value in the arrays, whose own memory stays the caller's.
 * Where: idle.
 */
WEFT_API_ weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                                      size_t lot_count);

/**
 * Despawns in order, and skips ids that are dead or repeated. `ids` may point into the world.
 * Where: idle.
 */
WEFT_API_ weft_status weft_despawn_many(weft_world *world, const weft_entity *ids, size_t count);

/**
 * Adds or replaces components of distinct types, all or none, in one move. It consumes the values.
 * Where: idle.
 */
WEFT_API_ weft_status weft_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                                    size_t count);

/**
 * Removes those of the components that the entity has, in one move, and destroys their values.
 * Where: idle.
 */
WEFT_API_ weft_status weft_remove_many(weft_world *world, weft_entity entity,
                                       const weft_type *const *types, size_t count);

WEFT_END_

/** A weft_array that points to existing values of T, type-checked. */
#define WEFT_ARRAY(T, pointer) WEFT_MAKE_(weft_array, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** A weft_array that is a tag, or T's default value in every row. */
#define WEFT_DEFAULT_ARRAY(T) WEFT_MAKE_(weft_array, WEFT_TYPE(T), NULL)
/** A weft_lot from one or more arrays. It lasts at least to the end of the statement. */
#define WEFT_LOT(rows, ...) \
    WEFT_MAKE_(weft_lot, WEFT_SIZE_(rows), WEFT_LIST_(weft_array, __VA_ARGS__))
/** weft_spawn_many with one or more of WEFT_LOT. */
#define WEFT_SPAWN_MANY(world, ids, ...) \
    weft_spawn_many(world, ids, WEFT_LIST_(weft_lot, __VA_ARGS__))
/** weft_set_many with one or more of WEFT_VALUE and its kin. */
#define WEFT_SET_MANY(world, entity, ...) \
    weft_set_many(world, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
/** weft_remove_many with one or more of WEFT_TYPE. */
#define WEFT_REMOVE_MANY(world, entity, ...) \
    weft_remove_many(world, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

/* Two arguments: an array of T, and its length. The items are evaluated once. */
#ifdef __cplusplus
namespace weft_detail {
template <typename Type, size_t Length> constexpr const Type *items(const Type (&array)[Length]) {
    return array;
}
template <typename Type, size_t Length> char (&count(const Type (&array)[Length]))[Length];
/* Braces refuse to narrow an `int`, which an argument may be. */
constexpr size_t size(size_t value) {
    return value;
}
} // namespace weft_detail
#define WEFT_SIZE_(value) weft_detail::size(value)
#define WEFT_LIST_(T, ...) \
    weft_detail::items<T>({__VA_ARGS__}), sizeof weft_detail::count<T>({__VA_ARGS__})
#else
#define WEFT_SIZE_(value) value
#define WEFT_LIST_(T, ...) (T const[]){__VA_ARGS__}, sizeof((T const[]){__VA_ARGS__}) / sizeof(T)
#endif

#endif
