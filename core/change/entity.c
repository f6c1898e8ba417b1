/* Instant changes to one entity: spawning and despawning it, and changing its components.
 * fast_paths.c comes first for the commonest. */
#include "core/change/entity.h"

#include "core/change/hooks.h"
#include "core/change/reclaim.h"
#include "core/commands/commands.h"
#include "core/exec/invoke.h"
#include "core/query/effects.h"
#include "core/query/query.h"
#include "core/storage/entities.h"
#include "core/storage/hierarchy.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <weft/bulk.h>
#include <weft/entity.h>

static void list_one(weft_world *world, const void *entity, wf_despawn_fn *notify) {
    notify(world, *(const weft_entity *)entity);
}

WF_ALWAYS_INLINE void despawn_one(weft_world *world, weft_entity entity, wf_slot *slot,
                                  bool linked) {
    wf_archetype *archetype = wf_archetype_of(world, slot);
    wf_call_hooks(world, WF_ON_REMOVE, archetype, slot->row, NULL, NULL);
    if (world->types.any_owning) wf_row_destroy(world, archetype, slot->row);
    wf_remove_row(world, archetype, slot->segment, slot->row);
    wf_entity_remove(&world->entities, slot);
    if (linked) wf_hierarchy_remove(world->hierarchy, entity);
    if (WF_UNLIKELY(wf_observes_despawns(world)))
        wf_notify_despawns(world, list_one, &(weft_entity){entity});
}

/* Children go before their parent, so that no callback sees a link to a dead entity. */
__attribute__((noinline)) static void despawn_subtree(weft_world *world, weft_entity root) {
    for (weft_entity entity = root; entity;) {
        const wf_parent_node node = wf_links_of(world->hierarchy, entity);
        if (node.first_child) {
            entity = node.first_child;
            continue;
        }
        despawn_one(world, entity, wf_entity_find(&world->entities, entity), true);
        entity = entity == root ? WEFT_NO_ENTITY : node.parent;
    }
}

weft_status wf_despawn_slow(weft_world *world, const char *function, weft_entity entity) {
    const weft_status status = wf_enter_game(world, WF_IDLE, function);
    if (status != WEFT_OK) return status;
    wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return WEFT_ERR_DEAD_ENTITY;
    if (wf_node_of(world->hierarchy, entity))
        despawn_subtree(world, entity);
    else
        despawn_one(world, entity, slot, false);
    return WEFT_OK;
}

static void stamp_value(const weft_world *world, const wf_archetype *archetype,
                        const wf_column *column, uint32_t row) {
    const wf_stamps *stamps = &world->catalog.stamps;
    if (WF_UNLIKELY(stamps->on)) wf_stamp_rows(archetype, column, row, 1, stamps->now);
}

static void destroy_old_values(weft_world *world, const wf_archetype *from, wf_place place,
                               const wf_archetype *to, const wf_column_set *replaced) {
    for (const wf_column *column = from->columns; column->key; column++)
        if (column->type->descriptor.type.destroy &&
            (wf_column_set_has(replaced, column->key) || !wf_column_of(to, column->key)))
            wf_cell_destroy(world, place, column);
}

/* For an entity that stays in its archetype, the new row was only temporary. */
static void move_back(weft_world *world, const wf_new_row *row, uint32_t own_row,
                      const wf_column_set *replaced) {
    const wf_archetype *archetype = row->archetype;
    wf_row_move(archetype, archetype, row->place, wf_place_of(archetype, own_row));
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (wf_column_set_has(replaced, column->key))
            stamp_value(world, archetype, column, own_row);
    wf_retired_free(row->retired, &world->allocator);
}

/* Moves an entity to `to`, and stores `values`. `replaced` has the columns that it had before and
 * that get a new value; a value for any other such column is the stored one itself. The new row is
 * complete before any value is destroyed, so `values` may point into the old row. */
WF_ALWAYS_INLINE weft_status move_entity(weft_world *world, const char *function, wf_slot *slot,
                                         wf_archetype *to, const weft_value *values, size_t count,
                                         const wf_column_set *replaced) {
    wf_archetype *from = wf_archetype_of(world, slot);
    const uint32_t old_row = slot->row;
    wf_new_row row;
    const weft_status status = wf_open_row(world, function, to, &row);
    if (status != WEFT_OK) return status;

    wf_call_hooks(world, WF_ON_REMOVE, from, old_row, to, replaced);
    const wf_move move = {wf_place_of(from, old_row), row.place};
    wf_row_move(from, to, move.from, move.to);
    for (size_t i = 0; i < count; i++) {
        const wf_column *column = wf_column_of(to, wf_key_of(values[i].type));
        const bool is_own = replaced && wf_column_of(from, column->key) &&
                            !wf_column_set_has(replaced, column->key);
        if (!is_own) wf_cell_make(world, row.place, column, values[i].data);
    }
    if (world->types.any_owning) destroy_old_values(world, from, move.from, to, replaced);
    if (to == from) {
        move_back(world, &row, old_row, replaced);
    } else {
        const uint32_t old_segment = slot->segment;
        wf_close_row(world, &row, slot);
        wf_remove_row(world, from, old_segment, old_row);
    }
    wf_call_hooks(world, WF_ON_ADD, to, slot->row, from, replaced);
    return WEFT_OK;
}

