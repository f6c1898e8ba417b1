/* Changes to one entity, made at once. Each gets its memory first, and then cannot fail. */
#include "core/world.h"

#include <weft/entity.h>

/* The row after an archetype's last, ready to be written. */
typedef struct new_row {
    wf_archetype *archetype;
    wf_place place;
    wf_retired retired; /* Freed once the row is written, as its values may come from there. */
} new_row;

static inline weft_status open_row(weft_world *world, const char *call, wf_archetype *archetype,
                                   new_row *row) {
    *row = (new_row){.archetype = archetype};
    if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype, archetype->count + 1,
                         &row->retired))
        return WF_FAIL_MEMORY(world, call);
    row->place = wf_place_of(archetype, archetype->count);
    return WEFT_OK;
}

static inline void close_row(weft_world *world, const new_row *row, wf_slot *slot) {
    wf_archetype *archetype = row->archetype;
    wf_slot_place(slot, archetype, archetype->count);
    wf_set_row_count(&world->catalog, archetype, archetype->count + 1);
    if (WF_UNLIKELY(row->retired.memory)) wf_retired_free(row->retired, &world->allocator);
}

static void remove_row(weft_world *world, wf_archetype *archetype, uint32_t row) {
    const uint32_t last = archetype->count - 1;
    if (row != last) {
        const wf_move move = {wf_place_of(archetype, last), wf_place_of(archetype, row)};
        wf_rows_move(archetype, archetype, &move, 1);
        wf_slot_place(wf_entity_find(&world->entities, *wf_id_at(move.to)), archetype, row);
    }
    wf_set_row_count(&world->catalog, archetype, last);
}

static inline weft_status open_entity(weft_world *world, const char *call, wf_archetype *archetype,
                                      new_row *row) {
    wf_entities *entities = &world->entities;
    weft_status status = wf_check_entity_count(world, call, entities->count);
    if (status == WEFT_OK) status = wf_check_entity_id(world, call, entities->next_id);
    if (status != WEFT_OK) return status;
    if (!wf_entities_reserve(entities, &world->allocator, 1)) return WF_FAIL_MEMORY(world, call);
    return open_row(world, call, archetype, row);
}

static inline weft_entity close_entity(weft_world *world, const new_row *row) {
    const weft_entity entity = world->entities.next_id++;
    *wf_id_at(row->place) = entity;
    close_row(world, row, wf_entity_insert(&world->entities, entity));
    return entity;
}

static inline weft_status open_spawn(weft_world *world, const char *call, const weft_value *values,
                                     size_t count, new_row *row) {
    const wf_baseline baseline = wf_baseline_of(world);
    wf_archetype *archetype = NULL;
    weft_status status = wf_check_values(world, call, values, count);
    if (status == WEFT_OK) status = wf_archetype_for(world, call, values, count, &archetype);
    if (status == WEFT_OK) status = open_entity(world, call, archetype, row);
    return wf_retract_on_failure(world, baseline, status);
}

weft_entity weft_spawn(weft_world *world, const weft_value *values, size_t count) {
    new_row row;
    if (wf_enter(world, WF_IDLE, __func__) != WEFT_OK ||
        open_spawn(world, __func__, values, count, &row) != WEFT_OK) {
        wf_values_discard(world, values, count);
        return WEFT_NO_ENTITY;
    }
    for (size_t i = 0; i < count; i++) {
        const wf_column *column = wf_column_of(row.archetype, wf_key_of(values[i].type));
        wf_store(wf_value_at(row.place, column), values[i].data, column->size);
    }
    return close_entity(world, &row);
}

static weft_status find_living(const weft_world *world, const char *call, weft_entity entity,
                               const weft_type *type, wf_slot **slot) {
    *slot = wf_entity_find(&world->entities, entity);
    if (WF_LIKELY(*slot)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                   "%s%s%s%s: the entity is dead, or its spawn has not been flushed; check "
                   "weft_alive first",
                   call, type ? " of \"" : "", type ? type->name : "", type ? "\"" : "");
}

static weft_status check_copyable(const weft_world *world, const char *call,
                                  const wf_archetype *archetype) {
    for (const wf_column *column = archetype->columns; column->key; column++) {
        const weft_type *type = &column->type->own.type;
        if (type->destroy && !type->copy)
            return WF_FAIL(world, WEFT_ERR_INVALID,
                           "%s: the type \"%s\" has .destroy but no .copy; give it one", call,
                           type->name);
    }
    return WEFT_OK;
}

static bool copy_value(const wf_column *column, wf_move move) {
    const weft_type *type = &column->type->own.type;
    char *to = wf_value_at(move.to, column);
    const char *from = wf_value_at(move.from, column);
    const bool deep = type->copy && column->size;
    wf_store(to, deep ? NULL : from, column->size);
    return !deep || type->copy(to, from, type->context);
}

