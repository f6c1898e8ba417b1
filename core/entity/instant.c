/* Changes to a living entity, made at once. */
#include "core/entity/instant.h"

#include "core/baseline.h"
#include "core/call/checks.h"
#include "core/entity/ids.h"
#include "core/entity/locate.h"
#include "core/hierarchy/hierarchy.h"
#include "core/query/effects.h"
#include "core/types/values.h"

#include <weft/bulk.h>
#include <weft/entity.h>

static inline void remove_row(weft_world *world, wf_archetype *archetype, uint32_t row) {
    const uint32_t last = archetype->count - 1;
    const wf_stamps *stamps = &world->catalog.stamps;
    if (row != last) {
        const wf_move move = {wf_place_of(archetype, last), wf_place_of(archetype, row)};
        wf_row_move(archetype, archetype, move.from, move.to);
        wf_slot_place(wf_entity_find(&world->entities, *wf_id_at(move.to)), archetype, row);
    }
    if (WF_UNLIKELY(stamps->on)) wf_stamp_departure(archetype, row, last, stamps->now);
    wf_set_row_count(&world->catalog, archetype, last);
}

WF_ALWAYS_INLINE void end_entity(weft_world *world, weft_entity entity, wf_slot *slot,
                                 bool linked) {
    wf_archetype *archetype = wf_archetype_of(world, slot);
    wf_hooks_tell(world, WF_LEAVING, archetype, slot->row, NULL);
    if (world->types.any_owning) wf_row_destroy(world, archetype, slot->row);
    remove_row(world, archetype, slot->row);
    wf_entity_remove(&world->entities, slot);
    if (linked) wf_hierarchy_forget(world->hierarchy, entity);
    if (WF_UNLIKELY(wf_minds_despawns(world))) wf_tell_despawned(world, entity);
}

/* Children go before their parent, so that no callback meets a link to the dead. */
__attribute__((noinline)) static void end_subtree(weft_world *world, weft_entity root) {
    for (weft_entity entity = root; entity;) {
        const wf_kin kin = wf_links_of(world->hierarchy, entity);
        if (kin.first_child) {
            entity = kin.first_child;
            continue;
        }
        end_entity(world, entity, wf_entity_find(&world->entities, entity), true);
        entity = entity == root ? WEFT_NO_ENTITY : kin.parent;
    }
}

static inline weft_status despawn(weft_world *world, weft_entity entity) {
    wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return WEFT_ERR_DEAD_ENTITY;
    if (WF_UNLIKELY(world->hierarchy))
        end_subtree(world, entity);
    else
        end_entity(world, entity, slot, false);
    return WEFT_OK;
}

weft_status weft_despawn(weft_world *world, weft_entity entity) {
    const weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    return status == WEFT_OK ? despawn(world, entity) : status;
}

weft_status weft_despawn_many(weft_world *world, const weft_entity *ids, size_t count) {
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_ids(world, __func__, ids, count);
    if (status != WEFT_OK || !count) return status;
    /* The ids may lie in a row that moves, or in what one of the entities owns. */
    if (!WF_RESERVE(&world->allocator, &world->doomed, count))
        return WF_FAIL_MEMORY(world, __func__);
    const weft_entity *copy = memcpy(world->doomed.items, ids, count * sizeof *ids);
    for (size_t i = 0; i < count; i++)
        despawn(world, copy[i]);
    return WEFT_OK;
}

static void stamp_value(const weft_world *world, const wf_archetype *archetype,
                        const wf_column *column, uint32_t row) {
    const wf_stamps *stamps = &world->catalog.stamps;
    if (WF_UNLIKELY(stamps->on)) wf_stamp_rows(archetype, column, row, 1, stamps->now);
}

static void destroy_left_behind(weft_world *world, const wf_archetype *from, wf_place place,
                                const wf_archetype *to) {
    for (const wf_column *column = from->columns; column->key; column++)
        if (column->type->own.type.destroy &&
            (column->type->incoming == WF_NEW_VALUE || !wf_column_of(to, column->key)))
            wf_cell_destroy(world, place, column);
}

