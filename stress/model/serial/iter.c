/* The model's iterators, copies and batches: iter.h. */
#include "../layout.h"
#include "serial.h"

#include <stdlib.h>
#include <string.h>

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
                      .chunks = serial_cut(desc->query, desc->grain)};
    return WEFT_OK;
}

static weft_view *show(struct loop *loop, struct serial_chunk chunk) {
    serial_view_close(&loop->current);
    loop->current = serial_view_open(loop->base, chunk);
    return &loop->current.view;
}

weft_view *serial_iter_next(weft_iter *iter) {
    struct loop *loop = loop_of(iter);
    return loop->given < loop->chunks.count ? show(loop, loop->chunks.items[loop->given++]) : NULL;
}

weft_status serial_iter_seek(weft_iter *iter, weft_entity entity, weft_view **view) {
    struct loop *loop = loop_of(iter);
    const struct serial_entity *found = serial_find_alive(loop->query->world, entity);
    *view = NULL;
    if (!found) return WEFT_ERR_DEAD_ENTITY;
    const struct serial_archetype *archetype = found->archetype;
    if (!serial_term_holds(&loop->query->root, archetype->mask)) return WEFT_ERR_ABSENT;
    *view =
        show(loop, (struct serial_chunk){loop->query, &archetype->rows.items[found->row], 1,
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
    const serial_chunks rows = serial_cut(query, 1);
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
    const serial_chunks found = serial_cut(query, 1);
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
    const weft_status earlier = serial_begin_span(world);
    serial_work_in_lanes(work, each, base,
                         (weft_commands){.world = world,
                                         .system = world->commands.system,
                                         .lane_next = world->next_id,
                                         .lane_count = work.lanes | 1U});
    return serial_end_span(world, earlier);
}

weft_status serial_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                    weft_view_fn *each, void *context) {
    (void)share;
    return serial_query_each_on(query, NULL, grain, each, context);
}
