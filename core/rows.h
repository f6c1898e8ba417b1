/* What instant changes and the flush both do to one row. None of it can fail. */
#ifndef WF_ROWS_H
#define WF_ROWS_H

#include "core/archetype.h"
#include "core/entities.h"

/* Stores those of `values` for which the archetype has a column. */
static inline void wf_row_fill(const wf_archetype *archetype, wf_place place,
                               const weft_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const wf_column *column = wf_column_of(archetype, wf_key_of(values[i].type));
        if (column) wf_store(wf_value_at(place, column), values[i].data, column->size);
    }
}

/* One entity's way from a row of one archetype to a row of another, or of the same. */
typedef struct wf_move {
    wf_place from;
    wf_place to;
} wf_move;

/* Copies the ids, and each column that both archetypes have. */
void wf_rows_move(const wf_archetype *from, const wf_archetype *to, const wf_move *moves,
                  size_t count);

void wf_row_destroy(weft_world *world, const wf_archetype *archetype, size_t row);

#endif
