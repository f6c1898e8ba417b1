/* Terms say which entities match, and what a callback may touch. */
#ifndef WEFT_QUERY_H
#define WEFT_QUERY_H

#include <weft/view.h>

WEFT_BEGIN_

/** Leave to write includes leave to read. */
typedef enum weft_access {
    WEFT_ACCESS_READ = 1, /**< Has the type; gives its column. */
    WEFT_ACCESS_WRITE,
    WEFT_ACCESS_READ_OPTIONAL, /**< Matches all; gives the column where there is one. */
    WEFT_ACCESS_WRITE_OPTIONAL,
    WEFT_ACCESS_WITH, /**< Has the type; gives nothing. */
    WEFT_ACCESS_WITHOUT,
    WEFT_ACCESS_READ_OTHERS, /**< Matches all; gives any entity's value. */
    WEFT_ACCESS_WRITE_OTHERS,
    WEFT_ACCESS_READ_RESOURCE, /**< Matches all; gives the resource. */
    WEFT_ACCESS_WRITE_RESOURCE,
    /** As READ, and skips the blocks in which none of the query's CHANGED types has changed. */
    WEFT_ACCESS_CHANGED,
    /** Matches all; gives the resource, of which no chunk may touch a part that another writes. */
    WEFT_ACCESS_WRITE_PARTS,
    /* The next five match all, and are for a system's own terms. None makes it serial. */
    WEFT_ACCESS_REDUCE, /**< Gives each chunk a partial result, which goes into the resource. */
    WEFT_ACCESS_SEND_EVENTS, /**< Lets it send events of the type. */
    WEFT_ACCESS_READ_EVENTS, /**< Gives the broadcast events that it has not yet seen. */
    WEFT_ACCESS_READ_INBOX,  /**< Gives the events that were sent to each of its rows. */
    WEFT_ACCESS_READ_PARENT, /**< Gives the value of each row's parent, which is visited first. */
    /* The groups: each has `children` in place of a type. */
    WEFT_ACCESS_ALL,         /**< Every child matches. */
    WEFT_ACCESS_ANY,         /**< At least one does; gives the columns of each that does. */
    WEFT_ACCESS_OPTIONAL,    /**< Matches all; gives the children's columns where all match. */
    WEFT_ACCESS_WITH_ALL,    /**< Every child matches; gives nothing. */
    WEFT_ACCESS_WITHOUT_ALL, /**< At least one child does not; gives nothing. */
    WEFT_ACCESS_ASPECT       /**< As ALL, but yields to the terms around it, and may repeat them. */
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
    void *context WEFT_ZERO_;
    /** Each run of the system destroys the resource's value, and begins from the identity. */
    bool restart WEFT_ZERO_;
} weft_reducer;

/**
 * An all-zero term in a descriptor is skipped. A column that is written may be named by one term
 * only, not counting CHANGED terms, those that give nothing, and those of other aspects.
 */
typedef struct weft_term {
    const weft_type *type WEFT_ZERO_;
    weft_access access WEFT_ZERO_;
    /** A group's terms, which end at the first all-zero one. They are copied. */
    const struct weft_term *children WEFT_ZERO_;
    /** For a system's resource term: a pointer variable, set to the resource before `init`. */
    void *inject WEFT_ZERO_;
    const weft_reducer *reducer WEFT_ZERO_; /**< For a REDUCE term. */
} weft_term;

typedef struct weft_query_desc {
    weft_term terms[WEFT_MAX_TERMS] WEFT_ZERO_;
} weft_query_desc;

/**
 * Makes a cached query, which sees later archetypes too and may name types that nothing has yet.
 * Returns NULL on failure. It lasts until it or its world is destroyed.
 */
WEFT_API_ weft_query *weft_query_create(weft_world *world, const weft_query_desc *desc);

/** NULL does nothing. Systems that list the query, and loops over it, go on using it. */
WEFT_API_ void weft_query_destroy(weft_query *query);

/** How many entities match. A system that is not exclusive may not ask. */
WEFT_API_ size_t weft_query_count(weft_query *query);

/**
 * Calls `each` for every chunk, in order, on this thread. Its commands go to the world's own
 * buffer. Returns the first error in a callback; an error does not end the loop.
 */
WEFT_API_ weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context);

/**
 * The query's terms as they were written, with the world's own types, up to an all-zero one. They
 * last as long as the query, and any thread may read them.
 */
WEFT_API_ const weft_term *weft_query_terms(const weft_query *query);

typedef struct weft_archetype_info {
    size_t rows;
    weft_entity first; /**< weft_entity_types gives the archetype's types. */
} weft_archetype_info;

/**
 * Returns how many matching archetypes have rows, and stores up to `capacity` of them, in the
 * order of a loop. A system that is not exclusive may not ask.
 */
