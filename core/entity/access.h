/* What a get and a view's look-up share: the way from an entity to a value, or to a field of it. */
#ifndef WF_ACCESS_H
#define WF_ACCESS_H

#include "core/call/checks.h"
#include "core/entity/locate.h"
#include "core/query/effects.h"
#include "core/storage/cells.h"

typedef struct wf_cell {
    const wf_archetype *archetype; /* NULL if the entity is dead. */
    const wf_column *column;       /* NULL also if the component is absent. */
    uint32_t row;
} wf_cell;

static inline wf_cell wf_cell_of(const weft_world *world, weft_entity entity, wf_key key) {
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return (wf_cell){0};
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    return (wf_cell){archetype, wf_column_of(archetype, key), slot->row};
}

/* Small enough to be passed in registers. */
typedef struct wf_part_wanted {
    const char *function;
    bool writes;
    bool is_field;
    uint32_t offset; /* Of the field. */
} wf_part_wanted;

static inline wf_part_wanted wf_whole_wanted(const char *function, bool writes) {
    return (wf_part_wanted){function, writes, false, 0};
}

static inline wf_part_wanted wf_field_wanted(const char *function, bool writes, size_t offset) {
    return (wf_part_wanted){function, writes, true, (uint32_t)wf_min(offset, UINT32_MAX)};
}

weft_status wf_check_unusual_part(const weft_world *world, const weft_type *type,
                                  wf_part_wanted wanted, size_t *field);

/* Refuses the whole of a split type, and a field that the type lacks. `type` is sound. */
static inline weft_status wf_check_part(const weft_world *world, const weft_type *type,
                                        wf_part_wanted wanted, size_t *field) {
    return wanted.is_field || type->split ? wf_check_unusual_part(world, type, wanted, field)
                                          : WEFT_OK;
}

static inline void *wf_part_of(wf_cell cell, wf_part_wanted wanted, size_t field) {
    const wf_place place = wf_place_of(cell.archetype, cell.row);
    return cell.column->split ? wf_value_at(place, wf_field_columns(cell.column) + field)
                              : wf_value_at(place, cell.column) + wanted.offset;
}

/* Whether a write needs more than the value's address. */
static inline bool wf_minds_writes(const weft_world *world) {
    return world->checks || world->catalog.stamps.on || world->role == WF_PRESENTING;
}

static inline void wf_note_write(weft_world *world, wf_cell cell, wf_stamp stamp) {
    if (world->checks) wf_checks_excuse(world->checks, cell.column->type);
    if (!world->catalog.stamps.on) return;
    wf_stamp_rows(cell.archetype, cell.column, cell.row, 1, stamp);
    if (wf_phase_of(world) != WF_SHARED) wf_note_write_pointer(&world->catalog, stamp);
}

#endif
