/* Makes a world equal an image. */
#include "core/baseline.h"
#include "core/events/saved.h"
#include "core/resources/resources.h"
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
    if (!WF_RESERVE(&world->allocator, &world->resources, most))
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

/* Whether a system of the world has a use for the events, or one that is yet to be added. */
static bool is_wanted(const wf_taking *taking, const wf_event_backlog *backlog) {
    const wf_type *type = wf_type_by_key(&taking->world->types, backlog->type->own.key);
    return backlog->log.held.count &&
           ((type && type->event_queue) ||
            (wf_events_go_back_to_start(taking) &&
             wf_has_unclaimed_events(taking->ledger, &backlog->type->own.type)));
}

static weft_status plan_events(wf_transfer *transfer, const wf_image *image,
                               const wf_taking *taking) {
    weft_world *world = transfer->world;
    for (size_t i = 0; i < image->backlogs.count; i++) {
        const wf_event_backlog *backlog = &image->backlogs.items[i];
        const wf_event_span events = backlog->log.held;
        if (!is_wanted(taking, backlog)) continue;
        wf_type *live = NULL;
        weft_status status = admit(transfer, backlog->type, &live);
        if (status != WEFT_OK) return status;
        wf_event_queue *queue = wf_event_queue_of(world, live);
        if (!queue || !wf_event_queue_reserve_restore(world, queue, events.count))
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
    if (status == WEFT_OK) status = plan_events(transfer, image, taking);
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
        if (has_resource(image, world->resources.items[i]) &&
            world->resources.items[i] != live_resource(world, image, next++))
            return false;
    return true;
}

/* They end in reverse. A provided key must follow the value that it may be a part of. */
static void order_resources(weft_world *world, const wf_image *image) {
    if (resources_are_in_order(world, image)) return;
    wf_type **all = world->resources.items;
    size_t owned = 0;
    size_t provided = 0;
    for (size_t i = 0; i < world->resources.count; i++) {
        wf_type *type = all[i];
        if (has_resource(image, type)) continue;
        if (type->borrowed) {
            all[owned + provided++] = type;
        } else {
            memmove(all + owned + 1, all + owned, provided * sizeof(wf_type *));
            all[owned++] = type;
        }
    }
    memmove(all + owned + image->resources.count, all + owned, provided * sizeof(wf_type *));
    for (size_t i = 0; i < image->resources.count; i++)
        all[owned + i] = live_resource(world, image, i);
}

/* A resource that a later version of the game sets at start-up, and that the file cannot know. */
static bool is_newer_than_file(const wf_image *image, const wf_taking *taking,
                               const wf_type *live) {
    return taking->from_file && live->set_at_start_up &&
           !wf_image_find_type(image, live->own.key) &&
           !wf_ledger_lists_type(taking->ledger, wf_type_name(live));
}

static void put_resources(wf_transfer *transfer, const wf_image *image, const wf_taking *taking) {
    weft_world *world = transfer->world;
    world->resources_promised = 0;
    /* One that ends may take provided keys off the list with it. */
    for (size_t i = world->resources.count; i > 0; i = wf_min(i - 1, world->resources.count)) {
        wf_type *live = world->resources.items[i - 1];
        if (has_resource(image, live)
                ? live->borrowed
                : wf_has_kept_resource(live) && !is_newer_than_file(image, taking, live))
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
    order_resources(world, image);
}

/* The game's readers are left at the end. The ledger then puts those back that lagged. */
static void put_events(wf_transfer *transfer, const wf_image *image, const wf_taking *taking) {
    weft_world *world = transfer->world;
    wf_events_take_time(taking);
    /* Queues and backlogs are both in the order of their names, as the staged values are. */
    for (wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        const wf_event_backlog *backlog = wf_image_find_backlog(image, queue->type->own.key);
        wf_event_span events = backlog ? backlog->log.held : (wf_event_span){0};
        events.values =
            (char *)wf_transfer_staged(transfer, wf_event_type(queue), events.values, events.count);
        wf_event_queue_restore(taking, queue, events);
    }
    for (size_t i = 0; !transfer->deep && i < image->backlogs.count; i++)
        if (!is_wanted(taking, &image->backlogs.items[i]))
            wf_event_backlog_empty(&image->backlogs.items[i], world);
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
    if (taking->from_file) wf_resources_end_start_up(world);
    world->resources_promised = image->resources.count;
    wf_react_to_end(transfer);
    wf_restore_lift_transients(transfer);
    wf_transfer_end_values(transfer);
    wf_restore_ids(transfer);
    wf_transfer_move_rows(transfer);
    put_links(transfer, image);
    put_resources(transfer, image, taking);
    put_events(transfer, image, taking);
    wf_restore_transients(transfer);
    wf_taking first = *taking;
    first.will_repeat = transfer->reacts;
    wf_ledger_take(&first);
    atomic_store_explicit(&world->catalog.lent, false, memory_order_relaxed);
    world->catalog.write_pointer_stamp = 0;
    world->entities.next_id = transfer->hush.next_id = image->next_id;
}

/* A hook's own error is reported, and undoes nothing. */
static weft_status apply(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                         const wf_taking *taking) {
    weft_world *world = transfer->world;
    const wf_scope scope = wf_scope_open(world);
    world->cause = taking->from_file ? WEFT_CAUSE_LOAD : WEFT_CAUSE_RESTORE;
    put(transfer, image, taking);
    const bool settled = wf_react_to_start(transfer, image, second, taking);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_scope_close(world, scope);
    return settled ? WEFT_OK : WEFT_ERR_NO_MEMORY;
}

/* With `moved`, it takes the image's own values, and sets that once it has. */
static weft_status restore(const wf_image *image, const wf_image *second, weft_world *world,
                           const char *call, bool *moved, wf_accord *accord) {
    wf_transfer *transfer = wf_transfer_begin(world, call, true, !moved, *accord);
    if (!transfer) return WEFT_ERR_NO_MEMORY;
    const wf_taking taking = {.world = world,
                              .call = call,
                              .ledger = &image->ledger,
                              .at_home = accord->mark != 0,
                              .from_file = moved,
                              .now = image->now};
    const wf_baseline baseline = wf_baseline_of(world);
    const weft_status planned = plan(transfer, image, &taking);
    const weft_status status =
        planned == WEFT_OK ? apply(transfer, image, second, &taking) : planned;
    wf_events_sweep(world);
    const wf_accord reached = wf_transfer_end(transfer);
    if (status == WEFT_OK) *accord = reached;
    if (moved) *moved = planned == WEFT_OK;
    wf_retract_on_failure(world, baseline, planned);
    return status;
}

weft_status wf_restore(const wf_image *image, weft_world *world, const char *call,
                       wf_accord *accord) {
    return restore(image, NULL, world, call, NULL, accord);
}

weft_status wf_image_move_in(wf_image *image, const wf_image *second, weft_world *world,
                             const char *call) {
    bool moved = false;
    const weft_status status = restore(image, second, world, call, &moved, &(wf_accord){0});
    image->borrows = moved;
    return status;
}
