/* Lots of new entities, at once: all memory first, then the ids, and then column by column. */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/query/query.h"
#include "core/storage/ids.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

/* Where a lot of a bulk spawn goes. */
typedef struct lot_place {
    wf_archetype *archetype; /* NULL for a lot of no rows. */
    uint32_t first;
    wf_retired retired; /* Any lot's values may come from there. */
} lot_place;

/* Arrays that serve from one call to the next. */
typedef struct bulk_buffers {
    wf_module module;
    WF_VECTOR(lot_place) sites;
    WF_VECTOR(weft_value) types;    /* Of the lot whose archetype is being found. */
    WF_VECTOR(uint32_t) row_counts; /* By archetype id: those after the lots so far. */
    WF_VECTOR(weft_entity) despawns;
} bulk_buffers;

static void release_buffers(wf_module *module) {
    bulk_buffers *buffers = (bulk_buffers *)module;
    WF_RELEASE(&module->world->allocator, &buffers->sites);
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
    lot_place *sites;  /* The world's own array, kept from call to call. */
    size_t site_count; /* One for each lot, as far as the call has got. */
} bulk_spawn;

static weft_status find_archetype(const bulk_spawn *all, const weft_lot *lot,
                                  wf_archetype **found) {
    weft_world *world = all->world;
    bulk_buffers *buffers = wf_built_in(world, &wf_bulk_module);
    if (!WF_RESERVE(&world->allocator, &buffers->types, lot->array_count))
        return WF_FAIL_MEMORY(world, all->function);
    weft_value *types = buffers->types.items;
    for (size_t i = 0; i < lot->array_count; i++)
        types[i] = (weft_value){lot->arrays[i].type, NULL};
    return wf_archetype_for(world, all->function, types, lot->array_count, found);
}

static weft_status find_sites(bulk_spawn *all) {
    bulk_buffers *buffers = wf_built_in(all->world, &wf_bulk_module);
    if (!WF_RESERVE(&all->world->allocator, &buffers->sites, all->lot_count))
        return WF_FAIL_MEMORY(all->world, all->function);
    all->sites = buffers->sites.items;
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < all->lot_count; i++) {
        wf_archetype *archetype = NULL;
        status = find_archetype(all, &all->lots[i], &archetype);
        if (status == WEFT_OK)
            all->sites[all->site_count++] =
                (lot_place){.archetype = all->lots[i].rows ? archetype : NULL};
    }
    return status;
}

static weft_status reserve_rows(bulk_spawn *all) {
    weft_world *world = all->world;
    bulk_buffers *buffers = wf_built_in(world, &wf_bulk_module);
    if (!WF_RESERVE(&world->allocator, &buffers->row_counts, world->catalog.all.count))
        return WF_FAIL_MEMORY(world, all->function);
    uint32_t *counts = buffers->row_counts.items;
    lot_place *sites = all->sites;
    for (size_t i = 0; i < all->site_count; i++)
        if (sites[i].archetype) counts[sites[i].archetype->id] = sites[i].archetype->count;
    for (size_t i = 0; i < all->site_count; i++) {
        if (!sites[i].archetype) continue;
        sites[i].first = counts[sites[i].archetype->id];
        counts[sites[i].archetype->id] += (uint32_t)all->lots[i].rows;
    }
    bool reserved = wf_entities_reserve(&world->entities, &world->allocator, all->rows);
    for (size_t i = 0; reserved && i < all->site_count; i++) {
        wf_archetype *archetype = sites[i].archetype;
        reserved = !archetype || wf_reserve_rows(&world->catalog, &world->allocator, archetype,
                                                 counts[archetype->id], &sites[i].retired);
    }
    return reserved ? WEFT_OK : WF_FAIL_MEMORY(world, all->function);
}

static weft_entity *id_in(const bulk_spawn *all, size_t lot, size_t row) {
    const lot_place *at = &all->sites[lot];
    return wf_id_at(wf_place_of(at->archetype, at->first + row));
}

/* Writes the ids into their rows, and leaves the table alone: the provider may look at the world.
 */
static weft_status pick_ids(const bulk_spawn *all) {
    weft_world *world = all->world;
    weft_entity next = world->entities.next_id;
    for (size_t i = 0; i < all->site_count; i++) {
        for (size_t row = 0; row < all->lots[i].rows; row++) {
            weft_entity *id = id_in(all, i, row);
            *id = next++;
            const weft_status status = WF_UNLIKELY(wf_has_provider(world))
                                           ? wf_provide_id(world, all->function, id)
                                           : WEFT_OK;
            if (status != WEFT_OK) return status;
        }
    }
    return WEFT_OK;
}

