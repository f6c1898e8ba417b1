#include "core/storage/cells.h"

#include "core/types/values.h"

void wf_gather(wf_place place, const wf_column *column, void *value) {
    const weft_type *type = &column->type->own.type;
    const wf_column *array = wf_field_columns(column);
    memset(value, 0, type->size);
    for (const weft_field *field = type->fields; field->name; field++, array++)
        wf_copy((char *)value + field->offset, wf_value_at(place, array), field->size);
}

void wf_scatter(wf_place place, const wf_column *column, const void *value) {
    const wf_column *array = wf_field_columns(column);
    for (const weft_field *field = column->type->own.type.fields; field->name; field++, array++)
        wf_store(wf_value_at(place, array), value ? (const char *)value + field->offset : NULL,
                 field->size);
}

void wf_cell_init(weft_world *world, wf_place place, const wf_column *column) {
    wf_whole room;
    void *value = wf_cell_value(place, column, &room);
    wf_value_init(world, &column->type->own.type, value);
    if (column->split) wf_scatter(place, column, value);
}

void wf_cell_destroy(weft_world *world, wf_place place, const wf_column *column) {
    wf_whole room;
    const weft_type *type = &column->type->own.type;
    if (type->destroy) wf_value_destroy(world, type, wf_cell_value(place, column, &room));
}

void wf_cell_replace(weft_world *world, wf_place place, const wf_column *column,
                     const void *value) {
    wf_whole room;
    void *stored = wf_cell_value(place, column, &room);
    wf_value_replace(world, column->type, stored, value);
    if (column->split) wf_scatter(place, column, stored);
}
