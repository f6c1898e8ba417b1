/** @file
 * Statuses, entities, limits and the handles that the other headers share.
 */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION_MAJOR 1 /**< Stays 1 while the names that 1.0 documents stay. */
#define WEFT_VERSION_MINOR 1 /**< Rises when the API grows. */
#define WEFT_VERSION_PATCH 0 /**< Rises when only faults are mended. */
/** The release of these headers as one number, which `#if` can test: 1.2.3 is 10203. */
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)

/* A macro whose name ends in an underscore serves the other macros, and is not for programs. */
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
 * The WEFT_VERSION of the library that is running, which may be later than the headers'.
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
/** What a call that can fail returns. Only WEFT_OK is 0. */
typedef enum weft_status { WEFT_STATUSES(WEFT_STATUS_ENUMERATOR_) } weft_status;

/**
 * A few words on `status`, in static storage; "unknown status" if it is none.
 * Where: any thread.
 */
WEFT_API_ const char *weft_status_text(weft_status status);

/**
 * Receives an error. `message` names the cause and the mend, and lasts for the call. It runs on the
 * thread whose call failed or, for an error in a run or a loop, on the one that began that.
 */
typedef void weft_error_fn(weft_status status, const char *message, void *context);

/**
 * 64 opaque bits. A world gives no id twice, so a dead handle stays dead, unless a restore, a load,
 * WEFT_CLEAR_NUMBERING or an id provider brings the id back.
 */
typedef uint64_t weft_entity;
/** Never alive. A spawn that fails returns it. */
#define WEFT_NO_ENTITY UINT64_C(0)

/* Passing a limit gives WEFT_ERR_LIMIT. The first three size arrays in descriptors. */
#define WEFT_MAX_TERMS 32              /**< In one query or system. */
#define WEFT_MAX_CONSTRAINTS 16        /**< In a system's `after`, and in its `before`. */
#define WEFT_MAX_QUERIES 16            /**< In a system's `queries`. */
#define WEFT_MAX_NESTED_TERMS 256      /**< In one query or system, with all nested terms. */
#define WEFT_MAX_DEPTH 16              /**< Of terms within terms, and structs within structs. */
#define WEFT_MAX_NAME 255              /**< Bytes in any name. */
#define WEFT_MAX_FIELDS 1024           /**< In one type. */
#define WEFT_MAX_TYPE_SIZE (1U << 24)  /**< Bytes in one value. */
#define WEFT_MAX_SPLIT_SIZE 4096       /**< Bytes in one value of a `split` type. */
#define WEFT_MAX_ALIGN 4096            /**< A type's alignment. */
#define WEFT_MAX_SPAWN_SIZE (1U << 28) /**< Bytes in all the values of one deferred spawn. */
#define WEFT_MAX_TYPES 16384           /**< In one world. */
#define WEFT_MAX_ARCHETYPES (1U << 18) /**< In one world; empty ones count until a trim. */
#define WEFT_MAX_ENTITIES (1U << 30)   /**< Alive in one world. */
#define WEFT_MAX_SYSTEMS 16384         /**< In one schedule. */
#define WEFT_MAX_THREADS 256           /**< In one pool, the caller included. */
#define WEFT_MAX_ROUNDS 64             /**< In one flush, for the commands that it causes. */

/** Holds types, entities, resources, and all that is made on it. See world.h. */
typedef struct weft_world weft_world;
/** A buffer of changes that wait for a flush. See commands.h. */
typedef struct weft_commands weft_commands;
/** The entities that match some terms, kept up to date. See query.h. */
typedef struct weft_query weft_query;
/** Threads for frames and background jobs. See pool.h. */
typedef struct weft_pool weft_pool;

WEFT_END_

#endif
