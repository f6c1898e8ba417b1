/*
 * Conway's Life, with one entity for each live cell. One system indexes the cells; two parallel
 * ones then queue the deaths and the births, which the end of the frame applies together.
 */
#include "stress/rng.h"
#include "stress/scenes/life/board.h"
#include "stress/scenes/scene.h"

#include <math.h>

WEFT_COMPONENT(Cell, .fields = WEFT_FIELDS(WEFT_FIELD(Cell, x, WEFT_KIND_I32),
                                           WEFT_FIELD(Cell, y, WEFT_KIND_I32)));
WEFT_COMPONENT(Board, .destroy = board_destroy, .copy = board_copy, .lazy = true,
               .transient = true);

/* Opposite directions have indices that add up to NEIGHBOURS - 1. */
enum { NEIGHBOURS = 8 };
static const Cell directions[NEIGHBOURS] = {{-1, -1}, {0, -1}, {1, -1}, {-1, 0},
                                            {1, 0},   {-1, 1}, {0, 1},  {1, 1}};

static Cell neighbour(Cell cell, unsigned direction) {
    return (Cell){cell.x + directions[direction].x, cell.y + directions[direction].y};
}

static unsigned count_neighbours(const Board *board, Cell cell) {
    unsigned count = 0;
    for (unsigned direction = 0; direction < NEIGHBOURS; direction++)
        count += board_has(board, neighbour(cell, direction));
    return count;
}

static bool has_neighbour_before(const Board *board, Cell cell, unsigned end) {
    for (unsigned direction = 0; direction < end; direction++)
        if (board_has(board, neighbour(cell, direction))) return true;
    return false;
}

static void count_chunk(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static void index_chunk(weft_view *view) {
    const Cell *cell = WEFT_COLUMN(view, Cell);
    for (size_t i = 0; i < view->count; i++)
        board_put(view->context, cell[i]);
}

static void index_cells(weft_view *view) {
    weft_query *cells = view->context;
    Board *board = WEFT_RESOURCE_MUT(view, Board);
    size_t population = 0;
    weft_view_each(view, cells, count_chunk, &population);
    if (board_reset(board, population))
        weft_view_each(view, cells, index_chunk, board);
    else
        scene_fail(view, WEFT_ERR_NO_MEMORY);
}

static void queue_deaths(weft_view *view) {
    const Board *board = WEFT_RESOURCE(view, Board);
    const Cell *cell = WEFT_COLUMN(view, Cell);
    for (size_t i = 0; i < view->count; i++) {
        const unsigned count = count_neighbours(board, cell[i]);
        if (count != 2 && count != 3) weft_defer_despawn(view->commands, view->entities[i]);
    }
}

/* A new cell has three parents, and the first of them, as the child sees them, queues it. */
static void queue_births(weft_view *view) {
    const Board *board = WEFT_RESOURCE(view, Board);
    const Cell *parent = WEFT_COLUMN(view, Cell);
    for (size_t i = 0; i < view->count; i++) {
        for (unsigned direction = 0; direction < NEIGHBOURS; direction++) {
            const Cell child = neighbour(parent[i], direction);
            const unsigned back = NEIGHBOURS - 1 - direction;
            if (board_has(board, child) || has_neighbour_before(board, child, back)) continue;
            if (count_neighbours(board, child) == 3)
                WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Cell, &child));
        }
    }
}

static weft_status add_systems(weft_world *world, weft_schedule *schedule) {
    weft_query *cells = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_READ(Cell)}});
    if (!cells) return WEFT_ERR_NO_MEMORY;
    const weft_system_desc systems[] = {
        {.name = "index",
         .run = index_cells,
         .terms = {WEFT_WRITE_RESOURCE(Board)},
         .queries = {cells},
         .context = cells},
        {.name = "deaths",
         .each = queue_deaths,
         .terms = {WEFT_READ(Cell), WEFT_READ_RESOURCE(Board)},
         .defers = true},
        {.name = "births",
         .each = queue_births,
         .terms = {WEFT_READ(Cell), WEFT_READ_RESOURCE(Board)},
         .defers = true},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}

static weft_status spawn_r_pentomino(weft_world *world) {
    static const Cell cells[] = {{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        if (!WEFT_SPAWN(world, WEFT_VALUE_FROM(Cell, &cells[i]))) return WEFT_ERR_NO_MEMORY;
    return WEFT_OK;
}

/* Picks exactly the number asked for from a square with three times as many places. */
static weft_status spawn_soup(weft_world *world, const scene_params *params) {
    struct rng rng = {params->seed};
    const uint32_t side = (uint32_t)ceil(sqrt(3.0 * (double)params->entities));
    size_t wanted = params->entities;
    for (uint32_t place = 0; wanted > 0; place++) {
        if (rng_below(&rng, side * side - place) >= wanted) continue;
        if (!WEFT_SPAWN(world, WEFT_VALUE(Cell, (int32_t)(place % side), (int32_t)(place / side))))
            return WEFT_ERR_NO_MEMORY;
        wanted--;
    }
    return WEFT_OK;
}

static weft_status create(weft_world *world, weft_schedule *schedule, const scene_params *params) {
    const weft_status status = add_systems(world, schedule);
    if (status != WEFT_OK) return status;
    return params->entities ? spawn_soup(world, params) : spawn_r_pentomino(world);
}

static scene_figures figures(weft_world *world) {
    return (scene_figures){.list = {{"population", scene_count(world, WEFT_TYPE(Cell))}}};
}

const scene life_scene = {
    .name = "life",
    .summary = "Conway's Life: the R-pentomino or, with --entities, a random soup",
    .default_frames = 1103,
    .create = create,
    .figures = figures,
};