static void unlist_ids(const bulk_spawn *all, size_t count) {
    wf_entities *entities = &all->world->entities;
    for (size_t i = 0; count; i++)
        for (size_t row = 0; count && row < all->lots[i].rows; row++, count--)
            wf_entity_remove(entities, wf_entity_find(entities, *id_in(all, i, row)));
}

static weft_status list_ids(const bulk_spawn *all, weft_entity *ids) {
    wf_entities *entities = &all->world->entities;
    const bool may_repeat = wf_has_provider(all->world);
    size_t listed = 0;
    for (size_t i = 0; i < all->site_count; i++) {
        const lot_place *at = &all->sites[i];
        for (uint32_t row = 0; row < all->lots[i].rows; row++, listed++) {
            const weft_entity id = *id_in(all, i, row);
            if (may_repeat && wf_entity_find(entities, id)) {
                unlist_ids(all, listed);
                return wf_refuse_id_in_use(all->world, all->function);
            }
            wf_slot_place(wf_entity_insert(entities, id), at->archetype, at->first + row);
            if (ids) ids[listed] = id;
        }
    }
    entities->next_id += listed;
    return WEFT_OK;
}

static void store_array(weft_world *world, const lot_place *at, weft_array array, size_t rows) {
    const wf_archetype *archetype = at->archetype;
    const wf_column *column = wf_column_of(archetype, wf_key_of(array.type));
    const bool one_by_one = column->split || (!array.data && column->type->own.type.init);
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

static void store_lots(const bulk_spawn *all) {
    wf_catalog *catalog = &all->world->catalog;
    for (size_t i = 0; i < all->site_count; i++) {
        const lot_place *at = &all->sites[i];
        const weft_lot *lot = &all->lots[i];
        if (!at->archetype) continue;
        for (size_t k = 0; k < lot->array_count; k++)
            store_array(all->world, at, lot->arrays[k], lot->rows);
        if (catalog->stamps.on)
            wf_stamp_arrival(at->archetype, at->first, lot->rows, catalog->stamps.now);
        wf_set_row_count(catalog, at->archetype, at->first + (uint32_t)lot->rows);
    }
}

static void notify_hooks(const bulk_spawn *all) {
    for (size_t i = 0; all->world->hooks && i < all->site_count; i++) {
        const lot_place *at = &all->sites[i];
        for (uint32_t row = 0; row < all->lots[i].rows; row++)
            wf_call_hooks(all->world, WF_ON_ADD, at->archetype, at->first + row, NULL, NULL);
    }
}

static weft_status check_room(const bulk_spawn *all) {
    const wf_entities *entities = &all->world->entities;
    if (!all->rows) return WEFT_OK;
    const weft_status status =
        wf_check_entity_count(all->world, all->function, entities->count + all->rows - 1);
    if (status != WEFT_OK) return status;
    return wf_check_entity_id(all->world, all->function, entities->next_id + all->rows - 1);
}

static weft_status spawn_lots(bulk_spawn *all, weft_entity *ids) {
    weft_world *world = all->world;
    weft_status status = wf_enter_game(world, WF_IDLE, all->function);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    size_t rows = 0;
    status = wf_check_lots(world, all->function, all->lots, all->lot_count, &rows);
    all->rows = rows;
    if (status == WEFT_OK) status = check_room(all);
    if (status == WEFT_OK) status = find_sites(all);
    if (status == WEFT_OK) status = reserve_rows(all);
    if (status == WEFT_OK) status = pick_ids(all);
    if (status == WEFT_OK) status = list_ids(all, ids);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    store_lots(all);
    notify_hooks(all);
    return WEFT_OK;
}

static void release_sites(const bulk_spawn *all) {
    for (size_t i = 0; i < all->site_count; i++)
        wf_retired_free(all->sites[i].retired, &all->world->allocator);
}

weft_status wf_spawn_many(weft_world *world, const char *function, const weft_lot *lots,
                          size_t lot_count, weft_entity *ids) {
    bulk_spawn all = {.world = world, .function = function, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&all, ids);
    release_sites(&all);
    return status;
}

weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                            size_t lot_count) {
    bulk_spawn all = {.world = world, .function = __func__, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&all, ids);
    if (status != WEFT_OK) wf_lots_discard(world, lots, lot_count);
    release_sites(&all);
    return status;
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
        wf_despawn(world, copy[i]);
    return WEFT_OK;
}
