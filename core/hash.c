#include "core/base/mix.h"
#include "core/hierarchy/hierarchy.h"
#include "core/storage/cells.h"
#include "core/types/fields.h"

#include <weft/snapshot.h>

/* The types that keep a hash from being right. */
typedef struct obstacles {
    const weft_type *incomparable;
    const weft_type *unsaved; /* Its `save` failed. */
} obstacles;

/* For a type that has values. */
static bool counts(obstacles *found, const weft_type *type) {
    if (type->transient) return false;
    if (!found->incomparable && !wf_is_comparable(type)) found->incomparable = type;
    return true;
}

static uint64_t conclude(const weft_world *world, const char *call, obstacles found,
                         uint64_t hash) {
    if (found.incomparable)
        (void)wf_check_comparable(world, call, found.incomparable);
    else if (found.unsaved)
        wf_report(world, WEFT_ERR_INVALID,
                  "%s: the type \"%s\" has a value that its .save failed on; fix the value or the "
                  "callback, or give the type a .hash",
                  call, found.unsaved->name);
    else
        return hash ? hash : 1;
    return 0;
}

static uint64_t hash_archetype(obstacles *found, const wf_archetype *archetype) {
    wf_whole room;
    uint64_t hash = wf_mix(0, archetype->count);
    for (size_t row = 0; row < archetype->count; row++)
        hash = wf_mix(hash, *wf_id_at(wf_place_of(archetype, row)));
    for (const wf_column *column = archetype->columns; column->key; column++) {
        const weft_type *type = &column->type->own.type;
        if (!counts(found, type)) continue;
        hash = wf_mix_text(hash, type->name);
        for (size_t row = 0; type->size && row < archetype->count; row++)
            hash = wf_hash_value_checked(hash, type,
                                         wf_cell_value(wf_place_of(archetype, row), column, &room),
                                         &found->unsaved);
    }
    return hash;
}

/* A provided object is the program's, and no snapshot or file holds it. */
static uint64_t hash_resource(obstacles *found, const wf_type *resource) {
    const weft_type *type = &resource->own.type;
    if (!resource->resource || resource->borrowed || !counts(found, type)) return 0;
    return wf_hash_value_checked(wf_mix_text(0, type->name), type, resource->resource,
                                 &found->unsaved);
}

uint64_t weft_world_hash(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    obstacles found = {0};
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    /* Each part's hash covers its names, and those alone give the parts their order. So the parts
     * can be summed, and the order in which they were made leaves no trace. */
    uint64_t archetypes = 0;
    for (size_t i = 0; i < world->catalog.all.count; i++)
        if (world->catalog.all.items[i]->count)
            archetypes += hash_archetype(&found, world->catalog.all.items[i]);
    uint64_t resources = 0;
    for (size_t i = 0; i < world->resources.count; i++)
        resources += hash_resource(&found, world->resources.items[i]);
    wf_unseal(world, phase);
    const uint64_t entities = archetypes + wf_hierarchy_hash(world->hierarchy);
    const uint64_t hash = wf_mix(wf_mix(wf_mix(0, world->entities.next_id), entities), resources);
    return conclude(world, __func__, found, hash);
}

/* A sum, so that neither an entity's row nor its other types leave a trace. */
static uint64_t hash_components(obstacles *found, const wf_catalog *catalog, const wf_type *type) {
    wf_whole room;
    uint64_t sum = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        const wf_column *column = wf_column_of(archetype, type->own.key);
        if (!column || !archetype->count || !counts(found, &type->own.type)) continue;
        for (size_t row = 0; row < archetype->count; row++) {
            const wf_place place = wf_place_of(archetype, row);
            sum += wf_hash_value_checked(wf_mix(0, *wf_id_at(place)), &type->own.type,
                                         wf_cell_value(place, column, &room), &found->unsaved);
        }
    }
    return sum;
}

static uint64_t hash_holdings(obstacles *found, const weft_world *world, const wf_type *type) {
    return type ? hash_components(found, &world->catalog, type) + hash_resource(found, type) : 0;
}

uint64_t weft_type_hash(const weft_world *world, const weft_type *type) {
    wf_type *known = NULL;
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK ||
        wf_type_look_up(world, __func__, type, &known) != WEFT_OK)
        return 0;
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    obstacles found = {0};
    const uint64_t hash = wf_mix(wf_mix_text(0, type->name), hash_holdings(&found, world, known));
    wf_unseal(world, phase);
    return conclude(world, __func__, found, hash);
}