/* Adds `value`, or for NULL removes the type. */
static weft_status move_to_adjacent(weft_world *world, const char *function, wf_slot *slot,
                                    wf_type *type, const weft_value *value) {
    wf_archetype *from = wf_archetype_of(world, slot);
    const wf_key key = type->descriptor.key;
    wf_archetype *to = NULL;
    const weft_status status = wf_archetype_adjacent(world, function, from, type, &to);
    if (status != WEFT_OK) return status;
    wf_recent_move *recent = wf_recent_move_for(&world->catalog, slot->segment, key);
    recent->key = key;
    recent->segment = slot->segment;
    recent->adds = value;
    recent->from = from;
    recent->to = to;
    recent->arrivals.count = 0;
    return move_entity(world, function, slot, to, value, value != NULL, NULL);
}

__attribute__((noinline)) static void replace(weft_world *world, const wf_slot *slot,
                                              const wf_column *column, const void *data) {
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_place place = wf_place_of(archetype, slot->row);
    if (column->size && data == wf_value_at(place, column)) return;
    if (world->checks) wf_checks_allow_write(world->checks, column->type);
    wf_column_set replaced;
    if (archetype->hook_matches) {
        wf_column_set_init(&replaced, archetype);
        wf_column_set_add(&replaced, column->key);
    }
    wf_call_hooks(world, WF_ON_REMOVE, archetype, slot->row, archetype, &replaced);
    wf_cell_replace(world, place, column, data);
    stamp_value(world, archetype, column, slot->row);
    wf_call_hooks(world, WF_ON_ADD, archetype, slot->row, archetype, &replaced);
}

static weft_status edit(weft_world *world, const char *function, wf_opcode opcode,
                        weft_entity entity, weft_value value) {
    wf_type *type = NULL;
    wf_slot *slot = NULL;
    weft_status status = wf_enter(world, WF_ITERATING, function);
    if (status == WEFT_OK) status = wf_type_look_up(world, function, value.type, &type);
    if (status == WEFT_OK) status = wf_find_alive(world, function, entity, value.type, &slot);
    if (status != WEFT_OK) return status;

    const wf_column *column =
        type ? wf_column_of(wf_archetype_of(world, slot), type->descriptor.key) : NULL;
    if (column && opcode == WF_SET) {
        status = wf_check_game_write(world, function, type, false);
        if (status == WEFT_OK) replace(world, slot, column, value.data);
        return status;
    }
    if ((column != NULL) != (opcode == WF_REMOVE)) return WEFT_OK;
    /* Before the type is registered, since the error handler may queue commands that name it. */
    status = wf_enter_game(world, WF_IDLE, function);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    if (!column) status = wf_type_register(world, function, value.type, &type);
    if (status == WEFT_OK)
        status = move_to_adjacent(world, function, slot, type, column ? NULL : &value);
    return wf_roll_back_on_failure(world, savepoint, status);
}

static uint64_t version_of(const weft_world *world) {
    return wf_allows(world, WF_IDLE) ? world->catalog.version : 0;
}

/* Ends an edit. One that was not structural must move no rows. `version` is from before it. */
static weft_status finish(weft_world *world, uint64_t version, weft_status status) {
    return version_of(world) == version ? status : wf_reclaim_after(world, status);
}

weft_status wf_edit_slow(weft_world *world, const char *function, wf_opcode opcode,
                         weft_entity entity, weft_value value) {
    const uint64_t version = version_of(world);
    const weft_status status = edit(world, function, opcode, entity, value);
    if (status != WEFT_OK && opcode == WF_SET)
        wf_values_discard_unless_stored(world, entity, &value, 1);
    return finish(world, version, status);
}

/* What weft_set_many is to do to one entity. */
typedef struct new_values {
    wf_archetype *to;
    wf_column_set given;    /* Of its present archetype. */
    wf_column_set replaced; /* Those of `given` whose new value is not the stored one itself. */
} new_values;

static weft_status add_value(weft_world *world, const char *function, const wf_slot *slot,
                             weft_value value, new_values *change) {
    wf_type *type;
    const weft_status status = wf_type_register(world, function, value.type, &type);
    if (status != WEFT_OK) return status;
    const wf_key key = type->descriptor.key;
    const wf_archetype *from = wf_archetype_of(world, slot);
    const wf_column *column = wf_column_of(from, key);
    if (column ? wf_column_set_has(&change->given, key) : wf_column_of(change->to, key) != NULL)
        return wf_refuse_duplicate_type(world, function, value.type);
    if (!column) return wf_archetype_adjacent(world, function, change->to, type, &change->to);
    wf_column_set_add(&change->given, key);
    if (!column->size || value.data != wf_value_at(wf_place_of(from, slot->row), column))
        wf_column_set_add(&change->replaced, key);
    return WEFT_OK;
}

