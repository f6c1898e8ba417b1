/*
 * Restore: the transfer that makes a world equal an image, for a snapshot or a load.
 *
 * `restore`, at the end of the file, calls `prepare` and then `apply`. transfer.c copies the
 * columns. This file adds what only a world has: the entity table, transient components, hooks and
 * watchers.
 */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/change/reclaim.h"
#include "core/exec/resources.h"
#include "core/snapshot/transfer.h"
#include "core/storage/entities.h"
#include "core/types/compare.h"
#include "core/types/values.h"

#include <string.h>

enum { IDS_AT_ONCE = 8, PREFETCH_DISTANCE = 8 };

/* Prepare: types and archetypes. */

weft_status wf_restore_type(const wf_transfer *transfer, const wf_type *saved, wf_type **live) {
    const weft_status status =
        wf_type_register(transfer->world, transfer->function, &saved->descriptor.type, live);
    if (status != WEFT_OK || wf_same_ownership(&saved->descriptor.type, &(*live)->descriptor.type))
        return status;
    return WF_FAIL(
        transfer->world, WEFT_ERR_INVALID,
        "%s: the type \"%s\" has .destroy or .transient in only one of the world and the "
        "snapshot; declare it alike in both",
        transfer->function, wf_type_name(saved));
}

static weft_status archetype_for(wf_transfer *transfer, const wf_archetype *table,
                                 wf_archetype **archetype) {
    weft_world *world = transfer->world;
    transfer->types.count = 0;
    if (!WF_RESERVE(&world->allocator, &transfer->types, table->column_count))
        return wf_transfer_no_memory(transfer);
    for (const wf_column *column = table->columns; column->key; column++) {
        const weft_status status = wf_restore_type(transfer, column->type,
                                                   &transfer->types.items[transfer->types.count++]);
        if (status != WEFT_OK) return status;
    }
    *archetype = wf_archetype_find_like(&world->catalog.by_signature, table);
    return *archetype ? WEFT_OK
                      : wf_archetype_add(world, transfer->function, transfer->types.items,
                                         transfer->types.count, archetype);
}

/* Pairs each table that has rows with its archetype. An archetype whose table has none is paired
 * with NULL, which empties it. */
static weft_status pair_archetypes(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    size_t entities = 0;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        if (!table->count) continue;
        wf_archetype *archetype = NULL;
        const weft_status status = archetype_for(transfer, table, &archetype);
        if (status != WEFT_OK) return status;
        if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype, table->count, NULL) ||
            !wf_transfer_pair(transfer, archetype, table))
            return wf_transfer_no_memory(transfer);
        entities += table->count;
    }
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        wf_archetype *archetype = world->catalog.all.items[i];
        if (!archetype->count) continue;
        const wf_archetype *table = wf_image_find_table(image, archetype);
        if (!(table && table->count) && !wf_transfer_pair(transfer, archetype, NULL))
            return wf_transfer_no_memory(transfer);
    }
    const size_t extra = entities - wf_min(entities, world->entities.count);
    return wf_entities_reserve(&world->entities, &world->allocator, extra)
               ? WEFT_OK
               : wf_transfer_no_memory(transfer);
}

/* Refuses ids at or above the image's next id, which a world without an id provider would later
 * give out again. */
static weft_status check_ids(const wf_image *image, const wf_load_context *loading) {
    if (loading->same_world || loading->world->provider.create) return WEFT_OK;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t row = 0; row < table->count; row++)
            if (*wf_id_at(wf_place_of(table, row)) >= image->next_id)
                return WF_FAIL(loading->world, WEFT_ERR_INVALID,
                               "%s: the snapshot has an id that its world had yet to give out; "
                               "restore it into a world with an id provider",
                               loading->function);
    }
    return WEFT_OK;
}

/* Prepare: the rows that get another entity, and their transient components. */

static weft_entity *ids_of(const wf_archetype *archetype, size_t row) {
    return wf_id_at(wf_place_of(archetype, row));
}

