#include "core/storage/rows.h"

#include "core/types/values.h"

#include <string.h>

void wf_gather(wf_place place, const wf_column *column, void *value) {
    const weft_type *type = &column->type->descriptor.type;
    const wf_column *array = wf_field_columns(column);
    memset(value, 0, type->size);
    for (const weft_field *field = type->fields; field->name; field++, array++)
        wf_copy((char *)value + field->offset, wf_value_at(place, array), field->size);
}

void wf_scatter(wf_place place, const wf_column *column, const void *value) {
    const wf_column *array = wf_field_columns(column);
    for (const weft_field *field = column->type->descriptor.type.fields; field->name;
         field++, array++)
        wf_store(wf_value_at(place, array), value ? (const char *)value + field->offset : NULL,
                 field->size);
}

void wf_cell_init(weft_world *world, wf_place place, const wf_column *column) {
    wf_value_buffer buffer;
    void *value = wf_cell_value(place, column, &buffer);
    wf_value_init(world, &column->type->descriptor.type, value);
    if (column->split) wf_scatter(place, column, value);
}

void wf_cell_destroy(weft_world *world, wf_place place, const wf_column *column) {
    wf_value_buffer buffer;
    const weft_type *type = &column->type->descriptor.type;
    if (type->destroy) wf_value_destroy(world, type, wf_cell_value(place, column, &buffer));
}

void wf_cell_replace(weft_world *world, wf_place place, const wf_column *column,
                     const void *value) {
    wf_value_buffer buffer;
    void *stored = wf_cell_value(place, column, &buffer);
    wf_value_replace(world, column->type, stored, value);
    if (column->split) wf_scatter(place, column, stored);
}

WF_ALWAYS_INLINE void copy_values(const wf_move *moves, size_t count, size_t from_offset,
                                  size_t to_offset, size_t size) {
    for (const wf_move *move = moves; move < moves + count; move++)
        wf_copy(move->to.segment + to_offset + move->to.index * size,
                move->from.segment + from_offset + move->from.index * size, size);
}

__attribute__((noinline)) static void
copy_fields(const wf_move *moves, size_t count, const wf_column *source, const wf_column *target) {
    source = wf_field_columns(source);
    for (target = wf_field_columns(target); target->key; source++, target++)
        WF_BY_SIZE(target->size, copy_values, moves, count, source->offset, target->offset);
}

WF_ALWAYS_INLINE void move_rows(const wf_archetype *from, const wf_archetype *to,
                                const wf_move *moves, size_t count) {
    copy_values(moves, count, 0, 0, sizeof(weft_entity));
    for (const wf_column *target = to->columns; target->key; target++) {
        if (!(target->size | target->split)) continue;
        const wf_column *source = from == to ? target : wf_column_of(from, target->key);
        if (!source) continue;
        if (WF_UNLIKELY(target->split))
            copy_fields(moves, count, source, target);
        else
            WF_BY_SIZE(target->size, copy_values, moves, count, source->offset, target->offset);
    }
}

void wf_rows_move(const wf_archetype *from, const wf_archetype *to, const wf_move *moves,
                  size_t count) {
    move_rows(from, to, moves, count);
}

void wf_row_move(const wf_archetype *from, const wf_archetype *to, wf_place source,
                 wf_place target) {
    move_rows(from, to, &(const wf_move){source, target}, 1);
}

void wf_row_destroy(weft_world *world, const wf_archetype *archetype, size_t row) {
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (column->type->descriptor.type.destroy)
            wf_cell_destroy(world, wf_place_of(archetype, row), column);
}

bool wf_value_is_stored(const weft_world *world, weft_entity entity, weft_value value) {
    if (!world || !value.data) return false;
    const wf_type *known = wf_type_by_key(&world->types, wf_key_of(value.type));
    if (!known || !known->descriptor.type.destroy) return false;
    if (entity == WEFT_NO_ENTITY) return value.data == known->resource;
    return wf_phase_of(world) != WF_SEALED &&
           value.data == wf_component_of(world, entity, known->descriptor.key);
}

void wf_values_discard_unless_stored(weft_world *world, weft_entity entity,
                                     const weft_value *values, size_t count) {
    for (size_t i = 0; wf_is_value_array(values, count) && i < count; i++)
        if (!wf_value_is_stored(world, entity, values[i])) wf_values_discard(world, &values[i], 1);
}
