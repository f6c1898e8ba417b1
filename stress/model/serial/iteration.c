/* The model's iteration: views, and the loops that hand them to callbacks. */
#include "stress/model/layout.h"
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* Views. */

/** Returns `base`, filled in with the rows of `chunk`. */
static struct serial_view serial_view_open(weft_view base, struct serial_chunk chunk) {
    weft_entity *ids = heap_zeroed(chunk.count * sizeof *ids);
    for (size_t row = 0; row < chunk.count; row++)
        ids[row] = chunk.rows[row]->id;
    base.count = chunk.count;
    base.first = chunk.first;
    base.total = chunk.total;
    base.entities = ids;
    base.partner = NULL;
    struct serial_view view = {base, chunk, 0};
    if (chunk.count > 0)
        view.columns = serial_columns(&chunk.query->root, chunk.rows[0]->archetype->mask);
    return view;
}

static void serial_view_close(struct serial_view *view) {
    free((void *)view->view.entities);
    view->view.entities = NULL;
}

weft_view serial_plain_view(weft_world *world) {
    return (weft_view){.dt = world->dt, .commands = &world->commands, .world = world};
}

void serial_call(weft_view_fn *callback, weft_view base, struct serial_call call) {
    struct serial_view first = serial_view_open(base, call.chunk);
    struct serial_view second = serial_view_open(base, call.partner);
    if (call.partner.count > 0) {
        first.view.partner = &second.view;
        second.view.partner = &first.view;
    }
    callback(&first.view);
    serial_view_close(&first);
    serial_view_close(&second);
}

static void *cell(const weft_view *view, const weft_type *type, const weft_field *field,
                  size_t row) {
    const struct serial_view *whole = (const struct serial_view *)view;
    const size_t slot = serial_slot(view->commands->world, type);
    if (!(whole->columns >> slot & 1U)) return NULL;
    return (char *)whole->chunk.rows[row]->values[slot] + (field ? field->offset : 0);
}

const void *serial_cell(const weft_view *view, const weft_type *type, const weft_field *field,
                        size_t row) {
    return cell(view, type, field, row);
}

void *serial_cell_mut(weft_view *view, const weft_type *type, const weft_field *field, size_t row) {
    return cell(view, type, field, row);
}

const void *serial_lookup(const weft_view *view, weft_entity entity, const weft_type *type) {
    return serial_get(view->commands->world, entity, type);
}

void *serial_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type) {
    return serial_get_mut(view->commands->world, entity, type);
}

const void *serial_lookup_field(const weft_view *view, weft_entity entity, const weft_type *type,
                                size_t offset) {
    return serial_get_field(view->commands->world, entity, type, offset);
}

void *serial_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                              size_t offset) {
    return serial_get_field_mut(view->commands->world, entity, type, offset);
}

const void *serial_resource(const weft_view *view, const weft_type *type) {
    return serial_resource_get(view->commands->world, type);
}

void *serial_resource_mut(weft_view *view, const weft_type *type) {
    return serial_resource_get(view->commands->world, type);
}

bool serial_view_alive(const weft_view *view, weft_entity entity) {
    return serial_alive(view->commands->world, entity);
}

bool serial_view_matches(const weft_view *view, weft_term term) {
    return serial_matches(view->commands->world, view->entities[0], term);
}

/* The model has no filters: it visits every block, changed or not. */
void serial_unchanged(weft_view *view, const weft_type *type) {
    (void)view;
    (void)type;
}

/* The calls that a system or a loop makes, and their lanes. */

struct serial_work serial_work_on(const weft_query *query, size_t grain) {
    const serial_chunks chunks = serial_chunks_of(query, grain);
    struct serial_work work = {0};
    for (; work.lanes < chunks.count; work.lanes++)
        LIST_PUSH(work.calls, ((struct serial_call){chunks.items[work.lanes], {0}, work.lanes}));
    free(chunks.items);
    return work;
}

weft_status serial_run_work(struct serial_work work, weft_view_fn *callback, weft_view base) {
    const weft_status earlier = serial_begin_error_scope(base.commands->world);
    for (size_t i = 0; i < work.calls.count; i++)
        serial_call(callback, base, work.calls.items[i]);
    free(work.calls.items);
    return serial_end_error_scope(base.commands->world, earlier);
}

