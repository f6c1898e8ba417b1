/* The model's queries and views: query.h and view.h. */
#include "serial.h"

#include <stdlib.h>

struct serial_view {
    weft_view view; /**< First, so that a callback's pointer leads back here. */
    struct serial_entity *const *rows;
};

weft_query serial_match(weft_world *world, const weft_term terms[WEFT_MAX_TERMS]) {
    weft_query query = {.world = world};
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++) {
        if (!terms[i].type) continue;
        const serial_mask bit = 1U << serial_register(world, terms[i].type);
        const weft_access access = terms[i].access;
        if (access == WEFT_ACCESS_READ || access == WEFT_ACCESS_WRITE || access == WEFT_ACCESS_WITH)
            query.required |= bit;
        if (access == WEFT_ACCESS_WITHOUT) query.excluded |= bit;
    }
    return query;
}

void serial_call(weft_view_fn *callback, weft_view view, struct serial_chunk chunk) {
    weft_entity *ids = heap_zeroed(chunk.count * sizeof *ids);
    for (size_t row = 0; row < chunk.count; row++)
        ids[row] = chunk.rows[row]->id;
    view.count = chunk.count;
    view.entities = ids;
    struct serial_view whole = {view, chunk.rows};
    callback(&whole.view);
    free(ids);
}

weft_query *serial_query_create(weft_world *world, const weft_query_desc *desc) {
    weft_query *query = serial_keep(world, sizeof *query);
    *query = serial_match(world, desc->terms);
    return query;
}

/* Systems may go on using a destroyed query, so it stays with the world. */
void serial_query_destroy(weft_query *query) {
    (void)query;
}

size_t serial_query_count(weft_query *query) {
    const serial_chunks chunks = serial_cut(query, 0);
    size_t count = 0;
    for (size_t i = 0; i < chunks.count; i++)
        count += chunks.items[i].count;
    free(chunks.items);
    return count;
}

weft_status serial_view_each(weft_view *view, weft_query *query, weft_view_fn *each,
                             void *context) {
    weft_view inner = *view;
    inner.context = context;
    const serial_chunks chunks = serial_cut(query, 0);
    for (size_t i = 0; i < chunks.count; i++)
        serial_call(each, inner, chunks.items[i]);
    free(chunks.items);
    return WEFT_OK;
}

weft_status serial_query_each(weft_query *query, weft_view_fn *each, void *context) {
    weft_view view = {.commands = &query->world->commands, .world = query->world};
    return serial_view_each(&view, query, each, context);
}

static void *cell(const weft_view *view, const weft_type *type, size_t row) {
    const struct serial_view *whole = (const struct serial_view *)view;
    return whole->rows[row]->values[serial_slot(view->commands->world, type)];
}

const void *serial_cell(const weft_view *view, const weft_type *type, size_t row) {
    return cell(view, type, row);
}

void *serial_cell_mut(weft_view *view, const weft_type *type, size_t row) {
    return cell(view, type, row);
}

const void *serial_lookup(const weft_view *view, weft_entity entity, const weft_type *type) {
    return serial_get(view->commands->world, entity, type);
}

void *serial_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type) {
    return serial_get_mut(view->commands->world, entity, type);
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
