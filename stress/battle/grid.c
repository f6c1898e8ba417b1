#include "stress/battle/grid.h"

#include <stdlib.h>
#include <string.h>

#define SQUARE_METRES 4.0F

/* Keeps a frame's cost linear in the soldiers, however they bunch. */
enum { MOST_SEEN_IN_A_SQUARE = 16 };

static size_t square_count(const Grid *grid) {
    return (size_t)grid->columns * grid->columns;
}

static size_t column_of(const Grid *grid, float coordinate) {
    return (uint32_t)clamp(coordinate / SQUARE_METRES, (float)(grid->columns - 1));
}

bool grid_init(Grid *grid, float side, uint32_t capacity) {
    *grid = (Grid){.columns = (uint32_t)(side / SQUARE_METRES) + 1, .capacity = capacity};
    grid->heads = calloc(square_count(grid), sizeof *grid->heads);
    grid->occupants = calloc((size_t)capacity + 1, sizeof *grid->occupants);
    if (grid->heads && grid->occupants) return true;
    grid_destroy(grid, NULL);
    return false;
}

void grid_destroy(void *grid, void *context) {
    (void)context;
    free(((Grid *)grid)->heads);
    free(((Grid *)grid)->occupants);
}

void grid_clear(Grid *grid) {
    memset(grid->heads, 0, square_count(grid) * sizeof *grid->heads);
    grid->count = 0;
}

void grid_insert(Grid *grid, const weft_entity *entities, const vec *positions, size_t count) {
    Grid local = *grid; /* The stores below could alias the original. */
    for (size_t i = 0; i < count && local.count < local.capacity; i++) {
        const vec at = positions[i];
        uint32_t *head =
            &local.heads[column_of(&local, at.y) * local.columns + column_of(&local, at.x)];
        local.occupants[++local.count] = (occupant){entities[i], at, *head};
        *head = local.count;
    }
    grid->count = local.count;
}

const occupant *grid_nearest(const Grid *grid, vec centre, float radius, weft_entity except) {
    const size_t left = column_of(grid, centre.x - radius);
    const size_t right = column_of(grid, centre.x + radius);
    const size_t bottom = column_of(grid, centre.y + radius);
    const occupant *nearest = NULL;
    float least = radius * radius;
    for (size_t row = column_of(grid, centre.y - radius); row <= bottom; row++) {
        for (size_t column = left; column <= right; column++) {
            uint32_t index = grid->heads[row * grid->columns + column];
            for (int seen = 0; index != 0 && seen < MOST_SEEN_IN_A_SQUARE; seen++) {
                const occupant *other = &grid->occupants[index];
                const float distance = vec_distance_squared(centre, other->position);
                if (distance < least && other->entity != except) {
                    least = distance;
                    nearest = other;
                }
                index = other->next;
            }
        }
    }
    return nearest;
}
