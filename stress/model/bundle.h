/*
 * Bundles: component values to pass to Weft. They are on the heap, so that a sanitizer catches any
 * pointer to them that Weft keeps.
 */
#ifndef STRESS_MODEL_BUNDLE_H
#define STRESS_MODEL_BUNDLE_H

#include "stress/model/config.h"

struct bundle {
    weft_value values[TYPE_COUNT + 1];
    void *memory[TYPE_COUNT + 1];
    enum type_id types[TYPE_COUNT + 1];
    size_t count;
};

/** Adds a value of each of `types`, starting from a random one. Some are default values. */
void bundle_fill(struct bundle *bundle, struct catalog *catalog, type_set types, struct rng *rng,
                 weft_entity link);

/** Gives other contents to the values that are not default ones. */
void bundle_rewrite(struct bundle *bundle, struct catalog *catalog, struct rng *rng);

/** Frees the memory, after a call has consumed the values. */
void bundle_free(struct bundle *bundle);

/** The values of a bulk spawn: a few lots, each with the types of one template. */
struct bulk_spawn {
    weft_lot lots[3];
    size_t count;
    size_t rows; /**< The total over all lots. */
    weft_array arrays[3][TYPE_COUNT + 1];
};

void bulk_fill(struct bulk_spawn *bulk, struct catalog *catalog, const struct config *config,
               struct rng *rng, size_t max_rows);
/** As bulk_fill, but the lots share exactly `rows`. */
void bulk_fill_evenly(struct bulk_spawn *bulk, struct catalog *catalog, const struct config *config,
                      struct rng *rng, size_t rows);
/** Makes the last lot invalid by repeating a type, if it has types and rows. */
void bulk_repeat_type(struct bulk_spawn *bulk);
void bulk_free(struct bulk_spawn *bulk);

/** Stores the descriptors of `types`, and returns how many there are. */
size_t bundle_types(const struct catalog *catalog, type_set types,
                    const weft_type *descriptors[TYPE_COUNT]);

#endif