static bool add_row_range(wf_transfer *transfer, const wf_table_pair *pair, size_t first,
                          size_t count) {
    const wf_row_range rows = {pair->to, (uint32_t)first, (uint32_t)count,
                               first < pair->to->count ? ids_of(pair->to, first) : NULL,
                               first < pair->rows ? ids_of(pair->from, first) : NULL};
    return !count || WF_PUSH(&transfer->world->allocator, &transfer->row_ranges, rows);
}

static size_t first_unequal(const weft_entity *a, const weft_entity *b, size_t at, size_t count) {
    for (; at + IDS_AT_ONCE <= count; at += IDS_AT_ONCE) {
        weft_entity bits = 0;
        for (size_t i = 0; i < IDS_AT_ONCE; i++)
            bits |= a[at + i] ^ b[at + i];
        if (bits) break;
    }
    while (at < count && a[at] == b[at])
        at++;
    return at;
}

/* Whether an id means the same entity in the image and in the world: the image is of this world,
 * which has not been cleared since. */
static bool shares_ids(const wf_transfer *transfer) {
    return transfer->synced.mark != 0;
}

/* For rows that both sides have. One that keeps its entity is skipped. */
static bool add_changed_rows(wf_transfer *transfer, const wf_table_pair *pair, size_t first,
                             size_t count) {
    if (!shares_ids(transfer)) return add_row_range(transfer, pair, first, count);
    const weft_entity *current = ids_of(pair->to, first);
    const weft_entity *incoming = ids_of(pair->from, first);
    for (size_t end = 0, at; (at = first_unequal(current, incoming, end, count)) < count;) {
        for (end = at; end < count && current[end] != incoming[end];)
            end++;
        if (!add_row_range(transfer, pair, first + at, end - at)) return false;
    }
    return true;
}

static bool add_row_ranges(wf_transfer *transfer, const wf_table_pair *pair) {
    const wf_archetype *archetype = pair->to;
    for (size_t i = pair->first_copy_range; i < pair->end_copy_range; i++) {
        const wf_copy_range *range = &transfer->copy_ranges.items[i];
        const size_t end = range->first + range->count;
        const size_t middle = wf_max(range->first, wf_min(end, archetype->count));
        if (range->column == archetype->column_count &&
            !(add_changed_rows(transfer, pair, range->first, middle - range->first) &&
              add_row_range(transfer, pair, middle, end - middle)))
            return false;
    }
    for (size_t row = pair->rows, end; row < archetype->count; row = end) {
        end = wf_min((row | archetype->row_mask) + 1, archetype->count);
        if (!add_row_range(transfer, pair, row, end - row)) return false;
    }
    return true;
}

static bool is_transient(const wf_column *column) {
    return column->type->descriptor.type.transient && column->type->descriptor.type.size;
}

static bool add_displaced(wf_transfer *transfer, wf_cell cell) {
    const weft_allocator *allocator = &transfer->world->allocator;
    const size_t size = cell.column->type->descriptor.type.size;
    if (!WF_RESERVE(allocator, &transfer->displaced_bytes,
                    transfer->displaced_bytes.count + size) ||
        !WF_PUSH(allocator, &transfer->displaced,
                 (wf_displaced_value){*ids_of(cell.archetype, cell.row), cell}))
        return false;
    transfer->displaced_bytes.count += size;
    return true;
}

static bool add_if_defaulted(wf_transfer *transfer, weft_entity entity, wf_cell cell) {
    return (shares_ids(transfer) && wf_cell_of(transfer->world, entity, cell.column->key).column) ||
           WF_PUSH(&transfer->world->allocator, &transfer->defaulted, cell);
}

static bool prepare_transients(wf_transfer *transfer, const wf_row_range *rows) {
    const wf_archetype *archetype = rows->archetype;
    for (const wf_column *column = archetype->columns; column->key; column++)
        for (uint32_t i = 0; is_transient(column) && i < rows->count; i++)
            if ((rows->leaving &&
                 !add_displaced(transfer, (wf_cell){archetype, column, rows->first + i})) ||
                (rows->arriving &&
                 !add_if_defaulted(transfer, rows->arriving[i],
                                   (wf_cell){archetype, column, rows->first + i})))
                return false;
    return true;
}

