/** @file
 * Status codes, entity ids, limits and the handle types that the other headers share.
 */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION_MAJOR 1 /**< Stays 1 as long as every name documented in 1.0 exists. */
#define WEFT_VERSION_MINOR 1 /**< Rises when the API grows. */
#define WEFT_VERSION_PATCH 0 /**< Rises for a release that only fixes bugs. */
/** The release of these headers as one number, which `#if` can test: 1.2.3 is 10203. */
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)

/* Macros whose names end in an underscore are internal. Programs must not use them. */
#define WEFT_API_ __attribute__((__visibility__("default")))
#ifdef __cplusplus
#define WEFT_BEGIN_ extern "C" {
#define WEFT_END_ }
/* Lets C++ leave a member out of a descriptor without a warning, as C does. */
#define WEFT_ZERO_ = {}
#define WEFT_MAKE_(T, ...) (T{__VA_ARGS__})
#define WEFT_CAST_(T, pointer) (static_cast<T *>(pointer))
#else
#define WEFT_BEGIN_
#define WEFT_END_
#define WEFT_ZERO_
#define WEFT_MAKE_(T, ...) ((T){__VA_ARGS__})
#define WEFT_CAST_(T, pointer) ((T *)(pointer))
#endif

/* Calls a `_field` function, and gives its result the type of the member. */
#define WEFT_MEMBER_(qualifier, function, T, member, ...) \
    WEFT_CAST_(qualifier __typeof__(((T *)0)->member),    \
               function(__VA_ARGS__, WEFT_TYPE(T), offsetof(T, member)))

WEFT_BEGIN_

/**
 * Returns the WEFT_VERSION of the running library, which may be newer than the headers.
 * Where: any thread.
 */
WEFT_API_ unsigned weft_version(void);

/** Calls `X(name, text)` for every status. The numbers follow this order and never change. */
#define WEFT_STATUSES(X)                               \
    X(WEFT_OK, "success")                              \
    X(WEFT_ERR_INVALID, "invalid argument")            \
    X(WEFT_ERR_NO_MEMORY, "out of memory")             \
    X(WEFT_ERR_DEAD_ENTITY, "dead entity")             \
    X(WEFT_ERR_ACCESS, "undeclared access")            \
    X(WEFT_ERR_BUSY, "not allowed here or now")        \
    X(WEFT_ERR_ORDER, "the systems cannot be ordered") \
    X(WEFT_ERR_LIMIT, "a limit was passed")            \
    X(WEFT_ERR_OS, "the operating system refused")     \
    X(WEFT_ERR_CORRUPT, "the world is damaged")        \
    X(WEFT_ERR_DIVERGED, "two runs differ")            \
    X(WEFT_ERR_ABSENT, "not found")                    \
    X(WEFT_ERR_FORMAT, "malformed input")

#define WEFT_STATUS_ENUMERATOR_(name, text) name,
/** The result of a call that can fail. Only WEFT_OK is 0. */
typedef enum weft_status { WEFT_STATUSES(WEFT_STATUS_ENUMERATOR_) } weft_status;

/**
 * Returns a short static description of `status`, or "unknown status" for any other value.
 * Where: any thread.
 */
WEFT_API_ const char *weft_status_text(weft_status status);

/**
 * An error handler. `message` says what went wrong and how to fix it, and is valid during the call.
 * The handler runs on the thread whose call failed or, for an error inside a run or a loop, on the
 * thread that started the run or loop.
 */
typedef void weft_error_fn(weft_status status, const char *message, void *context);

/**
 * An entity id: 64 opaque bits. A world never reuses an id, so a dead entity's id stays dead,
 * unless a restore, a load, WEFT_CLEAR_NUMBERING or an id provider brings it back.
 */
typedef uint64_t weft_entity;
/** The null entity, which is never alive. A failed spawn returns it. */
#define WEFT_NO_ENTITY UINT64_C(0)

/* Exceeding a limit gives WEFT_ERR_LIMIT. The first three are array lengths in descriptors. */
#define WEFT_MAX_TERMS 32              /**< Terms in one query or system. */
#define WEFT_MAX_CONSTRAINTS 16        /**< Names in a system's `after`; also in its `before`. */
#define WEFT_MAX_QUERIES 16            /**< Queries in a system's `queries`. */
#define WEFT_MAX_NESTED_TERMS 256      /**< Terms in one query or system, nested ones included. */
#define WEFT_MAX_DEPTH 16              /**< Nesting depth of terms, and of struct fields. */
#define WEFT_MAX_NAME 255              /**< Bytes in any name. */
#define WEFT_MAX_FIELDS 1024           /**< Fields in one type. */
#define WEFT_MAX_TYPE_SIZE (1U << 24)  /**< Bytes in one value. */
#define WEFT_MAX_SPLIT_SIZE 4096       /**< Bytes in one value of a `split` type. */
#define WEFT_MAX_ALIGN 4096            /**< A type's alignment. */
#define WEFT_MAX_SPAWN_SIZE (1U << 28) /**< Bytes in all the values of one deferred spawn. */
#define WEFT_MAX_TYPES 16384           /**< Types in one world. */
#define WEFT_MAX_ARCHETYPES (1U << 18) /**< That have entities, in one world. */
#define WEFT_MAX_ENTITIES (1U << 30)   /**< Live entities in one world. */
#define WEFT_MAX_SYSTEMS 16384         /**< Systems in one schedule. */
#define WEFT_MAX_THREADS 256           /**< Threads in one pool, including the calling thread. */
#define WEFT_MAX_ROUNDS 64             /**< Rounds in which a flush applies commands it caused. */

/** Holds types, entities, resources and the objects created on it. See world.h. */
typedef struct weft_world weft_world;
/** A command buffer: changes that are queued until a flush. See commands.h. */
typedef struct weft_commands weft_commands;
/** A cached query: the entities that match a list of terms. See query.h. */
typedef struct weft_query weft_query;
/** A thread pool for frames and background jobs. See pool.h. */
typedef struct weft_pool weft_pool;

WEFT_END_

#endif
