/*
 * The public instant changes to one entity, and their fast paths. A fast path handles a change like
 * a recent one, if it needs no memory, no notice to a query and none of the user's code. Otherwise
 * it changes nothing, and entity.c decides.
 */
#include "core/change/entity.h"
#include "core/storage/rows.h"

#include <weft/entity.h>

/* Whether a structural change needs no check of the phase or the role, with one branch. */
WF_ALWAYS_INLINE bool is_plainly_idle(const weft_world *world) {
    return world && !((unsigned)wf_phase_of(world) | (unsigned)world->role | world->poll_result |
                      world->has_pending_destroys);
}

/* Adding and removing. */

/* The address that row 0's value would have, if the array of `row` extended back to it. */
static uintptr_t origin_of(const wf_archetype *archetype, size_t offset, size_t size, size_t row) {
    const wf_place place = wf_place_of(archetype, row);
    return (uintptr_t)place.segment + offset - (row - place.index) * size;
}

WF_ALWAYS_INLINE char *address_of(uintptr_t origin, size_t row, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an origin need not lie in any object. */
    return (char *)(origin + row * size);
}

/* The rows of `row`'s segment below `end`, but for row 0, whose coming and going needs notice. */
static wf_row_window window_around(const wf_archetype *archetype, uint32_t row, size_t end) {
    const uint32_t first = (uint32_t)wf_max(row & ~archetype->row_mask, 1);
    return (wf_row_window){first,
                           (uint32_t)wf_min((size_t)(row | archetype->row_mask) + 1, end) - first};
}

WF_ALWAYS_INLINE bool is_in(wf_row_window window, uint32_t row) {
    return row - window.first < window.count;
}

/* Either offset may be that of a column which its archetype lacks, and is then unused. */
static wf_move_array move_array(const wf_recent_move *move, uint32_t row, size_t from_offset,
                                size_t to_offset, size_t size) {
    return (wf_move_array){origin_of(move->from, from_offset, size, row),
                           origin_of(move->from, from_offset, size, move->from->count - 1),
                           origin_of(move->to, to_offset, size, move->to->count), size};
}

/* Lists the arrays for the rows as they are now. False if the move is not for the fast path. */
__attribute__((noinline)) static bool list_arrays(wf_recent_move *move, uint32_t row) {
    const wf_archetype *from = move->from;
    const wf_archetype *to = move->to;
    move->arrivals.count = 0;
    if (from->count < 2 || !to->count || to->count >= to->peak || wf_has_split_types(from) ||
        wf_has_split_types(to))
        return false;
    const wf_column *own = wf_column_of(move->adds ? to : from, move->key);
    move->type = &own->type->descriptor.type;
    move->own = move_array(move, row, own->offset, own->offset, own->size);
    move->ids = move_array(move, row, 0, 0, sizeof(weft_entity));
    move->array_count = 0;
    for (const wf_column *column = from->columns; column->key; column++) {
        if (column == own || !column->size) continue;
        if (move->array_count == WF_MAX_MOVE_ARRAYS) return false;
        move->arrays[move->array_count++] = move_array(
            move, row, column->offset, wf_column_of(to, column->key)->offset, column->size);
    }
    move->to_segment = to->segments[to->count >> to->row_shift].id;
    move->lasts = window_around(from, from->count - 1, from->capacity);
    move->arrivals = window_around(to, to->count, to->peak);
    return true;
}

/* The row may be the last itself, so this goes through a temporary or memmove. */
WF_ALWAYS_INLINE void move_value(char *to, const char *from, size_t size) {
    if (size == 4)
        memmove(to, from, 4);
    else if (size == 8)
        memmove(to, from, 8);
    else if (to != from)
        wf_copy(to, from, size);
}

