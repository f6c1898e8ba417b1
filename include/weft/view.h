/*
 * What a callback gets. A view, and every pointer from it, belongs to the callback's thread and
 * lasts until the callback returns.
 *
 * Asking for what the terms do not declare is WEFT_ERR_ACCESS. The callback gets zeroed scratch
 * memory, so that it can finish (NULL only if that cannot be had), and the run returns the error.
 */
#ifndef WEFT_VIEW_H
#define WEFT_VIEW_H

#include <weft/type.h>

WEFT_BEGIN_

/** The time of the run that a callback is part of. All zero outside a run. */
typedef struct weft_clock {
    uint64_t frame; /**< How many runs of the schedule came before this one. */
    uint64_t tick;  /**< How many fixed steps came before this one; without those, `frame`. */
    double elapsed; /**< Seconds, up to the end of this frame or step. */
    float alpha;    /**< The part of a fixed step that is left over after this frame's steps. */
} weft_clock;

/** Only the library makes a view. Pass its address on, and never a copy. */
typedef struct weft_view {
    size_t count;                /**< Rows in this chunk; 0 in a `run` system. */
    const weft_entity *entities; /**< Their owners. */
    float dt;                    /**< The run's; 0 outside a run. */
    void *args;                  /**< The run's. */
    void *context;               /**< The system's, or the one given with the callback. */
    weft_commands *commands;
    weft_world *world; /**< NULL in a system that is not exclusive. */
    const weft_clock *clock;
    struct weft_view *partner; /**< The other side, in a callback on pairs; otherwise NULL. */
    /** How many of the query's rows come before this chunk, those that a filter skips included. */
    size_t first;
    size_t total; /**< All the query's rows. Both are 0 in a `run` system and in a hook. */
} weft_view;

typedef void weft_view_fn(weft_view *view);

/** The chunk's values of `type`. NULL only where an optional term is absent, even for a tag. */
WEFT_API_ const void *weft_column(const weft_view *view, const weft_type *type);
WEFT_API_ void *weft_column_mut(weft_view *view, const weft_type *type);

/** The chunk's array of one field of a `split` type: the field that begins at `offset`. */
WEFT_API_ const void *weft_column_field(const weft_view *view, const weft_type *type,
                                        size_t offset);
WEFT_API_ void *weft_column_field_mut(weft_view *view, const weft_type *type, size_t offset);

/**
 * Says that this call leaves a column that it may write as it was. Without that, WEFT_CHANGED
 * terms and trackers take the column to have changed.
 */
WEFT_API_ void weft_unchanged(weft_view *view, const weft_type *type);

/** Any entity's component, under an `_OTHERS` term. NULL if it is absent or the entity dead. */
WEFT_API_ const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type);
WEFT_API_ void *weft_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type);

/** The same for the field that begins at `offset`, in either layout. */
WEFT_API_ const void *weft_lookup_field(const weft_view *view, weft_entity entity,
                                        const weft_type *type, size_t offset);
WEFT_API_ void *weft_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                                      size_t offset);

/** A resource, under a `_RESOURCE` or `_PARTS` term. One never set is an error, with scratch. */
WEFT_API_ const void *weft_resource(const weft_view *view, const weft_type *type);
WEFT_API_ void *weft_resource_mut(weft_view *view, const weft_type *type);

/**
 * The chunk's partial result, under a WEFT_REDUCE term. It begins as the identity. When all the
 * system's chunks have ended, those that were asked for are merged into the resource in order.
 */
WEFT_API_ void *weft_partial(weft_view *view, const weft_type *type);

/** Whether the entity was alive at the last sync point. It needs no term. */
WEFT_API_ bool weft_view_alive(const weft_view *view, weft_entity entity);

/**
 * Calls `each` for every chunk of `query`, in order, on this thread and with this view's
 * commands. A system that is not exclusive must list the query in its `.queries`.
 */
WEFT_API_ weft_status weft_view_each(weft_view *view, weft_query *query, weft_view_fn *each,
                                     void *context);

WEFT_END_

#define WEFT_COLUMN(view, T) WEFT_CAST_(const T, weft_column(view, WEFT_TYPE(T)))
#define WEFT_COLUMN_MUT(view, T) WEFT_CAST_(T, weft_column_mut(view, WEFT_TYPE(T)))
#define WEFT_COLUMN_FIELD(view, T, member) WEFT_MEMBER_(const, weft_column_field, T, member, view)
#define WEFT_COLUMN_FIELD_MUT(view, T, member) \
    WEFT_MEMBER_(, weft_column_field_mut, T, member, view)
#define WEFT_UNCHANGED(view, T) weft_unchanged(view, WEFT_TYPE(T))
#define WEFT_LOOKUP(view, entity, T) WEFT_CAST_(const T, weft_lookup(view, entity, WEFT_TYPE(T)))
#define WEFT_LOOKUP_MUT(view, entity, T) WEFT_CAST_(T, weft_lookup_mut(view, entity, WEFT_TYPE(T)))
#define WEFT_LOOKUP_FIELD(view, entity, T, member) \
    WEFT_MEMBER_(const, weft_lookup_field, T, member, view, entity)
#define WEFT_LOOKUP_FIELD_MUT(view, entity, T, member) \
    WEFT_MEMBER_(, weft_lookup_field_mut, T, member, view, entity)
#define WEFT_RESOURCE(view, T) WEFT_CAST_(const T, weft_resource(view, WEFT_TYPE(T)))
#define WEFT_RESOURCE_MUT(view, T) WEFT_CAST_(T, weft_resource_mut(view, WEFT_TYPE(T)))
#define WEFT_PARTIAL(view, T) WEFT_CAST_(T, weft_partial(view, WEFT_TYPE(T)))

#endif
