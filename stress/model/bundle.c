#include "stress/model/bundle.h"

#include "stress/model/heap.h"

#include <stdlib.h>

/** Returns NULL for a tag, and sometimes to ask for the default value. */
static void *make_values(struct catalog *catalog, enum type_id type, size_t count, struct rng *rng,
                         weft_entity link) {
    const size_t size = catalog->types[type]->size;
    if (size == 0 || rng_one_in(rng, 12)) return NULL;
    char *values = heap_zeroed(count * size);
    for (size_t i = 0; i < count; i++)
        catalog_write(catalog, type, values + i * size, rng_next(rng), link);
    return values;
}

void bundle_fill(struct bundle *bundle, struct catalog *catalog, type_set types, struct rng *rng,
                 weft_entity link) {
    const size_t first = rng_below(rng, TYPE_COUNT);
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const enum type_id type = (enum type_id)((first + i) % TYPE_COUNT);
        if (!(types >> type & 1U)) continue;
        void *memory = make_values(catalog, type, 1, rng, link);
        bundle->memory[bundle->count] = memory;
        bundle->types[bundle->count] = type;
        bundle->values[bundle->count++] = (weft_value){catalog->types[type], memory};
    }
}

void bundle_rewrite(struct bundle *bundle, struct catalog *catalog, struct rng *rng) {
    for (size_t i = 0; i < bundle->count; i++)
        if (bundle->memory[i])
            catalog_write(catalog, bundle->types[i], bundle->memory[i], rng_next(rng), 1);
}

void bundle_free(struct bundle *bundle) {
    while (bundle->count > 0)
        free(bundle->memory[--bundle->count]);
}

static void add_lot(struct bulk_spawn *bulk, struct catalog *catalog, const struct config *config,
                    struct rng *rng, size_t rows) {
    weft_array *arrays = bulk->arrays[bulk->count];
    weft_lot *lot = &bulk->lots[bulk->count++];
    *lot = (weft_lot){rows, arrays, 0};
    bulk->rows += rows;
    const type_set types = config_template(config, rng);
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (types >> type & 1U)
            arrays[lot->array_count++] =
                (weft_array){catalog->types[type], make_values(catalog, type, rows, rng, 1)};
}

void bulk_fill(struct bulk_spawn *bulk, struct catalog *catalog, const struct config *config,
               struct rng *rng, size_t max_rows) {
    bulk->count = bulk->rows = 0;
    for (size_t i = rng_between(rng, 0, COUNT_OF(bulk->lots)); i > 0; i--)
        add_lot(bulk, catalog, config, rng, rng_between(rng, 0, max_rows));
}

void bulk_fill_evenly(struct bulk_spawn *bulk, struct catalog *catalog, const struct config *config,
                      struct rng *rng, size_t rows) {
    bulk->count = bulk->rows = 0;
    for (size_t left = rng_between(rng, 1, COUNT_OF(bulk->lots)); left > 0; left--)
        add_lot(bulk, catalog, config, rng, (rows - bulk->rows) / left);
}

void bulk_repeat_type(struct bulk_spawn *bulk) {
    if (bulk->count == 0) return;
    weft_lot *lot = &bulk->lots[bulk->count - 1];
    if (lot->array_count > 0 && lot->rows > 0)
        bulk->arrays[bulk->count - 1][lot->array_count++] = (weft_array){lot->arrays[0].type, NULL};
}

void bulk_free(struct bulk_spawn *bulk) {
    for (const weft_lot *lot = bulk->lots; lot < bulk->lots + bulk->count; lot++)
        for (size_t i = 0; i < lot->array_count; i++)
            free((void *)lot->arrays[i].data);
}

size_t bundle_types(const struct catalog *catalog, type_set types,
                    const weft_type *descriptors[TYPE_COUNT]) {
    size_t count = 0;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (types >> type & 1U) descriptors[count++] = catalog->types[type];
    return count;
}
