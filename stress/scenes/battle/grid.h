/*
 * A uniform grid that finds units by army and position. Each frame gathers the units in row order,
 * then sorts them by army, grid row and column, so that a search reads a few runs of one array.
 */
#ifndef STRESS_SCENES_BATTLE_GRID_H
#define STRESS_SCENES_BATTLE_GRID_H

#include "stress/scenes/battle/vec.h"

#include <weft/weft.h>

#define CELL_METRES 4.0F

typedef uint8_t army;
enum { RED, BLUE, ARMIES };

static inline army enemy_of(army side) {
    return side == RED ? BLUE : RED;
}

typedef struct grid_entry {
    weft_entity entity;
    vec position;
} grid_entry;

/** A band is one row of cells of one army. */
typedef struct grid_cell {
    uint16_t band, column;
} grid_cell;

/** All zero is an empty grid with no capacity. */
typedef struct Grid {
    /* One allocation, which begins with `gathered`. */
    grid_entry *gathered;
    grid_entry *sorted;
    grid_cell *cells; /**< The cell of each entry of `gathered`. */
    /** For the parallel sort: indexes into `gathered`, ordered by band. */
    uint32_t *banded;
    uint32_t *starts; /**< Each cell's first index in `sorted`, followed by `count`. */
    uint32_t columns; /**< The grid has as many rows as columns. */
    uint32_t count, capacity;
} Grid;

/**
 * Empties the grid, and sizes it for `units` in the square from (0, 0) to (side, side). On failure
 * the grid is all zero.
 */
bool grid_reset(Grid *grid, float side, uint32_t units);

/* A type's `copy` and `destroy`. */
bool grid_copy(void *to, const void *from, void *context);
void grid_destroy(void *grid, void *context);

static inline size_t grid_bands(const Grid *grid) {
    return (size_t)ARMIES * grid->columns;
}

static inline uint32_t grid_column(const Grid *grid, float coordinate) {
    return (uint32_t)clamp(coordinate / CELL_METRES, (float)(grid->columns - 1));
}

/** Stores the unit at `index` of `gathered`. */
static inline void grid_put(const Grid *grid, size_t index, army side, grid_entry unit) {
    const uint32_t band = side * grid->columns + grid_column(grid, unit.position.y);
    grid->gathered[index] = unit;
    grid->cells[index] = (grid_cell){(uint16_t)band, (uint16_t)grid_column(grid, unit.position.x)};
}

/**
 * Two stable counting sorts with the same result. If grid_sort fails, the run fails too and the
 * grid is left empty.
 */
void grid_sort(Grid *grid, weft_view *view);
void grid_sort_serially(Grid *grid);

/**
 * Returns the nearest unit of `side` within `radius`, other than `except`, or NULL. In crowded
 * cells it checks only some units.
 */
const grid_entry *grid_nearest(const Grid *grid, army side, vec centre, float radius,
                               weft_entity except);

#endif