void serial_run_work_in_lanes(struct serial_work work, weft_view_fn *callback, weft_view base,
                              weft_commands first) {
    size_t call = 0;
    for (size_t lane = 0; lane < work.lanes; lane++) {
        weft_commands commands = first;
        commands.queue = &first.world->queue;
        commands.lane = lane;
        commands.lane_next += lane;
        base.commands = &commands;
        for (; call < work.calls.count && work.calls.items[call].lane == lane; call++) {
            commands.queued_in_call = 0;
            serial_call(callback, base, work.calls.items[call]);
        }
    }
    free(work.calls.items);
}

/* Waves: the calls of a system that reads its parents' values. */

static size_t depth_of(const struct serial_entity *entity) {
    size_t depth = 0;
    while ((entity = entity->links.parent))
        depth++;
    return depth;
}

/** Adds the piece's rows of one depth as a lane, and returns how many they are. */
static size_t add_chunk(struct serial_work *work, struct serial_chunk piece, const size_t *depths,
                        size_t depth) {
    size_t found = 0;
    for (size_t row = 0; row < piece.count; row++) {
        if (depths[row] != depth) continue;
        struct serial_chunk run = {piece.query, piece.rows + row, 1, piece.first + row,
                                   piece.total};
        for (; row + 1 < piece.count && depths[row + 1] == depth; row++)
            run.count++;
        LIST_PUSH(work->calls, ((struct serial_call){.chunk = run, .lane = work->lanes}));
        found += run.count;
    }
    work->lanes += found > 0;
    return found;
}

struct serial_work serial_work_in_waves(const weft_query *query, size_t grain) {
    const serial_chunks pieces = serial_chunks_of(query, grain);
    LIST(size_t) depths = {0};
    for (size_t i = 0; i < pieces.count; i++)
        for (size_t row = 0; row < pieces.items[i].count; row++)
            LIST_PUSH(depths, depth_of(pieces.items[i].rows[row]));
    struct serial_work work = {0};
    for (size_t depth = 0, left = depths.count; left > 0; depth++)
        for (size_t i = 0; i < pieces.count; i++)
            left -= add_chunk(&work, pieces.items[i], depths.items + pieces.items[i].first, depth);
    free(depths.items);
    free(pieces.items);
    return work;
}

/* Loops over pairs, and the order of their calls. */

enum side { FIRST_ONLY, BOTH, SECOND_ONLY };

struct band {
    enum side side;
    serial_chunks pieces;
};

struct tiling {
    const weft_query *first, *second;
    bool within;
    size_t grain;
    size_t totals[2];
    LIST(struct band) bands;
    struct serial_work work;
};

static bool is_on(const struct tiling *tiling, enum side side, serial_mask types) {
    return serial_term_matches(&tiling->first->root, types) == (side != SECOND_ONLY) &&
           serial_term_matches(&tiling->second->root, types) == (side != FIRST_ONLY);
}

static serial_chunks strips_of(const struct tiling *tiling, enum side side) {
    const weft_world *world = tiling->first->world;
    const size_t width = tiling->grain != 0 && tiling->grain < 32 ? tiling->grain : 32;
    serial_chunks strips = {0};
    for (size_t i = 0; i < world->archetypes.count; i++) {
        const serial_entities rows = world->archetypes.items[i]->rows;
        if (!is_on(tiling, side, world->archetypes.items[i]->mask)) continue;
        for (size_t row = 0; row < rows.count; row++) {
            if (row % width == 0)
                LIST_PUSH(strips, ((struct serial_chunk){.rows = &rows.items[row]}));
            strips.items[strips.count - 1].count++;
        }
    }
    return strips;
}

static void extend(struct band *band, struct serial_entity *const *row, size_t grain) {
    serial_chunks *pieces = &band->pieces;
    if (pieces->count == 0 || (*row)->row % serial_block_rows((*row)->archetype) == 0 ||
        pieces->items[pieces->count - 1].count == grain)
        LIST_PUSH(*pieces, ((struct serial_chunk){.rows = row}));
    pieces->items[pieces->count - 1].count++;
}

static void cut_side(struct tiling *tiling, enum side side) {
    const serial_chunks strips = strips_of(tiling, side);
    for (size_t i = 0; i < strips.count; i++) {
        if (i % ((strips.count + 63) / 64) == 0)
            LIST_PUSH(tiling->bands, (struct band){.side = side});
        for (size_t row = 0; row < strips.items[i].count; row++)
            extend(&tiling->bands.items[tiling->bands.count - 1], &strips.items[i].rows[row],
                   tiling->grain);
    }
    free(strips.items);
}

