/* Makes an image equal a world. */
#include "core/events/saved.h"
#include "core/resources/resources.h"
#include "core/snapshot/transfer.h"
#include "core/types/values.h"

/* The first half. */

static wf_archetype *table_for(wf_transfer *transfer, wf_image *image,
                               const wf_archetype *archetype) {
    wf_archetype *table = wf_image_find_table(image, archetype);
    if (table) return table;
    transfer->types.count = 0;
    for (const wf_column *column = archetype->columns; column->key; column++) {
        wf_type *type = wf_image_type(image, &column->type->own.type);
        if (!type || !WF_PUSH(&transfer->world->allocator, &transfer->types, type)) return NULL;
    }
    return wf_image_add_table(image, transfer->types.items, transfer->types.count);
}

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
        const wf_archetype *archetype = wf_archetype_find_like(&catalog->by_signature, table);
        if (table->count && !(archetype && archetype->count) &&
            !wf_transfer_pair(transfer, table, NULL))
            return false;
    }
    return true;
}

static weft_status plan_resources(wf_transfer *transfer, wf_image *image) {
    const weft_world *world = transfer->world;
    if (!WF_RESERVE(&image->allocator, &image->resources, world->resources.count))
        return wf_transfer_starved(transfer);
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *live = world->resources.items[i];
        if (!wf_has_kept_resource(live)) continue;
        wf_type *kept = wf_image_type(image, &live->own.type);
        if (!kept || (!kept->resource && !wf_transfer_make_room(transfer, kept)))
            return wf_transfer_starved(transfer);
        const weft_status status = wf_transfer_stage(transfer, &live->own.type, live->resource, 1);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static weft_status plan_events(wf_transfer *transfer, wf_image *image) {
    for (const wf_event_queue *queue = wf_first_event_queue(transfer->world); queue;
         queue = queue->next) {
        const weft_type *type = wf_event_type(queue);
        const wf_event_span events = wf_saved_events(transfer->world, queue, image->borrows);
        if (!events.count) continue;
        wf_type *kept = wf_image_type(image, type);
        wf_event_backlog *backlog = kept ? wf_image_backlog(image, kept) : NULL;
        if (!backlog ||
            !wf_event_buffer_reserve(&backlog->log, &image->allocator, type, events.count))
            return wf_transfer_starved(transfer);
        const weft_status status = wf_transfer_stage(transfer, type, events.values, events.count);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static weft_status plan(wf_transfer *transfer, wf_image *image) {
    weft_world *world = transfer->world;
    const wf_giving giving = {world, transfer->call, &transfer->ledger, image->borrows};
    const size_t links = world->hierarchy ? world->hierarchy->nodes.count : 0;
    if (!pair_tables(transfer, image) || !wf_ledger_fill(&giving) ||
        !WF_RESERVE(&image->allocator, &image->links, links))
        return wf_transfer_starved(transfer);
    weft_status status = wf_transfer_plan_rows(transfer);
    if (status == WEFT_OK) status = plan_resources(transfer, image);
    return status == WEFT_OK ? plan_events(transfer, image) : status;
}

/* The second half. */

static void take_resources(wf_transfer *transfer, wf_image *image) {
    weft_world *world = transfer->world;
    while (image->resources.count) {
        wf_type *kept = image->resources.items[--image->resources.count];
        const wf_type *live = wf_type_by_key(&world->types, kept->own.key);
        wf_value_destroy(world, &kept->own.type, kept->resource);
        if (wf_has_kept_resource(live)) continue;
        wf_resource_free(&image->allocator, kept, kept->resource);
        kept->resource = NULL;
    }
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *live = world->resources.items[i];
        if (!wf_has_kept_resource(live)) continue;
        const weft_type *type = &live->own.type;
        wf_type *kept = wf_image_find_type(image, live->own.key);
        if (!kept->resource) kept->resource = wf_transfer_take_room(transfer);
        wf_copy(kept->resource, wf_transfer_staged(transfer, type, live->resource, 1), type->size);
        WF_PUT(&image->resources, kept);
    }
}

static void take_events(wf_transfer *transfer, wf_image *image) {
    for (size_t i = 0; i < image->backlogs.count; i++)
        wf_event_backlog_empty(&image->backlogs.items[i], transfer->world);
    for (const wf_event_queue *queue = wf_first_event_queue(transfer->world); queue;
         queue = queue->next) {
        const weft_type *type = wf_event_type(queue);
        wf_event_span events = wf_saved_events(transfer->world, queue, image->borrows);
        if (!events.count) continue;
        events.values = (char *)wf_transfer_staged(transfer, type, events.values, events.count);
        wf_type *kept = wf_image_find_type(image, queue->type->own.key);
        wf_event_backlog *backlog = wf_image_backlog(image, kept);
        wf_event_buffer_append(&backlog->log, type, events);
        backlog->readers = wf_readers_hash(queue);
    }
}

static void take_links(const wf_transfer *transfer, wf_image *image) {
    const wf_hierarchy *hierarchy = transfer->world->hierarchy;
    if (!hierarchy || wf_links_agree(transfer)) return;
    image->links.count = hierarchy->nodes.count;
    if (image->links.count)
        memcpy(image->links.items, hierarchy->nodes.items, image->links.count * sizeof(wf_kin));
}

static void take(wf_transfer *transfer, wf_image *image) {
    wf_transfer_end_values(transfer);
    wf_transfer_move_rows(transfer);
    take_resources(transfer, image);
    take_events(transfer, image);
    take_links(transfer, image);
    const wf_ledger former = image->ledger;
    image->ledger = transfer->ledger;
    transfer->ledger = former;
    image->next_id = transfer->hush.next_id;
    image->now = transfer->world->catalog.stamps.now;
}

weft_status wf_capture(wf_image *image, weft_world *world, const char *call, wf_accord *accord) {
    weft_status checked = wf_ledger_check(world, call);
    if (checked == WEFT_OK && !image->borrows) checked = wf_replay_check(world, call);
    if (checked != WEFT_OK) return checked;
    wf_transfer *transfer = wf_transfer_begin(world, call, false, !image->borrows, *accord);
    if (!transfer) return WEFT_ERR_NO_MEMORY;
    const weft_status status = plan(transfer, image);
    if (status == WEFT_OK) take(transfer, image);
    const wf_accord reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *accord = reached;
    return status;
}

weft_status wf_image_borrow(wf_image *image, weft_world *world, const char *call) {
    image->borrows = true;
    return wf_capture(image, world, call, &(wf_accord){0});
}