/* For an entity that stays in its archetype, the new row only held the values meanwhile. */
static void move_back(weft_world *world, const wf_new_row *row, uint32_t own_row) {
    const wf_archetype *archetype = row->archetype;
    wf_row_move(archetype, archetype, row->place, wf_place_of(archetype, own_row));
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (column->type->incoming == WF_NEW_VALUE) stamp_value(world, archetype, column, own_row);
    wf_retired_free(row->retired, &world->allocator);
}

/* Gives an entity the types of `to`, and `values`. The types of those that it has already must be
 * marked as `incoming`. The new row is whole before anything ends, so values may lie in the old. */
WF_ALWAYS_INLINE weft_status transfer(weft_world *world, const char *call, wf_slot *slot,
                                      wf_archetype *to, const weft_value *values, size_t count) {
    wf_archetype *from = wf_archetype_of(world, slot);
    const uint32_t old_row = slot->row;
    wf_new_row row;
    const weft_status status = wf_open_row(world, call, to, &row);
    if (status != WEFT_OK) return status;

    wf_hooks_tell(world, WF_LEAVING, from, old_row, to);
    const wf_move move = {wf_place_of(from, old_row), row.place};
    wf_row_move(from, to, move.from, move.to);
    for (size_t i = 0; i < count; i++) {
        const wf_column *column = wf_column_of(to, wf_key_of(values[i].type));
        if (column->type->incoming != WF_OWN_VALUE)
            wf_cell_make(world, row.place, column, values[i].data);
    }
    if (world->types.any_owning) destroy_left_behind(world, from, move.from, to);
    if (to == from) {
        move_back(world, &row, old_row);
    } else {
        wf_close_row(world, &row, slot);
        remove_row(world, from, old_row);
    }
    wf_hooks_tell(world, WF_ENTERING, to, slot->row, from);
    return WEFT_OK;
}

/* Adds `value`, or for NULL removes the type. */
WF_ALWAYS_INLINE weft_status move_beside(weft_world *world, const char *call, wf_slot *slot,
                                         wf_type *type, const weft_value *value) {
    wf_archetype *to = NULL;
    const weft_status status =
        wf_archetype_beside(world, call, wf_archetype_of(world, slot), type, &to);
    return status == WEFT_OK ? transfer(world, call, slot, to, value, value != NULL) : status;
}

__attribute__((noinline)) static void replace(weft_world *world, const wf_slot *slot,
                                              const wf_column *column, const void *data) {
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_place place = wf_place_of(archetype, slot->row);
    if (column->size && data == wf_value_at(place, column)) return;
    if (world->checks) wf_checks_excuse(world->checks, column->type);
    column->type->incoming = WF_NEW_VALUE;
    wf_hooks_tell(world, WF_LEAVING, archetype, slot->row, archetype);
    wf_cell_replace(world, place, column, data);
    stamp_value(world, archetype, column, slot->row);
    wf_hooks_tell(world, WF_ENTERING, archetype, slot->row, archetype);
    column->type->incoming = WF_NO_VALUE;
}

WF_ALWAYS_INLINE weft_status edit(weft_world *world, const char *call, wf_verb verb,
                                  weft_entity entity, weft_value value) {
    wf_type *type = NULL;
    wf_slot *slot = NULL;
    weft_status status = wf_enter(world, WF_ITERATING, call);
    if (status == WEFT_OK) status = wf_type_look_up(world, call, value.type, &type);
    if (status == WEFT_OK) status = wf_find_living(world, call, entity, value.type, &slot);
    if (status != WEFT_OK) return status;

    const wf_column *column =
        type ? wf_column_of(wf_archetype_of(world, slot), type->own.key) : NULL;
    if (column && verb == WF_SET) {
        status = wf_check_game_write(world, call, type, false);
        if (status == WEFT_OK) replace(world, slot, column, value.data);
        return status;
    }
    if ((column != NULL) != (verb == WF_REMOVE)) return WEFT_OK;
    /* Before the type is met: the handler of this refusal may queue commands that name it. */
    status = wf_enter_game(world, WF_IDLE, call);
    if (status != WEFT_OK) return status;
    const wf_baseline baseline = wf_baseline_of(world);
    if (!column) status = wf_type_admit(world, call, value.type, &type);
    if (status == WEFT_OK) status = move_beside(world, call, slot, type, column ? NULL : &value);
    return wf_retract_on_failure(world, baseline, status);
}

