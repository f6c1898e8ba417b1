/* Results that many chunks build together: reductions, and a resource that is written in parts. */
#include "stress/model/operations/operations.h"

typedef struct Board {
    uint64_t cells[256];
} Board;

/* The resource that is written in parts. It is lazy, so that it exists after a clear. */
WEFT_COMPONENT(Board, .fields = WEFT_FIELDS(WEFT_FIELD(Board, cells, WEFT_KIND_U64)), .lazy = true);

enum { CELLS = sizeof(Board) / sizeof(uint64_t) };

const weft_type *program_board_type(void) {
    return WEFT_TYPE(Board);
}

/* Neither commutative nor associative, and even merging the identity changes the result. */
static void merge(void *into, void *partial, void *context) {
    const struct reduction *reduction = context;
    struct rng both = {catalog_digest(reduction->catalog, reduction->type, into)};
    rng_next(&both);
    rng_mix(&both, catalog_digest(reduction->catalog, reduction->type, partial));
    catalog_write(reduction->catalog, reduction->type, into, both.state, both.state % 64 + 1);
}

static void identity(void *value, void *context) {
    const struct reduction *reduction = context;
    const uint64_t before = catalog_digest(reduction->catalog, reduction->type, value);
    catalog_write(reduction->catalog, reduction->type, value, before, 1);
}

weft_reducer program_choose_reducer(struct program *program, enum type_id type) {
    weft_reducer reducer = {.merge = merge, .context = &program->reductions[type]};
    if (rng_one_in(&program->rng, 2)) reducer.identity = identity;
    reducer.restart = rng_one_in(&program->rng, 3);
    return reducer;
}

void visit_reduce(struct visit *visit, weft_view *view) {
    struct catalog *catalog = &visit->program->catalog;
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        if (!(visit->extra_access.reduced >> type & 1U) || rng_one_in(&visit->rng, 4)) continue;
        void *partial = visit->program->api->partial(view, catalog->types[type]);
        rng_mix(&visit->rng, catalog_digest(catalog, type, partial));
        catalog_write(catalog, type, partial, visit->rng.state, 1);
    }
}

static uint64_t digest_of(const Board *board, size_t first, size_t stride) {
    struct rng digest = {0};
    for (size_t i = first; i < CELLS; i += stride)
        rng_mix(&digest, board->cells[i]);
    return digest.state;
}

/* The cells are spread evenly over the rows or items, and each has one writer. */
static void write_part(struct visit *visit, weft_view *view) {
    Board *board = visit->program->api->resource_mut(view, WEFT_TYPE(Board));
    const size_t stride = view->total / CELLS + 1;
    for (size_t cell = (view->first + stride - 1) / stride;
         cell * stride < view->first + view->count; cell++) {
        rng_mix(&visit->rng, board->cells[cell]);
        board->cells[cell] = visit->rng.state;
    }
}

static void write_range(weft_view *range) {
    struct visit visit = *(const struct visit *)range->context;
    write_part(&visit, range);
}

void visit_board(struct visit *visit, weft_view *view, bool writes) {
    const struct backend *api = visit->program->api;
    if (!writes) {
        const Board *board = api->resource(view, WEFT_TYPE(Board));
        rng_mix(&visit->rng, digest_of(board, rng_below(&visit->rng, 16), 16));
    } else if (view->count > 0) {
        write_part(visit, view);
    } else {
        const weft_status status = api->parallel_for(view, CELLS - 1, 50, write_range, visit);
        rng_mix(&visit->rng, status);
    }
}

static void set_up(struct program *program) {
    /* Partial results are destroyed on any thread. */
    program->catalog.unordered = true;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        program->reductions[type] = (struct reduction){&program->catalog, type};
}

static void inspect(struct program *program) {
    program_record(program, "digest of the board in frame", program->frame,
                   digest_of(program->api->resource_get(program->world, WEFT_TYPE(Board)), 0, 1));
}

const struct op_group reductions_ops = {
    .feature = FEATURE_REDUCTIONS, .set_up = set_up, .inspect = inspect};
