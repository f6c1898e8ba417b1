/* Makes a world equal an image. */
#include "core/change/entity.h"
#include "core/exec/resources.h"
#include "core/snapshot/transfer.h"

/* The first half. */

weft_status wf_restore_type(const wf_transfer *transfer, const wf_type *kept, wf_type **live) {
    const weft_status status =
        wf_type_register(transfer->world, transfer->function, &kept->own.type, live);
    if (status != WEFT_OK || wf_same_ownership(&kept->own.type, &(*live)->own.type)) return status;
    return WF_FAIL(
        transfer->world, WEFT_ERR_INVALID,
        "%s: the type \"%s\" has .destroy or .transient in only one of the world and the "
        "snapshot; declare it alike in both",
        transfer->function, wf_type_name(kept));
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
        const wf_archetype *table = wf_image_find_table(image, archetype);
        if (archetype->count && !(table && table->count) &&
            !wf_transfer_pair(transfer, archetype, NULL))
            return wf_transfer_no_memory(transfer);
    }
    const size_t extra = entities - wf_min(entities, world->entities.count);
    return wf_entities_reserve(&world->entities, &world->allocator, extra)
               ? WEFT_OK
               : wf_transfer_no_memory(transfer);
}

/* A world that counts its own ids would come to give those from the next one on again. */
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
    return wf_restore_prepare_ids(transfer) ? WEFT_OK : wf_transfer_no_memory(transfer);
}

/* The second half. */

static void put(wf_transfer *transfer, const wf_image *image, const wf_load_context *loading) {
    weft_world *world = transfer->world;
    wf_stamps *stamps = &world->catalog.stamps;
    if (stamps->now < image->now) stamps->now = image->now;
    if (loading->from_file) wf_resources_end_start_up(world);

    wf_react_to_end(transfer);
    wf_restore_lift_transients(transfer);
    wf_transfer_end_values(transfer);
    wf_restore_ids(transfer);
    wf_transfer_move_rows(transfer);
    WF_EACH_PART(each, image) {
        each->module->part.restore(transfer, image, loading);
    }
    wf_restore_transients(transfer);
    wf_load_context first = *loading;
    first.will_repeat = transfer->reacts;
    wf_load_modules(&first);
    atomic_store_explicit(&world->catalog.has_user_pointers, false, memory_order_relaxed);
    world->catalog.write_pointer_stamp = 0;
    world->entities.next_id = transfer->discard_scope.next_id = image->next_id;
}

/* A hook's own error is reported, and undoes nothing. */
static weft_status apply(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                         const wf_load_context *loading) {
    weft_world *world = transfer->world;
    const wf_error_scope scope = wf_error_scope_open(world);
    world->cause = loading->from_file ? WEFT_CAUSE_LOAD : WEFT_CAUSE_RESTORE;
    put(transfer, image, loading);
    const bool settled = wf_react_to_start(transfer, image, second, loading);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_error_scope_close(world, scope);
    return settled ? WEFT_OK : WEFT_ERR_NO_MEMORY;
}

/* With `moved`, it takes the image's own values, and sets that once it has. */
static weft_status restore(const wf_image *image, const wf_image *second, weft_world *world,
                           const char *function, bool *moved, wf_synced_version *synced) {
    wf_transfer *transfer = wf_transfer_begin(world, function, true, !moved, *synced);

    const wf_load_context loading = {.world = world,
                                     .function = function,
                                     .saved_state = &image->saved_state,
                                     .same_world = synced->mark != 0,
                                     .from_file = moved,
                                     .now = image->now};
    const wf_savepoint savepoint = wf_savepoint_of(world);
    const weft_status planned = prepare(transfer, image, &loading);
    const weft_status status =
        planned == WEFT_OK ? apply(transfer, image, second, &loading) : planned;
    WF_EACH_PART(each, image) {
        if (each->module->part.end_restore) each->module->part.end_restore(world);
    }
    const wf_synced_version reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *synced = reached;
    if (moved) *moved = planned == WEFT_OK;
    wf_roll_back_on_failure(world, savepoint, planned);
    return status;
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
