/** @file
 * Parents and children.
 *
 * An entity has at most one parent. Its children are kept in the order in which they were attached.
 * A parent link is not a component: setting it moves no row, and weft_clone does not copy it.
 *
 * Despawning an entity also despawns its descendants. To keep a child, unset its parent first. In a
 * despawn, a flush, a clear and weft_world_destroy, `on_remove` and `destroy` run for children
 * before their parents.
 */
#ifndef WEFT_HIERARCHY_H
#define WEFT_HIERARCHY_H

#include <weft/view.h>

WEFT_BEGIN_

/**
 * Makes `child`, with its descendants, the last child of `parent`. If it is already a child of
 * `parent`, it keeps its position. Pass WEFT_NO_ENTITY to unset the parent, which allocates
 * nothing. A cycle gives WEFT_ERR_INVALID, and a dead entity WEFT_ERR_DEAD_ENTITY.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent);

/**
 * Queues weft_set_parent. The flush applies it after the spawns, so either entity may come from a
 * deferred spawn, and before the despawns, which follow the new links.
 *
 * If the parent is already dead and the same flush spawns the child, the child is despawned too.
 * Any other command that names a dead entity is dropped. The flush reports and skips a command that
 * would create a cycle.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child,
                                            weft_entity parent);

/**
 * Returns the entity's parent. Silently returns WEFT_NO_ENTITY if it has none or is dead.
 * Where: world readable.
 */
WEFT_API_ weft_entity weft_parent(const weft_world *world, weft_entity entity);

/**
 * Returns the entity's first child. Silently returns WEFT_NO_ENTITY if it has none or is dead.
 * Where: world readable.
 */
WEFT_API_ weft_entity weft_first_child(const weft_world *world, weft_entity entity);

/**
 * Returns the entity's next sibling. Silently returns WEFT_NO_ENTITY if it has none or is dead.
 * Where: world readable.
 */
WEFT_API_ weft_entity weft_next_sibling(const weft_world *world, weft_entity entity);

/** As weft_parent, for any entity. It needs no term. Where: the view's callback. */
WEFT_API_ weft_entity weft_view_parent(const weft_view *view, weft_entity entity);

/** As weft_first_child, for any entity. It needs no term. Where: the view's callback. */
WEFT_API_ weft_entity weft_view_first_child(const weft_view *view, weft_entity entity);

/** As weft_next_sibling, for any entity. It needs no term. Where: the view's callback. */
WEFT_API_ weft_entity weft_view_next_sibling(const weft_view *view, weft_entity entity);

/**
 * Returns a component of the parent of the entity in `row`, valid until the callback returns.
 * Requires a WEFT_READ_PARENT term. Silently returns NULL if the entity has no parent, or the
 * parent lacks the component. If the system visits the parent too, it has already done so.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_parent_value(const weft_view *view, size_t row, const weft_type *type);

/**
 * As weft_parent_value, for the field that begins at `offset`. It works for a `split` type too.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_parent_value_field(const weft_view *view, size_t row,
                                              const weft_type *type, size_t offset);

WEFT_END_

/** weft_parent_value for T, as a `const T *`. */
#define WEFT_PARENT_VALUE(view, row, T) \
    WEFT_CAST_(const T, weft_parent_value(view, row, WEFT_TYPE(T)))
/** weft_parent_value_field for a member of T, as a pointer to that member's type. */
#define WEFT_PARENT_VALUE_FIELD(view, row, T, member) \
    WEFT_MEMBER_(const, weft_parent_value_field, T, member, view, row)

#endif
