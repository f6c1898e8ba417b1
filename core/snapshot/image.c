#include "core/snapshot/image.h"

#include "core/resources/resources.h"
#include "core/storage/cells.h"
#include "core/types/values.h"

static size_t record_size(const weft_type *type) {
    return sizeof(wf_type) + wf_descriptor_extra_size(type);
}

wf_type *wf_image_find_type(const wf_image *image, wf_key key) {
    size_t probe = 0;
    return wf_index_next(&image->types_by_key, key, &probe);
}

wf_type *wf_image_type(wf_image *image, const weft_type *type) {
    const weft_allocator *allocator = &image->allocator;
    wf_type *record = wf_image_find_type(image, wf_key_of(type));
    if (record || !WF_RESERVE(allocator, &image->types, image->types.count + 1) ||
        !wf_index_reserve(&image->types_by_key, allocator))
        return record;
    record = wf_alloc_zeroed(allocator, record_size(type));
    if (!record) return NULL;
    wf_descriptor_copy(&record->own, record + 1, type);
    wf_descriptor_rebind(&record->own, type);
    WF_PUT(&image->types, record);
    wf_index_insert(&image->types_by_key, record->own.key, record);
    return record;
}

wf_archetype *wf_image_find_table(const wf_image *image, const wf_archetype *like) {
    return wf_archetype_find_like(&image->tables_by_signature, like);
}

wf_archetype *wf_image_add_table(wf_image *image, wf_type *const *types, size_t count) {
    const weft_allocator *allocator = &image->allocator;
    const bool has_room = WF_RESERVE(allocator, &image->tables, image->tables.count + 1) &&
                          wf_index_reserve(&image->tables_by_signature, allocator);
    wf_archetype *table = has_room ? wf_archetype_create(allocator, types, count, false) : NULL;
    if (!table) return NULL;
    wf_archetype_omit_transient(table);
    WF_PUT(&image->tables, table);
    wf_index_insert(&image->tables_by_signature, table->signature, table);
    return table;
}

bool wf_image_reserve_rows(wf_image *image, wf_archetype *table, size_t rows) {
    return rows <= table->capacity ||
           (wf_stamps_resize(table, &image->allocator, wf_archetype_grown_capacity(table, rows)) &&
            wf_archetype_grow(table, &image->allocator, rows, NULL));
}

void *wf_image_add_resource(wf_image *image, wf_type *type) {
    if (!WF_RESERVE(&image->allocator, &image->resources, image->resources.count + 1)) return NULL;
    type->resource = wf_resource_alloc(&image->allocator, type);
    if (!type->resource) return NULL;
    WF_PUT(&image->resources, type);
    return memset(type->resource, 0, type->own.type.size);
}

const wf_event_backlog *wf_image_find_backlog(const wf_image *image, wf_key key) {
    for (size_t i = 0; i < image->backlogs.count; i++)
        if (image->backlogs.items[i].type->own.key == key) return &image->backlogs.items[i];
    return NULL;
}

wf_event_backlog *wf_image_backlog(wf_image *image, wf_type *type) {
    const wf_event_backlog *found = wf_image_find_backlog(image, type->own.key);
    if (found) return (wf_event_backlog *)found;
    if (!WF_RESERVE(&image->allocator, &image->backlogs, image->backlogs.count + 1)) return NULL;
    wf_event_backlog *place = image->backlogs.items + image->backlogs.count++;
    for (; place > image->backlogs.items &&
           strcmp(wf_type_name(place[-1].type), wf_type_name(type)) > 0;
         place--)
        *place = place[-1];
    *place = (wf_event_backlog){.type = type};
    return place;
}

void wf_image_trim(wf_image *image) {
    size_t kept = 0;
    for (size_t i = 0; i < image->tables.count; i++) {
        wf_archetype *table = image->tables.items[i];
        if (table->count) {
            image->tables.items[kept++] = table;
            continue;
        }
        wf_index_remove(&image->tables_by_signature, table->signature, table);
        wf_archetype_destroy(table, &image->allocator);
    }
    image->tables.count = kept;
}

void wf_event_backlog_empty(wf_event_backlog *backlog, weft_world *world) {
    const weft_type *type = &backlog->type->own.type;
    const wf_event_span held = backlog->log.held;
    wf_values_destroy(world, type, held.values, held.count);
    wf_event_buffer_drop(&backlog->log, type, held.count);
}

static void destroy_table_values(const wf_archetype *table, weft_world *world) {
    for (const wf_column *column = table->columns; column->key; column++) {
        const weft_type *type = &column->type->own.type;
        for (size_t row = 0; type->destroy && !type->transient && row < table->count; row++)
            wf_cell_destroy(world, wf_place_of(table, row), column);
    }
}

static void destroy_values(wf_image *image, weft_world *world) {
    for (size_t i = 0; i < image->tables.count; i++)
        destroy_table_values(image->tables.items[i], world);
    for (size_t i = 0; i < image->backlogs.count; i++)
        wf_event_backlog_empty(&image->backlogs.items[i], world);
    for (size_t i = image->resources.count; i-- > 0;)
        wf_value_destroy(world, &image->resources.items[i]->own.type,
                         image->resources.items[i]->resource);
}

void wf_image_release(wf_image *image, weft_world *world) {
    const weft_allocator allocator = image->allocator;
    if (!image->borrows) {
        const wf_hush hush = wf_hush_begin(world);
        destroy_values(image, world);
        wf_hush_end(world, hush);
    }
    for (size_t i = 0; i < image->tables.count; i++)
        wf_archetype_destroy(image->tables.items[i], &allocator);
    for (size_t i = 0; i < image->backlogs.count; i++)
        wf_event_buffer_release(&image->backlogs.items[i].log, &allocator,
                                &image->backlogs.items[i].type->own.type);
    for (size_t i = 0; i < image->types.count; i++) {
        wf_type *type = image->types.items[i];
        wf_resource_free(&allocator, type, type->resource);
        wf_free(&allocator, type, record_size(&type->own.type));
    }
    WF_RELEASE(&allocator, &image->types);
    WF_RELEASE(&allocator, &image->tables);
    WF_RELEASE(&allocator, &image->resources);
    WF_RELEASE(&allocator, &image->backlogs);
    WF_RELEASE(&allocator, &image->links);
    wf_index_release(&image->types_by_key, &allocator);
    wf_index_release(&image->tables_by_signature, &allocator);
    wf_ledger_release(&image->ledger, &allocator);
    *image = wf_image_empty(&allocator);
}

wf_hush wf_hush_begin(weft_world *world) {
    if (!world) return (wf_hush){0};
    return (wf_hush){wf_commands_take(&world->commands), world->entities.next_id};
}

void wf_hush_end(weft_world *world, wf_hush hush) {
    if (!world) return;
    if (wf_has_commands(world)) wf_discard_commands(world);
    world->commands.lane.chain = hush.waiting;
    world->entities.next_id = hush.next_id;
}
