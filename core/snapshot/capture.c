/* Capture: the transfer that makes an image equal a world, for a snapshot or a save. */
#include "core/snapshot/transfer.h"

/* Prepare: the half that can fail. */

static wf_archetype *table_for(wf_transfer *transfer, wf_image *image,
                               const wf_archetype *archetype) {
    wf_archetype *table = wf_image_find_table(image, archetype);
    if (table) return table;
    transfer->types.count = 0;
    for (const wf_column *column = archetype->columns; column->key; column++) {
        wf_type *type = wf_image_type(image, &column->type->descriptor.type);
        if (!type || !WF_PUSH(&transfer->world->allocator, &transfer->types, type)) return NULL;
    }
    return wf_image_add_table(image, transfer->types.items, transfer->types.count);
}

/* Pairs each archetype that has rows with its table. A table whose archetype has none is paired
 * with NULL, which empties it. */
static bool pair_tables(wf_transfer *transfer, wf_image *image) {
    const wf_catalog *catalog = &transfer->world->catalog;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        if (!archetype->count) continue;
        wf_archetype *table = table_for(transfer, image, archetype);
        if (!table || !wf_image_reserve_rows(image, table, archetype->count) ||
            !wf_transfer_pair(transfer, table, archetype))
            return false;
    }
    for (size_t i = 0; i < image->tables.count; i++) {
        wf_archetype *table = image->tables.items[i];
        if (!table->count) continue;
        const wf_archetype *archetype = wf_archetype_find_like(&catalog->by_signature, table);
        if (!(archetype && archetype->count) && !wf_transfer_pair(transfer, table, NULL))
            return false;
    }
    return true;
}

static bool save_modules(const wf_save_context *saving) {
    wf_saved_state *state = saving->saved_state;
    state->entries.count = state->words.count = state->names.count = 0;
    WF_EACH_MODULE(module, saving->world, save) {
        if (!module->type->save(module, saving)) return false;
    }
    wf_saved_state_sort(state);
    return true;
}

static weft_status prepare(wf_transfer *transfer, wf_image *image) {
    const wf_save_context saving = {transfer->world, transfer->function, &transfer->saved_state,
                                    image->borrows};
    if (!wf_image_add_parts(image, transfer->world) || !pair_tables(transfer, image) ||
        !save_modules(&saving))
        return wf_transfer_no_memory(transfer);
    weft_status status = wf_transfer_prepare_rows(transfer);
    WF_EACH_PART(each, image) {
        if (status == WEFT_OK) status = each->module->part.prepare_capture(transfer, image);
    }
    return status;
}

/* Apply: the half that cannot fail. */

static void apply(wf_transfer *transfer, wf_image *image) {
    wf_transfer_destroy_replaced(transfer);
    wf_transfer_copy_rows(transfer);
    WF_EACH_PART(each, image) {
        each->module->part.capture(transfer, image);
    }
    const wf_saved_state former = image->saved_state;
    image->saved_state = transfer->saved_state;
    transfer->saved_state = former;
    image->next_id = transfer->discard_scope.next_id;
    image->now = transfer->world->catalog.stamps.now;
    wf_image_reclaim(image, transfer->world);
}

weft_status wf_capture(wf_image *image, weft_world *world, const char *function,
                       wf_synced_version *synced) {
    const wf_save_context saving = {
        .world = world, .function = function, .for_file = image->borrows};
    WF_EACH_MODULE(module, world, check_save) {
        const weft_status status = module->type->check_save(module, &saving);
        if (status != WEFT_OK) return status;
    }
    wf_transfer *transfer = wf_transfer_begin(world, function, false, !image->borrows, *synced);

    const weft_status status = prepare(transfer, image);
    if (status == WEFT_OK) apply(transfer, image);
    const wf_synced_version reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *synced = reached;
    return status;
}

weft_status wf_image_borrow(wf_image *image, weft_world *world, const char *function) {
    WF_ASSERT(!image->tables.count && !image->part_count);
    image->borrows = true;
    return wf_capture(image, world, function, &(wf_synced_version){0});
}
