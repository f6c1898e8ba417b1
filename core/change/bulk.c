/*
 * Instant changes to many entities at once: bulk spawns, bulk despawns, and despawning all.
 *
 * A bulk spawn gets all its memory, then picks the ids, and then stores column by column.
 */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/change/reclaim.h"
#include "core/commands/commands.h"
#include "core/query/query.h"
#include "core/storage/entities.h"
#include "core/storage/hierarchy.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <string.h>

/* Where a lot of a bulk spawn goes. */
typedef struct lot_place {
    wf_archetype *archetype; /* NULL for a lot of no rows. */
    uint32_t first;
    wf_retired retired; /* Freed last, since any lot's values may come from there. */
} lot_place;

/* Arrays that are kept between calls, so that a steady frame allocates nothing. */
typedef struct bulk_buffers {
    wf_module module;
    WF_VECTOR(lot_place) places;
    WF_VECTOR(weft_value) types;    /* Of the lot whose archetype is being found. */
    WF_VECTOR(uint32_t) row_counts; /* By archetype id: its rows, with those of the lots so far. */
    WF_VECTOR(weft_entity) despawns;
} bulk_buffers;

static void release_buffers(wf_module *module) {
    bulk_buffers *buffers = (bulk_buffers *)module;
    WF_RELEASE(&module->world->allocator, &buffers->places);
    WF_RELEASE(&module->world->allocator, &buffers->types);
    WF_RELEASE(&module->world->allocator, &buffers->row_counts);
    WF_RELEASE(&module->world->allocator, &buffers->despawns);
}

const wf_module_type wf_bulk_module = {
    .size = sizeof(bulk_buffers), .trim = release_buffers, .destroy = release_buffers};

typedef struct bulk_spawn {
    weft_world *world;
    const char *function;
    const weft_lot *lots;
    size_t lot_count;
    size_t rows;
    lot_place *places;  /* The array in bulk_buffers. */
    size_t place_count; /* The lots that have a place so far. */
} bulk_spawn;

static weft_status find_archetype(const bulk_spawn *spawn, const weft_lot *lot,
                                  wf_archetype **found) {
    weft_world *world = spawn->world;
    bulk_buffers *buffers = wf_built_in(world, &wf_bulk_module);
    if (!WF_RESERVE(&world->allocator, &buffers->types, lot->array_count))
        return WF_FAIL_MEMORY(world, spawn->function);
    weft_value *types = buffers->types.items;
    for (size_t i = 0; i < lot->array_count; i++)
        types[i] = (weft_value){lot->arrays[i].type, NULL};
    return wf_archetype_for(world, spawn->function, types, lot->array_count, found);
}

static weft_status find_places(bulk_spawn *spawn) {
    bulk_buffers *buffers = wf_built_in(spawn->world, &wf_bulk_module);
    if (!WF_RESERVE(&spawn->world->allocator, &buffers->places, spawn->lot_count))
        return WF_FAIL_MEMORY(spawn->world, spawn->function);
    spawn->places = buffers->places.items;
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < spawn->lot_count; i++) {
        wf_archetype *archetype = NULL;
        status = find_archetype(spawn, &spawn->lots[i], &archetype);
        if (status == WEFT_OK)
            spawn->places[spawn->place_count++] =
                (lot_place){.archetype = spawn->lots[i].rows ? archetype : NULL};
    }
    return status;
}

static weft_status reserve_rows(bulk_spawn *spawn) {
    weft_world *world = spawn->world;
    bulk_buffers *buffers = wf_built_in(world, &wf_bulk_module);
    if (!WF_RESERVE(&world->allocator, &buffers->row_counts, world->catalog.all.count))
        return WF_FAIL_MEMORY(world, spawn->function);
    uint32_t *counts = buffers->row_counts.items;
    lot_place *places = spawn->places;
    for (size_t i = 0; i < spawn->place_count; i++)
        if (places[i].archetype) counts[places[i].archetype->id] = places[i].archetype->count;
    size_t filled = 0;
    for (size_t i = 0; i < spawn->place_count; i++) {
        if (!places[i].archetype) continue;
        places[i].first = counts[places[i].archetype->id];
        counts[places[i].archetype->id] += (uint32_t)spawn->lots[i].rows;
        filled += !places[i].first;
    }
    if (wf_check_archetype_count(world, spawn->function, filled) != WEFT_OK) return WEFT_ERR_LIMIT;
    bool reserved = wf_entities_reserve(&world->entities, &world->allocator, spawn->rows);
    for (size_t i = 0; reserved && i < spawn->place_count; i++) {
        wf_archetype *archetype = places[i].archetype;
        reserved = !archetype || wf_reserve_rows(&world->catalog, &world->allocator, archetype,
                                                 counts[archetype->id], &places[i].retired);
    }
    return reserved ? WEFT_OK : WF_FAIL_MEMORY(world, spawn->function);
}