weft_status wf_set(weft_world *world, const char *call, weft_entity entity, weft_value value) {
    const weft_status status = edit(world, call, WF_SET, entity, value);
    if (status != WEFT_OK) wf_values_discard_unless_stored(world, entity, &value, 1);
    return status;
}

weft_status weft_set(weft_world *world, weft_entity entity, const weft_type *type,
                     const void *data) {
    return wf_set(world, __func__, entity, (weft_value){type, data});
}

weft_status weft_add(weft_world *world, weft_entity entity, const weft_type *type) {
    return edit(world, __func__, WF_ADD, entity, (weft_value){type, NULL});
}

weft_status weft_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    return edit(world, __func__, WF_REMOVE, entity, (weft_value){type, NULL});
}

/* Marks the value's type as `incoming`, and has `*to` include it. */
static weft_status expect(weft_world *world, const char *call, const wf_slot *slot,
                          weft_value value, wf_archetype **to) {
    wf_type *type;
    const weft_status status = wf_type_admit(world, call, value.type, &type);
    if (status != WEFT_OK) return status;
    if (type->incoming != WF_NO_VALUE) return wf_refuse_repeat(world, call, value.type);
    const wf_archetype *from = wf_archetype_of(world, slot);
    const wf_column *column = wf_column_of(from, type->own.key);
    const bool own =
        column && column->size && value.data == wf_value_at(wf_place_of(from, slot->row), column);
    type->incoming = own ? WF_OWN_VALUE : WF_NEW_VALUE;
    return column ? WEFT_OK : wf_archetype_beside(world, call, *to, type, to);
}

static weft_status set_many(weft_world *world, const char *call, wf_slot *slot,
                            const weft_value *values, size_t count) {
    const wf_baseline baseline = wf_baseline_of(world);
    wf_archetype *to = wf_archetype_of(world, slot);
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < count; i++)
        status = expect(world, call, slot, values[i], &to);
    if (status == WEFT_OK && count) status = transfer(world, call, slot, to, values, count);
    for (size_t i = 0; i < count; i++) {
        wf_type *type = wf_type_by_key(&world->types, wf_key_of(values[i].type));
        if (type) type->incoming = WF_NO_VALUE;
    }
    return wf_retract_on_failure(world, baseline, status);
}

weft_status weft_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                          size_t count) {
    wf_slot *slot = NULL;
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_values(world, __func__, values, count);
    if (status == WEFT_OK) status = wf_find_living(world, __func__, entity, NULL, &slot);
    if (status == WEFT_OK) status = set_many(world, __func__, slot, values, count);
    if (status != WEFT_OK) wf_values_discard_unless_stored(world, entity, values, count);
    return status;
}

weft_status weft_remove_many(weft_world *world, weft_entity entity, const weft_type *const *types,
                             size_t count) {
    wf_slot *slot = NULL;
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_type_list(world, __func__, "types", types, count);
    if (status == WEFT_OK) status = wf_find_living(world, __func__, entity, NULL, &slot);
    if (status != WEFT_OK) return status;
    const wf_baseline baseline = wf_baseline_of(world);
    wf_archetype *to = wf_archetype_of(world, slot);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        wf_type *type;
        status = wf_type_look_up(world, __func__, types[i], &type);
        if (type && wf_column_of(to, type->own.key))
            status = wf_archetype_beside(world, __func__, to, type, &to);
    }
    if (status == WEFT_OK && to != wf_archetype_of(world, slot))
        status = transfer(world, __func__, slot, to, NULL, 0);
    return wf_retract_on_failure(world, baseline, status);
}
