#include "adapters/plain/store.h"

void table_open(table *rows, unsigned columns, size_t capacity) {
    *rows = (table){.columns = columns};
#define OPEN(T, name) \
    if (columns & HAS(T)) rows->name = bench_array(capacity, sizeof(T));
    STORE_COLUMNS(OPEN)
}

uint64_t table_checksum(const table *rows) {
    uint64_t sum = 0;
#define DIGEST(T, name) \
    if (rows->columns & HAS(T)) sum += bench_digest(rows->name, sizeof(T), rows->count);
    STORE_COLUMNS(DIGEST)
    return sum;
}

void table_set_model(const table *rows, size_t row, size_t i) {
    rows->matrix[row] = matrix_of(i);
    rows->position[row] = position_of(i);
    rows->rotation[row] = rotation_of(i);
    rows->velocity[row] = velocity_of(i);
}

void store_open(store *world, unsigned columns, unsigned extra, size_t capacity) {
    *world = (store){.locations = bench_array(capacity, sizeof(location)),
                     .free_ids = bench_array(capacity, sizeof(uint32_t))};
    for (size_t i = 0; i < (extra ? 2 : 1); i++) {
        table_open(&world->tables[i], i ? columns | extra : columns, capacity);
        world->tables[i].entities = bench_array(capacity, sizeof(uint32_t));
    }
}