static weft_entity *id_in(const bulk_spawn *spawn, size_t lot, size_t row) {
    const lot_place *at = &spawn->places[lot];
    return wf_id_at(wf_place_of(at->archetype, at->first + row));
}

/* Writes the ids into their rows, but not yet into the entity table: the provider may read that. */
static weft_status pick_ids(const bulk_spawn *spawn) {
    weft_entity next = spawn->world->entities.next_id;
    for (size_t i = 0; i < spawn->place_count; i++) {
        for (size_t row = 0; row < spawn->lots[i].rows; row++) {
            weft_entity *id = id_in(spawn, i, row);
            *id = next++;
            const weft_status status = wf_provide_id(spawn->world, spawn->function, id);
            if (status != WEFT_OK) return status;
        }
    }
    return WEFT_OK;
}

static void remove_ids(const bulk_spawn *spawn, size_t count) {
    wf_entities *entities = &spawn->world->entities;
    for (size_t i = 0; count; i++)
        for (size_t row = 0; count && row < spawn->lots[i].rows; row++, count--)
            wf_entity_remove(entities, wf_entity_find(entities, *id_in(spawn, i, row)));
}

static weft_status insert_provided_ids(const bulk_spawn *spawn, weft_entity *ids) {
    wf_entities *entities = &spawn->world->entities;
    const weft_status status = pick_ids(spawn);
    if (status != WEFT_OK) return status;
    size_t inserted = 0;
    for (size_t i = 0; i < spawn->place_count; i++) {
        const lot_place *at = &spawn->places[i];
        for (uint32_t row = 0; row < spawn->lots[i].rows; row++, inserted++) {
            const weft_entity id = *id_in(spawn, i, row);
            if (wf_entity_find(entities, id)) {
                remove_ids(spawn, inserted);
                return wf_refuse_id_in_use(spawn->world, spawn->function);
            }
            wf_slot_place(wf_entity_insert(entities, id), at->archetype, at->first + row);
            if (ids) ids[inserted] = id;
        }
    }
    entities->next_id += inserted;
    return WEFT_OK;
}

/* Gives the next ids to `count` rows of one segment. */
static void number_rows(wf_entities *entities, const wf_archetype *archetype, uint32_t first,
                        uint32_t count) {
    const wf_entities table = *entities; /* A copy, which the stores cannot change. */
    const uint32_t segment = archetype->segments[first >> archetype->row_shift].id;
    weft_entity *ids = wf_id_at(wf_place_of(archetype, first));
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = table.next_id + i;
        wf_slot_point(wf_slot_occupy(&table, table.next_id + i, false), segment, first + i);
    }
    entities->next_id += count;
    entities->count += count;
}

static void insert_counted_ids(const bulk_spawn *spawn, weft_entity *ids) {
    wf_entities *entities = &spawn->world->entities;
    for (size_t i = 0; ids && i < spawn->rows; i++)
        ids[i] = entities->next_id + i;
    for (size_t i = 0; i < spawn->place_count; i++) {
        const lot_place *at = &spawn->places[i];
        const size_t end = at->first + spawn->lots[i].rows;
        for (size_t row = at->first, stop; row < end; row = stop) {
            stop = wf_min((row | at->archetype->row_mask) + 1, end);
            number_rows(entities, at->archetype, (uint32_t)row, (uint32_t)(stop - row));
        }
    }
}