static weft_status copy_row(weft_world *world, const char *call, const wf_archetype *archetype,
                            wf_move move) {
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const wf_column *column = archetype->columns;
    while (column->key && copy_value(column, move))
        column++;
    wf_restore_phase(world, phase);
    if (!column->key) return WEFT_OK;
    for (const wf_column *copied = archetype->columns; copied < column; copied++)
        wf_value_destroy(world, &copied->type->own.type, wf_value_at(move.to, copied));
    return WF_FAIL(world, WEFT_ERR_NO_MEMORY,
                   "%s: the .copy of the type \"%s\" failed; free some memory and try again", call,
                   wf_type_name(column->type));
}

weft_entity weft_clone(weft_world *world, weft_entity entity) {
    wf_slot *slot;
    if (wf_enter(world, WF_IDLE, __func__) != WEFT_OK ||
        find_living(world, __func__, entity, NULL, &slot) != WEFT_OK)
        return WEFT_NO_ENTITY;
    wf_archetype *archetype = wf_archetype_of(world, slot);
    const uint32_t original = slot->row;
    new_row row;
    if (check_copyable(world, __func__, archetype) != WEFT_OK ||
        open_entity(world, __func__, archetype, &row) != WEFT_OK)
        return WEFT_NO_ENTITY;
    const wf_move move = {wf_place_of(archetype, original), row.place};
    if (copy_row(world, __func__, archetype, move) == WEFT_OK) return close_entity(world, &row);
    wf_retired_free(row.retired, &world->allocator);
    return WEFT_NO_ENTITY;
}

weft_status weft_despawn(weft_world *world, weft_entity entity) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return WEFT_ERR_DEAD_ENTITY;
    wf_archetype *archetype = wf_archetype_of(world, slot);
    if (world->types.any_owning) wf_row_destroy(world, archetype, slot->row);
    remove_row(world, archetype, slot->row);
    wf_entity_remove(&world->entities, slot);
    return WEFT_OK;
}

/* Moves an entity to the archetype beside its own: with `type` set to `data`, or without it. */
static weft_status move_beside(weft_world *world, const char *call, wf_slot *slot, wf_type *type,
                               const void *data) {
    wf_archetype *from = wf_archetype_of(world, slot);
    wf_archetype *to = NULL;
    new_row row;
    weft_status status = wf_enter(world, WF_IDLE, call);
    if (status == WEFT_OK) status = wf_archetype_beside(world, call, from, type, &to);
    if (status == WEFT_OK) status = open_row(world, call, to, &row);
    if (status != WEFT_OK) return status;

    const uint32_t old_row = slot->row;
    const wf_move move = {wf_place_of(from, old_row), row.place};
    wf_rows_move(from, to, &move, 1);
    const wf_column *added = wf_column_of(to, type->own.key);
    if (added)
        wf_store(wf_value_at(row.place, added), data, added->size);
    else
        wf_value_destroy(world, &type->own.type,
                         wf_value_at(move.from, wf_column_of(from, type->own.key)));
    close_row(world, &row, slot);
    remove_row(world, from, old_row);
    return WEFT_OK;
}

static weft_status add_component(weft_world *world, const char *call, wf_slot *slot,
                                 weft_value value) {
    const wf_baseline baseline = wf_baseline_of(world);
    wf_type *type;
    weft_status status = wf_type_admit(world, call, value.type, &type);
    if (status == WEFT_OK) status = move_beside(world, call, slot, type, value.data);
    return wf_retract_on_failure(world, baseline, status);
}

static weft_status edit(weft_world *world, const char *call, wf_verb verb, weft_entity entity,
                        weft_value value) {
    wf_type *type = NULL;
    wf_slot *slot = NULL;
    weft_status status = wf_enter(world, WF_ITERATING, call);
    if (status == WEFT_OK) status = wf_type_look_up(world, call, value.type, &type);
    if (status == WEFT_OK) status = find_living(world, call, entity, value.type, &slot);
    if (status != WEFT_OK) return status;

    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_column *column = type ? wf_column_of(archetype, type->own.key) : NULL;
    if (verb == WF_REMOVE) return column ? move_beside(world, call, slot, type, NULL) : WEFT_OK;
    if (!column) return add_component(world, call, slot, value);
    if (verb == WF_ADD) return WEFT_OK;
    if (world->checks) wf_checks_excuse(world->checks, type);
    wf_value_replace(world, type, wf_value_at(wf_place_of(archetype, slot->row), column),
                     value.data);
    return WEFT_OK;
}

weft_status weft_set(weft_world *world, weft_entity entity, const weft_type *type,
                     const void *data) {
    const weft_value value = {type, data};
    const weft_status status = edit(world, __func__, WF_SET, entity, value);
    if (status != WEFT_OK && !wf_value_is_stored(world, entity, value))
        wf_values_discard(world, &value, 1);
    return status;
}

weft_status weft_add(weft_world *world, weft_entity entity, const weft_type *type) {
    return edit(world, __func__, WF_ADD, entity, (weft_value){type, NULL});
}

weft_status weft_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    return edit(world, __func__, WF_REMOVE, entity, (weft_value){type, NULL});
}
