/** @file
 * What a callback gets.
 *
 * A view, and every pointer from it, belongs to the callback's thread and lasts until the callback
 * returns. The values stay the world's. In an exclusive system a structural change ends pointers to
 * components sooner.
 *
 * Asking for what the terms do not declare is WEFT_ERR_ACCESS. The callback gets zeroed scratch
 * memory, so that it can finish (NULL only if that cannot be had), and the run returns the error.
 * An exclusive system, `init` and `dispose` need no term for other entities or resources.
 */
#ifndef WEFT_VIEW_H
#define WEFT_VIEW_H

#include <weft/type.h>

WEFT_BEGIN_

/** The time of the run that a callback is part of. All zero outside a run. */
typedef struct weft_clock {
    uint64_t frame;   /**< How many runs of the schedule came before this one. */
    uint64_t tick;    /**< How many fixed steps came before this one; without those, `frame`. */
    double elapsed;   /**< Seconds, up to the end of this frame or step. */
    float alpha;      /**< The part of a fixed step that is left over after this frame's steps. */
    uint64_t skipped; /**< How many fixed steps were due, and not run because of `max_ticks`. */
} weft_clock;

/**
 * The rows of one call, and its way to all else. Only the library makes a view. Pass its address
 * on, and never a copy.
 */
typedef struct weft_view {
    size_t count;                /**< Rows in this chunk; 0 in a `run` system. */
    const weft_entity *entities; /**< Their owners. */
    float dt;                    /**< The run's, or the fixed step; 0 outside a run. */
    void *args;                  /**< The run's. */
    void *context;               /**< The system's, or the one given with the callback. */
    weft_commands *commands;     /**< Where to queue changes. See commands.h. */
    weft_world *world;           /**< NULL in a system that is not exclusive. */
    const weft_clock *clock;     /**< Never NULL. */
    struct weft_view *partner;   /**< The other side, in a callback on pairs; otherwise NULL. */
    /** How many of the query's rows come before this chunk, those that a filter skips included. */
    size_t first;
    size_t total; /**< All the query's rows. Both are 0 in a `run` system and in a hook. */
} weft_view;

/** The callback of a system, a loop, a hook or a range. `view` lasts for the call. */
typedef void weft_view_fn(weft_view *view);

/**
 * The chunk's `view->count` values of `type`. NULL only where an optional term is absent, even for
 * a tag. A `split` type is an error, with scratch.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_column(const weft_view *view, const weft_type *type);

/** As weft_column, under a term that writes. Where: the view's callback. */
WEFT_API_ void *weft_column_mut(weft_view *view, const weft_type *type);

/**
 * As weft_column for a `split` type: the chunk's array of the field that begins at `offset`.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_column_field(const weft_view *view, const weft_type *type,
                                        size_t offset);

/** As weft_column_field, under a term that writes. Where: the view's callback. */
WEFT_API_ void *weft_column_field_mut(weft_view *view, const weft_type *type, size_t offset);

/**
 * Says that this call leaves a column that it may write as it was. Without that, WEFT_CHANGED terms
 * and trackers take the column to have changed.
 * Where: the view's callback.
 */
WEFT_API_ void weft_unchanged(weft_view *view, const weft_type *type);

/**
 * Any entity's component, under WEFT_READ_OTHERS or WEFT_WRITE_OTHERS. NULL, silently, if it is
 * absent or the entity dead. A `split` type is an error, with scratch.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type);

/**
 * As weft_lookup, under WEFT_WRITE_OTHERS. The value counts as changed now.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type);

/**
 * As weft_lookup, for the field that begins at `offset`. It works for a `split` type too.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_lookup_field(const weft_view *view, weft_entity entity,
                                        const weft_type *type, size_t offset);

/**
 * As weft_lookup_field, under WEFT_WRITE_OTHERS. The value counts as changed now.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                                      size_t offset);

/**
 * A resource, under any term that gives it. One never set is WEFT_ERR_ABSENT, with scratch.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_resource(const weft_view *view, const weft_type *type);

/** As weft_resource, under WEFT_WRITE_RESOURCE or WEFT_WRITE_PARTS. Where: the view's callback. */
WEFT_API_ void *weft_resource_mut(weft_view *view, const weft_type *type);

/**
 * The chunk's partial result, under a WEFT_REDUCE term. It begins as the identity. When all the
 * system's chunks have ended, those that were asked for are merged into the resource in order.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_partial(weft_view *view, const weft_type *type);

/**
 * As weft_alive; in a system, as of the last sync point. It needs no term.
 * Where: the view's callback.
 */
WEFT_API_ bool weft_view_alive(const weft_view *view, weft_entity entity);

/**
 * As weft_query_each, with this view's commands. A system that is not exclusive must list the query
 * in its `.queries`, or gets WEFT_ERR_ACCESS.
 * Where: the view's callback.
 */
WEFT_API_ weft_status weft_view_each(weft_view *view, weft_query *query, weft_view_fn *each,
                                     void *context);

WEFT_END_

/** weft_column for T, as a `const T *`. */
#define WEFT_COLUMN(view, T) WEFT_CAST_(const T, weft_column(view, WEFT_TYPE(T)))
/** weft_column_mut for T, as a `T *`. */
#define WEFT_COLUMN_MUT(view, T) WEFT_CAST_(T, weft_column_mut(view, WEFT_TYPE(T)))
/** weft_column_field for a member of T, as a pointer to that member's type. */
#define WEFT_COLUMN_FIELD(view, T, member) WEFT_MEMBER_(const, weft_column_field, T, member, view)
/** weft_column_field_mut for a member of T, as a pointer to that member's type. */
#define WEFT_COLUMN_FIELD_MUT(view, T, member) \
    WEFT_MEMBER_(, weft_column_field_mut, T, member, view)
/** weft_unchanged for T. */
#define WEFT_UNCHANGED(view, T) weft_unchanged(view, WEFT_TYPE(T))
/** weft_lookup for T, as a `const T *`. */
#define WEFT_LOOKUP(view, entity, T) WEFT_CAST_(const T, weft_lookup(view, entity, WEFT_TYPE(T)))
/** weft_lookup_mut for T, as a `T *`. */
#define WEFT_LOOKUP_MUT(view, entity, T) WEFT_CAST_(T, weft_lookup_mut(view, entity, WEFT_TYPE(T)))
/** weft_lookup_field for a member of T, as a pointer to that member's type. */
#define WEFT_LOOKUP_FIELD(view, entity, T, member) \
    WEFT_MEMBER_(const, weft_lookup_field, T, member, view, entity)
/** weft_lookup_field_mut for a member of T, as a pointer to that member's type. */
#define WEFT_LOOKUP_FIELD_MUT(view, entity, T, member) \
    WEFT_MEMBER_(, weft_lookup_field_mut, T, member, view, entity)
/** weft_resource for T, as a `const T *`. */
#define WEFT_RESOURCE(view, T) WEFT_CAST_(const T, weft_resource(view, WEFT_TYPE(T)))
/** weft_resource_mut for T, as a `T *`. */
#define WEFT_RESOURCE_MUT(view, T) WEFT_CAST_(T, weft_resource_mut(view, WEFT_TYPE(T)))
/** weft_partial for T, as a `T *`. */
#define WEFT_PARTIAL(view, T) WEFT_CAST_(T, weft_partial(view, WEFT_TYPE(T)))

#endif
