/* The types that programs use, and how their values are made, read and changed. */
#ifndef STRESS_MODEL_CATALOG_H
#define STRESS_MODEL_CATALOG_H

#include "backend.h"
#include "stress/rng.h"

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
    TYPE_FUSE,   /**< Owns a token, and cannot be copied. Its `destroy` queues a spawn of ash. */
    TYPE_PRESET, /**< Its default value is not zero. */
    TYPE_TAGGED, /**< TYPE_PADDED, under a tag. */
    TYPE_SPLIT,
    TYPE_SPLIT_OWNER, /**< Even its default value owns a token. */
    TYPE_LAZY,        /**< Likewise; and as a resource it is made when first asked for. */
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
    weft_variant tagged[2];
    const struct backend *api;
    weft_commands *ashes; /**< Where a fuse queues its spawn; NULL for nowhere. */
    bool tracked;   /**< Then `copy` never fails, and no rule says how long its results last. */
    bool archiving; /**< Then `copy` never fails, and its result can stand in for the original. */
    _Atomic(struct token *) tokens;
    atomic_uint_fast64_t live_tokens;
    atomic_uint_fast64_t garbage; /**< Differs from run to run, as padding does. */
    struct rng destroy_order;
    bool unordered; /**< Then that is not kept. */
};

/** Those of the `transient` types that no macro declares become so. */
void catalog_open(struct catalog *catalog, const struct backend *api, type_set transient,
                  uint64_t garbage);

/** Returns how many owning values were not destroyed exactly once. */
size_t catalog_close(struct catalog *catalog);

/** As "Word of entity", in static storage. */
const char *catalog_label(enum type_id type);

/** Covers all that catalog_write sets. NULL has a digest of its own. */
uint64_t catalog_digest(const struct catalog *catalog, enum type_id type, const void *value);

/** `copy` fails for one owning value in eight, but never for one written with this seed. */
static inline uint64_t catalog_copyable(uint64_t seed) {
    return seed | 1U;
}

/** Changes a value, which may be all zero, in place. A link gets `link`. */
void catalog_write(struct catalog *catalog, enum type_id type, void *value, uint64_t seed,
                   weft_entity link);

#endif
