/** @file
 * Queries and their terms. A term selects entities, declares what a callback may access, or both.
 *
 * Queries, systems and hooks take the same terms. A column is the array of one component's values
 * for the rows of a chunk.
 */
#ifndef WEFT_QUERY_H
#define WEFT_QUERY_H

#include <weft/view.h>

WEFT_BEGIN_

/** What a term matches and what it gives access to. Write access includes read access. */
typedef enum weft_access {
    WEFT_ACCESS_READ = 1,       /**< Requires the type, and reads its column. */
    WEFT_ACCESS_WRITE,          /**< Requires the type, and writes its column. */
    WEFT_ACCESS_READ_OPTIONAL,  /**< Does not filter; reads the column if it is present. */
    WEFT_ACCESS_WRITE_OPTIONAL, /**< Does not filter; writes the column if it is present. */
    WEFT_ACCESS_WITH,           /**< Requires the type, with no access to it. */
    WEFT_ACCESS_WITHOUT,        /**< Excludes entities that have the type. */
    WEFT_ACCESS_READ_OTHERS,    /**< Does not filter; reads any entity's value. */
    WEFT_ACCESS_WRITE_OTHERS,   /**< Does not filter; writes any entity's value. */
    WEFT_ACCESS_READ_RESOURCE,  /**< Does not filter; reads the resource. */
    WEFT_ACCESS_WRITE_RESOURCE, /**< Does not filter; writes the resource. */
    /** As READ, but skips blocks in which none of the query's CHANGED types has changed. */
    WEFT_ACCESS_CHANGED,
    /** Does not filter; writes the resource. No chunk may access a part that another writes. */
    WEFT_ACCESS_WRITE_PARTS,
    /* The next five do not filter, and are valid only in a system's own terms. None makes the
     * system serial. */
    WEFT_ACCESS_REDUCE,      /**< Gives each chunk a partial result to merge into the resource. */
    WEFT_ACCESS_SEND_EVENTS, /**< Sends events of the type. */
    WEFT_ACCESS_READ_EVENTS, /**< Reads all the events that the system has not yet seen. */
    WEFT_ACCESS_READ_INBOX,  /**< Reads the events addressed to one entity at a time. */
    WEFT_ACCESS_READ_PARENT, /**< Reads the type on each row's parent; parents go first. */
    /* The rest are nested terms, which have `children` instead of a `type`. */
    WEFT_ACCESS_ALL, /**< Matches if every child does. */
    WEFT_ACCESS_ANY, /**< Matches if any child does; gives the matching children's columns. */
    /** Does not filter; gives the children's columns if every child matches. */
    WEFT_ACCESS_OPTIONAL,
    WEFT_ACCESS_WITH_ALL, /**< Matches if every child does, with no access to columns. */
    WEFT_ACCESS_NOT_ALL,  /**< Matches unless every child does, with no access to columns. */
    /** As ALL, but the surrounding terms override its children, and may duplicate them. */
    WEFT_ACCESS_ASPECT
} weft_access;

/**
 * Defines how a system's partial results are merged. The callbacks run on any thread, and must not
 * call Weft. A system copies its reducers.
 */
typedef struct weft_reducer {
    /**
     * Required. Merges `partial` into `into`. It may move out what `partial` owns; `partial` is
     * destroyed afterwards.
     */
    void (*merge)(void *into, void *partial, void *context) WEFT_ZERO_;
    /** Turns a zeroed value into the identity of `merge`. NULL: zero is the identity. */
    void (*identity)(void *value, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to both. It must last as long as the system. */
    /**
     * If set, each run of the system destroys the resource's value and starts from the identity.
     */
    bool restart WEFT_ZERO_;
} weft_reducer;

/**
 * One condition or access declaration. Make one with a macro such as WEFT_READ. A descriptor's
 * all-zero terms are skipped.
 *
 * Only one term may name a column that is written, not counting CHANGED terms, terms that give no
 * access, and terms in other aspects. Both requiring and excluding a type is WEFT_ERR_INVALID,
 * unless one of the two terms is in an aspect and is overridden.
 */
typedef struct weft_term {
    const weft_type *type WEFT_ZERO_; /**< NULL for a term with `children`. */
    weft_access access WEFT_ZERO_;    /**< Required. */
    /** The nested terms, ending with an all-zero one. Copied. */
    const struct weft_term *children WEFT_ZERO_;
    /**
     * For a system's resource term: the address of a pointer that Weft sets to the resource, before
     * `init` and before each stage. The pointer must not move until the system is disposed.
     */
    void *inject WEFT_ZERO_;
    const weft_reducer *reducer WEFT_ZERO_; /**< For a REDUCE term. Copied. */
} weft_term;

/** Describes a query, for weft_query_create. */
typedef struct weft_query_desc {
    /** An entity must match all the terms. With no terms, every entity matches. */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
} weft_query_desc;

/**
 * Creates a cached query, valid until it or its world is destroyed. It also matches archetypes
 * created later, and may name types that no entity has yet. Returns NULL on failure.
 * Where: idle or loop.
 */
WEFT_API_ weft_query *weft_query_create(weft_world *world, const weft_query_desc *desc);

/**
 * Releases the query. Systems that list it and open loops over it keep it alive. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_query_destroy(weft_query *query);

/** Returns how many entities match, ignoring change filters. Where: world readable. */
WEFT_API_ size_t weft_query_count(weft_query *query);

/**
 * Calls `each` for every chunk, in order, on this thread. Its commands go to the world's own
 * buffer. Returns the first error in a callback; an error does not stop the loop.
 * Where: idle, loop or hook.
 */
WEFT_API_ weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context);

