/* Finding the archetype for a set of types. A missing one is made, and matched with the queries. */
#include "core/base/sort.h"
#include "core/change/entity.h"
#include "core/query/query.h"
#include "core/types/values.h"

#include <string.h>

static int compare_types(const void *a, const void *b) {
    return strcmp(wf_type_name(*(wf_type *const *)a), wf_type_name(*(wf_type *const *)b));
}

/* Makes the archetype with the world's `wanted_types`. */
static weft_status create_wanted(weft_world *world, const char *function, wf_archetype **found) {
    wf_catalog *catalog = &world->catalog;
    const weft_allocator *allocator = &world->allocator;
    wf_type **types = world->wanted_types.items;
    const size_t count = world->wanted_types.count;
    wf_sort_pointers(types, count, compare_types);
    for (size_t i = 1; i < count; i++)
        if (types[i] == types[i - 1])
            return wf_refuse_duplicate_type(world, function, &types[i]->descriptor.type);

    const bool has_room = WF_RESERVE(allocator, &catalog->all, 3 * (catalog->all.count + 1)) &&
                          wf_hash_table_reserve(&catalog->by_signature, allocator);
    wf_archetype *archetype =
        has_room ? wf_archetype_create(allocator, types, count, world->checks != NULL) : NULL;
    if (!archetype) return WF_FAIL_MEMORY(world, function);
    if (!wf_match_archetype(world, archetype)) {
        wf_archetype_destroy(archetype, allocator);
        return WF_FAIL_MEMORY(world, function);
    }
    archetype->id = (uint32_t)catalog->all.count;
    WF_PUT(&catalog->all, archetype);
    wf_hash_table_insert(&catalog->by_signature, archetype->signature, archetype);
    catalog->period.grown += WF_ARCHETYPE_OVERHEAD;
    wf_note_look_up(archetype);
    *found = archetype;
    return WEFT_OK;
}

static bool begin_wanted(weft_world *world, size_t count) {
    world->wanted_types.count = 0;
    return WF_RESERVE(&world->allocator, &world->wanted_types, 2 * count);
}

WF_COLD static weft_status create_for(weft_world *world, const char *function,
                                      const weft_value *values, size_t count,
                                      wf_archetype **found) {
    if (!begin_wanted(world, count)) return WF_FAIL_MEMORY(world, function);
    for (size_t i = 0; i < count; i++) {
        wf_type *type;
        const weft_status status = wf_type_register(world, function, values[i].type, &type);
        if (status != WEFT_OK) return status;
        WF_PUT(&world->wanted_types, type);
    }
    return create_wanted(world, function, found);
}

weft_status wf_archetype_add(weft_world *world, const char *function, wf_type *const *types,
                             size_t count, wf_archetype **made) {
    if (!begin_wanted(world, count)) return WF_FAIL_MEMORY(world, function);
    for (size_t i = 0; i < count; i++) {
        WF_ASSERT(types[i]->registered);
        WF_PUT(&world->wanted_types, types[i]);
    }
    return create_wanted(world, function, made);
}

static bool has_exactly(const wf_archetype *archetype, const weft_value *values, size_t count) {
    if (archetype->column_count != count) return false;
    for (size_t i = 0; i < count; i++)
        if (!wf_column_of(archetype, wf_key_of(values[i].type))) return false;
    return true;
}

weft_status wf_archetype_for(weft_world *world, const char *function, const weft_value *values,
                             size_t count, wf_archetype **found) {
    uint64_t signature = 0;
    for (size_t i = 0; i < count; i++)
        signature += wf_key_of(values[i].type);
    size_t probe = 0;
    while ((*found = wf_hash_table_next(&world->catalog.by_signature, signature, &probe)))
        if (has_exactly(*found, values, count)) {
            wf_note_look_up(*found);
            return WEFT_OK;
        }
    return create_for(world, function, values, count, found);
}

WF_COLD static weft_status create_adjacent(weft_world *world, const char *function,
                                           const wf_archetype *from, wf_type *type,
                                           wf_archetype **found) {
    if (!begin_wanted(world, from->column_count + 1)) return WF_FAIL_MEMORY(world, function);
    for (const wf_column *column = from->columns; column->key; column++)
        if (column->type != type) WF_PUT(&world->wanted_types, column->type);
    if (world->wanted_types.count == from->column_count) WF_PUT(&world->wanted_types, type);
    return create_wanted(world, function, found);
}

static bool differs_by(const wf_archetype *larger, const wf_archetype *smaller, wf_key key) {
    if (larger->column_count != smaller->column_count + 1) return false;
    const wf_column *other = smaller->columns;
    for (const wf_column *column = larger->columns; column->key; column++)
        if (column->key != key && column->key != other++->key) return false;
    return true;
}

wf_archetype *wf_archetype_find_adjacent(const wf_catalog *catalog, const wf_archetype *from,
                                         wf_key key) {
    const bool removing = wf_column_of(from, key);
    const uint64_t signature = removing ? from->signature - key : from->signature + key;
    size_t probe = 0;
    wf_archetype *found;
    do
        found = wf_hash_table_next(&catalog->by_signature, signature, &probe);
    while (found && !(removing ? differs_by(from, found, key) : differs_by(found, from, key)));
    if (found) wf_note_look_up(found);
    return found;
}

weft_status wf_archetype_adjacent(weft_world *world, const char *function, const wf_archetype *from,
                                  wf_type *type, wf_archetype **found) {
    *found = wf_archetype_find_adjacent(&world->catalog, from, type->descriptor.key);
    return *found ? WEFT_OK : create_adjacent(world, function, from, type, found);
}

weft_status wf_check_archetype_count(const weft_world *world, const char *function, size_t extra) {
    if (world->catalog.occupied + extra <= WEFT_MAX_ARCHETYPES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the world is at its limit of %u archetypes with entities; use fewer "
                   "combinations of types",
                   function, WEFT_MAX_ARCHETYPES);
}