static bool prepare_entities(wf_transfer *transfer) {
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        if (!add_row_ranges(transfer, &transfer->table_pairs.items[i])) return false;
    for (size_t i = 0; i < transfer->row_ranges.count; i++)
        if (!prepare_transients(transfer, &transfer->row_ranges.items[i])) return false;
    return true;
}

static weft_status prepare(wf_transfer *transfer, const wf_image *image,
                           const wf_load_context *loading) {
    weft_status status = check_ids(image, loading);
    WF_EACH_MODULE(module, transfer->world, prepare_load) {
        if (status == WEFT_OK) status = module->type->prepare_load(module, loading);
    }
    if (status == WEFT_OK) status = pair_archetypes(transfer, image);
    if (status == WEFT_OK) status = wf_transfer_prepare_rows(transfer);
    WF_EACH_PART(each, image) {
        if (status == WEFT_OK)
            status = each->module->part.prepare_restore(transfer, image, loading);
    }
    if (status != WEFT_OK) return status;
    return prepare_entities(transfer) ? WEFT_OK : wf_transfer_no_memory(transfer);
}

/* Apply: entities and their transient components. */

/* Copies the displaced values out of their rows. Prepare cannot do this, since on_remove hooks may
 * still write them. */
static void set_transients_aside(const wf_transfer *transfer) {
    char *value = transfer->displaced_bytes.items;
    for (size_t i = 0; i < transfer->displaced.count; i++) {
        const wf_cell cell = transfer->displaced.items[i].cell;
        const size_t size = cell.column->type->descriptor.type.size;
        wf_value_buffer buffer;
        wf_copy(value, wf_cell_value(wf_place_of(cell.archetype, cell.row), cell.column, &buffer),
                size);
        value += size;
    }
}

static void remove_ids(wf_entities *entities, const wf_row_range *all, size_t count) {
    for (const wf_row_range *rows = all; rows < all + count; rows++) {
        if (all + count - rows > PREFETCH_DISTANCE && rows[PREFETCH_DISTANCE].leaving)
            WF_PREFETCH(wf_entity_home(entities, rows[PREFETCH_DISTANCE].leaving[0]));
        for (size_t i = 0; rows->leaving && i < rows->count; i++)
            wf_entity_remove(entities, wf_entity_find(entities, rows->leaving[i]));
    }
}

static void insert_ids(wf_entities *entities, const wf_row_range *all, size_t count) {
    for (const wf_row_range *rows = all; rows < all + count; rows++) {
        if (all + count - rows > PREFETCH_DISTANCE && rows[PREFETCH_DISTANCE].arriving)
            WF_PREFETCH(wf_entity_home(entities, rows[PREFETCH_DISTANCE].arriving[0]));
        for (uint32_t i = 0; rows->arriving && i < rows->count; i++)
            wf_slot_place(wf_entity_insert(entities, rows->arriving[i]), rows->archetype,
                          rows->first + i);
    }
}

/* Reports the entities that the restore has removed. A replay may give their ids to other entities,
 * which a tracker must tell apart from these. */
static void list_despawned(weft_world *world, const void *context, wf_despawn_fn *notify) {
    const wf_transfer *transfer = context;
    for (size_t i = 0; i < transfer->row_ranges.count; i++) {
        const wf_row_range *rows = &transfer->row_ranges.items[i];
        for (size_t k = 0; rows->leaving && k < rows->count; k++)
            if (!wf_entity_find(&world->entities, rows->leaving[k]))
                notify(world, rows->leaving[k]);
    }
}

static void replace_ids(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    const wf_row_range *all = transfer->row_ranges.items;
    const size_t count = transfer->row_ranges.count;
    if (!count) return;
    remove_ids(&world->entities, all, count);
    insert_ids(&world->entities, all, count);
    wf_notify_despawns(world, list_despawned, transfer);
    for (const wf_row_range *rows = all; rows < all + count; rows++)
        if (rows->arriving)
            wf_copy((char *)ids_of(rows->archetype, rows->first), (const char *)rows->arriving,
                    rows->count * sizeof(weft_entity));
}

