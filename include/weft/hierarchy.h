/*
 * Parents and children. An entity has at most one parent, and its children stay in the order in
 * which they became so. A link is no component: it moves no row, and a clone has none.
 *
 * A despawn takes the entity's descendants with it. To keep a child, unset its parent first.
 */
#ifndef WEFT_HIERARCHY_H
#define WEFT_HIERARCHY_H

#include <weft/view.h>

WEFT_BEGIN_

/**
 * Makes `child`, with its descendants, the last child of `parent`; if it is a child of that
 * already, it keeps its place. WEFT_NO_ENTITY for `parent` unsets it, which needs no memory.
 * A cycle is WEFT_ERR_INVALID. It is allowed during iteration, but not in a hook.
 */
WEFT_API_ weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent);

/**
 * The same at the next flush: after its spawns, so either entity may be one of those, and before
 * its despawns, which follow the new links. If either was dead before that flush, the command is
 * dropped. One that would close a cycle is reported by the flush, and left out.
 */
WEFT_API_ weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child,
                                            weft_entity parent);

/** Each gives WEFT_NO_ENTITY if there is none, or the entity is dead. */
WEFT_API_ weft_entity weft_parent(const weft_world *world, weft_entity entity);
WEFT_API_ weft_entity weft_first_child(const weft_world *world, weft_entity entity);
WEFT_API_ weft_entity weft_next_sibling(const weft_world *world, weft_entity entity);

/** The same from any callback, for any entity. They need no term. */
WEFT_API_ weft_entity weft_view_parent(const weft_view *view, weft_entity entity);
WEFT_API_ weft_entity weft_view_first_child(const weft_view *view, weft_entity entity);
WEFT_API_ weft_entity weft_view_next_sibling(const weft_view *view, weft_entity entity);

/**
 * The value that the parent of one of the view's rows has, given WEFT_READ_PARENT of the type. NULL
 * for a row with no parent, or one that lacks the component. If the system visits that parent, it
 * has done so already. The pointer lasts until the callback returns.
 */
WEFT_API_ const void *weft_parent_value(const weft_view *view, size_t row, const weft_type *type);

/** The same for the field that begins at `offset`. It works for a `split` type too. */
WEFT_API_ const void *weft_parent_value_field(const weft_view *view, size_t row,
                                              const weft_type *type, size_t offset);

WEFT_END_

#define WEFT_PARENT_VALUE(view, row, T) \
    WEFT_CAST_(const T, weft_parent_value(view, row, WEFT_TYPE(T)))
#define WEFT_PARENT_VALUE_FIELD(view, row, T, member) \
    WEFT_MEMBER_(const, weft_parent_value_field, T, member, view, row)

#endif