static void count_rows(struct tiling *tiling, size_t side, const weft_query *query) {
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        struct serial_archetype *archetype = query->world->archetypes.items[i];
        archetype->first[side] = tiling->totals[side];
        if (serial_term_matches(&query->root, archetype->mask))
            tiling->totals[side] += archetype->rows.count;
    }
}

static void locate_chunk(const struct tiling *tiling, size_t side, struct serial_chunk *chunk) {
    chunk->query = side == 0 ? tiling->first : tiling->second;
    chunk->first = chunk->rows[0]->archetype->first[side] + chunk->rows[0]->row;
    chunk->total = tiling->totals[side];
}

static void add_call(struct tiling *tiling, struct serial_chunk rows, struct serial_chunk partner) {
    locate_chunk(tiling, 0, &rows);
    locate_chunk(tiling, 1, &partner);
    LIST_PUSH(tiling->work.calls, ((struct serial_call){rows, partner, tiling->work.lanes}));
}

static void add_calls(struct tiling *tiling, struct serial_chunk earlier, struct serial_chunk later,
                      bool both_ways) {
    add_call(tiling, earlier, later);
    if (both_ways) add_call(tiling, later, earlier);
}

static void add_tile(struct tiling *tiling, const struct band *left, const struct band *right) {
    if (left->side == right->side && left->side != BOTH) return;
    const bool both_ways = !tiling->within && left->side == right->side;
    for (size_t i = 0; i < left->pieces.count; i++) {
        const struct serial_chunk piece = left->pieces.items[i];
        for (size_t row = 1; left == right && row < piece.count; row++)
            add_calls(tiling, (struct serial_chunk){.rows = piece.rows + row - 1, .count = 1},
                      (struct serial_chunk){.rows = piece.rows + row, .count = piece.count - row},
                      both_ways);
        for (size_t k = left == right ? i + 1 : 0; k < right->pieces.count; k++)
            add_calls(tiling, piece, right->pieces.items[k], both_ways);
    }
    tiling->work.lanes++;
}

struct serial_work serial_work_on_pairs(const weft_query *query, weft_pairing pairing,
                                        size_t grain) {
    struct tiling tiling = {.first = query,
                            .second = pairing.self ? query : pairing.with,
                            .within = pairing.self,
                            .grain = grain};
    count_rows(&tiling, 0, tiling.first);
    count_rows(&tiling, 1, tiling.second);
    cut_side(&tiling, FIRST_ONLY);
    cut_side(&tiling, BOTH);
    cut_side(&tiling, SECOND_ONLY);
    const size_t count = tiling.bands.count;
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < count; i++) {
            const size_t j = (round + count - i) % count;
            if (i <= j) add_tile(&tiling, &tiling.bands.items[i], &tiling.bands.items[j]);
        }
    }
    for (size_t i = 0; i < count; i++)
        free(tiling.bands.items[i].pieces.items);
    free(tiling.bands.items);
    return tiling.work;
}

weft_status serial_query_each_pair(weft_query *query, weft_view *within, weft_pairing pairing,
                                   weft_view_fn *each, void *context) {
    weft_view view = within ? *within : serial_plain_view(query->world);
    view.context = context;
    return serial_run_work(serial_work_on_pairs(query, pairing, 0), each, view);
}

/* Iterators, copies and batches. */

struct loop {
    const weft_query *query;
    weft_view base;
    serial_chunks chunks;
    size_t given;
    struct serial_view current;
};

static struct loop *loop_of(const weft_iter *iter) {
    void *loop;
    memcpy(&loop, iter, sizeof loop);
    return loop;
}

weft_status serial_iter_begin(weft_iter *iter, const weft_iter_desc *desc) {
    if (serial_check_terms(desc->query) != WEFT_OK) return WEFT_ERR_ACCESS;
    void *memory = heap_zeroed(sizeof(struct loop));
    memcpy(iter, &memory, sizeof memory);
    *loop_of(iter) =
        (struct loop){.query = desc->query,
                      .base = desc->within ? *desc->within : serial_plain_view(desc->query->world),
                      .chunks = serial_chunks_of(desc->query, desc->grain)};
    return WEFT_OK;
}

