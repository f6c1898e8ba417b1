/* Makes a world equal an image. */
#include "core/baseline.h"
#include "core/resources/resources.h"
#include "core/snapshot/kept.h"
#include "core/snapshot/transfer.h"
#include "core/types/values.h"

/* The first half. */

/* Finds or registers the world's type for one of the image's. */
static weft_status admit(const wf_transfer *transfer, const wf_type *kept, wf_type **live) {
    const weft_status status =
        wf_type_admit(transfer->world, transfer->call, &kept->own.type, live);
    if (status != WEFT_OK || wf_same_nature(&kept->own.type, &(*live)->own.type)) return status;
    return WF_FAIL(
        transfer->world, WEFT_ERR_INVALID,
        "%s: the type \"%s\" has .destroy or .transient in only one of the world and the "
        "snapshot; declare it alike in both",
        transfer->call, wf_type_name(kept));
}

static weft_status archetype_for(wf_transfer *transfer, const wf_archetype *table,
                                 wf_archetype **archetype) {
    weft_world *world = transfer->world;
    transfer->types.count = 0;
    if (!WF_RESERVE(&world->allocator, &transfer->types, table->column_count))
        return wf_transfer_starved(transfer);
    for (const wf_column *column = table->columns; column->key; column++) {
        const weft_status status =
            admit(transfer, column->type, &transfer->types.items[transfer->types.count++]);
        if (status != WEFT_OK) return status;
    }
    *archetype = wf_archetype_find_like(&world->catalog.by_signature, table);
    return *archetype ? WEFT_OK
                      : wf_archetype_add(world, transfer->call, transfer->types.items,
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
            return wf_transfer_starved(transfer);
        entities += table->count;
    }
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        wf_archetype *archetype = world->catalog.all.items[i];
        const wf_archetype *table = wf_image_find_table(image, archetype);
        if (archetype->count && !(table && table->count) &&
            !wf_transfer_pair(transfer, archetype, NULL))
            return wf_transfer_starved(transfer);
    }
    const size_t extra = entities - wf_min(entities, world->entities.count);
    return wf_entities_reserve(&world->entities, &world->allocator, extra)
               ? WEFT_OK
               : wf_transfer_starved(transfer);
}

