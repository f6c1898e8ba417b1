#include "stress/scenes/battle/grid.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a frame's cost linear in the units, however they bunch. */
enum { MOST_SEEN_IN_A_SQUARE = 16 };

static size_t bytes_of(const Grid *grid) {
    return grid->capacity * (2 * sizeof(occupant) + sizeof(square) + sizeof(uint32_t)) +
           (grid_bands(grid) * grid->columns + 1) * sizeof(uint32_t);
}

static bool allocate(Grid *grid, uint32_t columns, uint32_t capacity) {
    Grid made = {.columns = columns, .capacity = capacity};
    made.gathered = calloc(1, bytes_of(&made));
    if (!made.gathered) return false;
    made.sorted = made.gathered + capacity;
    made.banded = (uint32_t *)(made.sorted + capacity);
    made.starts = made.banded + capacity;
    made.squares = (square *)(made.starts + grid_bands(&made) * columns + 1);
    *grid = made;
    return true;
}

bool grid_reset(Grid *grid, float side, uint32_t units) {
    const uint32_t columns = (uint32_t)(side / SQUARE_METRES) + 1;
    grid->count = 0;
    if (columns == grid->columns && units <= grid->capacity) return true;
    grid_destroy(grid, NULL);
    *grid = (Grid){0};
    return allocate(grid, columns, units + units / 4);
}

bool grid_copy(void *to, const void *from, void *context) {
    (void)context;
    Grid *copy = to;
    const Grid *original = from;
    if (!original->gathered) return true;
    if (!allocate(copy, original->columns, original->capacity)) return false;
    memcpy(copy->gathered, original->gathered, bytes_of(original));
    copy->count = original->count;
    return true;
}

void grid_destroy(void *grid, void *context) {
    (void)context;
    free(((Grid *)grid)->gathered);
}

const occupant *grid_nearest(const Grid *grid, army side, vec centre, float radius,
                             weft_entity except) {
    if (!grid->count) return NULL;
    const uint32_t left = grid_column(grid, centre.x - radius);
    const uint32_t squares = grid_column(grid, centre.x + radius) + 1 - left;
    const uint32_t most = squares * MOST_SEEN_IN_A_SQUARE;
    const size_t bottom = grid_column(grid, centre.y + radius);
    const occupant *nearest = NULL;
    float least = radius * radius;
    for (size_t row = grid_column(grid, centre.y - radius); row <= bottom; row++) {
        const uint32_t *start =
            &grid->starts[((size_t)side * grid->columns + row) * grid->columns + left];
        const uint32_t count = start[squares] - *start;
        const occupant *run = &grid->sorted[*start];
        for (const occupant *other = run; other < run + (count < most ? count : most); other++) {
            const float distance = vec_distance_squared(centre, other->position);
            if (distance < least && other->entity != except) {
                least = distance;
                nearest = other;
            }
        }
    }
    return nearest;
}