/* Stores each displaced value at its entity's new row, or destroys it. Entities that have none get
 * the default value. */
static void place_transients(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    const char *value = transfer->displaced_bytes.items;
    for (size_t i = 0; i < transfer->displaced.count; i++) {
        const wf_displaced_value *displaced = &transfer->displaced.items[i];
        const wf_column *column = displaced->cell.column;
        const weft_type *type = &column->type->descriptor.type;
        const wf_cell cell = wf_cell_of(world, displaced->entity, column->key);
        if (cell.column && shares_ids(transfer))
            wf_cell_store(wf_place_of(cell.archetype, cell.row), cell.column, value);
        else if (type->destroy)
            wf_value_destroy(world, type, memcpy(column->type->spare, value, type->size));
        value += type->size;
    }
    for (size_t i = 0; i < transfer->defaulted.count; i++) {
        const wf_cell cell = transfer->defaulted.items[i];
        wf_cell_make(world, wf_place_of(cell.archetype, cell.row), cell.column, NULL);
        WF_EACH_SUBSCRIBER(module, world, reset) {
            module->type->reset(module, *ids_of(cell.archetype, cell.row));
        }
    }
}

/*
 * Apply: hooks and watchers.
 *
 * They see the old entities end and the new ones begin, so that what they keep outside the world
 * stays in step. The image already contains their effects on the game, so those are discarded:
 * commands and events at once, and writes by copying the saved values back.
 */

static bool is_owning(const weft_type *type) {
    return !type->transient && (type->destroy || type->copy);
}

bool wf_load_needs_second_image(const weft_world *world, const wf_image *image) {
    for (size_t i = 0; (world->hooks || world->sync_subscribers) && i < image->types.count; i++)
        if (is_owning(&image->types.items[i]->descriptor.type)) return true;
    return false;
}

/* Drops the commands that hooks queued on standalone buffers. */
static void end_discarding(weft_world *world, wf_role outer) {
    for (weft_commands *buffer = world->commands.next; buffer; buffer = buffer->next)
        wf_commands_clear(buffer);
    wf_role_end(world, outer);
}

static void call_remove_hooks(wf_transfer *transfer) {
    weft_world *world = transfer->world;
    transfer->calls_hooks = wf_has_active_hooks(world) || world->sync_subscribers;
    if (!transfer->calls_hooks) return;
    transfer->before_hooks = wf_stamps_mark(&world->catalog.stamps);
    const wf_role outer = wf_role_begin(world, WF_DISCARDING);
    if (wf_has_active_hooks(world)) wf_call_remove_hooks_for_all(world);
    end_discarding(world, outer);
}

static void call_add_hooks_for_all(weft_world *world) {
    if (!wf_has_active_hooks(world)) return;
    /* No hook can make an archetype, so the order lasts. */
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        if (!wf_any_hook_applies(WF_ON_ADD, archetypes[i], NULL, NULL)) continue;
        for (uint32_t row = 0; row < archetypes[i]->count; row++)
            wf_call_hooks_slow(world, WF_ON_ADD, archetypes[i], row, NULL, NULL);
    }
}

