/** @file
 * Changes that wait for the next sync point.
 *
 * A flush applies spawns, then sets, adds, removes and changes of parent, then despawns, which take
 * descendants with them; each kind in the order (system, chunk, call). A command for an entity that
 * is dead, or dies in that flush, is dropped.
 *
 * A call that takes values consumes them: they are destroyed if it fails or is dropped. A `_many`
 * call queues all of its commands or, if it fails, none.
 *
 * There are three kinds of buffer. A system's `view->commands` is open in that callback, on its
 * thread, if the system `defers`; if not, a command is WEFT_ERR_ACCESS. The world's own is open
 * when the world is idle, and in a loop, a hook or a type's callback; the views of exclusive
 * systems, loops and hooks have this one. A standalone buffer is open in the same places, but for a
 * type's callback.
 */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <weft/bulk.h>

WEFT_BEGIN_

/**
 * The world's own buffer, which lasts as long as the world. A run flushes it first.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ weft_commands *weft_world_commands(weft_world *world);

/**
 * Applies the world's own buffer, and then polls the watchers. On WEFT_ERR_NO_MEMORY the commands
 * stay queued; on any other error the faulty ones are dropped, and the rest applied.
 * Where: idle.
 */
WEFT_API_ weft_status weft_flush(weft_world *world);

/**
 * Makes a standalone buffer, which no run or weft_flush applies. A clear of the entities empties
 * it. It lasts until it or its world is destroyed. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_commands *weft_commands_create(weft_world *world);

/**
 * Destroys a standalone buffer and the values that it holds. NULL does nothing, and any other kind
 * of buffer is refused.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_commands_destroy(weft_commands *commands);

/**
 * As weft_flush, for a standalone buffer or the world's own. To flush a standalone one leaves what
 * waited in the world's own. A system's buffer is refused.
 * Where: idle.
 */
WEFT_API_ weft_status weft_commands_flush(weft_commands *commands);

/**
 * Discards the commands of a standalone buffer or the world's own, and destroys their values. The
 * ids that their spawns returned never come alive. A system's buffer is refused.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_commands_clear(weft_commands *commands);

/**
 * How many commands wait: one for each entity spawned or despawned, each parent set, and each value
 * set, added or removed. For a system's view, those that this call has queued.
 * Where: buffer open.
 */
WEFT_API_ size_t weft_commands_count(const weft_commands *commands);

/**
 * Queues weft_spawn, and consumes the values. Returns the entity's final id, the same at any thread
 * count, or WEFT_NO_ENTITY on failure. The id may be stored, and named in commands, at once; the
 * entity is alive from the flush.
 * Where: buffer open.
 */
WEFT_API_ weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values,
                                       size_t count);

/** Queues weft_despawn. A second one for the same entity does nothing. Where: buffer open. */
WEFT_API_ weft_status weft_defer_despawn(weft_commands *commands, weft_entity entity);

/**
 * Queues weft_set, and consumes the value. Of several sets of one component, the last wins. NULL
 * `data` is the default value.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_set(weft_commands *commands, weft_entity entity,
                                     const weft_type *type, const void *data);

/**
 * Queues weft_add: the default value, unless the entity has the component when its turn comes.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_add(weft_commands *commands, weft_entity entity,
                                     const weft_type *type);

/** Queues weft_remove. Where: buffer open. */
WEFT_API_ weft_status weft_defer_remove(weft_commands *commands, weft_entity entity,
                                        const weft_type *type);

/**
 * As weft_defer_spawn for each row of each lot, whose values it consumes. `ids` is NULL, or gets
 * their ids in that order.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_spawn_many(weft_commands *commands, weft_entity *ids,
                                            const weft_lot *lots, size_t lot_count);

/** As weft_defer_despawn for each of `count` ids. Where: buffer open. */
WEFT_API_ weft_status weft_defer_despawn_many(weft_commands *commands, const weft_entity *ids,
                                              size_t count);

/**
 * As weft_defer_set for each of `count` values of distinct types, which it consumes.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_set_many(weft_commands *commands, weft_entity entity,
                                          const weft_value *values, size_t count);

/** As weft_defer_remove for each of `count` types. Where: buffer open. */
WEFT_API_ weft_status weft_defer_remove_many(weft_commands *commands, weft_entity entity,
                                             const weft_type *const *types, size_t count);

WEFT_END_

/** weft_defer_spawn with one or more of WEFT_VALUE, WEFT_VALUE_FROM and WEFT_DEFAULT. */
#define WEFT_DEFER_SPAWN(commands, ...) WEFT_SPAWN_(weft_defer_spawn, commands, __VA_ARGS__)
/** weft_defer_set with a T made from the initializer that follows. */
#define WEFT_DEFER_SET(commands, entity, T, ...) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
/** weft_defer_set with a pointer to a T, type-checked. It consumes that value. */
#define WEFT_DEFER_SET_FROM(commands, entity, T, pointer) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
/** weft_defer_add for T. */
#define WEFT_DEFER_ADD(commands, entity, T) weft_defer_add(commands, entity, WEFT_TYPE(T))
/** weft_defer_remove for T. */
#define WEFT_DEFER_REMOVE(commands, entity, T) weft_defer_remove(commands, entity, WEFT_TYPE(T))
/** weft_defer_spawn_many with one or more of WEFT_LOT. */
#define WEFT_DEFER_SPAWN_MANY(commands, ids, ...) \
    weft_defer_spawn_many(commands, ids, WEFT_LIST_(weft_lot, __VA_ARGS__))
/** weft_defer_set_many with one or more of WEFT_VALUE and its kin. */
#define WEFT_DEFER_SET_MANY(commands, entity, ...) \
    weft_defer_set_many(commands, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
/** weft_defer_remove_many with one or more of WEFT_TYPE. */
#define WEFT_DEFER_REMOVE_MANY(commands, entity, ...) \
    weft_defer_remove_many(commands, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

#endif
