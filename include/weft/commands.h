/*
 * Changes that wait for the next sync point.
 *
 * A flush applies spawns, then sets, adds, removes and changes of parent, then despawns, which take
 * descendants with them; each group in the order (system, chunk, call). A command for an entity
 * that is dead, or dies in that flush, is dropped.
 * A call that takes values consumes them: they are destroyed if it fails or is dropped.
 *
 * A view's commands belong to its callback's thread, and last until the callback returns.
 * A `_many` call queues all of its commands or, if it fails, none.
 */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <weft/bulk.h>

WEFT_BEGIN_

/** The world's own buffer, which lasts as long as the world. A run flushes it first. */
WEFT_API_ weft_commands *weft_world_commands(weft_world *world);

/**
 * Applies the world's own buffer. Not during iteration. On WEFT_ERR_NO_MEMORY the commands stay
 * queued; on any other error the faulty ones are dropped, and the rest applied.
 */
WEFT_API_ weft_status weft_flush(weft_world *world);

/**
 * A buffer that stands alone: no flush or run applies it. It may be used wherever the world's own
 * may, but not from a type's callback. A clear of the entities empties it, and the world destroys
 * those that are left. NULL on failure.
 */
WEFT_API_ weft_commands *weft_commands_create(weft_world *world);

/** Destroys a standalone buffer, and discards what it holds. Not from a hook. */
WEFT_API_ void weft_commands_destroy(weft_commands *commands);

/**
 * Applies a standalone buffer and empties it, as weft_flush does the world's own, and fails in the
 * same ways. What waited in the world's own buffer stays there.
 */
WEFT_API_ weft_status weft_commands_flush(weft_commands *commands);

/**
 * Discards the commands of a standalone buffer or the world's own, and destroys their values. The
 * ids that their spawns returned never come alive. Not from a hook.
 */
WEFT_API_ weft_status weft_commands_clear(weft_commands *commands);

/**
 * How many commands wait: one for each entity spawned or despawned, each parent set, and each value
 * set, added or removed. For a system's view, those that this call has queued.
 */
WEFT_API_ size_t weft_commands_count(const weft_commands *commands);

/**
 * Returns the entity's final id, the same at any thread count, or WEFT_NO_ENTITY on failure. The
 * id may be stored, and named in commands, at once; the entity is alive from the flush.
 */
WEFT_API_ weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values,
                                       size_t count);

WEFT_API_ weft_status weft_defer_despawn(weft_commands *commands, weft_entity entity);

/** Of several sets of one component, the last wins. NULL `data` is the default value. */
WEFT_API_ weft_status weft_defer_set(weft_commands *commands, weft_entity entity,
                                     const weft_type *type, const void *data);

/** Adds the default value, unless the entity has the component when its turn comes. */
WEFT_API_ weft_status weft_defer_add(weft_commands *commands, weft_entity entity,
                                     const weft_type *type);

WEFT_API_ weft_status weft_defer_remove(weft_commands *commands, weft_entity entity,
                                        const weft_type *type);

/** As weft_defer_spawn for each row of each lot. `ids` is NULL, or gets their ids in that order. */
WEFT_API_ weft_status weft_defer_spawn_many(weft_commands *commands, weft_entity *ids,
                                            const weft_lot *lots, size_t lot_count);

WEFT_API_ weft_status weft_defer_despawn_many(weft_commands *commands, const weft_entity *ids,
                                              size_t count);

/** Sets `count` values of distinct types. */
WEFT_API_ weft_status weft_defer_set_many(weft_commands *commands, weft_entity entity,
                                          const weft_value *values, size_t count);

WEFT_API_ weft_status weft_defer_remove_many(weft_commands *commands, weft_entity entity,
                                             const weft_type *const *types, size_t count);

WEFT_END_

#define WEFT_DEFER_SPAWN(commands, ...) WEFT_SPAWN_(weft_defer_spawn, commands, __VA_ARGS__)
#define WEFT_DEFER_SET(commands, entity, T, ...) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
#define WEFT_DEFER_SET_FROM(commands, entity, T, pointer) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
#define WEFT_DEFER_ADD(commands, entity, T) weft_defer_add(commands, entity, WEFT_TYPE(T))
#define WEFT_DEFER_REMOVE(commands, entity, T) weft_defer_remove(commands, entity, WEFT_TYPE(T))
#define WEFT_DEFER_SPAWN_MANY(commands, ids, ...) \
    weft_defer_spawn_many(commands, ids, WEFT_LIST_(weft_lot, __VA_ARGS__))
#define WEFT_DEFER_SET_MANY(commands, entity, ...) \
    weft_defer_set_many(commands, entity, WEFT_LIST_(weft_value, __VA_ARGS__))
#define WEFT_DEFER_REMOVE_MANY(commands, entity, ...) \
    weft_defer_remove_many(commands, entity, WEFT_LIST_(const weft_type *, __VA_ARGS__))

#endif
