/** @file
 * Terms say which entities match, and what a callback may touch.
 *
 * Queries, systems and hooks take the same terms.
 */
#ifndef WEFT_QUERY_H
#define WEFT_QUERY_H

#include <weft/view.h>

WEFT_BEGIN_

/** What a term asks for. Leave to write includes leave to read. */
typedef enum weft_access {
    WEFT_ACCESS_READ = 1,       /**< Has the type; gives its column. */
    WEFT_ACCESS_WRITE,          /**< The same, to write. */
    WEFT_ACCESS_READ_OPTIONAL,  /**< Matches all; gives the column where there is one. */
    WEFT_ACCESS_WRITE_OPTIONAL, /**< The same, to write. */
    WEFT_ACCESS_WITH,           /**< Has the type; gives nothing. */
    WEFT_ACCESS_WITHOUT,        /**< Lacks the type. */
    WEFT_ACCESS_READ_OTHERS,    /**< Matches all; gives any entity's value. */
    WEFT_ACCESS_WRITE_OTHERS,   /**< The same, to write. */
    WEFT_ACCESS_READ_RESOURCE,  /**< Matches all; gives the resource. */
    WEFT_ACCESS_WRITE_RESOURCE, /**< The same, to write. */
    /** As READ, and skips the blocks in which none of the query's CHANGED types has changed. */
    WEFT_ACCESS_CHANGED,
    /** Matches all; gives the resource, of which no chunk may touch a part that another writes. */
    WEFT_ACCESS_WRITE_PARTS,
    /* The next five match all, and are for a system's own terms. None makes it serial. */
    WEFT_ACCESS_REDUCE, /**< Gives each chunk a partial result, which goes into the resource. */
    WEFT_ACCESS_SEND_EVENTS, /**< Lets it send events of the type. */
    WEFT_ACCESS_READ_EVENTS, /**< Gives all the events that it has not yet seen. */
    WEFT_ACCESS_READ_INBOX,  /**< Gives those addressed to one entity at a time. */
    WEFT_ACCESS_READ_PARENT, /**< Gives the value of each row's parent, which is visited first. */
    /* The rest have nested terms: `children` in place of a type. */
    WEFT_ACCESS_ALL,      /**< Every child matches. */
    WEFT_ACCESS_ANY,      /**< At least one does; gives the columns of each that does. */
    WEFT_ACCESS_OPTIONAL, /**< Matches all; gives the children's columns where all match. */
    WEFT_ACCESS_WITH_ALL, /**< Every child matches; gives nothing. */
    WEFT_ACCESS_NOT_ALL,  /**< At least one child does not; gives nothing. */
    WEFT_ACCESS_ASPECT    /**< As ALL, but yields to the terms around it, and may repeat them. */
} weft_access;

/**
 * How a system's partial results become one. The callbacks run on any thread, and must not call
 * Weft. A system copies its reducers.
 */
typedef struct weft_reducer {
    /** Required. It may take what `partial` owns, which is destroyed afterwards. */
    void (*merge)(void *into, void *partial, void *context) WEFT_ZERO_;
    /** Makes an all-zero value into one that changes nothing when merged. NULL: it is that. */
    void (*identity)(void *value, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to both. It must last as long as the system. */
    /** Each run of the system destroys the resource's value, and begins from the identity. */
    bool restart WEFT_ZERO_;
} weft_reducer;

/**
 * One condition, or one thing to touch. The macros such as WEFT_READ make one. An all-zero term in
 * a descriptor is skipped. A column that is written may be named by one term only, not counting
 * CHANGED terms, those that give nothing, and those of other aspects. To both require and exclude a
 * type is WEFT_ERR_INVALID, unless an aspect yields.
 */
typedef struct weft_term {
    const weft_type *type WEFT_ZERO_; /**< NULL if it has `children`. */
    weft_access access WEFT_ZERO_;    /**< Required. */
    /** The nested terms, which end at the first all-zero one. They are copied. */
    const struct weft_term *children WEFT_ZERO_;
    /**
     * For a system's resource term: the address of a pointer, which is set to the resource before
     * `init` and each stage. It must stay in place until the system is disposed.
     */
    void *inject WEFT_ZERO_;
    const weft_reducer *reducer WEFT_ZERO_; /**< For a REDUCE term. Copied. */
} weft_term;

/** For weft_query_create. */
typedef struct weft_query_desc {
    /** All must match. With none, every entity does. */
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
} weft_query_desc;

/**
 * Makes a cached query, which sees later archetypes too and may name types that nothing has yet.
 * Returns NULL on failure. It lasts until it or its world is destroyed.
 * Where: idle or loop.
 */
WEFT_API_ weft_query *weft_query_create(weft_world *world, const weft_query_desc *desc);

/**
 * Lets go of the query. Systems that list it, and loops over it, go on using it. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system.
 */
WEFT_API_ void weft_query_destroy(weft_query *query);

/** How many entities match, changed or not. Where: world readable. */
WEFT_API_ size_t weft_query_count(weft_query *query);

/**
 * Calls `each` for every chunk, in order, on this thread. Its commands go to the world's own
 * buffer. Returns the first error in a callback; an error does not end the loop.
 * Where: idle, loop or hook.
 */
WEFT_API_ weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context);

/**
 * The query's terms as they were written, with the world's own types, up to an all-zero one. They
 * last as long as the query.
 * Where: any thread.
 */
WEFT_API_ const weft_term *weft_query_terms(const weft_query *query);

/** The entities that have one set of types. */
typedef struct weft_archetype_info {
    size_t rows;       /**< How many they are. */
    weft_entity first; /**< weft_entity_types gives the archetype's types. */
} weft_archetype_info;

