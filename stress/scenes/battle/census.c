/* The first systems of a frame, which count the entities and rebuild the grid. */
#include "stress/scenes/battle/battle.h"

static void take_census(weft_view *view) {
    Census *census = WEFT_PARTIAL(view, Census);
    const uint32_t count = (uint32_t)view->count;
    census->entities += count;
    if (weft_view_matches(view, WEFT_WITH(Red))) census->units[RED] += count;
    if (weft_view_matches(view, WEFT_WITH(Blue))) census->units[BLUE] += count;
}

static void add_censuses(void *into, void *partial, void *context) {
    (void)context;
    Census *sum = into;
    const Census *part = partial;
    sum->entities += part->entities;
    for (int side = RED; side < ARMIES; side++)
        sum->units[side] += part->units[side];
}

static void clear_grid(weft_view *view) {
    const Census *census = WEFT_RESOURCE(view, Census);
    if (!grid_reset(WEFT_RESOURCE_MUT(view, Grid), WEFT_RESOURCE(view, Field)->side,
                    census->units[RED] + census->units[BLUE]))
        scene_fail(view, WEFT_ERR_NO_MEMORY);
}

static void put_chunk(const weft_view *view, const Grid *grid, size_t first) {
    const Position *position = WEFT_COLUMN(view, Position);
    const Unit *unit = WEFT_COLUMN(view, Unit);
    for (size_t i = 0; i < view->count; i++)
        grid_put(grid, first + i, unit[i].side, (grid_entry){view->entities[i], position[i]});
}

/* Each chunk writes its own range of the arrays. Only the first chunk writes the count. */
static void gather(weft_view *view) {
    Grid *grid = WEFT_RESOURCE_MUT(view, Grid);
    if (view->total > grid->capacity) return;
    if (view->first == 0) grid->count = (uint32_t)view->total;
    put_chunk(view, grid, view->first);
}

static void gather_serially(weft_view *view) {
    Grid *grid = WEFT_RESOURCE_MUT(view, Grid);
    if (view->count > grid->capacity - grid->count) return;
    put_chunk(view, grid, grid->count);
    grid->count += (uint32_t)view->count;
}

static void sort(weft_view *view) {
    grid_sort(WEFT_RESOURCE_MUT(view, Grid), view);
}

static void sort_serially(weft_view *view) {
    grid_sort_serially(WEFT_RESOURCE_MUT(view, Grid));
}

weft_status battle_add_census(weft_schedule *schedule, unsigned serial) {
    static const weft_reducer counting = {.merge = add_censuses, .restart = true};
    const bool parallel = !is_serial(serial, HOT_GATHER);
    const weft_system_desc systems[] = {
        {.name = "census",
         .each = take_census,
         .terms = {WEFT_ANY(WEFT_WITH(Position), WEFT_WITH(Pose)), WEFT_REDUCE(Census, &counting)}},
        {.name = "clear",
         .run = clear_grid,
         .terms = {WEFT_WRITE_RESOURCE(Grid), WEFT_READ_RESOURCE(Census),
                   WEFT_READ_RESOURCE(Field)}},
        {.name = "gather",
         .each = parallel ? gather : gather_serially,
         .terms = {WEFT_READ(Position), WEFT_READ(Unit),
                   parallel ? WEFT_WRITE_PARTS(Grid) : WEFT_WRITE_RESOURCE(Grid)},
         .require_parallel = parallel},
        {.name = "sort",
         .run = is_serial(serial, HOT_SORT) ? sort_serially : sort,
         .terms = {WEFT_WRITE_RESOURCE(Grid)}},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
