#include "core/storage/catalog.h"

#include "core/base/sort.h"
#include "core/world.h"

static int compare_types(const void *a, const void *b) {
    return strcmp(wf_type_name(*(wf_type *const *)a), wf_type_name(*(wf_type *const *)b));
}

weft_status wf_refuse_repeat(const weft_world *world, const char *call, const weft_type *type) {
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" is given twice; an entity has one value of each type", call,
                   type->name);
}

/* Makes the archetype with the types in `wanted`. */
static weft_status create_wanted(weft_world *world, const char *call, wf_archetype **found) {
    wf_catalog *catalog = &world->catalog;
    const weft_allocator *allocator = &world->allocator;
    wf_type **types = catalog->wanted.items;
    const size_t count = catalog->wanted.count;
    wf_sort_pointers(types, count, compare_types);
    for (size_t i = 1; i < count; i++)
        if (types[i] == types[i - 1]) return wf_refuse_repeat(world, call, &types[i]->own.type);
    if (catalog->all.count == WEFT_MAX_ARCHETYPES)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the world is at its limit of %u archetypes; free the empty ones with "
                       "weft_world_trim, or use fewer combinations of types",
                       call, WEFT_MAX_ARCHETYPES);

    const bool has_room = WF_RESERVE(allocator, &catalog->all, 3 * (catalog->all.count + 1)) &&
                          wf_index_reserve(&catalog->by_signature, allocator);
    wf_archetype *archetype =
        has_room ? wf_archetype_create(allocator, types, count, world->checks != NULL) : NULL;
    if (!archetype) return WF_FAIL_MEMORY(world, call);
    if (!wf_match_archetype(world, archetype)) {
        wf_archetype_destroy(archetype, allocator);
        return WF_FAIL_MEMORY(world, call);
    }
    archetype->id = (uint32_t)catalog->all.count;
    WF_PUT(&catalog->all, archetype);
    wf_index_insert(&catalog->by_signature, archetype->signature, archetype);
    *found = archetype;
    return WEFT_OK;
}

static bool begin_wanted(weft_world *world, size_t count) {
    world->catalog.wanted.count = 0;
    return WF_RESERVE(&world->allocator, &world->catalog.wanted, 2 * count);
}

WF_COLD static weft_status create_for(weft_world *world, const char *call, const weft_value *values,
                                      size_t count, wf_archetype **found) {
    if (!begin_wanted(world, count)) return WF_FAIL_MEMORY(world, call);
    for (size_t i = 0; i < count; i++) {
        wf_type *type;
        const weft_status status = wf_type_admit(world, call, values[i].type, &type);
        if (status != WEFT_OK) return status;
        WF_PUT(&world->catalog.wanted, type);
    }
    return create_wanted(world, call, found);
}

weft_status wf_archetype_add(weft_world *world, const char *call, wf_type *const *types,
                             size_t count, wf_archetype **made) {
    if (!begin_wanted(world, count)) return WF_FAIL_MEMORY(world, call);
    for (size_t i = 0; i < count; i++)
        WF_PUT(&world->catalog.wanted, types[i]);
    return create_wanted(world, call, made);
}

static bool has_exactly(const wf_archetype *archetype, const weft_value *values, size_t count) {
    if (archetype->column_count != count) return false;
    for (size_t i = 0; i < count; i++)
        if (!wf_column_of(archetype, wf_key_of(values[i].type))) return false;
    return true;
}

weft_status wf_archetype_for(weft_world *world, const char *call, const weft_value *values,
                             size_t count, wf_archetype **found) {
    uint64_t signature = 0;
    for (size_t i = 0; i < count; i++)
        signature += wf_key_of(values[i].type);
    size_t probe = 0;
    while ((*found = wf_index_next(&world->catalog.by_signature, signature, &probe)))
        if (has_exactly(*found, values, count)) return WEFT_OK;
    return create_for(world, call, values, count, found);
}

WF_COLD static weft_status create_beside(weft_world *world, const char *call,
                                         const wf_archetype *from, wf_type *type,
                                         wf_archetype **found) {
    if (!begin_wanted(world, from->column_count + 1)) return WF_FAIL_MEMORY(world, call);
    for (const wf_column *column = from->columns; column->key; column++)
        if (column->type != type) WF_PUT(&world->catalog.wanted, column->type);
    if (world->catalog.wanted.count == from->column_count) WF_PUT(&world->catalog.wanted, type);
    return create_wanted(world, call, found);
}