/**
 * Returns how many matching archetypes have rows, and stores up to `capacity` of them, in the order
 * of a loop. `archetypes` may be NULL if `capacity` is 0.
 * Where: world readable.
 */
WEFT_API_ size_t weft_query_archetypes(weft_query *query, weft_archetype_info *archetypes,
                                       size_t capacity);

/**
 * Whether a query of this one term would match the entity; false, silently, if it is dead. It
 * borrows and allocates nothing. A CHANGED term is WEFT_ERR_INVALID.
 * Where: world readable.
 */
WEFT_API_ bool weft_matches(const weft_world *world, weft_entity entity, weft_term term);

/**
 * As weft_matches for the rows of a chunk, which all answer alike. It needs no declaration. A
 * callback with no rows gets WEFT_ERR_ACCESS.
 * Where: the view's callback.
 */
WEFT_API_ bool weft_view_matches(const weft_view *view, weft_term term);

WEFT_END_

#define WEFT_TERM_(T, access) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_##access, NULL, NULL, NULL)
/** A weft_term: has T, and reads it with weft_column. */
#define WEFT_READ(T) WEFT_TERM_(T, READ)
/** A weft_term: has T, and writes it with weft_column_mut. */
#define WEFT_WRITE(T) WEFT_TERM_(T, WRITE)
/** As WEFT_READ, but matches all: the column is NULL where T is absent. */
#define WEFT_READ_OPTIONAL(T) WEFT_TERM_(T, READ_OPTIONAL)
/** As WEFT_WRITE, but matches all: the column is NULL where T is absent. */
#define WEFT_WRITE_OPTIONAL(T) WEFT_TERM_(T, WRITE_OPTIONAL)
/** A weft_term: has T, and does not touch it. */
#define WEFT_WITH(T) WEFT_TERM_(T, WITH)
/** A weft_term: lacks T. */
#define WEFT_WITHOUT(T) WEFT_TERM_(T, WITHOUT)
/** A weft_term: reads any entity's T with weft_lookup. */
#define WEFT_READ_OTHERS(T) WEFT_TERM_(T, READ_OTHERS)
/** A weft_term: writes any entity's T with weft_lookup_mut. It makes a system serial. */
#define WEFT_WRITE_OTHERS(T) WEFT_TERM_(T, WRITE_OTHERS)
/** A weft_term: reads the resource T with weft_resource. */
#define WEFT_READ_RESOURCE(T) WEFT_TERM_(T, READ_RESOURCE)
/** A weft_term: writes the resource T with weft_resource_mut. It makes a system serial. */
#define WEFT_WRITE_RESOURCE(T) WEFT_TERM_(T, WRITE_RESOURCE)
/** As WEFT_READ, and skips the blocks in which T has not changed since the reader's last pass. */
#define WEFT_CHANGED(T) WEFT_TERM_(T, CHANGED)
/** As WEFT_WRITE_RESOURCE, but chunks run at once: none may touch a part that another writes. */
#define WEFT_WRITE_PARTS(T) WEFT_TERM_(T, WRITE_PARTS)
/** A system's weft_term: adds to the resource T with weft_partial, by a `const weft_reducer *`. */
#define WEFT_REDUCE(T, reducer) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_REDUCE, NULL, NULL, reducer)
/** A system's weft_term: sends events of T with weft_view_send. */
#define WEFT_SEND_EVENTS(T) WEFT_TERM_(T, SEND_EVENTS)
/** A system's weft_term: reads all events of T with weft_events. */
#define WEFT_READ_EVENTS(T) WEFT_TERM_(T, READ_EVENTS)
/** A system's weft_term: reads one entity's events of T with weft_inbox. */
#define WEFT_READ_INBOX(T) WEFT_TERM_(T, READ_INBOX)
/**
 * A system's weft_term: reads the T of each row's parent with weft_parent_value. Beside it,
 * WEFT_CHANGED also passes a row that has another parent, or whose parent's T has changed.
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
 * A weft_term that matches where all its nested terms do.
 *
 * This macro and the five like it take one or more terms. In C those last to the end of the
 * enclosing block. In C++ they last until the thread ends, or evaluates the same expression again.
 */
#define WEFT_ALL(...) WEFT_NESTED_(ALL, __VA_ARGS__)
/** Matches where at least one nested term does, and gives the columns of each that does. */
#define WEFT_ANY(...) WEFT_NESTED_(ANY, __VA_ARGS__)
/** Matches all, and gives the nested terms' columns where all of them match. */
#define WEFT_OPTIONAL(...) WEFT_NESTED_(OPTIONAL, __VA_ARGS__)
/** Matches where all the nested terms do, and gives nothing. */
#define WEFT_WITH_ALL(...) WEFT_NESTED_(WITH_ALL, __VA_ARGS__)
/** Matches unless all the nested terms do, and gives nothing. For "none", use WEFT_WITHOUT. */
#define WEFT_NOT_ALL(...) WEFT_NESTED_(NOT_ALL, __VA_ARGS__)
/**
 * As WEFT_ALL, for terms to be reused. In a conflict they yield to the terms beside them, then to
 * later aspects.
 */
#define WEFT_ASPECT(...) WEFT_NESTED_(ASPECT, __VA_ARGS__)

#define WEFT_NESTED_(access, ...) \
    WEFT_MAKE_(weft_term, NULL, WEFT_ACCESS_##access, WEFT_CHILDREN_(__VA_ARGS__), NULL, NULL)
#ifdef __cplusplus
namespace weft_detail {

/* A temporary would not outlast its statement, so each use of a macro has an array of its own. */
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
