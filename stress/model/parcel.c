#include "parcel.h"

#include "heap.h"

#include <stdlib.h>

/** NULL stands for a tag, and at times for the default value. */
static void *make_values(struct catalog *catalog, enum type_id type, size_t count, struct rng *rng,
                         weft_entity link) {
    const size_t size = catalog->types[type]->size;
    if (size == 0 || rng_one_in(rng, 12)) return NULL;
    char *values = heap_zeroed(count * size);
    for (size_t i = 0; i < count; i++)
        catalog_write(catalog, type, values + i * size, rng_next(rng), link);
    return values;
}

void parcel_fill(struct parcel *parcel, struct catalog *catalog, type_set types, struct rng *rng,
                 weft_entity link) {
    const size_t first = rng_below(rng, TYPE_COUNT);
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const enum type_id type = (enum type_id)((first + i) % TYPE_COUNT);
        if (!(types >> type & 1U)) continue;
        void *memory = make_values(catalog, type, 1, rng, link);
        parcel->memory[parcel->count] = memory;
        parcel->values[parcel->count++] = (weft_value){catalog->types[type], memory};
    }
}

void parcel_free(struct parcel *parcel) {
    while (parcel->count > 0)
        free(parcel->memory[--parcel->count]);
}

void cargo_fill(struct cargo *cargo, struct catalog *catalog, const struct style *style,
                struct rng *rng, size_t most_rows) {
    cargo->count = rng_between(rng, 0, COUNT_OF(cargo->lots));
    cargo->rows = 0;
    for (size_t i = 0; i < cargo->count; i++) {
        weft_lot *lot = &cargo->lots[i];
        *lot = (weft_lot){rng_between(rng, 0, most_rows), cargo->arrays[i], 0};
        cargo->rows += lot->rows;
        const type_set types = style_template(style, rng);
        for (enum type_id type = 0; type < TYPE_COUNT; type++)
            if (types >> type & 1U)
                cargo->arrays[i][lot->array_count++] = (weft_array){
                    catalog->types[type], make_values(catalog, type, lot->rows, rng, 1)};
    }
}

void cargo_spoil(struct cargo *cargo) {
    if (cargo->count == 0) return;
    weft_lot *lot = &cargo->lots[cargo->count - 1];
    if (lot->array_count > 0 && lot->rows > 0)
        cargo->arrays[cargo->count - 1][lot->array_count++] =
            (weft_array){lot->arrays[0].type, NULL};
}

void cargo_free(struct cargo *cargo) {
    for (const weft_lot *lot = cargo->lots; lot < cargo->lots + cargo->count; lot++)
        for (size_t i = 0; i < lot->array_count; i++)
            free((void *)lot->arrays[i].data);
}

size_t parcel_types(const struct catalog *catalog, type_set types,
                    const weft_type *descriptors[TYPE_COUNT]) {
    size_t count = 0;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (types >> type & 1U) descriptors[count++] = catalog->types[type];
    return count;
}
