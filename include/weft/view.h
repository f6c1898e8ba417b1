/** @file
 * A view is the argument of a callback: it gives access to a chunk of rows, other entities and
 * resources.
 *
 * A view, and every pointer obtained from it, may be used only on the callback's thread, until the
 * callback returns. The world still owns the values. In an exclusive system, a structural change
 * invalidates pointers to components sooner.
 *
 * Accessing something that the terms do not declare is WEFT_ERR_ACCESS. The call then returns
 * zeroed dummy memory, so that the callback can finish (or NULL if that cannot be allocated), and
 * the run returns the error. An exclusive system, `init` and `dispose` need no terms to access
 * other entities or resources.
 */
#ifndef WEFT_VIEW_H
#define WEFT_VIEW_H

#include <weft/type.h>

WEFT_BEGIN_

/** The frame and time counters of the current run. All zero outside a run. */
typedef struct weft_clock {
    uint64_t frame; /**< How many runs of the schedule came before this one. */
    uint64_t tick;  /**< How many fixed steps came before this one; with no fixed step, `frame`. */
    double elapsed; /**< Seconds, up to the end of this frame or step. */
    float alpha;    /**< The fraction of a fixed step left over after this frame's steps. */
    uint64_t skipped; /**< How many fixed steps were due but skipped because of `max_ticks`. */
} weft_clock;

/**
 * The rows of one call of a callback, and its access to everything else. Only Weft creates views.
 * Always pass a view by its address; never copy it.
 */
typedef struct weft_view {
    size_t count;                /**< Rows in this chunk; 0 in a `run` system. */
    const weft_entity *entities; /**< The entity of each row. */
    float dt;                    /**< The run's `dt`, or the fixed step; 0 outside a run. */
    void *args;                  /**< The `args` passed to the run. */
    void *context;             /**< The system's `context`, or the one passed with the callback. */
    weft_commands *commands;   /**< The buffer for deferred changes. See commands.h. */
    weft_world *world;         /**< The world; NULL in a non-exclusive system. */
    const weft_clock *clock;   /**< Never NULL. */
    struct weft_view *partner; /**< The other chunk, in a callback on pairs; otherwise NULL. */
    /**
     * The number of the query's rows before this chunk, including those that a change filter skips.
     */
    size_t first;
    /** The query's row count. `first` and `total` are 0 in a `run` system or hook. */
    size_t total;
} weft_view;

/** The callback of a system, loop, hook or weft_parallel_for. `view` is valid during the call. */
typedef void weft_view_fn(weft_view *view);

/**
 * Returns the chunk's array of `view->count` values of `type`. Returns NULL only if the term is
 * optional and the type is absent; a tag that is present gives a non-NULL pointer. For a `split`
 * type, reports an error and returns dummy memory.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_column(const weft_view *view, const weft_type *type);

/** As weft_column, for writing. Requires a term that writes. Where: the view's callback. */
WEFT_API_ void *weft_column_mut(weft_view *view, const weft_type *type);

/**
 * As weft_column, for a `split` type: returns the array of the field that begins at `offset`.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_column_field(const weft_view *view, const weft_type *type,
                                        size_t offset);

/** As weft_column_field, for writing. Requires a term that writes. Where: the view's callback. */
WEFT_API_ void *weft_column_field_mut(weft_view *view, const weft_type *type, size_t offset);

/**
 * Declares that this call of the callback does not modify a column that it has write access to.
 * Otherwise WEFT_CHANGED terms and trackers assume that the column has changed.
 * Where: the view's callback.
 */
WEFT_API_ void weft_unchanged(weft_view *view, const weft_type *type);

/**
 * Returns any entity's component. Requires WEFT_READ_OTHERS or WEFT_WRITE_OTHERS. Silently returns
 * NULL if the component is absent or the entity is dead. For a `split` type, reports an error and
 * returns dummy memory.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type);

/**
 * As weft_lookup, for writing. Requires WEFT_WRITE_OTHERS. Marks the value as changed at this call.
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
 * As weft_lookup_field, for writing. Requires WEFT_WRITE_OTHERS. Marks the value as changed at this
 * call.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                                      size_t offset);

/**
 * Returns a resource. Requires a term that gives access to it. If the resource was never set,
 * reports WEFT_ERR_ABSENT and returns dummy memory.
 * Where: the view's callback.
 */
WEFT_API_ const void *weft_resource(const weft_view *view, const weft_type *type);

/**
 * As weft_resource, for writing. Requires WEFT_WRITE_RESOURCE or WEFT_WRITE_PARTS.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_resource_mut(weft_view *view, const weft_type *type);

/**
 * Returns the chunk's partial result, which starts as the reducer's identity. Requires a
 * WEFT_REDUCE term. When all the system's chunks have finished, the partial results that were
 * requested are merged into the resource, in order.
 * Where: the view's callback.
 */
WEFT_API_ void *weft_partial(weft_view *view, const weft_type *type);

/**
 * As weft_alive. In a system, the answer is as of the last sync point. It needs no term.
 * Where: the view's callback.
 */
WEFT_API_ bool weft_view_alive(const weft_view *view, weft_entity entity);

/**
 * As weft_query_each, but commands go to this view's buffer. A non-exclusive system must list the
 * query in its `.queries`, or gets WEFT_ERR_ACCESS.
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
