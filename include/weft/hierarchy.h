/** @file
 * Parents and children.
 *
 * An entity has at most one parent, and its children stay in the order in which they became so. A
 * link is no component: it moves no row, and a clone has none.
 *
 * A despawn takes the entity's descendants with it. To keep a child, unset its parent first. In a
 * despawn, a flush, a clear and the world's end, `on_remove` and `destroy` take children first.
 */
#ifndef WEFT_HIERARCHY_H
#define WEFT_HIERARCHY_H

#include <weft/view.h>

WEFT_BEGIN_

/**
 * Makes `child`, with its descendants, the last child of `parent`; if it is a child of that
 * already, it keeps its place. WEFT_NO_ENTITY for `parent` unsets it, which needs no memory. A
 * cycle is WEFT_ERR_INVALID, and a dead entity WEFT_ERR_DEAD_ENTITY.
 * Where: idle or loop.
 */
WEFT_API_ weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent);

/**
 * Queues weft_set_parent. It comes after the flush's spawns, so either entity may be one of those,
 * and before its despawns, which follow the new links. A child that the flush spawns dies if the
 * parent is dead already. Any other command that names a dead entity is dropped. One that would
 * close a cycle is reported by the flush, and left out.
 * Where: buffer open.
 */
WEFT_API_ weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child,
                                            weft_entity parent);

/**
 * The entity's parent. WEFT_NO_ENTITY, silently, if it has none or is dead.
 * Where: world readable.
 */
WEFT_API_ weft_entity weft_parent(const weft_world *world, weft_entity entity);

/**
 * The entity's first child. WEFT_NO_ENTITY, silently, if it has none or is dead.
 * Where: world readable.
 */
WEFT_API_ weft_entity weft_first_child(const weft_world *world, weft_entity entity);

/**
 * The next child of its parent. WEFT_NO_ENTITY, silently, if there is none or the entity is dead.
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
 * The value that the parent of one of the view's rows has, under WEFT_READ_PARENT. NULL, silently,
 * for a row with no parent, or one that lacks the component. If the system visits that parent, it
 * has done so already. The pointer lasts until the callback returns.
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