static bool differs_by(const wf_archetype *larger, const wf_archetype *smaller, wf_key key) {
    if (larger->column_count != smaller->column_count + 1) return false;
    const wf_column *other = smaller->columns;
    for (const wf_column *column = larger->columns; column->key; column++)
        if (column->key != key && column->key != other++->key) return false;
    return true;
}

weft_status wf_archetype_beside(weft_world *world, const char *call, const wf_archetype *from,
                                wf_type *type, wf_archetype **found) {
    const wf_key key = type->own.key;
    const bool removing = wf_column_of(from, key);
    const uint64_t signature = removing ? from->signature - key : from->signature + key;
    size_t probe = 0;
    while ((*found = wf_index_next(&world->catalog.by_signature, signature, &probe)))
        if (removing ? differs_by(from, *found, key) : differs_by(*found, from, key))
            return WEFT_OK;
    return create_beside(world, call, from, type, found);
}

static void free_archetype(weft_world *world, wf_archetype *archetype) {
    wf_index_remove(&world->catalog.by_signature, archetype->signature, archetype);
    wf_archetype_destroy(archetype, &world->allocator);
}

wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog) {
    const size_t count = catalog->all.count;
    if (!count) return NULL;
    wf_archetype **copy = catalog->all.items + count;
    memcpy(copy, catalog->all.items, count * sizeof(wf_archetype *));
    wf_sort_pointers(copy, count, wf_compare_archetypes);
    return copy;
}

void wf_catalog_retract(weft_world *world, size_t count) {
    while (world->catalog.all.count > count) {
        wf_archetype *archetype = world->catalog.all.items[--world->catalog.all.count];
        wf_unmatch_newest(archetype);
        wf_directory_unlist(&world->catalog.directory, archetype);
        free_archetype(world, archetype);
    }
}

bool wf_grow_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                  size_t rows, wf_retired *retired) {
    const size_t added =
        wf_segments_for(archetype, rows) - wf_segments_for(archetype, archetype->capacity);
    if (!wf_directory_reserve(&catalog->directory, allocator, added)) return false;
    if (catalog->stamps.on &&
        !wf_stamps_resize(archetype, allocator, wf_archetype_grown_capacity(archetype, rows)))
        return false;
    const bool grown = wf_archetype_grow(archetype, allocator, rows, retired);
    /* Even a failure may have moved or added some. */
    wf_directory_update(&catalog->directory, archetype);
    catalog->version++;
    catalog->regrowths++;
    return grown;
}

bool wf_catalog_trim(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    const weft_allocator *allocator = &world->allocator;
    wf_unmatch_empty(world);
    bool complete = true;
    uint32_t kept = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        if (!archetype->count) {
            free_archetype(world, archetype);
            continue;
        }
        archetype->id = kept;
        catalog->all.items[kept++] = archetype;
        complete &= wf_archetype_trim(archetype, allocator);
        complete &=
            wf_stamps_resize(archetype, allocator, catalog->stamps.on ? archetype->capacity : 0);
    }
    catalog->all.count = kept;
    wf_directory_rebuild(&catalog->directory, allocator, &world->entities, catalog->all.items,
                         kept);
    catalog->version++;
    catalog->regrowths = kept;
    atomic_store_explicit(&catalog->lent, false, memory_order_relaxed);
    WF_SHRINK(allocator, &catalog->all, 3 * catalog->all.count);
    WF_RELEASE(allocator, &catalog->wanted);
    wf_index_trim(&catalog->by_signature, allocator);
    return complete;
}

void wf_catalog_release(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    for (size_t i = 0; i < catalog->all.count; i++)
        wf_archetype_destroy(catalog->all.items[i], &world->allocator);
    WF_RELEASE(&world->allocator, &catalog->all);
    WF_RELEASE(&world->allocator, &catalog->wanted);
    wf_directory_release(&catalog->directory, &world->allocator);
    wf_index_release(&catalog->by_signature, &world->allocator);
}

size_t weft_archetype_count(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    size_t count = 0;
    for (size_t i = 0; i < world->catalog.all.count; i++)
        count += world->catalog.all.items[i]->count != 0;
    return count;
}
