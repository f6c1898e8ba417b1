/*
 * Changes that wait for the next sync point.
 *
 * A flush applies spawns, then sets, adds and removes, then despawns; each group in the order
 * (system, chunk, call). A command for an entity that is dead, or dies in that flush, is dropped.
 * A call that takes values consumes them: they are destroyed if it fails or is dropped.
 *
 * A view's commands belong to its callback's thread, and last until the callback returns.
 */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <weft/type.h>

WEFT_BEGIN_

/** The world's own buffer, which lasts as long as the world. A run flushes it first. */
WEFT_API_ weft_commands *weft_world_commands(weft_world *world);

/**
 * Applies the world's own buffer. Not during iteration. On WEFT_ERR_NO_MEMORY the commands stay
 * queued; on any other error the faulty ones are dropped, and the rest applied.
 */
WEFT_API_ weft_status weft_flush(weft_world *world);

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

WEFT_END_

#define WEFT_DEFER_SPAWN(commands, ...) WEFT_SPAWN_(weft_defer_spawn, commands, __VA_ARGS__)
#define WEFT_DEFER_SET(commands, entity, T, ...) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_LITERAL_(T, __VA_ARGS__))
#define WEFT_DEFER_SET_FROM(commands, entity, T, pointer) \
    weft_defer_set(commands, entity, WEFT_TYPE(T), WEFT_CHECK_(T, pointer))
#define WEFT_DEFER_ADD(commands, entity, T) weft_defer_add(commands, entity, WEFT_TYPE(T))
#define WEFT_DEFER_REMOVE(commands, entity, T) weft_defer_remove(commands, entity, WEFT_TYPE(T))

#endif
