/*
 * Conway's Life, with one entity per live cell. One system indexes the cells. Two parallel ones
 * then queue the deaths and the births, which the end of the frame applies together.
 */
#include "stress/rng.h"
#include "stress/scenes/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Cell {
    int32_t x, y;
} Cell;

/** A hash set of the live cells' positions, so the board has no edge. All zero is empty. */
typedef struct Board {
    uint64_t *slots; /**< A cell's key, or 0. At most a quarter are in use. */
    unsigned bits;   /**< There are 2^bits slots. */
} Board;

/* Only the cell at (INT32_MIN, 0) has the key 0, and no pattern travels that far. */
static uint64_t key_of(Cell cell) {
    return (uint64_t)((uint32_t)cell.x ^ 0x80000000U) << 32 | (uint32_t)cell.y;
}

/* The slot that holds `key`, or else the free one where it belongs. */
static size_t probe(const Board *board, uint64_t key) {
    const size_t mask = ((size_t)1 << board->bits) - 1;
    size_t slot = (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - board->bits));
    while (board->slots[slot] != 0 && board->slots[slot] != key)
        slot = (slot + 1) & mask;
    return slot;
}

/** Empties the board, and reserves room for `cells`. After a failure, do not call board_put. */
static bool board_reset(Board *board, size_t cells) {
    unsigned bits = 4;
    while (((size_t)1 << bits) / 4 < cells)
        bits++;
    if (board->slots && bits <= board->bits) {
        memset(board->slots, 0, sizeof *board->slots << board->bits);
        return true;
    }
    free(board->slots);
    *board = (Board){.slots = calloc((size_t)1 << bits, sizeof *board->slots), .bits = bits};
    return board->slots != NULL;
}

static void board_put(Board *board, Cell cell) {
    const uint64_t key = key_of(cell);
    board->slots[probe(board, key)] = key;
}

static bool board_has(const Board *board, Cell cell) {
    return board->slots && board->slots[probe(board, key_of(cell))] != 0;
}

static bool board_copy(void *to, const void *from, void *context) {
    (void)context;
    const Board *original = from;
    if (!original->slots) return true;
    const size_t size = sizeof *original->slots << original->bits;
    uint64_t *slots = malloc(size);
    if (slots) *(Board *)to = (Board){memcpy(slots, original->slots, size), original->bits};
    return slots != NULL;
}

static void board_destroy(void *board, void *context) {
    (void)context;
    free(((Board *)board)->slots);
}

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

/* A new cell has three live neighbours. The first of them, in direction order, queues it. */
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

/* Spawns exactly `entities` random cells in a square of three times as many positions. */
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

static scene_stats stats(weft_world *world) {
    return (scene_stats){.list = {{"population", scene_count(world, WEFT_TYPE(Cell))}}};
}

const scene life_scene = {
    .name = "life",
    .summary = "Conway's Life: the R-pentomino or, with --entities, a random soup",
    .default_frames = 1103,
    .create = create,
    .stats = stats,
};
