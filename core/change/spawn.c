/* Instant spawns of one entity: from values, or as a copy of another. */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/query/query.h"
#include "core/storage/ids.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <weft/entity.h>

typedef struct new_entity {
    wf_new_row row;
    weft_entity id;
} new_entity;

WF_ALWAYS_INLINE wf_archetype *hinted_archetype(const weft_world *world, const weft_value *values,
                                                size_t count) {
    const wf_spawn_hint *hint = &world->spawn_hint;
    if (hint->count != count || hint->archetype >= world->catalog.all.count) return NULL;
    wf_archetype *archetype = wf_archetype_at(world, hint->archetype);
    if (archetype->column_count != count) return NULL;
    for (size_t i = 0; i < count; i++)
        if (archetype->columns[hint->columns[i]].key != wf_cached_key(values[i].type)) return NULL;
    return archetype;
}

static weft_status find_archetype(weft_world *world, const char *function, const weft_value *values,
                                  size_t count, wf_archetype **found) {
    const weft_status status = wf_archetype_for(world, function, values, count, found);
    if (status != WEFT_OK || count > WF_HINTED_VALUES) return status;
    wf_spawn_hint *hint = &world->spawn_hint;
    hint->archetype = (*found)->id;
    hint->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        hint->columns[i] =
            (uint8_t)(wf_column_of(*found, wf_key_of(values[i].type)) - (*found)->columns);
    return WEFT_OK;
}

/* The column of a value, once its archetype is known. The hint still describes this spawn, since no
 * callback that has run since may spawn. */
WF_ALWAYS_INLINE const wf_column *column_for(const weft_world *world, const wf_archetype *archetype,
                                             const weft_value *values, size_t index) {
    return WF_LIKELY(archetype->column_count <= WF_HINTED_VALUES)
               ? &archetype->columns[world->spawn_hint.columns[index]]
               : wf_column_of(archetype, wf_key_of(values[index].type));
}

/* Even on failure the caller must free the row's `retired`. */
WF_ALWAYS_INLINE weft_status open_entity(weft_world *world, const char *function,
                                         wf_archetype *archetype, new_entity *made) {
    wf_entities *entities = &world->entities;
    weft_status status = wf_check_entity_count(world, function, entities->count);
    if (status == WEFT_OK) status = wf_check_entity_id(world, function, entities->next_id);
    if (status != WEFT_OK) return status;
    if (!wf_entities_reserve(entities, &world->allocator, 1))
        return WF_FAIL_MEMORY(world, function);
    return wf_open_row(world, function, archetype, &made->row);
}

WF_ALWAYS_INLINE weft_status take_id(weft_world *world, const char *function, new_entity *made) {
    made->id = world->entities.next_id;
    const weft_status status =
        WF_UNLIKELY(wf_has_provider(world)) ? wf_provide_id(world, function, &made->id) : WEFT_OK;
    if (status == WEFT_OK) world->entities.next_id++;
    return status;
}

WF_ALWAYS_INLINE weft_entity close_entity(weft_world *world, const new_entity *made) {
    const wf_archetype *archetype = made->row.archetype;
    *wf_id_at(made->row.place) = made->id;
    wf_close_row(world, &made->row, wf_entity_insert(&world->entities, made->id));
    wf_call_hooks(world, WF_ON_ADD, archetype, archetype->count - 1, NULL, NULL);
    return made->id;
}

WF_ALWAYS_INLINE weft_status spawn(weft_world *world, const char *function,
                                   const weft_value *values, size_t count, new_entity *made) {
    made->row.retired = (wf_retired){0};
    weft_status status = wf_enter_game(world, WF_IDLE, function);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    status = wf_check_values(world, function, values, count);
    if (status != WEFT_OK) return status;
    wf_archetype *archetype = hinted_archetype(world, values, count);
    if (WF_UNLIKELY(!archetype))
        status = find_archetype(world, function, values, count, &archetype);
    if (status == WEFT_OK) status = open_entity(world, function, archetype, made);
    if (status == WEFT_OK) status = take_id(world, function, made);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    for (size_t i = 0; i < count; i++)
        wf_cell_make(world, made->row.place, column_for(world, archetype, values, i),
                     values[i].data);
    close_entity(world, made);
    return WEFT_OK;
}

static weft_entity cancel_spawn(weft_world *world, const new_entity *made) {
    if (made->row.retired.memory) wf_retired_free(made->row.retired, &world->allocator);
    return WEFT_NO_ENTITY;
}

weft_entity weft_spawn(weft_world *world, const weft_value *values, size_t count) {
    new_entity made;
    if (WF_LIKELY(spawn(world, __func__, values, count, &made) == WEFT_OK)) return made.id;
    wf_values_discard(world, values, count);
    return cancel_spawn(world, &made);
}

weft_status wf_spawn(weft_world *world, const char *function, const weft_value *values,
                     size_t count, weft_entity *entity) {
    new_entity made;
    const weft_status status = spawn(world, function, values, count, &made);
    *entity = status == WEFT_OK ? made.id : cancel_spawn(world, &made);
    return status;
}

static weft_status check_copyable(const weft_world *world, const char *function,
                                  const wf_archetype *archetype) {
    weft_status status = WEFT_OK;
    for (const wf_column *column = archetype->columns; column->key && status == WEFT_OK; column++)
        status = wf_check_copyable(world, function, &column->type->descriptor.type);
    return status;
}

static bool copy_cell(const weft_world *world, const wf_column *column, wf_move move) {
    wf_value_buffer original;
    wf_value_buffer copy;
    void *to = column->split ? copy.bytes : wf_value_at(move.to, column);
    if (!wf_value_copy(world, &column->type->descriptor.type, to,
                       wf_cell_value(move.from, column, &original)))
        return false;
    if (column->split) wf_scatter(move.to, column, to);
    return true;
}

static void destroy_copies(weft_world *world, const wf_new_row *row, const wf_column *end) {
    for (const wf_column *column = row->archetype->columns; column < end; column++)
        wf_cell_destroy(world, row->place, column);
}

static weft_status copy_row(weft_world *world, const char *function, uint32_t original,
                            const wf_new_row *row) {
    const wf_move move = {wf_place_of(row->archetype, original), row->place};
    const wf_column *column = row->archetype->columns;
    while (column->key && copy_cell(world, column, move))
        column++;
    if (!column->key) return WEFT_OK;
    destroy_copies(world, row, column);
    return wf_report_copy_failure(world, function, &column->type->descriptor.type);
}

weft_entity weft_clone(weft_world *world, weft_entity entity) {
    wf_slot *slot;
    if (wf_enter_game(world, WF_IDLE, __func__) != WEFT_OK ||
        wf_find_alive(world, __func__, entity, NULL, &slot) != WEFT_OK)
        return WEFT_NO_ENTITY;
    wf_archetype *archetype = wf_archetype_of(world, slot);
    const uint32_t original = slot->row;
    new_entity made = {0};
    if (check_copyable(world, __func__, archetype) != WEFT_OK ||
        open_entity(world, __func__, archetype, &made) != WEFT_OK ||
        copy_row(world, __func__, original, &made.row) != WEFT_OK)
        return cancel_spawn(world, &made);
    if (take_id(world, __func__, &made) == WEFT_OK) return close_entity(world, &made);
    destroy_copies(world, &made.row, archetype->columns + archetype->column_count);
    return cancel_spawn(world, &made);
}
