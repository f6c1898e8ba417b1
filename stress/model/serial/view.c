/* The model's views: view.h. */
#include "serial.h"

#include <stdlib.h>

struct serial_view serial_view_open(weft_view base, struct serial_chunk chunk) {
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

void serial_view_close(struct serial_view *view) {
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