static void store_array(weft_world *world, const lot_place *at, weft_array array, size_t rows) {
    const wf_archetype *archetype = at->archetype;
    const wf_column *column = wf_column_of(archetype, wf_key_of(array.type));
    const bool one_by_one = column->split || (!array.data && column->type->descriptor.type.init);
    for (size_t row = 0, count = 1; row < rows; row += count) {
        const wf_place place = wf_place_of(archetype, at->first + row);
        if (one_by_one) {
            wf_cell_make(world, place, column, wf_array_value(array, row));
            continue;
        }
        count = wf_min(rows - row, archetype->row_mask + 1 - place.index);
        wf_store(wf_value_at(place, column), wf_array_value(array, row), count * column->size);
    }
}

static void store_lots(const bulk_spawn *spawn) {
    wf_catalog *catalog = &spawn->world->catalog;
    for (size_t i = 0; i < spawn->place_count; i++) {
        const lot_place *at = &spawn->places[i];
        const weft_lot *lot = &spawn->lots[i];
        if (!at->archetype) continue;
        for (size_t k = 0; k < lot->array_count; k++)
            store_array(spawn->world, at, lot->arrays[k], lot->rows);
        if (catalog->stamps.on)
            wf_stamp_arrival(at->archetype, at->first, lot->rows, catalog->stamps.now);
        wf_set_row_count(catalog, at->archetype, at->first + (uint32_t)lot->rows);
    }
}

static void call_add_hooks(const bulk_spawn *spawn) {
    for (size_t i = 0; i < spawn->place_count; i++) {
        const lot_place *at = &spawn->places[i];
        if (!at->archetype || !at->archetype->hook_matches) continue;
        for (uint32_t row = 0; row < spawn->lots[i].rows; row++)
            wf_call_hooks(spawn->world, WF_ON_ADD, at->archetype, at->first + row, NULL, NULL);
    }
}

static weft_status check_room(const bulk_spawn *spawn) {
    const wf_entities *entities = &spawn->world->entities;
    if (!spawn->rows) return WEFT_OK;
    const weft_status status =
        wf_check_entity_count(spawn->world, spawn->function, entities->count + spawn->rows - 1);
    if (status != WEFT_OK) return status;
    return wf_check_entity_id(spawn->world, spawn->function, entities->next_id + spawn->rows - 1);
}

static weft_status spawn_lots(bulk_spawn *spawn, weft_entity *ids) {
    weft_world *world = spawn->world;
    weft_status status = wf_enter_game(world, WF_IDLE, spawn->function);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    size_t rows = 0;
    status = wf_check_lots(world, spawn->function, spawn->lots, spawn->lot_count, &rows);
    spawn->rows = rows;
    if (status == WEFT_OK) status = check_room(spawn);
    if (status == WEFT_OK) status = find_places(spawn);
    if (status == WEFT_OK) status = reserve_rows(spawn);
    if (status == WEFT_OK && wf_has_provider(world)) status = insert_provided_ids(spawn, ids);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    if (!wf_has_provider(world)) insert_counted_ids(spawn, ids);
    store_lots(spawn);
    call_add_hooks(spawn);
    return WEFT_OK;
}

static void free_retired(const bulk_spawn *spawn) {
    for (size_t i = 0; i < spawn->place_count; i++)
        wf_retired_free(spawn->places[i].retired, &spawn->world->allocator);
}

weft_status wf_spawn_many(weft_world *world, const char *function, const weft_lot *lots,
                          size_t lot_count, weft_entity *ids) {
    bulk_spawn spawn = {.world = world, .function = function, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&spawn, ids);
    free_retired(&spawn);
    return wf_reclaim_after(world, status);
}

weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                            size_t lot_count) {
    bulk_spawn spawn = {.world = world, .function = __func__, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&spawn, ids);
    if (status != WEFT_OK) wf_lots_discard(world, lots, lot_count);
    free_retired(&spawn);
    return wf_reclaim_after(world, status);
}

