/* Building and releasing an image. */
#include "core/snapshot/image.h"

#include "core/commands/commands.h"
#include "core/storage/rows.h"

#include <string.h>

enum { MIN_RECLAIMED_BYTES = 4096 };

static size_t record_size(const weft_type *type) {
    return sizeof(wf_type) + wf_descriptor_extra_size(type);
}

wf_type *wf_image_find_type(const wf_image *image, wf_key key) {
    size_t probe = 0;
    return wf_hash_table_next(&image->types_by_key, key, &probe);
}

wf_type *wf_image_type(wf_image *image, const weft_type *type) {
    const weft_allocator *allocator = &image->allocator;
    wf_type *record = wf_image_find_type(image, wf_key_of(type));
    if (record || !WF_RESERVE(allocator, &image->types, image->types.count + 1) ||
        !wf_hash_table_reserve(&image->types_by_key, allocator))
        return record;
    record = wf_alloc_zeroed(allocator, record_size(type));
    if (!record) return NULL;
    wf_descriptor_copy(&record->descriptor, record + 1, type);
    wf_descriptor_rebind(&record->descriptor, type);
    WF_PUT(&image->types, record);
    wf_hash_table_insert(&image->types_by_key, record->descriptor.key, record);
    return record;
}

wf_archetype *wf_image_find_table(const wf_image *image, const wf_archetype *like) {
    return wf_archetype_find_like(&image->tables_by_signature, like);
}

wf_archetype *wf_image_add_table(wf_image *image, wf_type *const *types, size_t count) {
    for (size_t i = 1; i < count; i++)
        WF_ASSERT(types[i - 1] != types[i] &&
                  strcmp(wf_type_name(types[i - 1]), wf_type_name(types[i])) <= 0);
    const weft_allocator *allocator = &image->allocator;
    const bool reserved = WF_RESERVE(allocator, &image->tables, image->tables.count + 1) &&
                          wf_hash_table_reserve(&image->tables_by_signature, allocator);
    wf_archetype *table = reserved ? wf_archetype_create(allocator, types, count, false) : NULL;
    if (!table) return NULL;
    WF_ASSERT(!wf_image_find_table(image, table));
    wf_archetype_omit_transient(table);
    WF_PUT(&image->tables, table);
    wf_hash_table_insert(&image->tables_by_signature, table->signature, table);
    return table;
}

bool wf_image_reserve_rows(wf_image *image, wf_archetype *table, size_t rows) {
    return rows <= table->capacity ||
           (wf_stamps_resize(table, &image->allocator, wf_archetype_grown_capacity(table, rows)) &&
            wf_archetype_grow(table, &image->allocator, rows, NULL));
}

bool wf_image_add_parts(wf_image *image, const weft_world *world) {
    size_t index = 0;
    for (const wf_module *module = world->built_ins; module; module = module->next) {
        if (!module->type->part.size || index++ < image->part_count) continue;
        WF_ASSERT(image->part_count < WF_MAX_IMAGE_PARTS);
        void *data = wf_alloc_zeroed(&image->allocator, module->type->part.size);
        if (!data) return false;
        image->parts[image->part_count++] = (wf_image_part){module->type, data};
    }
    return true;
}

bool wf_image_has_values(const wf_image *image, const wf_type *type) {
    WF_EACH_PART(each, image) {
        if (each->module->part.has_values && each->module->part.has_values(image, type))
            return true;
    }
    for (size_t i = 0; i < image->tables.count; i++)
        if (image->tables.items[i]->count &&
            wf_column_of(image->tables.items[i], type->descriptor.key))
            return true;
    return false;
}

/* Whether the table has far more capacity than the catalog's archetype, if that exists at all. */
static bool is_oversized(const wf_archetype *table, const wf_catalog *catalog) {
    const wf_archetype *live = wf_archetype_find_like(&catalog->by_signature, table);
    return !live || (table->capacity > 2 * live->capacity &&
                     (table->capacity - live->capacity) * table->row_size > MIN_RECLAIMED_BYTES);
}

/* Frees the empty tables: those that are oversized, or with no `catalog` all. */
static void free_empty_tables(wf_image *image, const wf_catalog *catalog) {
    size_t kept = 0;
    for (size_t i = 0; i < image->tables.count; i++) {
        wf_archetype *table = image->tables.items[i];
        if (table->count || (catalog && !is_oversized(table, catalog))) {
            image->tables.items[kept++] = table;
            continue;
        }
        wf_hash_table_remove(&image->tables_by_signature, table->signature, table);
        wf_archetype_destroy(table, &image->allocator);
    }
    image->tables.count = kept;
}

void wf_image_trim(wf_image *image) {
    free_empty_tables(image, NULL);
}

void wf_image_reclaim(wf_image *image, const weft_world *world) {
    free_empty_tables(image, &world->catalog);
    for (size_t i = 0; i < image->tables.count; i++) {
        wf_archetype *table = image->tables.items[i];
        if (table->capacity <= 2 * (size_t)table->count || !table->count ||
            !is_oversized(table, &world->catalog))
            continue;
        /* Without memory for the smaller arrays, it keeps the larger ones. */
        wf_archetype_trim(table, &image->allocator);
        wf_stamps_resize(table, &image->allocator, table->capacity);
    }
}

static void destroy_table_values(const wf_archetype *table, weft_world *world) {
    for (const wf_column *column = table->columns; column->key; column++) {
        const weft_type *type = &column->type->descriptor.type;
        for (size_t row = 0; type->destroy && !type->transient && row < table->count; row++)
            wf_cell_destroy(world, wf_place_of(table, row), column);
    }
}

/* Parts are released in reverse order, so that the resources outlast the other values. */
static void release_values(wf_image *image, weft_world *world) {
    for (size_t i = 0; !image->borrows && i < image->tables.count; i++)
        destroy_table_values(image->tables.items[i], world);
    for (; image->part_count; image->part_count--) {
        const wf_image_part last = image->parts[image->part_count - 1];
        last.module->part.release(image, world);
        wf_free(&image->allocator, last.data, last.module->part.size);
    }
}

void wf_image_release(wf_image *image, weft_world *world) {
    const weft_allocator allocator = image->allocator;
    if (image->borrows) world = NULL; /* No callback will run. */
    const wf_discard_scope scope = wf_discard_scope_begin(world);
    release_values(image, world);
    wf_discard_scope_end(world, scope);
    for (size_t i = 0; i < image->tables.count; i++)
        wf_archetype_destroy(image->tables.items[i], &allocator);
    for (size_t i = 0; i < image->types.count; i++)
        wf_free(&allocator, image->types.items[i],
                record_size(&image->types.items[i]->descriptor.type));
    WF_RELEASE(&allocator, &image->types);
    WF_RELEASE(&allocator, &image->tables);
    wf_hash_table_release(&image->types_by_key, &allocator);
    wf_hash_table_release(&image->tables_by_signature, &allocator);
    wf_saved_state_release(&image->saved_state, &allocator);
    *image = wf_image_empty(&allocator);
}