static void swap_bytes(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static bool is_known_equal(const weft_type *type, const void *a, const void *b) {
    return wf_is_comparable(type) && wf_values_equal(type, a, b);
}

/* An owning value that is still equal is left in place, since a hook may have kept a pointer into
 * it. */
bool wf_undo_write(wf_transfer *transfer, const weft_type *type, wf_value_versions value) {
    weft_world *world = transfer->world;
    if (!is_owning(type)) {
        wf_copy(value.live, value.saved, type->size);
    } else if (value.second) {
        /* The world took the image's value, so the pointers in `saved` may dangle. Compare only its
         * bytes. */
        if (memcmp(value.live, value.saved, type->size) != 0 ||
            !is_known_equal(type, value.live, value.second))
            swap_bytes(value.live, value.second, type->size);
    } else if (!is_known_equal(type, value.live, value.saved)) {
        if (wf_transfer_stage(transfer, type, value.saved, 1) != WEFT_OK) return false;
        wf_value_destroy(world, type, value.live);
        wf_copy(value.live, wf_transfer_staged(transfer, type, value.saved, 1), type->size);
    }
    return true;
}

typedef struct table_versions {
    const wf_archetype *live;
    const wf_archetype *saved;
    const wf_archetype *second; /* Or NULL. */
} table_versions;

static bool undo_cell_write(wf_transfer *transfer, table_versions versions, size_t column,
                            size_t row) {
    wf_value_buffer buffers[3];
    const wf_place live = wf_place_of(versions.live, row);
    const wf_place second = versions.second ? wf_place_of(versions.second, row) : (wf_place){0};
    const wf_value_versions value = {
        wf_cell_value(live, &versions.live->columns[column], &buffers[0]),
        wf_cell_value(wf_place_of(versions.saved, row), &versions.saved->columns[column],
                      &buffers[1]),
        versions.second ? wf_cell_value(second, &versions.second->columns[column], &buffers[2])
                        : NULL};
    if (!wf_undo_write(transfer, &versions.live->columns[column].type->descriptor.type, value))
        return false;
    if (!versions.live->columns[column].split) return true;
    wf_scatter(live, &versions.live->columns[column], value.live);
    if (versions.second) wf_scatter(second, &versions.second->columns[column], value.second);
    return true;
}

/* Returns whether a hook wrote the granule's column. If so, it counts as unchanged for the game's
 * filters, and as restored for all other readers. */
static bool undo_stamp(const wf_transfer *transfer, table_versions versions, size_t column,
                       size_t row) {
    const wf_stamps *stamps = &transfer->world->catalog.stamps;
    if (!stamps->on) return true;
    _Atomic wf_stamp *written = wf_granule_stamps(versions.live, row) + column;
    /* Relaxed: no other thread has the world. */
    if (atomic_load_explicit(written, memory_order_relaxed) <= transfer->before_hooks) return false;
    const wf_stamp saved =
        atomic_load_explicit(wf_granule_stamps(versions.saved, row) + column, memory_order_relaxed);
    atomic_store_explicit(written, saved, memory_order_relaxed);
    wf_stamp_restore(versions.live, column, row, stamps->now);
    return true;
}

static bool undo_row_writes(wf_transfer *transfer, table_versions versions) {
    const size_t granule = wf_granule_rows(versions.live);
    for (size_t first = 0; first < versions.live->count; first += granule) {
        for (size_t column = 0; column < versions.live->column_count; column++) {
            const weft_type *type = &versions.live->columns[column].type->descriptor.type;
            if (!undo_stamp(transfer, versions, column, first) || type->transient || !type->size)
                continue;
            for (size_t row = first; row < wf_min(first + granule, versions.live->count); row++)
                if (!undo_cell_write(transfer, versions, column, row)) return false;
        }
    }
    return true;
}

static bool undo_writes(wf_transfer *transfer, const wf_image *image, const wf_image *second) {
    weft_world *world = transfer->world;
    const wf_phase phase = wf_seal(world); /* The comparisons call `hash` callbacks. */
    bool done = true;
    for (size_t i = 0; done && i < transfer->table_pairs.count; i++) {
        const wf_table_pair *pair = &transfer->table_pairs.items[i];
        const table_versions versions = {pair->to, pair->from,
                                         second ? wf_image_find_table(second, pair->to) : NULL};
        done = undo_row_writes(transfer, versions);
    }
    WF_EACH_PART(each, image) {
        if (done && each->module->part.undo_writes)
            done = each->module->part.undo_writes(transfer, image, second);
    }
    wf_unseal(world, phase);
    return done;
}

/* Calls the on_add hooks and the watchers, and undoes their changes to the game. False, with the
 * error reported, if there was no memory for a watcher or to copy a value that was changed. */
static bool notify_and_undo(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                            const wf_load_context *loading) {
    weft_world *world = transfer->world;
    if (!transfer->calls_hooks) return true;
    const wf_role outer = wf_role_begin(world, WF_DISCARDING);
    /* on_remove may have written to rows that prepare had found clean, and so were not copied. */
    const bool undone = loading->from_file || undo_writes(transfer, image, NULL);
    call_add_hooks_for_all(world);
    const bool polled = wf_sync_modules(world) && undone;
    /* Without the second poll, the next sync point would report the discarding as a change. */
    const bool succeeded = undo_writes(transfer, image, second) && polled && wf_sync_modules(world);
    end_discarding(world, outer);
    wf_load_modules(loading);
    return succeeded;
}

/* The whole restore. */

static void replace_state(wf_transfer *transfer, const wf_image *image,
                          const wf_load_context *loading) {
    weft_world *world = transfer->world;
    wf_stamps *stamps = &world->catalog.stamps;
    if (stamps->now < image->now) stamps->now = image->now;
    if (loading->from_file) wf_resources_end_start_up(world);

    call_remove_hooks(transfer);
    set_transients_aside(transfer);
    wf_transfer_destroy_replaced(transfer);
    replace_ids(transfer);
    wf_transfer_copy_rows(transfer);
    WF_EACH_PART(each, image) {
        each->module->part.restore(transfer, image, loading);
    }
    place_transients(transfer);
    wf_load_context first = *loading;
    first.will_repeat = transfer->calls_hooks;
    wf_load_modules(&first);
    atomic_store_explicit(&world->catalog.has_user_pointers, false, memory_order_relaxed);
    world->catalog.write_pointer_stamp = 0;
    world->entities.next_id = transfer->discard_scope.next_id = image->next_id;
}

/* An error inside a hook is reported, but does not undo the restore. */
static weft_status apply(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                         const wf_load_context *loading) {
    weft_world *world = transfer->world;
    const wf_error_scope scope = wf_error_scope_open(world);
    world->cause = loading->from_file ? WEFT_CAUSE_LOAD : WEFT_CAUSE_RESTORE;
    replace_state(transfer, image, loading);
    const bool succeeded = notify_and_undo(transfer, image, second, loading);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_error_scope_close(world, scope);
    return succeeded ? WEFT_OK : WEFT_ERR_NO_MEMORY;
}

/* If `moved` is not NULL, the image's values are moved instead of copied, and `*moved` says whether
 * that happened. */
static weft_status restore(const wf_image *image, const wf_image *second, weft_world *world,
                           const char *function, bool *moved, wf_synced_version *synced) {
    const bool from_file = moved != NULL;
    wf_transfer *transfer = wf_transfer_begin(world, function, true, !from_file, *synced);

    const wf_load_context loading = {.world = world,
                                     .function = function,
                                     .saved_state = &image->saved_state,
                                     .same_world = synced->mark != 0,
                                     .from_file = from_file,
                                     .now = image->now};
    const wf_savepoint savepoint = wf_savepoint_of(world);
    const weft_status prepared = prepare(transfer, image, &loading);
    const weft_status status =
        prepared == WEFT_OK ? apply(transfer, image, second, &loading) : prepared;
    WF_EACH_PART(each, image) {
        if (each->module->part.end_restore) each->module->part.end_restore(world);
    }
    const wf_synced_version reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *synced = reached;
    if (moved) *moved = prepared == WEFT_OK;
    wf_roll_back_on_failure(world, savepoint, prepared);
    return wf_reclaim_after(world, status);
}

weft_status wf_restore(const wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced) {
    return restore(image, NULL, world, function, NULL, synced);
}

weft_status wf_image_move_in(wf_image *image, const wf_image *second, weft_world *world,
                             const char *function) {
    bool moved = false;
    const weft_status status =
        restore(image, second, world, function, &moved, &(wf_synced_version){0});
    image->borrows = moved;
    return status;
}