weft_status weft_despawn_many(weft_world *world, const weft_entity *ids, size_t count) {
    weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_check_ids(world, __func__, ids, count);
    if (status != WEFT_OK || !count) return status;
    bulk_buffers *buffers = wf_built_in(world, &wf_bulk_module);
    /* The ids may lie in a row that moves, or in what one of the entities owns. */
    if (!WF_RESERVE(&world->allocator, &buffers->despawns, count))
        return WF_FAIL_MEMORY(world, __func__);
    const weft_entity *copy = memcpy(buffers->despawns.items, ids, count * sizeof *ids);
    for (size_t i = 0; i < count; i++)
        weft_despawn(world, copy[i]);
    return WEFT_OK;
}

/* Despawning every entity. Nothing here needs memory. */

static void clear_rows(weft_world *world, wf_archetype *archetype) {
    wf_catalog *catalog = &world->catalog;
    if (catalog->stamps.on)
        wf_stamp_rows(archetype, NULL, 0, archetype->count, catalog->stamps.now);
    /* Marks the end of the ids, which list_despawned reads after the count is gone. */
    if (archetype->count < archetype->capacity)
        *wf_id_at(wf_place_of(archetype, archetype->count)) = WEFT_NO_ENTITY;
    wf_set_row_count(catalog, archetype, 0);
    archetype->kept = (uint32_t)wf_max(archetype->capacity, 1);
}

static void list_despawned(weft_world *world, const void *context, wf_despawn_fn *notify) {
    wf_archetype *const *archetypes = context;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        for (size_t row = 0; row < archetypes[i]->capacity; row++) {
            const weft_entity entity = *wf_id_at(wf_place_of(archetypes[i], row));
            if (entity == WEFT_NO_ENTITY) break;
            notify(world, entity);
        }
    }
}

typedef void row_fn(weft_world *world, const wf_archetype *archetype, size_t row);

static void visit_tree(weft_world *world, const wf_parent_node *root, row_fn *visit) {
    for (const wf_parent_node *node = wf_first_leaf(world->hierarchy, root); node;
         node = wf_postorder_next(world->hierarchy, root->entity, node)) {
        const wf_slot *slot = wf_entity_find(&world->entities, node->entity);
        visit(world, wf_archetype_of(world, slot), slot->row);
    }
}

/* Visits in the order of a query's rows, but each whole tree at its root's row, children first.
 * `needs_visit` only saves time: `visit` must do nothing in an archetype that it rejects. */
static void visit_rows(weft_world *world, bool (*needs_visit)(const wf_archetype *archetype),
                       row_fn *visit) {
    const bool linked = world->hierarchy && world->hierarchy->nodes.count;
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = archetypes[i];
        const bool needed = needs_visit(archetype);
        for (size_t row = 0; (needed || linked) && row < archetype->count; row++) {
            const wf_parent_node *node =
                wf_node_of(world->hierarchy, *wf_id_at(wf_place_of(archetype, row)));
            if (!node && needed) visit(world, archetype, row);
            if (node && !node->parent) visit_tree(world, node, visit);
        }
    }
}

static bool has_remove_hooks(const wf_archetype *archetype) {
    return wf_any_hook_applies(WF_ON_REMOVE, archetype, NULL, NULL);
}

static void call_remove_hooks(weft_world *world, const wf_archetype *archetype, size_t row) {
    wf_call_hooks_slow(world, WF_ON_REMOVE, archetype, (uint32_t)row, NULL, NULL);
}

void wf_call_remove_hooks_for_all(weft_world *world) {
    if (world->hooks) visit_rows(world, has_remove_hooks, call_remove_hooks);
}

void wf_despawn_all(weft_world *world) {
    WF_ASSERT(wf_phase_of(world) == WF_IDLE);
    world->cause = world->destroying ? WEFT_CAUSE_END : WEFT_CAUSE_CLEAR;
    wf_call_remove_hooks_for_all(world);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_discard_commands(world);
    if (world->types.any_owning) visit_rows(world, wf_archetype_owns_values, wf_row_destroy);
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    const size_t count = world->catalog.all.count;
    for (size_t i = 0; i < count; i++)
        clear_rows(world, archetypes[i]);
    wf_entities_clear(&world->entities);
    world->catalog.kept_entities =
        wf_max(world->catalog.kept_entities, world->entities.table.mask / 2);
    if (world->hierarchy) wf_hierarchy_clear(world->hierarchy);
    wf_notify_despawns(world, list_despawned, (const void *)archetypes);
    wf_discard_commands(world);
}