WEFT_API_ size_t weft_query_archetypes(weft_query *query, weft_archetype_info *archetypes,
                                       size_t capacity);

/**
 * Whether a query of this one term would match the entity; false if it is dead. It borrows and
 * allocates nothing. A CHANGED term is refused. A system that is not exclusive may not ask.
 */
WEFT_API_ bool weft_matches(const weft_world *world, weft_entity entity, weft_term term);

/** The same for the rows of a chunk, which all answer alike. It needs no declaration. */
WEFT_API_ bool weft_view_matches(const weft_view *view, weft_term term);

WEFT_END_

#define WEFT_TERM_(T, access) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_##access, NULL, NULL, NULL)
#define WEFT_READ(T) WEFT_TERM_(T, READ)
#define WEFT_WRITE(T) WEFT_TERM_(T, WRITE)
#define WEFT_READ_OPTIONAL(T) WEFT_TERM_(T, READ_OPTIONAL)
#define WEFT_WRITE_OPTIONAL(T) WEFT_TERM_(T, WRITE_OPTIONAL)
#define WEFT_WITH(T) WEFT_TERM_(T, WITH)
#define WEFT_WITHOUT(T) WEFT_TERM_(T, WITHOUT)
#define WEFT_READ_OTHERS(T) WEFT_TERM_(T, READ_OTHERS)
#define WEFT_WRITE_OTHERS(T) WEFT_TERM_(T, WRITE_OTHERS)
#define WEFT_READ_RESOURCE(T) WEFT_TERM_(T, READ_RESOURCE)
#define WEFT_WRITE_RESOURCE(T) WEFT_TERM_(T, WRITE_RESOURCE)
#define WEFT_CHANGED(T) WEFT_TERM_(T, CHANGED)
#define WEFT_WRITE_PARTS(T) WEFT_TERM_(T, WRITE_PARTS)
#define WEFT_REDUCE(T, reducer) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_REDUCE, NULL, NULL, reducer)
#define WEFT_SEND_EVENTS(T) WEFT_TERM_(T, SEND_EVENTS)
#define WEFT_READ_EVENTS(T) WEFT_TERM_(T, READ_EVENTS)
#define WEFT_READ_INBOX(T) WEFT_TERM_(T, READ_INBOX)
#define WEFT_READ_PARENT(T) WEFT_TERM_(T, READ_PARENT)

/* Resource terms that also set a `const T *`, or a `T *`, whose address is given. */
#define WEFT_INJECT(T, address)                                          \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_READ_RESOURCE, NULL, \
               WEFT_ADDRESS_(const T, address), NULL)
#define WEFT_INJECT_MUT(T, address)                                       \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_WRITE_RESOURCE, NULL, \
               WEFT_ADDRESS_(T, address), NULL)

/*
 * Groups of one or more terms. In C a group lasts to the end of the enclosing block. In C++ it
 * lasts until its thread ends, or evaluates the same expression again.
 */
#define WEFT_ALL(...) WEFT_GROUP_(ALL, __VA_ARGS__)
#define WEFT_ANY(...) WEFT_GROUP_(ANY, __VA_ARGS__)
#define WEFT_OPTIONAL(...) WEFT_GROUP_(OPTIONAL, __VA_ARGS__)
#define WEFT_WITH_ALL(...) WEFT_GROUP_(WITH_ALL, __VA_ARGS__)
#define WEFT_WITHOUT_ALL(...) WEFT_GROUP_(WITHOUT_ALL, __VA_ARGS__)
/** Terms to be reused. In a conflict they yield to the terms beside them, then to later aspects. */
#define WEFT_ASPECT(...) WEFT_GROUP_(ASPECT, __VA_ARGS__)

#define WEFT_GROUP_(access, ...) \
    WEFT_MAKE_(weft_term, NULL, WEFT_ACCESS_##access, WEFT_CHILDREN_(__VA_ARGS__), NULL, NULL)
#ifdef __cplusplus
namespace weft_detail {

/* A temporary would not outlast its statement, so each use of a macro has an array of its own. */
template <typename Use, size_t N> const weft_term *children(Use, const weft_term (&terms)[N]) {
    thread_local weft_term kept[N + 1];
    for (size_t i = 0; i < N; i++)
        kept[i] = terms[i];
    return kept;
}

} // namespace weft_detail

#define WEFT_CHILDREN_(...) weft_detail::children([] {}, {__VA_ARGS__})
#define WEFT_ADDRESS_(T, address) ([](T **checked) -> void * { return checked; }(address))
#else
#define WEFT_CHILDREN_(...) ((const weft_term[]){__VA_ARGS__, {0}})
#define WEFT_ADDRESS_(T, address) ((void *)_Generic((address), T * * : (address)))
#endif

#endif
