/* Lots of new entities, at once: all memory first, then the ids, and then column by column. */
#include "core/baseline.h"
#include "core/entity/ids.h"
#include "core/entity/instant.h"
#include "core/entity/spawn.h"
#include "core/types/values.h"

typedef struct bulk_spawn {
    weft_world *world;
    const char *call;
    const weft_lot *lots;
    size_t lot_count;
    size_t rows;
    wf_site *sites;    /* The world's own array, kept from call to call. */
    size_t site_count; /* One for each lot, as far as the call has got. */
} bulk_spawn;

static bool is_plausible(const weft_lot *lot) {
    return lot->rows <= WEFT_MAX_ENTITIES && lot->array_count <= WEFT_MAX_TYPES;
}

weft_status wf_check_lots(const weft_world *world, const char *call, const weft_lot *lots,
                          size_t lot_count, size_t *rows) {
    if (!lots && lot_count) return WF_FAIL_NULL(world, call, "array of lots");
    *rows = 0;
    bool plausible = lot_count <= WEFT_MAX_ENTITIES;
    for (size_t i = 0; plausible && i < lot_count; i++) {
        if (!lots[i].arrays && lots[i].array_count)
            return WF_FAIL_NULL(world, call, ".arrays of a lot");
        *rows += lots[i].rows;
        plausible = is_plausible(&lots[i]) && *rows <= WEFT_MAX_ENTITIES;
    }
    if (plausible) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the lots pass the limit of %u entities or %d types; correct the counts",
                   call, WEFT_MAX_ENTITIES, WEFT_MAX_TYPES);
}

static const void *value_in(weft_array array, size_t row) {
    return array.data ? (const char *)array.data + row * array.type->size : NULL;
}

void wf_lots_discard(weft_world *world, const weft_lot *lots, size_t lot_count) {
    /* A count past a limit is a slip, not the length of an array. */
    for (size_t i = 0; lots && lot_count <= WEFT_MAX_ENTITIES && i < lot_count; i++) {
        for (size_t k = 0; lots[i].arrays && is_plausible(&lots[i]) && k < lots[i].array_count;
             k++) {
            const weft_array array = lots[i].arrays[k];
            if (!array.data || !wf_is_owning(world, array.type)) continue;
            for (size_t row = 0; row < lots[i].rows; row++)
                wf_values_discard(world, &(weft_value){array.type, value_in(array, row)}, 1);
        }
    }
}

static weft_status find_archetype(const bulk_spawn *all, const weft_lot *lot,
                                  wf_archetype **found) {
    weft_world *world = all->world;
    if (!WF_RESERVE(&world->allocator, &world->round.types, lot->array_count))
        return WF_FAIL_MEMORY(world, all->call);
    weft_value *types = world->round.types.items;
    for (size_t i = 0; i < lot->array_count; i++)
        types[i] = (weft_value){lot->arrays[i].type, NULL};
    return wf_archetype_for(world, all->call, types, lot->array_count, found);
}

static weft_status find_sites(bulk_spawn *all) {
    if (!WF_RESERVE(&all->world->allocator, &all->world->sites, all->lot_count))
        return WF_FAIL_MEMORY(all->world, all->call);
    all->sites = all->world->sites.items;
    weft_status status = WEFT_OK;
    for (size_t i = 0; status == WEFT_OK && i < all->lot_count; i++) {
        wf_archetype *archetype = NULL;
        status = find_archetype(all, &all->lots[i], &archetype);
        if (status == WEFT_OK)
            all->sites[all->site_count++] =
                (wf_site){.archetype = all->lots[i].rows ? archetype : NULL};
    }
    return status;
}

static weft_status reserve_rows(bulk_spawn *all) {
    weft_world *world = all->world;
    wf_site *sites = all->sites;
    for (size_t i = 0; i < all->site_count; i++) {
        if (!sites[i].archetype) continue;
        sites[i].first = sites[i].archetype->count + sites[i].archetype->arriving;
        sites[i].archetype->arriving += (uint32_t)all->lots[i].rows;
    }
    bool reserved = wf_entities_reserve(&world->entities, &world->allocator, all->rows);
    for (size_t i = 0; i < all->site_count; i++) {
        wf_archetype *archetype = sites[i].archetype;
        if (!archetype) continue;
        reserved = reserved && wf_reserve_rows(&world->catalog, &world->allocator, archetype,
                                               (size_t)archetype->count + archetype->arriving,
                                               &sites[i].retired);
        archetype->arriving = 0;
    }
    return reserved ? WEFT_OK : WF_FAIL_MEMORY(world, all->call);
}

