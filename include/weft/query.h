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
    /* The groups: each has `children` in place of a type. */
    WEFT_ACCESS_ALL,         /**< Every child matches. */
    WEFT_ACCESS_ANY,         /**< At least one does; gives the columns of each that does. */
    WEFT_ACCESS_OPTIONAL,    /**< Matches all; gives the children's columns where all match. */
    WEFT_ACCESS_WITH_ALL,    /**< Every child matches; gives nothing. */
    WEFT_ACCESS_WITHOUT_ALL, /**< At least one child does not; gives nothing. */
    WEFT_ACCESS_ASPECT       /**< As ALL, but yields to the terms around it, and may repeat them. */
} weft_access;

/** An all-zero term is skipped. A column that is written may be named by one term only. */
typedef struct weft_term {
    const weft_type *type WEFT_ZERO_;
    weft_access access WEFT_ZERO_;
    /** A group's terms, which end at the first all-zero one. They are copied. */
    const struct weft_term *children WEFT_ZERO_;
    /** For a system's resource term: a pointer variable, set to the resource before `init`. */
    void *into WEFT_ZERO_;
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

WEFT_END_

#define WEFT_TERM_(T, access) WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_##access, NULL, NULL)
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

/* Resource terms that also set a `const T *`, or a `T *`, whose address is given. */
#define WEFT_INJECT(T, address)                                          \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_READ_RESOURCE, NULL, \
               WEFT_ADDRESS_(const T, address))
#define WEFT_INJECT_MUT(T, address) \
    WEFT_MAKE_(weft_term, WEFT_TYPE(T), WEFT_ACCESS_WRITE_RESOURCE, NULL, WEFT_ADDRESS_(T, address))

#ifdef __cplusplus
#define WEFT_ADDRESS_(T, address) ([](T **checked) -> void * { return checked; }(address))
#else
#define WEFT_ADDRESS_(T, address) _Generic((address), T * * : (void *)(address))
#endif

#endif
