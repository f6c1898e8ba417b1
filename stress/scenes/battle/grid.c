#include "stress/scenes/battle/grid.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a frame's cost linear in the number of units, however they cluster. */
enum { MAX_CHECKED_PER_CELL = 16 };

static size_t bytes_of(const Grid *grid) {
    return grid->capacity * (2 * sizeof(grid_entry) + sizeof(grid_cell) + sizeof(uint32_t)) +
           (grid_bands(grid) * grid->columns + 1) * sizeof(uint32_t);
}

static bool allocate(Grid *grid, uint32_t columns, uint32_t capacity) {
    Grid made = {.columns = columns, .capacity = capacity};
    made.gathered = calloc(1, bytes_of(&made));
    if (!made.gathered) return false;
    made.sorted = made.gathered + capacity;
    made.banded = (uint32_t *)(made.sorted + capacity);
    made.starts = made.banded + capacity;
    made.cells = (grid_cell *)(made.starts + grid_bands(&made) * columns + 1);
    *grid = made;
    return true;
}

bool grid_reset(Grid *grid, float side, uint32_t units) {
    const uint32_t columns = (uint32_t)(side / CELL_METRES) + 1;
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

const grid_entry *grid_nearest(const Grid *grid, army side, vec centre, float radius,
                               weft_entity except) {
    if (!grid->count) return NULL;
    const uint32_t left = grid_column(grid, centre.x - radius);
    const uint32_t cells = grid_column(grid, centre.x + radius) + 1 - left;
    const uint32_t most = cells * MAX_CHECKED_PER_CELL;
    const size_t bottom = grid_column(grid, centre.y + radius);
    const grid_entry *nearest = NULL;
    float least = radius * radius;
    for (size_t row = grid_column(grid, centre.y - radius); row <= bottom; row++) {
        const uint32_t *start =
            &grid->starts[((size_t)side * grid->columns + row) * grid->columns + left];
        const uint32_t count = start[cells] - *start;
        const grid_entry *run = &grid->sorted[*start];
        for (const grid_entry *other = run; other < run + (count < most ? count : most); other++) {
            const float distance = vec_distance_squared(centre, other->position);
            if (distance < least && other->entity != except) {
                least = distance;
                nearest = other;
            }
        }
    }
    return nearest;
}
