/* Values to give away, each on the heap, where a sanitizer sees a pointer that Weft kept. */
#ifndef STRESS_MODEL_PARCEL_H
#define STRESS_MODEL_PARCEL_H

#include "style.h"

struct parcel {
    weft_value values[TYPE_COUNT + 1];
    void *memory[TYPE_COUNT + 1];
    size_t count;
};

/** Adds a value of each type, in a random order. Some are the default. */
void parcel_fill(struct parcel *parcel, struct catalog *catalog, type_set types, struct rng *rng,
                 weft_entity link);

/** For when a call has consumed the values. */
void parcel_free(struct parcel *parcel);

/** The same for a spawn of many: a few lots, each with the types of one of the style's templates.
 */
struct cargo {
    weft_lot lots[3];
    size_t count;
    size_t rows; /**< In all the lots. */
    weft_array arrays[3][TYPE_COUNT + 1];
};

void cargo_fill(struct cargo *cargo, struct catalog *catalog, const struct style *style,
                struct rng *rng, size_t most_rows);
/** Has the last lot name a type twice, if it has types and rows. */
void cargo_spoil(struct cargo *cargo);
void cargo_free(struct cargo *cargo);

/** Stores the descriptors of `types`, and returns how many there are. */
size_t parcel_types(const struct catalog *catalog, type_set types,
                    const weft_type *descriptors[TYPE_COUNT]);

#endif
