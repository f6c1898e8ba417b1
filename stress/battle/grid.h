/* Finds one army's soldiers by place. It is filled anew in each frame. */
#ifndef STRESS_BATTLE_GRID_H
#define STRESS_BATTLE_GRID_H

#include "stress/battle/vec.h"

#include <weft/weft.h>

typedef struct occupant {
    weft_entity entity;
    vec position;
    uint32_t next; /**< The next in the same square, or 0. */
} occupant;

/* Filling is serial, so it does the least that it can: it appends, and links a list. */
typedef struct Grid {
    uint32_t *heads;     /**< The first occupant of each square, or 0. */
    occupant *occupants; /**< From index 1. */
    uint32_t columns;    /**< And as many rows. */
    uint32_t count, capacity;
} Grid;

/** Covers the square from (0, 0) to (side, side). On false the grid owns nothing. */
bool grid_init(Grid *grid, float side, uint32_t capacity);

/** A type's `destroy`. */
void grid_destroy(void *grid, void *context);

void grid_clear(Grid *grid);

/** Leaves out those that exceed the capacity. */
void grid_insert(Grid *grid, const weft_entity *entities, const vec *positions, size_t count);

/** The nearest within `radius` that is not `except`, or NULL. In a crowd it sees only some. */
const occupant *grid_nearest(const Grid *grid, vec centre, float radius, weft_entity except);

#endif
