/** @file
 * Command buffers: changes that are deferred until the next sync point.
 *
 * A flush applies spawns first; then sets, adds, removes and parent changes; then despawns, which
 * include descendants. Within each step, commands are ordered by system, then chunk, then call. A
 * command is dropped if its entity is dead or dies in that flush.
 *
 * A call that takes values consumes them: they are destroyed if the call fails or the command is
 * dropped. A `_many` call queues all its commands, or none on failure.
 *
 * There are three kinds of buffer. Each is open, which means that it accepts commands, in different
 * places.
 *
 * A system's buffer, `view->commands`, is open during the callback and on its thread, if the system
 * sets `defers`. Without `defers`, a command gives WEFT_ERR_ACCESS.
 *
 * The world's own buffer is open when the world is idle, and in a loop, a hook or a type's
 * callback. It is the `view->commands` of exclusive systems, loops and hooks.
 *
 * A standalone buffer is open in the same places as the world's own, except in a type's callback.
 */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <weft/bulk.h>

WEFT_BEGIN_

/**
 * Returns the world's own buffer, valid as long as the world. Each run starts by flushing it.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ weft_commands *weft_world_commands(weft_world *world);

/**
 * Applies the commands in the world's own buffer, then polls the watchers. On WEFT_ERR_NO_MEMORY
 * the commands stay queued. On any other error, the invalid commands are dropped and the rest are
 * applied.
 * Where: idle.
 */
WEFT_API_ weft_status weft_flush(weft_world *world);

/**
 * Creates a standalone buffer, valid until it or its world is destroyed. Runs and weft_flush do not
 * apply it; use weft_commands_flush. Clearing the entities empties it. Returns NULL on failure.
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
 * As weft_flush, for a standalone buffer or the world's own. Flushing a standalone buffer does not
 * apply commands that were already queued in the world's own. A system's buffer is refused.
 * Where: idle.
 */
WEFT_API_ weft_status weft_commands_flush(weft_commands *commands);

/**
 * Discards the commands in a standalone buffer or the world's own, and destroys their values. The
 * ids returned by the discarded spawns never become alive. A system's buffer is refused.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_commands_clear(weft_commands *commands);

/**
 * Returns the number of queued commands: one for each entity spawned or despawned, each parent set,
 * and each component set, added or removed. For a system's buffer, counts only those queued by the
 * current call of the system's callback.
 * Where: buffer open.
 */
WEFT_API_ size_t weft_commands_count(const weft_commands *commands);

/**
 * Queues weft_spawn, and consumes the values. Returns the entity's final id, which is the same at
 * any thread count, or WEFT_NO_ENTITY on failure. The id may be stored or used in other commands
 * immediately, but the entity is alive only after the flush.
 * Where: buffer open.
 */
WEFT_API_ weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values,
                                       size_t count);

/** Queues weft_despawn. Despawning an entity twice is harmless. Where: buffer open. */
WEFT_API_ weft_status weft_defer_despawn(weft_commands *commands, weft_entity entity);

/**
 * Queues weft_set, and consumes the value. If a component is set several times, the last set wins.
 * NULL `data` means the default value.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_set(weft_commands *commands, weft_entity entity,
                                     const weft_type *type, const void *data);

/**
 * Queues weft_add, which adds the default value unless the entity has the component when the
 * command is applied.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_add(weft_commands *commands, weft_entity entity,
                                     const weft_type *type);

/** Queues weft_remove. Where: buffer open. */
WEFT_API_ weft_status weft_defer_remove(weft_commands *commands, weft_entity entity,
                                        const weft_type *type);

/**
 * As weft_defer_spawn for each row of each lot; consumes the values. `ids` is NULL, or receives the
 * ids in input order.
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
/** weft_defer_set_many with one or more of WEFT_VALUE, WEFT_VALUE_FROM and WEFT_DEFAULT. */
#define WEFT_DEFER_SET_MANY(commands, entity, ...) \
    weft_defer_set_many(commands, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
/** weft_defer_remove_many with one or more of WEFT_TYPE. */
#define WEFT_DEFER_REMOVE_MANY(commands, entity, ...) \
    weft_defer_remove_many(commands, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

#endif
