/* What many chunks make together: reductions, and a resource of which each writes a part. */
#include "family.h"

typedef struct Board {
    uint64_t cells[256];
} Board;

/* Lazy, so that it is there after a clear. */
WEFT_COMPONENT(Board, .fields = WEFT_FIELDS(WEFT_FIELD(Board, cells, WEFT_KIND_U64)), .lazy = true);

enum { CELLS = sizeof(Board) / sizeof(uint64_t) };

const weft_type *play_board_type(void) {
    return WEFT_TYPE(Board);
}

/* Neither commutative nor associative, and even the identity leaves a trace. */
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

weft_reducer play_choose_reducer(struct play *play, enum type_id type) {
    weft_reducer reducer = {.merge = merge, .context = &play->reductions[type]};
    if (rng_one_in(&play->rng, 2)) reducer.identity = identity;
    reducer.restart = rng_one_in(&play->rng, 3);
    return reducer;
}

void visit_reduce(struct visit *visit, weft_view *view) {
    struct catalog *catalog = &visit->play->catalog;
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        if (!(visit->forms.reduced >> type & 1U) || rng_one_in(&visit->rng, 4)) continue;
        void *partial = visit->play->api->partial(view, catalog->types[type]);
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
    Board *board = visit->play->api->resource_mut(view, WEFT_TYPE(Board));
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
    const struct backend *api = visit->play->api;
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

static void set_up(struct play *play) {
    /* Partial results are destroyed on any thread. */
    play->catalog.unordered = true;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        play->reductions[type] = (struct reduction){&play->catalog, type};
}

static void inspect(struct play *play) {
    play_note(play, "digest of the board in frame", play->frame,
              digest_of(play->api->resource_get(play->world, WEFT_TYPE(Board)), 0, 1));
}

const struct family family_gathers = {
    .feature = FEATURE_GATHERS, .set_up = set_up, .inspect = inspect};