WF_ALWAYS_INLINE bool move_plainly(weft_world *world, weft_entity entity, weft_value value,
                                   bool adds) {
    if (WF_UNLIKELY(!is_plainly_idle(world))) return false;
    wf_slot *slot = wf_entity_find_near(world->entities.table, entity);
    if (WF_UNLIKELY(!slot)) return false;
    const uint32_t row = slot->row;
    const uint32_t segment = slot->segment;
    const wf_key key = wf_cached_key(value.type);
    wf_recent_move *move = wf_recent_move_for(&world->catalog, segment, key);
    /* No type has the key 0, and a free slot has the segment 0. */
    if (WF_UNLIKELY(move->key != key || move->segment != segment || move->adds != adds || !key))
        return false;
    const uint32_t last = move->from->count - 1;
    const uint32_t new_row = move->to->count;
    if (WF_UNLIKELY(!is_in(move->arrivals, new_row) || !is_in(move->lasts, last)) &&
        !list_arrays(move, row))
        return false;
    if (WF_UNLIKELY(move->from->hook_matches || move->to->hook_matches ||
                    (adds ? !value.data && move->type->init : !!move->type->destroy)))
        return false;

    const size_t own_size = move->own.size;
    if (!adds)
        move_value(address_of(move->own.from, row, own_size),
                   address_of(move->own.last, last, own_size), own_size);
    else if (value.data)
        move_value(address_of(move->own.to, new_row, own_size), value.data, own_size);
    else if (own_size)
        memset(address_of(move->own.to, new_row, own_size), 0, own_size);
    for (const wf_move_array *array = move->arrays; array < move->arrays + move->array_count;
         array++) {
        const size_t size = array->size;
        char *hole = address_of(array->from, row, size);
        const char *source = address_of(array->last, last, size);
        move_value(address_of(array->to, new_row, size), hole, size);
        move_value(hole, source, size);
    }
    weft_entity moved;
    memcpy(&moved, address_of(move->ids.last, last, sizeof moved), sizeof moved);
    memcpy(address_of(move->ids.from, row, sizeof moved), &moved, sizeof moved);
    memcpy(address_of(move->ids.to, new_row, sizeof entity), &entity, sizeof entity);
    /* In this order, since the entity may be the one that moved. */
    wf_slot_point(wf_entity_find_alive(&world->entities, moved), segment, row);
    wf_slot_point(slot, move->to_segment, new_row);
    move->from->count = last;
    move->to->count = new_row + 1;
    wf_note_rows_changed(&world->catalog);
    if (WF_UNLIKELY(world->catalog.stamps.on)) {
        wf_stamp_arrival(move->to, new_row, 1, world->catalog.stamps.now);
        wf_stamp_departure(move->from, row, last, world->catalog.stamps.now);
    }
    return true;
}

weft_status weft_set(weft_world *world, weft_entity entity, const weft_type *type,
                     const void *data) {
    const weft_value value = {type, data};
    return move_plainly(world, entity, value, true)
               ? WEFT_OK
               : wf_edit_slow(world, __func__, WF_SET, entity, value);
}

weft_status weft_add(weft_world *world, weft_entity entity, const weft_type *type) {
    const weft_value value = {type, NULL};
    return move_plainly(world, entity, value, true)
               ? WEFT_OK
               : wf_edit_slow(world, __func__, WF_ADD, entity, value);
}

weft_status weft_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    const weft_value value = {type, NULL};
    return move_plainly(world, entity, value, false)
               ? WEFT_OK
               : wf_edit_slow(world, __func__, WF_REMOVE, entity, value);
}

/* Spawning and despawning. */

/* Returns WEFT_NO_ENTITY if the slow path must decide, having written only beyond the last row. */
WF_ALWAYS_INLINE weft_entity spawn_plainly(weft_world *world, const weft_value *values,
                                           size_t count) {
    if (WF_UNLIKELY(!is_plainly_idle(world) || !values)) return WEFT_NO_ENTITY;
    wf_entities *entities = &world->entities;
    wf_archetype *archetype = world->catalog.recent.spawned_in;
    const weft_entity id = entities->next_id;
    if (WF_UNLIKELY(!archetype || archetype->column_count != count || !archetype->count ||
                    archetype->count >= archetype->peak || archetype->hook_matches ||
                    entities->count >= entities->limit || id > WF_LAST_ID ||
                    wf_has_provider(world)))
        return WEFT_NO_ENTITY;
    const uint32_t row = archetype->count;
    const wf_segment *segment = &archetype->segments[row >> archetype->row_shift];
    const wf_place place = {segment->memory, row & archetype->row_mask};
    for (size_t i = 0; i < count; i++) {
        const wf_column *column = world->catalog.recent.spawned_columns[i];
        if (WF_UNLIKELY(column->key != wf_cached_key(values[i].type) ||
                        (!values[i].data && column->type->descriptor.type.init)))
            return WEFT_NO_ENTITY;
        wf_store(wf_value_at(place, column), values[i].data, column->size);
    }
    *wf_id_at(place) = id;
    entities->next_id = id + 1;
    archetype->count = row + 1;
    wf_note_rows_changed(&world->catalog);
    wf_slot_point(wf_entity_insert(entities, id), segment->id, row);
    if (WF_UNLIKELY(world->catalog.stamps.on))
        wf_stamp_arrival(archetype, row, 1, world->catalog.stamps.now);
    return id;
}

weft_entity weft_spawn(weft_world *world, const weft_value *values, size_t count) {
    const weft_entity entity = spawn_plainly(world, values, count);
    return WF_LIKELY(entity) ? entity : wf_spawn_slow(world, __func__, values, count);
}

weft_status weft_despawn(weft_world *world, weft_entity entity) {
    if (WF_UNLIKELY(!is_plainly_idle(world) || world->hierarchy || world->types.any_owning ||
                    wf_observes_despawns(world)))
        return wf_despawn_slow(world, __func__, entity);
    wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (WF_UNLIKELY(!slot || wf_archetype_of(world, slot)->hook_matches))
        return wf_despawn_slow(world, __func__, entity);
    wf_remove_row(world, wf_archetype_of(world, slot), slot->segment, slot->row);
    wf_entity_remove(&world->entities, slot);
    return WEFT_OK;
}
