/** @file
 * Calls that change many entities, or many components, at once.
 *
 * The rules of entity.h apply here too.
 */
#ifndef WEFT_BULK_H
#define WEFT_BULK_H

#include <weft/type.h>

WEFT_BEGIN_

/**
 * One component's values for all the entities of a weft_lot. Make one with WEFT_ARRAY or
 * WEFT_DEFAULT_ARRAY.
 */
typedef struct weft_array {
    const weft_type *type WEFT_ZERO_; /**< Required. */
    /** An array of whole values. NULL for a tag, or to give every entity the default value. */
    const void *data WEFT_ZERO_;
} weft_array;

/** A batch of entities to spawn, all with the same component types. Make one with WEFT_LOT. */
typedef struct weft_lot {
    size_t rows WEFT_ZERO_;              /**< The number of entities. */
    const weft_array *arrays WEFT_ZERO_; /**< One array of `rows` values for each distinct type. */
    size_t array_count WEFT_ZERO_;       /**< May be 0, for entities with no components. */
} weft_lot;

/**
 * Spawns the entities of all the lots, or none on failure. `ids` is NULL, or receives the ids in
 * input order; it must not point into the world, and its contents are unspecified on failure.
 * Consumes every value in the arrays, but the caller keeps the arrays' memory.
 * Where: idle.
 */
WEFT_API_ weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                                      size_t lot_count);

/**
 * Despawns the entities in order, skipping dead and repeated ids. `ids` may point into the world.
 * Where: idle.
 */
WEFT_API_ weft_status weft_despawn_many(weft_world *world, const weft_entity *ids, size_t count);

/**
 * Adds or replaces several components of distinct types, all or none, with a single archetype move.
 * Consumes the values.
 * Where: idle.
 */
WEFT_API_ weft_status weft_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                                    size_t count);

/**
 * Removes several components with a single archetype move, and destroys their values. Skips types
 * that the entity lacks.
 * Where: idle.
 */
WEFT_API_ weft_status weft_remove_many(weft_world *world, weft_entity entity,
                                       const weft_type *const *types, size_t count);

WEFT_END_

/** A weft_array that points to existing values of T, type-checked. */
#define WEFT_ARRAY(T, pointer) WEFT_MAKE_(weft_array, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** A weft_array for a tag, or for T's default value in every row. */
#define WEFT_DEFAULT_ARRAY(T) WEFT_MAKE_(weft_array, WEFT_TYPE(T), NULL)
/** A weft_lot from one or more arrays. Valid at least to the end of the statement. */
#define WEFT_LOT(rows, ...) \
    WEFT_MAKE_(weft_lot, WEFT_SIZE_(rows), WEFT_LIST_(weft_array, __VA_ARGS__))
/** weft_spawn_many with one or more of WEFT_LOT. */
#define WEFT_SPAWN_MANY(world, ids, ...) \
    weft_spawn_many(world, ids, WEFT_LIST_(weft_lot, __VA_ARGS__))
/** weft_set_many with one or more of WEFT_VALUE, WEFT_VALUE_FROM and WEFT_DEFAULT. */
#define WEFT_SET_MANY(world, entity, ...) \
    weft_set_many(world, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
/** weft_remove_many with one or more of WEFT_TYPE. */
#define WEFT_REMOVE_MANY(world, entity, ...) \
    weft_remove_many(world, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

/* WEFT_LIST_ expands to two arguments: an array of T and its length. It evaluates each item
 * once. */
#ifdef __cplusplus
namespace weft_detail {
template <typename Type, size_t Length> constexpr const Type *items(const Type (&array)[Length]) {
    return array;
}
template <typename Type, size_t Length> char (&count(const Type (&array)[Length]))[Length];
/* Converts an `int` argument to size_t, which brace initialization would reject as narrowing. */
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