/**
 * Returns the query's terms as they were written, ending with an all-zero one. Their types are the
 * world's copies. They are valid as long as the query.
 * Where: any thread.
 */
WEFT_API_ const weft_term *weft_query_terms(const weft_query *query);

/** Describes an archetype: the entities that have one set of component types. */
typedef struct weft_archetype_info {
    size_t rows;       /**< The number of entities. */
    weft_entity first; /**< Its first entity. Pass it to weft_entity_types to get the types. */
} weft_archetype_info;

/**
 * Returns the number of non-empty matching archetypes, and stores up to `capacity` of them, in
 * iteration order. `archetypes` may be NULL if `capacity` is 0.
 * Where: world readable.
 */
WEFT_API_ size_t weft_query_archetypes(weft_query *query, weft_archetype_info *archetypes,
                                       size_t capacity);

/**
 * Returns whether the entity matches one term. Silently returns false if the entity is dead. It
 * accesses no values and allocates nothing. A CHANGED term is WEFT_ERR_INVALID.
 * Where: world readable.
 */
WEFT_API_ bool weft_matches(const weft_world *world, weft_entity entity, weft_term term);

/**
 * As weft_matches, for the rows of a chunk, which all give the same answer. The term need not be
 * declared. In a callback with no rows, it reports WEFT_ERR_ACCESS.
 * Where: the view's callback.
 */
WEFT_API_ bool weft_view_matches(const weft_view *view, weft_term term);

WEFT_END_

#define WEFT_TERM_(T, access) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_##access, NULL, NULL, NULL)
/** A term that requires T, and reads it with weft_column. */
#define WEFT_READ(T) WEFT_TERM_(T, READ)
/** A term that requires T, and writes it with weft_column_mut. */
#define WEFT_WRITE(T) WEFT_TERM_(T, WRITE)
/** As WEFT_READ, but T is not required: the column is NULL where T is absent. */
#define WEFT_READ_OPTIONAL(T) WEFT_TERM_(T, READ_OPTIONAL)
/** As WEFT_WRITE, but T is not required: the column is NULL where T is absent. */
#define WEFT_WRITE_OPTIONAL(T) WEFT_TERM_(T, WRITE_OPTIONAL)
/** A term that requires T, and does not access it. */
#define WEFT_WITH(T) WEFT_TERM_(T, WITH)
/** A term that excludes entities with T. */
#define WEFT_WITHOUT(T) WEFT_TERM_(T, WITHOUT)
/** A term that reads any entity's T with weft_lookup. */
#define WEFT_READ_OTHERS(T) WEFT_TERM_(T, READ_OTHERS)
/** A term that writes any entity's T with weft_lookup_mut. It makes a system serial. */
#define WEFT_WRITE_OTHERS(T) WEFT_TERM_(T, WRITE_OTHERS)
/** A term that reads the resource T with weft_resource. */
#define WEFT_READ_RESOURCE(T) WEFT_TERM_(T, READ_RESOURCE)
/** A term that writes the resource T with weft_resource_mut. It makes a system serial. */
#define WEFT_WRITE_RESOURCE(T) WEFT_TERM_(T, WRITE_RESOURCE)
/**
 * A change filter: as WEFT_READ, but skips the blocks in which T has not changed since the system's
 * last run or the query's last loop.
 */