static weft_status plan_resources(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    const size_t most = world->resources.count + image->resources.count;
    if (!WF_RESERVE(&world->allocator, &world->resources, most) ||
        !WF_RESERVE(&world->allocator, &transfer->types, most))
        return wf_transfer_starved(transfer);
    for (size_t i = 0; i < image->resources.count; i++) {
        const wf_type *kept = image->resources.items[i];
        wf_type *live = NULL;
        weft_status status = admit(transfer, kept, &live);
        if (status != WEFT_OK) return status;
        if (!wf_has_kept_resource(live) && !wf_transfer_make_room(transfer, live))
            return wf_transfer_starved(transfer);
        status = wf_transfer_stage(transfer, &live->own.type, kept->resource, 1);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

/* NULL if no system of the world has a use for the events. */
static wf_event_queue *queue_for(const weft_world *world, const wf_event_backlog *backlog) {
    const wf_type *type = wf_type_by_key(&world->types, backlog->type->own.key);
    return type && backlog->log.held.count ? type->event_queue : NULL;
}

static weft_status plan_events(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    for (size_t i = 0; i < image->backlogs.count; i++) {
        const wf_event_backlog *backlog = &image->backlogs.items[i];
        const wf_event_span events = backlog->log.held;
        wf_event_queue *queue = queue_for(world, backlog);
        if (!queue) continue;
        wf_type *live = NULL;
        weft_status status = admit(transfer, backlog->type, &live);
        if (status != WEFT_OK) return status;
        if (!wf_event_buffer_reserve(&queue->log, &world->allocator, &live->own.type, events.count))
            return wf_transfer_starved(transfer);
        status = wf_transfer_stage(transfer, &live->own.type, events.values, events.count);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

static bool plan_links(const wf_transfer *transfer, const wf_image *image) {
    const size_t count = image->links.count;
    return !count || wf_links_agree(transfer) || wf_hierarchy_reserve_nodes(transfer->world, count);
}

/* A world that counts its own ids would come to give those from the next one on again. */
static weft_status check_ids(const wf_image *image, const wf_taking *taking) {
    if (taking->at_home || taking->world->provider.create) return WEFT_OK;
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t row = 0; row < table->count; row++)
            if (*wf_id_at(wf_place_of(table, row)) >= image->next_id)
                return WF_FAIL(taking->world, WEFT_ERR_INVALID,
                               "%s: the snapshot has an id that its world had yet to give out; "
                               "restore it into a world with an id provider",
                               taking->call);
    }
    return WEFT_OK;
}

static weft_status plan(wf_transfer *transfer, const wf_image *image, const wf_taking *taking) {
    weft_status status = check_ids(image, taking);
    if (status == WEFT_OK) status = wf_ledger_prepare(taking);
    if (status == WEFT_OK) status = pair_archetypes(transfer, image);
    if (status == WEFT_OK) status = wf_transfer_plan_rows(transfer);
    if (status == WEFT_OK) status = plan_resources(transfer, image);
    if (status == WEFT_OK) status = plan_events(transfer, image);
    if (status != WEFT_OK) return status;
    return plan_links(transfer, image) && wf_restore_plan_ids(transfer)
               ? WEFT_OK
               : wf_transfer_starved(transfer);
}

/* The second half. */

static bool has_resource(const wf_image *image, const wf_type *live) {
    const wf_type *kept = wf_image_find_type(image, live->own.key);
    return kept && kept->resource;
}

static wf_type *live_resource(const weft_world *world, const wf_image *image, size_t index) {
    return wf_type_by_key(&world->types, image->resources.items[index]->own.key);
}

static bool resources_are_in_order(const weft_world *world, const wf_image *image) {
    for (size_t i = 0, next = 0; i < world->resources.count; i++)
        if (wf_has_kept_resource(world->resources.items[i]) &&
            world->resources.items[i] != live_resource(world, image, next++))
            return false;
    return true;
}

/* They end in reverse. A provided key must follow the value that it may be a part of. */
static void order_resources(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    if (resources_are_in_order(world, image)) return;
    wf_type **all = world->resources.items;
    const size_t count = world->resources.count;
    transfer->types.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!all[i]->borrowed && all[i]->own.type.transient) WF_PUT(&transfer->types, all[i]);
    for (size_t i = 0; i < image->resources.count; i++)
        WF_PUT(&transfer->types, live_resource(world, image, i));
    for (size_t i = 0; i < count; i++)
        if (all[i]->borrowed) WF_PUT(&transfer->types, all[i]);
    memcpy(all, transfer->types.items, count * sizeof(wf_type *));
}

static void put_resources(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    /* One that ends may take provided keys off the list with it. */
    for (size_t i = world->resources.count; i > 0; i = wf_min(i - 1, world->resources.count)) {
        wf_type *live = world->resources.items[i - 1];
        if (has_resource(image, live) ? live->borrowed : wf_has_kept_resource(live))
            wf_resource_end(world, live);
    }
    for (size_t i = 0; i < image->resources.count; i++) {
        wf_type *live = live_resource(world, image, i);
        const weft_type *type = &live->own.type;
        const void *value =
            wf_transfer_staged(transfer, type, image->resources.items[i]->resource, 1);
        if (live->resource) {
            wf_value_replace(world, live, live->resource, value);
            continue;
        }
        live->resource = wf_transfer_take_room(transfer);
        wf_copy(live->resource, value, type->size);
        WF_PUT(&world->resources, live);
    }
    order_resources(transfer, image);
}

/* Every reader is left at the end. The ledger then puts those back that lagged. */
static void put_events(wf_transfer *transfer, const wf_image *image) {
    weft_world *world = transfer->world;
    for (wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        if (wf_event_type(queue)->transient) continue;
        const wf_event_backlog *backlog = wf_image_find_backlog(image, queue->type->own.key);
        wf_event_queue_empty(world, queue);
        if (backlog) queue->end += backlog->log.held.count;
        for (wf_port *port = queue->ports; port; port = port->next)
            port->cursor = queue->end;
    }
    for (size_t i = 0; i < image->backlogs.count; i++) {
        wf_event_backlog *backlog = &image->backlogs.items[i];
        wf_event_queue *queue = queue_for(world, backlog);
        if (!queue && !transfer->deep) wf_event_backlog_empty(backlog, world);
        if (!queue) continue;
        const weft_type *type = wf_event_type(queue);
        wf_event_span events = backlog->log.held;
        events.values = (char *)wf_transfer_staged(transfer, type, events.values, events.count);
        wf_event_buffer_append(&queue->log, type, events);
    }
}

static void put_links(const wf_transfer *transfer, const wf_image *image) {
    wf_hierarchy *hierarchy = transfer->world->hierarchy;
    if (hierarchy && !wf_links_agree(transfer))
        wf_hierarchy_assign(hierarchy, image->links.items, image->links.count);
}

static void put(wf_transfer *transfer, const wf_image *image, const wf_taking *taking) {
    weft_world *world = transfer->world;
    wf_stamps *stamps = &world->catalog.stamps;
    if (stamps->now < image->now) stamps->now = image->now;
    wf_transfer_end_values(transfer);
    wf_restore_ids(transfer);
    wf_transfer_move_rows(transfer);
    put_links(transfer, image);
    put_resources(transfer, image);
    put_events(transfer, image);
    wf_restore_transients(transfer);
    wf_ledger_take(taking);
    for (wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next)
        wf_event_queue_sweep(world, queue);
    atomic_store_explicit(&world->catalog.lent, false, memory_order_relaxed);
    transfer->hush.next_id = image->next_id;
}

static weft_status restore(const wf_image *image, weft_world *world, const char *call, bool deep,
                           wf_accord *accord) {
    wf_transfer *transfer = wf_transfer_begin(world, call, true, deep, *accord);
    if (!transfer) return WEFT_ERR_NO_MEMORY;
    const wf_taking taking = {world, call, &image->ledger, accord->mark != 0, image->now};
    const wf_baseline baseline = wf_baseline_of(world);
    const weft_status status = plan(transfer, image, &taking);
    if (status == WEFT_OK) put(transfer, image, &taking);
    const wf_accord reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *accord = reached;
    return wf_retract_on_failure(world, baseline, status);
}

weft_status wf_restore(const wf_image *image, weft_world *world, const char *call,
                       wf_accord *accord) {
    return restore(image, world, call, true, accord);
}

weft_status wf_image_move_in(wf_image *image, weft_world *world, const char *call) {
    const weft_status status = restore(image, world, call, false, &(wf_accord){0});
    if (status == WEFT_OK) image->borrows = true;
    return status;
}
