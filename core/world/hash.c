/* The hash of a world's game state, and that of one type's values. */
#include "core/base/hash.h"
#include "core/query/resources.h"
#include "core/state/module.h"
#include "core/storage/rows.h"

#include <weft/snapshot.h>

/* Returns 0, with the error reported, if some value could not be hashed. No valid hash is 0. */
static uint64_t finish_hash(const weft_world *world, const char *function, wf_hasher hasher,
                            uint64_t hash) {
    if (hasher.incomparable)
        (void)wf_check_comparable(world, function, hasher.incomparable);
    else if (hasher.unsaved)
        wf_report(world, WEFT_ERR_INVALID,
                  "%s: the type \"%s\" has a value that its .save failed on; fix the value or the "
                  "callback, or give the type a .hash",
                  function, hasher.unsaved->name);
    else
        return hash ? hash : 1;
    return 0;
}

static uint64_t hash_archetype(wf_hasher *hasher, const wf_archetype *archetype) {
    wf_value_buffer buffer;
    uint64_t hash = wf_mix(0, archetype->count);
    for (size_t row = 0; row < archetype->count; row++)
        hash = wf_mix(hash, *wf_id_at(wf_place_of(archetype, row)));
    for (const wf_column *column = archetype->columns; column->key; column++) {
        const weft_type *type = &column->type->descriptor.type;
        if (!wf_hasher_counts(hasher, type)) continue;
        hash = wf_mix_text(hash, type->name);
        for (size_t row = 0; type->size && row < archetype->count; row++)
            hash = wf_hash_value_checked(
                hash, type, wf_cell_value(wf_place_of(archetype, row), column, &buffer),
                &hasher->unsaved);
    }
    return hash;
}

uint64_t weft_world_hash(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    wf_hasher hasher = {0};
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    /* An archetype's hash covers its types' names, which alone decide its place in the order. */
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        if (archetype->count) hasher.entities += hash_archetype(&hasher, archetype);
    }
    WF_EACH_MODULE(module, world, hash) {
        module->type->hash(module, &hasher);
    }
    wf_unseal(world, phase);
    const uint64_t hash =
        wf_mix(wf_mix(wf_mix(0, world->entities.next_id), hasher.entities), hasher.resources);
    return finish_hash(world, __func__, hasher, hash);
}

/* A sum, so that the result depends neither on an entity's row nor on its other types. */
static uint64_t hash_components(wf_hasher *hasher, const wf_catalog *catalog, const wf_type *type) {
    wf_value_buffer buffer;
    uint64_t sum = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        const wf_column *column = wf_column_of(archetype, type->descriptor.key);
        if (!column || !archetype->count || !wf_hasher_counts(hasher, &type->descriptor.type))
            continue;
        for (size_t row = 0; row < archetype->count; row++) {
            const wf_place place = wf_place_of(archetype, row);
            sum += wf_hash_value_checked(wf_mix(0, *wf_id_at(place)), &type->descriptor.type,
                                         wf_cell_value(place, column, &buffer), &hasher->unsaved);
        }
    }
    return sum;
}

static uint64_t hash_values_of(wf_hasher *hasher, const weft_world *world, const wf_type *type) {
    return type ? hash_components(hasher, &world->catalog, type) + wf_hash_resource(hasher, type)
                : 0;
}

uint64_t weft_type_hash(const weft_world *world, const weft_type *type) {
    wf_type *known = NULL;
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK ||
        wf_type_look_up(world, __func__, type, &known) != WEFT_OK)
        return 0;
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    wf_hasher hasher = {0};
    const uint64_t hash = wf_mix(wf_mix_text(0, type->name), hash_values_of(&hasher, world, known));
    wf_unseal(world, phase);
    return finish_hash(world, __func__, hasher, hash);
}
