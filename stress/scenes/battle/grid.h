/*
 * Finds units by army and place. Each frame gathers them in the order of their rows, and then sorts
 * them by army, row of squares and column, so that a search reads a few runs of one array.
 */
#ifndef STRESS_BATTLE_GRID_H
#define STRESS_BATTLE_GRID_H

#include "stress/scenes/battle/vec.h"

#include <weft/weft.h>

#define SQUARE_METRES 4.0F

typedef uint8_t army;
enum { RED, BLUE, ARMIES };

static inline army enemy_of(army side) {
    return side == RED ? BLUE : RED;
}

typedef struct occupant {
    weft_entity entity;
    vec position;
} occupant;

/** A band is one army's row of squares. */
typedef struct square {
    uint16_t band, column;
} square;

/** All zero is a grid with no room, in which nobody is found. */
typedef struct Grid {
    /* One allocation, which begins with `gathered`. */
    occupant *gathered;
    occupant *sorted;
    square *squares;  /**< Of those gathered. */
    uint32_t *banded; /**< For the parallel sort: the indexes of those gathered, by band. */
    uint32_t *starts; /**< Each square's first in `sorted`, and then `count`. */
    uint32_t columns; /**< And as many rows. */
    uint32_t count, capacity;
} Grid;

/**
 * Empties the grid, and has it cover the square from (0, 0) to (side, side) with room for `units`.
 * On false it is all zero.
 */
bool grid_reset(Grid *grid, float side, uint32_t units);

/* A type's `copy` and `destroy`. */
bool grid_copy(void *to, const void *from, void *context);
void grid_destroy(void *grid, void *context);

static inline size_t grid_bands(const Grid *grid) {
    return (size_t)ARMIES * grid->columns;
}

static inline uint32_t grid_column(const Grid *grid, float coordinate) {
    return (uint32_t)clamp(coordinate / SQUARE_METRES, (float)(grid->columns - 1));
}

/** Stores the unit as number `index` of those gathered. */
static inline void grid_put(const Grid *grid, size_t index, army side, occupant unit) {
    const uint32_t band = side * grid->columns + grid_column(grid, unit.position.y);
    grid->gathered[index] = unit;
    grid->squares[index] = (square){(uint16_t)band, (uint16_t)grid_column(grid, unit.position.x)};
}

/** Two stable counting sorts, with one result. After a failure, which fails the run, nobody is
 * found. */
void grid_sort(Grid *grid, weft_view *view);
void grid_sort_serially(Grid *grid);

/** The nearest of `side` within `radius` that is not `except`, or NULL. In a crowd it sees only
 * some. */
const occupant *grid_nearest(const Grid *grid, army side, vec centre, float radius,
                             weft_entity except);

#endif