#define WEFT_CHANGED(T) WEFT_TERM_(T, CHANGED)
/**
 * As WEFT_WRITE_RESOURCE, but chunks run in parallel. No chunk may access a part of the resource
 * that another writes.
 */
#define WEFT_WRITE_PARTS(T) WEFT_TERM_(T, WRITE_PARTS)
/**
 * A system's term that accumulates into the resource T with weft_partial. `reducer` is a
 * `const weft_reducer *`.
 */
#define WEFT_REDUCE(T, reducer) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_REDUCE, NULL, NULL, reducer)
/** A system's term that sends events of T with weft_view_send. */
#define WEFT_SEND_EVENTS(T) WEFT_TERM_(T, SEND_EVENTS)
/** A system's term that reads all events of T with weft_events. */
#define WEFT_READ_EVENTS(T) WEFT_TERM_(T, READ_EVENTS)
/** A system's term that reads one entity's events of T with weft_inbox. */
#define WEFT_READ_INBOX(T) WEFT_TERM_(T, READ_INBOX)
/**
 * A system's term that reads the T of each row's parent with weft_parent_value. In a system with
 * this term, WEFT_CHANGED also matches a row that was reparented, or whose parent's T has changed.
 */
#define WEFT_READ_PARENT(T) WEFT_TERM_(T, READ_PARENT)

/** A system's WEFT_READ_RESOURCE that also sets the `const T *` at `address` to the resource. */
#define WEFT_INJECT(T, address)                                          \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_READ_RESOURCE, NULL, \
               WEFT_ADDRESS_(const T, address), NULL)
/** A system's WEFT_WRITE_RESOURCE that also sets the `T *` at `address` to the resource. */
#define WEFT_INJECT_MUT(T, address)                                       \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_WRITE_RESOURCE, NULL, \
               WEFT_ADDRESS_(T, address), NULL)

/**
 * A term that matches if all its nested terms do.
 *
 * This macro and the next five take one or more terms. In C, those are valid to the end of the
 * enclosing block. In C++, they are valid until the thread exits or evaluates the same expression
 * again.
 */
#define WEFT_ALL(...) WEFT_NESTED_(ALL, __VA_ARGS__)
/** Matches if any nested term does, and gives the columns of those that match. */
#define WEFT_ANY(...) WEFT_NESTED_(ANY, __VA_ARGS__)
/** Matches any entity, and gives the nested terms' columns if all of them match. */
#define WEFT_OPTIONAL(...) WEFT_NESTED_(OPTIONAL, __VA_ARGS__)
/** Matches if all the nested terms do, with no access to their columns. */
#define WEFT_WITH_ALL(...) WEFT_NESTED_(WITH_ALL, __VA_ARGS__)
/**
 * Matches unless all the nested terms do, with no access to their columns. To exclude each of
 * several types, use a WEFT_WITHOUT for each.
 */
#define WEFT_NOT_ALL(...) WEFT_NESTED_(NOT_ALL, __VA_ARGS__)
/**
 * As WEFT_ALL, for a reusable set of terms. In a conflict, the terms beside an aspect override it,
 * and a later aspect overrides an earlier one.
 */
#define WEFT_ASPECT(...) WEFT_NESTED_(ASPECT, __VA_ARGS__)

#define WEFT_NESTED_(access, ...) \
    WEFT_MAKE_(weft_term, NULL, WEFT_ACCESS_##access, WEFT_CHILDREN_(__VA_ARGS__), NULL, NULL)
#ifdef __cplusplus
namespace weft_detail {

/* A temporary would not outlive its statement, so each use of a macro has its own array. */
template <typename Use, size_t Length>
const weft_term *children(Use, const weft_term (&terms)[Length]) {
    thread_local weft_term kept[Length + 1];
    for (size_t i = 0; i < Length; i++)
        kept[i] = terms[i];
    return kept;
}

} // namespace weft_detail

#define WEFT_CHILDREN_(...) weft_detail::children([] {}, {__VA_ARGS__})
#define WEFT_ADDRESS_(T, address) \
    ([](T **weft_checked_) -> void * { return weft_checked_; }(address))
#else
#define WEFT_CHILDREN_(...) ((const weft_term[]){__VA_ARGS__, {0}})
#define WEFT_ADDRESS_(T, address) ((void *)_Generic((address), T * * : (address)))
#endif

#endif
