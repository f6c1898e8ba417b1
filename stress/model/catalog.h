/* The types that programs use, and how their values are made, read and changed. */
#ifndef STRESS_MODEL_CATALOG_H
#define STRESS_MODEL_CATALOG_H

#include "backend.h"
#include "dice.h"

#include <stdatomic.h>

enum type_id {
    TYPE_BYTE,
    TYPE_ODD,
    TYPE_TRIPLE,
    TYPE_WORD,
    TYPE_ALIGNED,
    TYPE_PADDED,
    TYPE_LINK, /**< Holds an id. */
    TYPE_FLAG,
    TYPE_MARK,
    TYPE_ASH,
    TYPE_OWNER, /**< Owns a token, and can be copied and hashed. */
    TYPE_KEEPER,
    TYPE_FUSE, /**< Owns a token, and cannot be copied. Its `destroy` queues a spawn of ash. */
    TYPE_WIDE,
    TYPE_HUGE,
    TYPE_COUNT
};

/** A bit for each type_id. */
typedef unsigned type_set;

/** One run's descriptors, and its account of owning values. */
struct catalog {
    const weft_type *types[TYPE_COUNT];
    weft_type built[TYPE_COUNT];
    const struct backend *api;
    weft_commands *ashes; /**< Where a fuse queues its spawn; NULL for nowhere. */
    _Atomic(struct token *) tokens;
    atomic_uint_fast64_t live_tokens;
    atomic_uint_fast64_t garbage; /**< Differs from run to run, as padding does. */
    struct dice destroy_order;
};

void catalog_open(struct catalog *catalog, const struct backend *api, uint64_t garbage);

/** Returns how many owning values were not destroyed exactly once. */
size_t catalog_close(struct catalog *catalog);

/** As "Word of entity", in static storage. */
const char *catalog_label(enum type_id type);

/** Covers all that catalog_write sets. NULL has a digest of its own. */
uint64_t catalog_digest(const struct catalog *catalog, enum type_id type, const void *value);

/** Changes a value, which may be all zero, in place. A link gets `link`. */
void catalog_write(struct catalog *catalog, enum type_id type, void *value, uint64_t seed,
                   weft_entity link);

/** Values to give away, each on the heap, where a sanitizer sees a pointer that Weft kept. */
struct parcel {
    weft_value values[TYPE_COUNT + 1];
    void *memory[TYPE_COUNT + 1];
    size_t count;
};

/** Adds a value of each type, in a random order. Some are the default. */
void parcel_fill(struct parcel *parcel, struct catalog *catalog, type_set types, struct dice *dice,
                 weft_entity link);

/** For when a call has consumed the values. */
void parcel_free(struct parcel *parcel);

#endif
