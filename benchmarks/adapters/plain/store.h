/*
 * A minimal archetype store: two tables, a flat array of entity locations, and no checks. Callers
 * pass a table's columns as a constant, so that the compiler emits only their copies.
 */
#ifndef BENCH_ADAPTERS_PLAIN_STORE_H
#define BENCH_ADAPTERS_PLAIN_STORE_H

#include "adapters/adapter.h"
#include "workloads/kernels.h"
#include "workloads/workloads.h"

// clang-format off
#define STORE_COLUMNS(X)                                                                       \
    X(Position, position) X(Velocity, velocity) X(Accel, accel) X(Rotation, rotation)          \
    X(Health, health) X(Damage, damage) X(Transform, transform) X(Bounds, bounds)              \
    X(Matrix, matrix) X(Work, work) X(Seed, seed) X(Burning, burning) X(Life, life) X(Data, data)
// clang-format on

#define STORE_NUMBER(T, name) COLUMN_##T,
enum { STORE_COLUMNS(STORE_NUMBER) };
#define HAS(T) (1U << COLUMN_##T)

/** The columns of an entity in `simple_insert` and `simple_iter`. */
enum { MODEL_COLUMNS = HAS(Matrix) | HAS(Position) | HAS(Rotation) | HAS(Velocity) };

#define STORE_MEMBER(T, name) T *name;
typedef struct table {
    uint32_t count;
    unsigned columns;
    uint32_t *entities;
    STORE_COLUMNS(STORE_MEMBER)
} table;

typedef struct location {
    uint32_t table, row;
} location;

typedef struct store {
    table tables[2];
    location *locations;
    uint32_t *free_ids;
    uint32_t free_count, id_count;
} store;

extern const bench_impl plain_change_impls[];

/** Gives the table these columns, with room for `capacity` rows. It has no entities. */
void table_open(table *rows, unsigned columns, size_t capacity);

/** Digests the values of every column. */
uint64_t table_checksum(const table *rows);

void table_set_model(const table *rows, size_t row, size_t i);

/** The second table has the columns of the first, and `extra`. Neither ever grows. */
void store_open(store *world, unsigned columns, unsigned extra, size_t capacity);

static inline void copy_row(const table *to, uint32_t to_row, const table *from, uint32_t from_row,
                            unsigned columns) {
#define STORE_COPY(T, name) \
    if (columns & HAS(T)) to->name[to_row] = from->name[from_row];
    STORE_COLUMNS(STORE_COPY)
}

/** Returns the entity's new row. */
static inline uint32_t store_append(store *world, uint32_t number, uint32_t entity) {
    const uint32_t row = world->tables[number].count++;
    world->tables[number].entities[row] = entity;
    world->locations[entity] = (location){number, row};
    return row;
}

static inline void store_swap_remove(store *world, location hole, unsigned columns) {
    table *rows = &world->tables[hole.table];
    const uint32_t last = --rows->count;
    if (hole.row == last) return;
    copy_row(rows, hole.row, rows, last, columns);
    rows->entities[hole.row] = rows->entities[last];
    world->locations[rows->entities[last]].row = hole.row;
}

/** Makes an entity in the first table, and returns its row. */
static inline uint32_t store_spawn(store *world) {
    const uint32_t entity =
        world->free_count ? world->free_ids[--world->free_count] : world->id_count++;
    return store_append(world, 0, entity);
}

static inline void store_despawn(store *world, uint32_t entity, unsigned columns) {
    store_swap_remove(world, world->locations[entity], columns);
    world->free_ids[world->free_count++] = entity;
}

/** Moves an entity to the other table, and returns its row there. `left` is its old columns. */
static inline uint32_t store_move(store *world, uint32_t entity, unsigned kept, unsigned left) {
    const location from = world->locations[entity];
    const uint32_t row = store_append(world, from.table ^ 1, entity);
    copy_row(&world->tables[from.table ^ 1], row, &world->tables[from.table], from.row, kept);
    store_swap_remove(world, from, left);
    return row;
}

#endif
