/* Rows and their cells: finding, storing, moving and destroying values. A cell is one row's value
 * of one type, stored whole or split into an array for each field. */
#ifndef WF_STORAGE_ROWS_H
#define WF_STORAGE_ROWS_H

#include "core/storage/catalog.h"

/* Holds a split value that has been gathered from its fields. */
typedef struct wf_value_buffer {
    _Alignas(WF_CACHE_LINE) char bytes[WEFT_MAX_SPLIT_SIZE];
} wf_value_buffer;

/* The arrays of a split type, in the order of its fields, and then a column with key 0. */
static inline const wf_column *wf_field_columns(const wf_column *column) {
    return column + column->split;
}

/* Bytes that belong to no field come out as zero. */
void wf_gather(wf_place place, const wf_column *column, void *value);
/* NULL stands for an all-zero value. */
void wf_scatter(wf_place place, const wf_column *column, const void *value);

/* The stored value or, for a split type, a copy of it in `buffer`. */
static inline void *wf_cell_value(wf_place place, const wf_column *column,
                                  wf_value_buffer *buffer) {
    if (WF_LIKELY(!column->split)) return wf_value_at(place, column);
    wf_gather(place, column, buffer->bytes);
    return buffer->bytes;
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
    if (!value && WF_UNLIKELY(column->type->descriptor.type.init))
        wf_cell_init(world, place, column);
}

/* The source and target of one row's move, within an archetype or between two. */
typedef struct wf_move {
    wf_place from;
    wf_place to;
} wf_move;

/* Calls `loop(arguments..., size)`, which is inlined. For the commonest sizes `size` is then a
 * constant, and each copy in the loop a plain move or two. */
#define WF_BY_SIZE(size, loop, ...)         \
    ((size) == 4    ? loop(__VA_ARGS__, 4)  \
     : (size) == 8  ? loop(__VA_ARGS__, 8)  \
     : (size) == 12 ? loop(__VA_ARGS__, 12) \
                    : loop(__VA_ARGS__, size))

/* Copies the ids, and each column that both archetypes have. It cannot fail. */
void wf_rows_move(const wf_archetype *from, const wf_archetype *to, const wf_move *moves,
                  size_t count);
/* The same for one row, whose places then stay in registers. */
void wf_row_move(const wf_archetype *from, const wf_archetype *to, wf_place source,
                 wf_place target);

void wf_row_destroy(weft_world *world, const wf_archetype *archetype, size_t row);

static inline wf_archetype *wf_archetype_of(const weft_world *world, const wf_slot *slot) {
    return world->catalog.directory.owners.items[slot->segment];
}

/* NULL if the component is absent or the entity dead. For a split type it points to no bytes. */
static inline void *wf_component_of(const weft_world *world, weft_entity entity, wf_key key) {
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (WF_UNLIKELY(!slot)) return NULL;
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_column *column = wf_column_of(archetype, key);
    return column ? wf_value_at(wf_place_of(archetype, slot->row), column) : NULL;
}

/* The fast path of the same, through a near slot and a shortcut, with no function call. False means
 * that the slow path must decide. `key` may be 0. */
WF_ALWAYS_INLINE bool wf_component_fast(const weft_world *world, weft_entity entity, wf_key key,
                                        size_t size, void **value) {
    const wf_slot *slot = wf_entity_find_near(world->entities.table, entity);
    return WF_LIKELY(slot) &&
           wf_shortcut_value(world->catalog.directory.shortcuts.items, slot, key, size, value);
}

/* Whether `value` points at the entity's stored value of an owning type, or for WEFT_NO_ENTITY at
 * the resource. Setting a value to itself does nothing, so it must be neither queued nor, if the
 * function is refused, destroyed. */
bool wf_value_is_stored(const weft_world *world, weft_entity entity, weft_value value);

/* Destroys the values of a failed set, except those that wf_value_is_stored finds. */
void wf_values_discard_unless_stored(weft_world *world, weft_entity entity,
                                     const weft_value *values, size_t count);

#endif