static weft_entity *id_in(const bulk_spawn *all, size_t lot, size_t row) {
    const wf_site *at = &all->sites[lot];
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
            const weft_status status =
                WF_UNLIKELY(wf_has_provider(world)) ? wf_provide_id(world, all->call, id) : WEFT_OK;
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
        const wf_site *at = &all->sites[i];
        for (uint32_t row = 0; row < all->lots[i].rows; row++, listed++) {
            const weft_entity id = *id_in(all, i, row);
            if (may_repeat && wf_entity_find(entities, id)) {
                unlist_ids(all, listed);
                return wf_refuse_id_in_use(all->world, all->call);
            }
            wf_slot_place(wf_entity_insert(entities, id), at->archetype, at->first + row);
            if (ids) ids[listed] = id;
        }
    }
    entities->next_id += listed;
    return WEFT_OK;
}

static void store_array(weft_world *world, const wf_site *at, weft_array array, size_t rows) {
    const wf_archetype *archetype = at->archetype;
    const wf_column *column = wf_column_of(archetype, wf_key_of(array.type));
    const bool one_by_one = column->split || (!array.data && column->type->own.type.init);
    for (size_t row = 0, count = 1; row < rows; row += count) {
        const wf_place place = wf_place_of(archetype, at->first + row);
        if (one_by_one) {
            wf_cell_make(world, place, column, value_in(array, row));
            continue;
        }
        count = wf_min(rows - row, archetype->row_mask + 1 - place.index);
        wf_store(wf_value_at(place, column), value_in(array, row), count * column->size);
    }
}

static void store_lots(const bulk_spawn *all) {
    wf_catalog *catalog = &all->world->catalog;
    for (size_t i = 0; i < all->site_count; i++) {
        const wf_site *at = &all->sites[i];
        const weft_lot *lot = &all->lots[i];
        if (!at->archetype) continue;
        for (size_t k = 0; k < lot->array_count; k++)
            store_array(all->world, at, lot->arrays[k], lot->rows);
        if (catalog->stamps.on)
            wf_stamp_arrival(at->archetype, at->first, lot->rows, catalog->stamps.now);
        wf_set_row_count(catalog, at->archetype, at->first + (uint32_t)lot->rows);
    }
}

static void tell_hooks(const bulk_spawn *all) {
    for (size_t i = 0; all->world->hooks && i < all->site_count; i++) {
        const wf_site *at = &all->sites[i];
        for (uint32_t row = 0; row < all->lots[i].rows; row++)
            wf_hooks_tell(all->world, WF_ENTERING, at->archetype, at->first + row, NULL);
    }
}

static weft_status check_room(const bulk_spawn *all) {
    const wf_entities *entities = &all->world->entities;
    if (!all->rows) return WEFT_OK;
    const weft_status status =
        wf_check_entity_count(all->world, all->call, entities->count + all->rows - 1);
    if (status != WEFT_OK) return status;
    return wf_check_entity_id(all->world, all->call, entities->next_id + all->rows - 1);
}

static weft_status spawn_lots(bulk_spawn *all, weft_entity *ids) {
    weft_world *world = all->world;
    weft_status status = wf_enter_game(world, WF_IDLE, all->call);
    if (status != WEFT_OK) return status;
    const wf_baseline baseline = wf_baseline_of(world);
    size_t rows = 0;
    status = wf_check_lots(world, all->call, all->lots, all->lot_count, &rows);
    all->rows = rows;
    if (status == WEFT_OK) status = check_room(all);
    if (status == WEFT_OK) status = find_sites(all);
    if (status == WEFT_OK) status = reserve_rows(all);
    if (status == WEFT_OK) status = pick_ids(all);
    if (status == WEFT_OK) status = list_ids(all, ids);
    if (status != WEFT_OK) return wf_retract_on_failure(world, baseline, status);
    store_lots(all);
    tell_hooks(all);
    return WEFT_OK;
}

static void release_sites(const bulk_spawn *all) {
    for (size_t i = 0; i < all->site_count; i++)
        wf_retired_free(all->sites[i].retired, &all->world->allocator);
}

weft_status wf_spawn_many(weft_world *world, const char *call, const weft_lot *lots,
                          size_t lot_count, weft_entity *ids) {
    bulk_spawn all = {.world = world, .call = call, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&all, ids);
    release_sites(&all);
    return status;
}

weft_status weft_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                            size_t lot_count) {
    bulk_spawn all = {.world = world, .call = __func__, .lots = lots, .lot_count = lot_count};
    const weft_status status = spawn_lots(&all, ids);
    if (status != WEFT_OK) wf_lots_discard(world, lots, lot_count);
    release_sites(&all);
    return status;
}