static weft_status set_many(weft_world *world, const char *function, wf_slot *slot,
                            const weft_value *values, size_t count) {
    const wf_savepoint savepoint = wf_savepoint_of(world);
    new_values change;
    change.to = wf_archetype_of(world, slot);
    wf_column_set_init(&change.given, change.to);
    wf_column_set_init(&change.replaced, change.to);
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < count; i++)
        status = add_value(world, function, slot, values[i], &change);
    if (status == WEFT_OK && count)
        status = move_entity(world, function, slot, change.to, values, count, &change.replaced);
    return wf_roll_back_on_failure(world, savepoint, status);
}

weft_status weft_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                          size_t count) {
    wf_slot *slot = NULL;
    const uint64_t version = version_of(world);
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_values(world, __func__, values, count);
    if (status == WEFT_OK) status = wf_find_alive(world, __func__, entity, NULL, &slot);
    if (status == WEFT_OK) status = set_many(world, __func__, slot, values, count);
    if (status != WEFT_OK) wf_values_discard_unless_stored(world, entity, values, count);
    return finish(world, version, status);
}

weft_status weft_remove_many(weft_world *world, weft_entity entity, const weft_type *const *types,
                             size_t count) {
    wf_slot *slot = NULL;
    const uint64_t version = version_of(world);
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_type_list(world, __func__, "types", types, count);
    if (status == WEFT_OK) status = wf_find_alive(world, __func__, entity, NULL, &slot);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    wf_archetype *to = wf_archetype_of(world, slot);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        wf_type *type;
        status = wf_type_look_up(world, __func__, types[i], &type);
        if (type && wf_column_of(to, type->descriptor.key))
            status = wf_archetype_adjacent(world, __func__, to, type, &to);
    }
    if (status == WEFT_OK && to != wf_archetype_of(world, slot))
        status = move_entity(world, __func__, slot, to, NULL, 0, NULL);
    return finish(world, version, wf_roll_back_on_failure(world, savepoint, status));
}

/* Instant spawns of one entity: from values, or as a copy of another. */

typedef struct new_entity {
    wf_new_row row;
    weft_entity id;
} new_entity;

static bool spawns_like_latest(const wf_recent_archetypes *recent, const weft_value *values,
                               size_t count) {
    bool same = recent->spawned_in && recent->spawned_in->column_count == count;
    for (size_t i = 0; same && i < count; i++)
        same = recent->spawned_columns[i]->key == wf_cached_key(values[i].type);
    return same;
}

static weft_status find_archetype(weft_world *world, const char *function, const weft_value *values,
                                  size_t count, wf_archetype **found) {
    wf_recent_archetypes *recent = &world->catalog.recent;
    *found = recent->spawned_in;
    if (spawns_like_latest(recent, values, count)) return WEFT_OK;
    const weft_status status = wf_archetype_for(world, function, values, count, found);
    if (status != WEFT_OK || count > WF_RECENT_SPAWN_VALUES || wf_has_split_types(*found))
        return status;
    recent->spawned_in = *found;
    for (size_t i = 0; i < count; i++)
        recent->spawned_columns[i] = wf_column_of(*found, wf_key_of(values[i].type));
    return WEFT_OK;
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

static weft_status spawn(weft_world *world, const char *function, const weft_value *values,
                         size_t count, new_entity *made) {
    made->row.retired = (wf_retired){0};
    weft_status status = wf_enter_game(world, WF_IDLE, function);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    status = wf_check_values(world, function, values, count);
    if (status != WEFT_OK) return status;
    wf_archetype *archetype;
    status = find_archetype(world, function, values, count, &archetype);
    if (status == WEFT_OK) status = open_entity(world, function, archetype, made);
    if (status == WEFT_OK) status = take_id(world, function, made);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    for (size_t i = 0; i < count; i++)
        wf_cell_make(world, made->row.place, wf_column_of(archetype, wf_key_of(values[i].type)),
                     values[i].data);
    close_entity(world, made);
    return WEFT_OK;
}

static weft_entity cancel_spawn(weft_world *world, const new_entity *made) {
    if (made->row.retired.memory) wf_retired_free(made->row.retired, &world->allocator);
    return WEFT_NO_ENTITY;
}

weft_entity wf_spawn_slow(weft_world *world, const char *function, const weft_value *values,
                          size_t count) {
    new_entity made;
    if (wf_reclaim_after(world, spawn(world, function, values, count, &made)) == WEFT_OK)
        return made.id;
    wf_values_discard(world, values, count);
    return cancel_spawn(world, &made);
}

weft_status wf_spawn(weft_world *world, const char *function, const weft_value *values,
                     size_t count, weft_entity *entity) {
    new_entity made;
    const weft_status status = spawn(world, function, values, count, &made);
    *entity = status == WEFT_OK ? made.id : cancel_spawn(world, &made);
    return wf_reclaim_after(world, status);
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
