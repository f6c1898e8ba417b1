/* The component types of random programs, and how their values are written and digested. */
#ifndef STRESS_MODEL_CATALOG_H
#define STRESS_MODEL_CATALOG_H

#include "stress/model/backend.h"
#include "stress/rng.h"

#include <stdatomic.h>

enum type_id {
    TYPE_BYTE,
    TYPE_ODD,
    TYPE_TRIPLE,
    TYPE_WORD,
    TYPE_ALIGNED,
    TYPE_PADDED,
    TYPE_LINK, /**< Holds an entity id. */
    TYPE_FLAG,
    TYPE_MARK,
    TYPE_SPAWNED,
    TYPE_SHORT,
    TYPE_OWNER, /**< Owns a token, and can be copied and hashed. */
    TYPE_LARGE_OWNER,
    /** Owns a token, and cannot be copied. Its `destroy` queues the spawn of a TYPE_SPAWNED. */
    TYPE_SPAWNER,
    TYPE_PRESET, /**< Its default value is not zero. */
    TYPE_TAGGED, /**< A variant of TYPE_PADDED. */
    TYPE_SPLIT,
    TYPE_SPLIT_OWNER, /**< Even its default value owns a token. */
    /** Owns a token by default too. As a resource it is created on first use. */
    TYPE_LAZY,
    TYPE_WIDE,
    TYPE_HUGE,
    TYPE_COUNT
};

/** A bit for each type_id. */
typedef unsigned type_set;

/** One run's type descriptors, and its accounting of owning values. */
struct catalog {
    const weft_type *types[TYPE_COUNT];
    weft_type built[TYPE_COUNT];
    weft_variant tagged[2];
    const struct backend *api;
    /** Where a TYPE_SPAWNER queues its spawn, or NULL to spawn nothing. */
    weft_commands *spawner_commands;
    /** The program has trackers: `copy` never fails, and copies have unspecified lifetimes. */
    bool tracked;
    /**
     * A snapshot is being taken or restored: `copy` never fails, and a copy may replace its
     * original.
     */
    bool snapshotting;
    _Atomic(struct token *) tokens;
    atomic_uint_fast64_t live_tokens;
    atomic_uint_fast64_t garbage; /**< Fills padding, and differs from run to run. */
    struct rng destroy_order;
    bool unordered; /**< If set, `destroy_order` is not recorded. */
};

/** Marks the `transient` types as transient, except those that a macro declares. */
void catalog_open(struct catalog *catalog, const struct backend *api, type_set transient,
                  uint64_t garbage);

/** Returns how many owning values were not destroyed exactly once. */
size_t catalog_close(struct catalog *catalog);

/** Returns a label such as "Word of entity", in static storage. */
const char *catalog_label(enum type_id type);

/** Digests every byte that catalog_write sets. NULL has a digest of its own. */
uint64_t catalog_digest(const struct catalog *catalog, enum type_id type, const void *value);

/** `copy` fails for one owning value in eight, but never for one written with this seed. */
static inline uint64_t catalog_copyable(uint64_t seed) {
    return seed | 1U;
}

/** Overwrites a value, which may be all zero, from `seed`. A TYPE_LINK gets `link`. */
void catalog_write(struct catalog *catalog, enum type_id type, void *value, uint64_t seed,
                   weft_entity link);

#endif
