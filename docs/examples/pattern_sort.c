/* Sorts entities by cell: a gather, and then a parallel counting sort. */
#include <stdio.h>
#include <weft/weft.h>

enum { UNITS = 10000, CELLS = 16, SLICE = 1024 };

typedef uint8_t Cell;
WEFT_COMPONENT(Cell);

typedef struct Grid {
    size_t count;
    weft_entity gathered[UNITS], sorted[UNITS];
    Cell cells[UNITS];        /* Entities gathered. */
    size_t starts[CELLS + 1]; /* Offsets into `sorted`. */
} Grid;
WEFT_COMPONENT(Grid, .lazy = true, .transient = true);

static void gather(weft_view *view) {
    Grid *grid = WEFT_RESOURCE_MUT(view, Grid);
    const Cell *cell = WEFT_COLUMN(view, Cell);
    if (view->first == 0) grid->count = view->total;
    for (size_t i = 0; i < view->count; i++) {
        grid->gathered[view->first + i] = view->entities[i];
        grid->cells[view->first + i] = cell[i];
    }
}

/* One slice's count for each cell; then, where its next entity of that cell goes. */
typedef struct tally {
    size_t of[CELLS];
} tally;

static void count_slice(weft_view *range) {
    const Grid *grid = WEFT_RESOURCE(range, Grid);
    tally *counts = (tally *)range->context + range->first / SLICE;
    for (size_t i = range->first; i < range->first + range->count; i++)
        counts->of[grid->cells[i]]++;
}

static void place_slice(weft_view *range) {
    Grid *grid = WEFT_RESOURCE_MUT(range, Grid);
    tally *next = (tally *)range->context + range->first / SLICE;
    for (size_t i = range->first; i < range->first + range->count; i++)
        grid->sorted[next->of[grid->cells[i]]++] = grid->gathered[i];
}

static void sort(weft_view *view) {
    Grid *grid = WEFT_RESOURCE_MUT(view, Grid);
    const size_t slices = grid->count / SLICE + 1;
    tally *tallies = WEFT_SCRATCH(view, tally, slices);
    if (!tallies) return;
    weft_parallel_for(view, grid->count, SLICE, count_slice, tallies);
    for (size_t cell = 0, end = 0; cell < CELLS; cell++) {
        for (size_t slice = 0; slice < slices; slice++) {
            const size_t count = tallies[slice].of[cell];
            tallies[slice].of[cell] = end;
            end += count;
        }
        grid->starts[cell + 1] = end;
    }
    weft_parallel_for(view, grid->count, SLICE, place_slice, tallies);
}

static void add_systems(weft_schedule *update) {
    const weft_system_desc gather_system = {
        .name = "gather", .each = gather, .terms = {WEFT_READ(Cell), WEFT_WRITE_PARTS(Grid)}};
    const weft_system_desc sort_system = {
        .name = "sort", .run = sort, .terms = {WEFT_WRITE_RESOURCE(Grid)}};
    weft_system_add(update, &gather_system);
    weft_system_add(update, &sort_system);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    for (int i = 0; i < UNITS; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Cell, (Cell)(i % CELLS)));

    weft_schedule_run(update, 1.0F / 60, NULL);
    const Grid *grid = WEFT_RESOURCE_GET(world, Grid);
    for (size_t cell = 0; cell < CELLS; cell += CELLS - 1) {
        const size_t first = grid->starts[cell], end = grid->starts[cell + 1];
        printf("cell %zu has %zu entities: %d, %d, ... %d\n", cell, end - first,
               (int)grid->sorted[first], (int)grid->sorted[first + 1], (int)grid->sorted[end - 1]);
    }
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
