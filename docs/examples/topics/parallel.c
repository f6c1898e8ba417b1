/* Three systems that write a resource, and still use every thread. */
#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

enum { UNITS = 2000, CELLS = 16384 };

typedef int Health, Position, Dead;
typedef struct Points {
    size_t count;
    Position items[UNITS];
} Points;
typedef struct Grid {
    uint8_t cells[CELLS];
} Grid;
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Dead, .lazy = true);
WEFT_COMPONENT(Points, .lazy = true, .transient = true); /* Rebuilt in each frame. */
WEFT_COMPONENT(Grid, .fields = WEFT_FIELDS(WEFT_MEMBERS(Grid, cells)), .lazy = true);

static void count_dead(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Dead *dead = WEFT_PARTIAL(view, Dead); /* This chunk's partial result. */
    for (size_t i = 0; i < view->count; i++)
        *dead += health[i] <= 0;
}

static void add_counts(void *into, void *partial, void *context) {
    (void)context;
    *(Dead *)into += *(const Dead *)partial;
}

static void add_census(weft_schedule *update) {
    const weft_reducer sum = {.merge = add_counts, .restart = true};
    const weft_system_desc census = {.name = "census",
                                     .each = count_dead,
                                     .terms = {WEFT_READ(Health), WEFT_REDUCE(Dead, &sum)},
                                     .require_parallel = true};
    weft_system_add(update, &census);
}

/* Terms: WEFT_READ(Position), WEFT_WRITE_PARTS(Points). */
static void gather(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    Points *points = WEFT_RESOURCE_MUT(view, Points);
    memcpy(points->items + view->first, position, view->count * sizeof *position);
    if (view->first == 0) points->count = view->total;
}

static void clear_cells(weft_view *range) {
    Grid *grid = WEFT_RESOURCE_MUT(range, Grid);
    memset(grid->cells + range->first, 0, range->count * sizeof *grid->cells);
}

/* Terms: WEFT_WRITE_RESOURCE(Grid). It is a `run` system. */
static void clear_grid(weft_view *view) {
    weft_parallel_for(view, CELLS, 4096, clear_cells, NULL);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    const weft_system_desc gather_system = {
        .name = "gather",
        .each = gather,
        .terms = {WEFT_READ(Position), WEFT_WRITE_PARTS(Points)},
        .require_parallel = true};
    const weft_system_desc clear_system = {
        .name = "clear", .run = clear_grid, .terms = {WEFT_WRITE_RESOURCE(Grid)}};
    add_census(update);
    weft_system_add(update, &gather_system);
    weft_system_add(update, &clear_system);
    for (int i = 0; i < UNITS; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Health, i % 10), WEFT_VALUE(Position, i));
    Grid *grid = WEFT_RESOURCE_GET(world, Grid);
    memset(grid->cells, 1, CELLS);

    for (int frame = 0; frame < 2; frame++)
        weft_schedule_run(update, 1.0F / 60, NULL);

    const Points *points = WEFT_RESOURCE_GET(world, Points);
    int in_place = 0;
    for (int i = 0; i < UNITS; i++)
        in_place += points->items[i] == i;
    printf("%d of %d are dead\n", *WEFT_RESOURCE_GET(world, Dead), UNITS);
    printf("%d of %zu points are in their places\n", in_place, points->count);
    printf("the grid is %s\n", memchr(grid->cells, 1, CELLS) ? "dirty" : "clear");
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
