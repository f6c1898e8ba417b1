#include "core/storage/rows.h"

#include "core/storage/cells.h"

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
        if (column->type->own.type.destroy)
            wf_cell_destroy(world, wf_place_of(archetype, row), column);
}
