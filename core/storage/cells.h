/* One row's value of one type, whether it is stored whole or split into an array for each field. */
#ifndef WF_CELLS_H
#define WF_CELLS_H

#include "core/storage/archetype.h"

/* Room to put a split value together. */
typedef struct wf_whole {
    _Alignas(WF_CACHE_LINE) char bytes[WEFT_MAX_SPLIT_SIZE];
} wf_whole;

/* The arrays of a split type, in the order of its fields, and then a column with key 0. */
static inline const wf_column *wf_field_columns(const wf_column *column) {
    return column + column->split;
}

/* Bytes that belong to no field come out as zero. */
void wf_gather(wf_place place, const wf_column *column, void *value);
/* NULL stands for an all-zero value. */
void wf_scatter(wf_place place, const wf_column *column, const void *value);

/* The stored value or, for a split type, a copy of it in `room`. */
static inline void *wf_cell_value(wf_place place, const wf_column *column, wf_whole *room) {
    if (WF_LIKELY(!column->split)) return wf_value_at(place, column);
    wf_gather(place, column, room->bytes);
    return room->bytes;
}

/* Stores `value`, or for NULL zeros, over what is there. The two must not overlap. */
static inline void wf_cell_store(wf_place place, const wf_column *column, const void *value) {
    if (WF_UNLIKELY(column->split))
        wf_scatter(place, column, value);
    else
        wf_store(wf_value_at(place, column), value, column->size);
}

/* Turns a zeroed cell into the type's default value. */
void wf_cell_init(weft_world *world, wf_place place, const wf_column *column);
void wf_cell_destroy(weft_world *world, wf_place place, const wf_column *column);
/* Overwrites a cell with `value`, which may be NULL for the default, or be owned by the old one. */
void wf_cell_replace(weft_world *world, wf_place place, const wf_column *column, const void *value);

/* Stores `value`, or for NULL the default one, in a cell that holds none. */
static inline void wf_cell_make(weft_world *world, wf_place place, const wf_column *column,
                                const void *value) {
    wf_cell_store(place, column, value);
    if (!value && WF_UNLIKELY(column->type->own.type.init)) wf_cell_init(world, place, column);
}

#endif