static weft_view *open_chunk(struct loop *loop, struct serial_chunk chunk) {
    serial_view_close(&loop->current);
    loop->current = serial_view_open(loop->base, chunk);
    return &loop->current.view;
}

weft_view *serial_iter_next(weft_iter *iter) {
    struct loop *loop = loop_of(iter);
    return loop->given < loop->chunks.count ? open_chunk(loop, loop->chunks.items[loop->given++])
                                            : NULL;
}

weft_status serial_iter_seek(weft_iter *iter, weft_entity entity, weft_view **view) {
    struct loop *loop = loop_of(iter);
    const struct serial_entity *found = serial_find_alive(loop->query->world, entity);
    *view = NULL;
    if (!found) return WEFT_ERR_DEAD_ENTITY;
    const struct serial_archetype *archetype = found->archetype;
    if (!serial_term_matches(&loop->query->root, archetype->mask)) return WEFT_ERR_ABSENT;
    *view = open_chunk(
        loop, (struct serial_chunk){loop->query, &archetype->rows.items[found->row], 1,
                                    serial_rows_before(loop->query, archetype) + found->row,
                                    serial_rows_before(loop->query, NULL)});
    return WEFT_OK;
}

void serial_iter_end(weft_iter *iter) {
    struct loop *loop = loop_of(iter);
    serial_view_close(&loop->current);
    free(loop->chunks.items);
    free(loop);
}

size_t serial_query_entities(weft_query *query, weft_view *within, weft_entity *entities,
                             size_t capacity) {
    (void)within;
    const serial_chunks rows = serial_chunks_of(query, 1);
    for (size_t i = 0; i < rows.count && i < capacity; i++)
        entities[i] = rows.items[i].rows[0]->id;
    free(rows.items);
    return rows.count;
}

static void copy_row(const weft_query *query, const struct serial_entity *entity, char *row) {
    const serial_mask given = serial_columns(&query->root, entity->archetype->mask);
    struct layout layout = {0};
    for (size_t i = 0; i < query->column_count; i++) {
        const size_t slot = query->columns[i];
        const weft_type *type = &query->world->types[slot];
        const size_t offset = layout_append(&layout, type);
        if (given >> slot & 1U) memcpy(row + offset, entity->values[slot], type->size);
    }
}

size_t serial_query_values(weft_query *query, weft_view *within, void *rows, size_t row_size,
                           size_t capacity) {
    (void)within;
    const serial_chunks found = serial_chunks_of(query, 1);
    for (size_t i = 0; i < found.count && i < capacity; i++)
        copy_row(query, found.items[i].rows[0], memset((char *)rows + i * row_size, 0, row_size));
    free(found.items);
    return found.count;
}

weft_status serial_query_each_on(weft_query *query, weft_pool *pool, size_t grain,
                                 weft_view_fn *each, void *context) {
    (void)pool;
    weft_world *world = query->world;
    weft_view base = serial_plain_view(world);
    base.world = NULL;
    base.context = context;
    const struct serial_work work = serial_work_on(query, grain);
    serial_make_lazy_resources(query);
    const weft_status earlier = serial_begin_error_scope(world);
    serial_run_work_in_lanes(work, each, base,
                             (weft_commands){.world = world,
                                             .system = world->commands.system,
                                             .lane_next = world->next_id,
                                             .lane_count = work.lanes | 1U});
    return serial_end_error_scope(world, earlier);
}

weft_status serial_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                    weft_view_fn *each, void *context) {
    (void)share;
    return serial_query_each_on(query, NULL, grain, each, context);
}

/* weft_parallel_for and scratch memory. */

weft_status serial_parallel_for(weft_view *view, size_t count, size_t grain, weft_view_fn *each,
                                void *context) {
    if (grain == 0) grain = (count + 63) / 64;
    for (size_t first = 0; first < count; first += grain) {
        /* The model finds its world through `commands`. */
        each(&(weft_view){.first = first,
                          .count = count - first < grain ? count - first : grain,
                          .total = count,
                          .context = context,
                          .dt = view->dt,
                          .args = view->args,
                          .clock = view->clock,
                          .commands = view->commands});
    }
    return WEFT_OK;
}

void *serial_scratch(weft_view *view, size_t count, size_t size, size_t align) {
    if (align < 64) align = 64;
    char *memory = serial_alloc(view->commands->world, count * size + align);
    return memory + align - (uintptr_t)memory % align;
}
